"""Which disk an entry means, and how long a name lasts."""

import json

import pytest
from support.rig import actions, disks

TWO = [{"name": "data", "size": "1GB", "auto_delete": False}, {"name": "log", "size": "1GB"}]


def contents_by_name(rig, vm):
    held = disks(rig.run("vm_disk_info", name=vm), vm)
    return {name: rig.service.disk_contents()[each["source"]] for name, each in held.items()}


@pytest.mark.parametrize("honours_disk_uuid", [True, False])
def test_names_survive_a_storage_migration_a_reorder_and_a_snapshot(site, honours_disk_uuid):
    rig = site("a", honours_disk_uuid=honours_disk_uuid)
    rig.converge("vm_disk", name="a", disks=TWO)
    before = contents_by_name(rig, "a")
    rig.vc.migrate("a", datastore="vmfs2")
    rig.unchanged("vm_disk", name="a", disks=TWO)
    rig.converge("disk_order", name="a", order=["log", "data"])
    rig.vc.snapshot("a")
    rig.unchanged("vm_disk", name="a", disks=TWO)
    assert contents_by_name(rig, "a") == before


@pytest.mark.parametrize("clones_keep_disk_uuids", [True, False])
def test_a_clone_inherits_the_names_of_attached_disks_only(site, clones_keep_disk_uuids):
    rig = site("a", clones_keep_disk_uuids=clones_keep_disk_uuids)
    rig.run("vm", name="a", disks=TWO, deletion_protection=True)
    rig.run("vm_disk", name="a", disks=[{"name": "log", "state": "absent"}])
    rig.vc.clone("by-hand", "a")
    rig.converge("vm", name="by-us", template="a")
    for clone in ("by-hand", "by-us"):
        assert actions(rig.converge("vm_disk", name=clone, disks=TWO)) == [("create", clone, "log")]
        rig.converge("vm", name=clone, state="absent")
    assert actions(rig.converge("vm_disk", name="a", disks=TWO)) == [("attach", "a", "log")]


def test_a_name_does_not_pass_to_a_disk_that_took_its_slot(site):
    rig = site("a")
    rig.run("vm_disk", name="a", disks=TWO[:1])
    rig.vc.detach("a", "scsi0:1", destroy=True)
    stranger = rig.vc.add_disk("a", "scsi0:1")
    rig.unchanged("vm_disk", name="a", disks=[{"name": "data", "state": "absent", "destroy": True}])
    assert disks(rig.converge("vm_disk", name="a", disks=TWO[:1]), "a")["data"]["source"] != stranger


def test_a_name_does_not_pass_to_a_file_that_took_its_path(site):
    rig = site("a")
    path = rig.vc.add_disk("a", "scsi0:1")
    rig.run("vm_disk", name="a", disks=[{"name": "data", "slot": "scsi0:1"}])
    rig.vc.detach("a", "scsi0:1", destroy=True)
    assert rig.vc.add_disk("a", "scsi0:1") == path
    destroy = {"name": "a", "disks": [{"name": "data", "state": "absent", "destroy": True}]}
    rig.unchanged("vm_disk", **destroy)
    rig.vc.detach("a", "scsi0:1")
    rig.unchanged("vm_disk", **destroy)


def test_a_disk_detached_by_hand_is_found_by_its_name(site):
    rig = site("a")
    rig.run("vm_disk", name="a", disks=TWO)
    rig.vc.detach("a", "scsi0:2")
    assert actions(rig.converge("vm_disk", name="a", disks=TWO)) == [("attach", "a", "log")]


def test_a_new_name_adopts_only_an_unnamed_disk(site):
    rig = site("a")
    path = rig.vc.add_disk("a", "scsi0:1")
    assert (
        disks(rig.converge("vm_disk", name="a", disks=[{"name": "old", "slot": "scsi0:1"}]), "a")["old"]["source"]
        == path
    )
    assert "'old'" in rig.refused("vm_disk", name="a", disks=[{"name": "new", "slot": "scsi0:1", "size": "1GB"}])
    assert "'boot'" in rig.refused("vm_disk", name="a", disks=[{"name": "new", "slot": "scsi0:0", "size": "99GB"}])


def test_identifiers_that_point_at_different_disks_are_refused(site):
    rig = site("a")
    held = disks(rig.run("vm_disk", name="a", disks=TWO), "a")
    for entry in ({"name": "data", "slot": "scsi0:2"}, {"name": "data", "source": held["log"]["source"]}):
        assert held["log"]["source"] in rig.refused("vm_disk", name="a", disks=[entry])
    assert "Two entries" in rig.refused("vm_disk", name="a", disks=[{"name": "data"}, {"slot": "scsi0:1"}])


def test_destroying_by_slot_needs_the_size_and_an_unnamed_disk(site):
    rig = site("a")
    rig.run("vm_disk", name="a", disks=[TWO[0], {"slot": "scsi0:5", "size": "2GB"}])

    def destroy(slot, **size):
        return {"name": "a", "disks": [{"slot": slot, "state": "absent", "destroy": True, **size}]}

    assert "named disk" in rig.refused("vm_disk", **destroy("scsi0:1", size="1GB"))
    assert "give that size" in rig.refused("vm_disk", **destroy("scsi0:5"))
    assert "not 3 GB" in rig.refused("vm_disk", **destroy("scsi0:5", size="3GB"))
    assert actions(rig.converge("vm_disk", **destroy("scsi0:5", size="2GB"))) == [("destroy", "a", "scsi0:5")]


