import dataclasses

import pytest
from support.rig import actions, disks

NEW = {"template": "linux", "machine_type": "s6.large.2"}
DATA = {"name": "data", "size": "10GB"}
QUORUM = {"name": "quorum", "size": "10GB", "sharing": "reservations"}
APART = [{"name": name, "group": "apart"} for name in "abc"]


@pytest.mark.parametrize("platform_deletes", [False, True])
def test_a_data_disk_dies_with_its_server_only_if_it_says_so(cloud, platform_deletes):
    rig = cloud(deletes_flagged_disks=platform_deletes)
    rig.run("vm", name="db1", disks=[DATA, {"name": "scratch", "size": "10GB", "auto_delete": True}], **NEW)
    result = rig.converge("vm", name="db1", state="absent", allow_power_off=True)
    assert [each["name"] for each in result["kept_disks"]] == ["data"]
    assert [each["name"] for each in rig.service.snapshot()["volumes"]] == ["db1-data"]


def test_a_server_made_again_finds_its_kept_disk(cloud):
    rig = cloud()
    task = {"name": "db1", "disks": [DATA, {"name": "scratch", "size": "10GB", "auto_delete": True}], **NEW}
    first = disks(rig.run("vm", **task), "db1")
    rig.run("vm", name="db1", state="absent", allow_power_off=True)
    second = disks(rig.converge("vm", **task), "db1")
    assert [first[name]["source"] == second[name]["source"] for name in first] == [False, True, False]


def test_a_volume_attached_just_before_the_deletion_survives_it(cloud):
    volumes = [{"name": "flagged", "attached_to": ["db1"], "delete_on_termination": True}, {"name": "late"}]
    rig = cloud({"name": "db1", "running": False}, volumes=volumes)

    def attach_late(call):
        if call.name == "DeleteServers":
            rig.console.region.plug(rig.console.server("db1"), rig.console.volume("late"))

    rig.wire.intercept = attach_late
    rig.run("vm", name="db1", state="absent")
    assert rig.console.volume_names() == ["late"]


def test_the_mark_of_a_failed_deletion_does_not_outlast_the_next_task(cloud):
    rig = cloud({"name": "db1", "running": False})
    rig.run("vm_disk", name="db1", disks=[{**DATA, "auto_delete": True}])
    before = rig.service.snapshot()
    rig.console.region.settings["denied"] = ["ecs:cloudServers:delete"]
    assert rig.attempt("vm", name="db1", state="absent")["failed"]
    rig.converge("vm", name="db1")
    assert rig.service.snapshot() == before


def test_names_follow_a_renamed_server_and_never_reach_a_namesake(cloud):
    rig = cloud("db1", "other")
    source = disks(rig.run("vm_disk", name="db1", disks=[DATA]), "db1")["data"]["source"]
    rig.run("vm_disk", name="db1", disks=[{"name": "data", "state": "absent"}])
    rig.console.server("db1").name = "old"
    rig.console.server("other").name = "db1"
    assert disks(rig.converge("vm_disk", name="db1", disks=[DATA]), "db1")["data"]["source"] != source
    assert disks(rig.converge("vm_disk", name="old", disks=[DATA]), "old")["data"]["source"] == source


def test_duplicates_from_two_controllers_are_refused_until_one_is_destroyed(cloud):
    rig = cloud("db1")
    rig.run("vm_disk", name="db1", disks=[DATA])
    twin = dataclasses.replace(rig.console.volume("db1-data"), id=rig.console.region.new_id("volume", "twin"))
    rig.console.region.volumes[twin.id] = twin
    assert twin.id in rig.refused("vm_disk", name="db1", disks=[DATA])
    assert twin.id in rig.refused("vm_disk", name="db1", disks=[{"source": "db1-data"}])
    rig.converge("vm_disk", disks=[{"source": twin.id.upper().replace("-", ""), "state": "absent", "destroy": True}])
    rig.unchanged("vm_disk", name="db1", disks=[DATA])


def test_destroying_by_name_never_moves_on_to_a_namesake(cloud):
    rig = cloud(volumes=[{"name": "old"}, {"name": "Old", "zone": "region1b"}])
    destroy = [{"source": "old", "state": "absent", "destroy": True}]
    assert "2 volumes" in rig.refused("vm_disk", disks=destroy)
    rig.converge("vm_disk", zone="region1a", disks=destroy)
    assert rig.console.volume_names() == ["Old"]


def test_a_damaged_record_stops_only_tasks_on_its_server(cloud):
    rig = cloud("db1", "db2")
    rig.run("vm_disk", name="db1", disks=[DATA])
    metadata = rig.console.volume("db1-data").metadata
    metadata["spindle.virt"] = metadata["spindle.virt"][:-1]
    assert "damaged" in rig.refused("vm_disk", name="db1", disks=[DATA])
    rig.converge("vm_disk", name="db2", disks=[DATA])