def test_a_new_disk_in_a_freed_slot_is_blank(site):
    rig = site("a")
    entry = {"slot": "scsi0:1", "size": "1GB"}
    first = disks(rig.run("vm_disk", name="a", disks=[entry]), "a")["scsi0:1"]["source"]
    rig.converge("vm_disk", name="a", disks=[{"slot": "scsi0:1", "state": "absent"}])
    assert disks(rig.converge("vm_disk", name="a", disks=[entry]), "a")["scsi0:1"]["source"] != first
    assert first in rig.service.disk_contents()


@pytest.mark.parametrize("attached", [True, False])
def test_a_file_left_by_a_failed_reconfigure_is_used_and_not_orphaned(site, attached):
    rig = site("a")
    source = disks(rig.run("vm_disk", name="a", disks=TWO[:1]), "a")["data"]["source"]
    rig.vc.set_advanced("a", {key: "" for key in rig.vc.advanced("a") if key.startswith("spindle.")})
    if not attached:
        rig.vc.detach("a", "scsi0:1")
    result = (
        rig.converge("vm_disk", name="a", disks=TWO[:1]) if attached else rig.run("vm_disk", name="a", disks=TWO[:1])
    )
    assert [each["source"] for each in result["vms"]["a"]["disks"][1:]] == [source]
    rig.unchanged("vm_disk", name="a", disks=TWO[:1])


def test_the_boot_disk_stays_the_boot_disk_when_an_earlier_slot_is_filled(site):
    rig = site(vms=[{"name": "a", "disks": [{"slot": "nvme0:0"}]}])
    result = rig.converge(
        "vm_disk", name="a", disks=[{"slot": "scsi0:0", "size": "1GB"}, {"name": "data", "size": "1GB"}]
    )
    assert [(name, each["slot"]) for name, each in disks(result, "a").items()] == [
        ("boot", "nvme0:0"),
        ("scsi0:0", "scsi0:0"),
        ("data", "nvme0:1"),
    ]


def test_records_of_format_1_are_read(site):
    rig = site("a")
    path, device = rig.vc.add_disk("a", "scsi0:1"), rig.vc.disks("a")["scsi0:1"]
    owner = rig.vc.vm("a").config.instanceUuid
    disk = {"v": 1, "owner": owner, "name": "data", "slot": "scsi0:9", "id": "x/y", "path": "[x] y", "kind": "vmdk"}
    stored = {
        "spindle.disk.0": {**disk, "uuid": device.backing.uuid.lower()},
        "spindle.vm": {"v": 1, "owner": owner, "protected": True},
        "spindle.pending": {"v": 1, "owner": owner, "power_on": True},
    }
    rig.vc.set_advanced("a", {key: json.dumps(record) for key, record in stored.items()})
    result = rig.converge("vm_disk", name="a", disks=[{"name": "data", "auto_delete": False}])
    assert (actions(result), disks(result, "a")["data"]["source"]) == ([("power_on", "a", "vm")], path)
    assert "protected" in rig.refused("vm", name="a", state="absent", allow_power_off=True)


@pytest.mark.parametrize(
    ("record", "cause"), [('{"v":2}', "Upgrade"), ("{", "damaged"), ('{"v":1,"name":"x"', "damaged")]
)
def test_a_record_that_cannot_be_read_stops_the_task(site, record, cause):
    rig = site("a")
    rig.vc.set_advanced("a", {"spindle.disk.0": record})
    assert cause in rig.refused("vm", name="a", state="absent")


def hand_over(rig, giver, taker, source):
    rig.run("vm_disk", name=giver, disks=[{"name": "data", "state": "absent"}])
    rig.converge("vm_disk", name=taker, disks=[{"name": "data", "source": source}])


def assert_out_of_reach(rig, vm, taker):
    for entry in ({"name": "data"}, {"name": "data", "state": "absent", "destroy": True}):
        assert f"{taker} has taken over" in rig.refused("vm_disk", name=vm, disks=[entry])


def test_an_old_name_does_not_reach_a_disk_that_a_vm_on_another_datastore_took_over_and_detached(site):
    rig = site("a", "b")
    rig.vc.migrate("b", datastore="vmfs2")
    source = disks(rig.run("vm_disk", name="a", disks=TWO), "a")["data"]["source"]
    hand_over(rig, "a", "b", source)
    rig.run("vm_disk", name="b", disks=[{"name": "data", "state": "absent"}])
    assert_out_of_reach(rig, "a", "b")
    assert disks(rig.converge("vm_disk", name="b", disks=[{"name": "data"}]), "b")["data"]["source"] == source


def test_nor_does_it_reach_one_that_its_maker_took_back(site):
    rig = site("a", "b")
    source = disks(rig.run("vm_disk", name="a", disks=TWO), "a")["data"]["source"]
    hand_over(rig, "a", "b", source)
    hand_over(rig, "b", "a", source)
    rig.run("vm_disk", name="a", disks=[{"name": "data", "state": "absent"}])
    assert_out_of_reach(rig, "b", "a")
    rig.converge("vm_disk", name="a", disks=[{"name": "data", "source": source}])