def test_names_are_text(cloud):
    server = "数据库" * 20
    rig = cloud(server)
    name = 'a b&c="d"/%2F+é'
    assert list(disks(rig.converge("vm_disk", name=server, disks=[{**DATA, "name": name}]), server)) == ["boot", name]
    assert "no VM" in rig.refused("vm_disk_info", name="a b+c&limit=1#")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({**DATA, "size": "5GB"}, "smallest volume is 10 GB"),
        ({**DATA, "size": "10.5GB"}, "whole GB"),
        ({**DATA, "size": "33TB"}, "32768"),
        ({"name": "boot", "size": "2TB"}, "1024"),
        ({"name": "boot", "auto_delete": False}, "always dies"),
        ({**DATA, "type": "sata"}, "GPSSD, SAS, SSD"),
        ({**DATA, "type": "gpssd2"}, "IOPS"),
        ({**DATA, "bus": "nvme"}, "no bus"),
        ({**DATA, "sharing": "read_only"}, "multi_writer"),
        ({**DATA, "iops_limit": 500}, "iops_limit"),
        ({**DATA, "name": "盘" * 40}, "shorter"),
        ({"source": "far"}, "share a zone"),
        ({"source": "private", "sharing": "multi_writer"}, "fixed at creation"),
        ({"source": "private", "bus": "scsi"}, "VBD volume"),
        ({"source": "vbd", "sharing": "none"}, "fixed at creation"),
        ({"source": "vbd", "sharing": "reservations"}, "need a SCSI volume"),
        ({"source": "vbd", "auto_delete": True}, "auto_delete"),
        ({"source": "rented", "auto_delete": True}, "prepaid"),
        ({"source": "rented", "size": "20GB"}, "prepaid"),
        ({"source": "rented", "state": "absent", "destroy": True}, "prepaid"),
    ],
)
def test_what_a_volume_cannot_be_is_refused_before_any_write(cloud, entry, cause):
    volumes = [
        {"name": "far", "zone": "region1b"},
        {"name": "private"},
        {"name": "vbd", "shared": True},
        {"name": "rented", "prepaid": True},
    ]
    rig = cloud("db1", volumes=volumes)
    assert cause in rig.refused("vm_disk", name="db1", disks=[{"name": "first", "size": "10GB"}, entry])


def test_reservations_make_one_shared_scsi_volume(cloud):
    rig = cloud(*APART)
    rig.converge("vm_disk", vms=["a", "b", "c"], disks=[QUORUM])
    volume = rig.console.volume("a-quorum")
    assert (volume.shared, volume.scsi, len(rig.console.region.holders(volume))) == (True, True, 3)


def test_reservations_need_every_holder_in_one_group(cloud):
    rig = cloud(*APART, "loner", {"name": "other", "group": "elsewhere"})
    assert "anti-affinity" in rig.refused("vm_disk", vms=["a", "loner"], disks=[QUORUM])
    rig.run("vm_disk", vms=["a", "b"], disks=[QUORUM])
    assert "anti-affinity" in rig.refused("vm_disk", name="other", disks=[{"source": "a-quorum"}])
    joined = rig.converge("vm_disk", name="c", disks=[{"source": "a-quorum"}])
    assert joined["vms"]["c"]["disks"][1]["sharing"] == "reservations"
    left = rig.run("vm_anti_affinity", rule="apart", vms=[{"name": "c", "state": "absent"}])
    assert "no anti-affinity group" in left["warnings"][0]


def test_multi_writer_on_scsi_needs_no_group_also_on_a_volume_made_by_hand(cloud):
    rig = cloud("a", "b", volumes=[{"name": "sbd", "shared": True, "scsi": True, "attached_to": ["a"]}])
    rig.converge("vm_disk", name="b", disks=[{"source": "sbd", "sharing": "multi_writer"}])
    rig.converge("vm_disk", vms=["a", "b"], disks=[{**DATA, "sharing": "multi_writer", "bus": "scsi"}])
    held = rig.run("vm_disk_info", name="a")["vms"]["a"]["disks"][1:]
    assert [each["sharing"] for each in held] == ["multi_writer"] * 2
    assert rig.console.volume("a-data").scsi


def test_a_shared_volume_grows_only_detached_so_it_needs_consent(cloud):
    rig = cloud(*APART)
    rig.run("vm_disk", vms=["a", "b"], disks=[QUORUM])
    task = {"vms": ["a", "b"], "disks": [{**QUORUM, "size": "20GB"}]}
    assert "allow_power_off" in rig.refused("vm_disk", **task)
    assert "allow_cluster_outage" in rig.refused("vm_disk", allow_power_off=True, **task)
    result = rig.converge("vm_disk", allow_power_off=True, allow_cluster_outage=True, **task)
    assert [each[0] for each in actions(result)] == ["detach", "detach", "grow", "attach", "attach"]


def test_another_cluster_takes_a_loose_shared_volume_over(cloud):
    rig = cloud("a", "b", "c", "d")
    rig.run("vm_disk", vms=["a", "b"], disks=[{**DATA, "sharing": "multi_writer"}])
    rig.run("vm_disk", vms=["a", "b"], disks=[{"name": "data", "state": "absent"}])
    rig.converge("vm_disk", vms=["c", "d"], disks=[{"name": "taken", "source": "a-data", "sharing": "multi_writer"}])
    assert rig.run("vm_disk_info", name="a")["vms"]["a"]["detached_disks"] == []


def test_a_17th_holder_is_refused(cloud):
    names = [f"n{number}" for number in range(17)]
    assert "takes 16" in cloud(*names).refused("vm_disk", vms=names, disks=[{**DATA, "sharing": "multi_writer"}])
