"""Private disks: device names, records, regional disks, and what dies with a VM."""

import pytest
from support.gce_console import BOTH_ZONES, REGION, ZONE
from support.rig import GIB, actions, disks

DATA = {"name": "data", "size": "10GB"}
MIRROR = {"name": "mirror", "size": "20GB", "replica_zones": BOTH_ZONES}
FAR = {"name": "far", "zone": "us-central1-b"}
NEW = {"template": "linux", "machine_type": "n2-standard-2"}
DELETE = {"state": "absent", "allow_power_off": True}


def test_a_free_disk_joins_a_running_instance_with_its_device_name_mode_and_flag(start):
    gce = start(vms=["a"], disks=[{"name": "free"}, {"name": "books"}])
    entries = [{"name": "log", "source": "free", "auto_delete": True}, {"source": "books", "sharing": "read_only"}]
    result = gce.converge("vm_disk", name="a", disks=entries)
    instance = gce.console.instance("a")
    assert [(held.disk.name, held.device_name, held.mode, held.auto_delete) for held in instance.attachments[1:]] == [
        ("free", "log", "READ_WRITE", True),
        ("books", "books", "READ_ONLY", False),
    ]
    assert disks(result, "a")["log"]["guest"] == {"linux_path": "/dev/disk/by-id/google-log", "serial": "log"}
    assert instance.stops == 0


def test_a_disk_moves_between_running_instances_and_the_holder_is_named(gce):
    gce.run("vm_disk", name="a", disks=[DATA])
    contents, entry = gce.service.disk_contents(), {"name": "data", "source": "a-data"}
    assert "attached to a" in gce.refused("vm_disk", name="b", disks=[entry])
    gce.converge("vm_disk", name="a", disks=[{"name": "data", "state": "absent"}])
    gce.converge("vm_disk", name="b", disks=[entry])
    assert (gce.console.devices("a"), gce.console.devices("b")) == ([], ["data"])
    assert gce.service.disk_contents() == contents
    assert disks(gce.converge("vm_disk", name="a", disks=[DATA]), "a")["data"]["source"] == f"{ZONE}/disks/a-data-2"


def test_a_disk_that_another_system_attached_is_not_destroyed(gce):
    gce.console.do(f"{ZONE}/instances/b/attachDisk", {"source": f"{ZONE}/disks/free"})
    destroy = [{"source": "free", "state": "absent", "destroy": True}]
    assert "attached to b" in gce.refused("vm_disk", disks=destroy)
    assert "attached to b" in gce.refused("vm_disk", name="a", disks=destroy)


def test_a_vm_made_again_gets_a_blank_disk_where_it_died_and_the_same_disk_where_it_was_kept(start):
    gce = start()
    entries = [{**DATA, "auto_delete": True}, {**MIRROR, "auto_delete": False}]
    task = {"name": "db", "disks": entries, **NEW}
    gce.converge("vm", **task)
    before = gce.service.disk_contents()
    predicted = gce.check("vm", name="db", **DELETE)
    assert [each["source"] for each in predicted["deleted_disks"]] == [f"{ZONE}/disks/db", f"{ZONE}/disks/db-data"]
    gce.converge("vm", name="db", **DELETE)
    assert list(gce.service.disk_contents()) == [f"{REGION}/disks/db-mirror"]
    assert ("create", "db", "mirror") not in actions(gce.converge("vm", **task))
    after = gce.service.disk_contents()
    assert [source for source in before if after[source] == before[source]] == [f"{REGION}/disks/db-mirror"]


def test_a_disk_that_was_saved_by_hand_does_not_come_back_doomed(gce):
    gce.run("vm_disk", name="a", disks=[{**DATA, "auto_delete": True}])
    gce.console.do(f"{ZONE}/instances/a/setDiskAutoDelete", deviceName="data", autoDelete="false")
    gce.run("vm", name="a", **DELETE)
    assert disks(gce.converge("vm", name="a", disks=[DATA], **NEW), "a")["data"]["auto_delete"] is False


def test_a_detached_disk_comes_back_with_its_flag(gce):
    gce.run("vm_disk", name="a", disks=[{**DATA, "auto_delete": True}])
    gce.run("vm_disk", name="a", disks=[{"name": "data", "state": "absent"}])
    assert disks(gce.converge("disk_order", name="a", order=["data"]), "a")["data"]["auto_delete"] is True


def test_a_leftover_boot_disk_is_used_only_when_named(gce):
    gce.converge("vm_disk", name="a", disks=[{"name": "boot", "auto_delete": False}])
    gce.run("vm", name="a", **DELETE)
    contents = gce.service.disk_contents()
    assert f"source: {ZONE}/disks/a" in gce.refused("vm", name="a", **NEW)
    gce.converge("vm", name="a", machine_type="n2-standard-2", disks=[{"name": "boot", "source": "a"}])
    assert gce.service.disk_contents() == contents
    assert gce.console.instance("a").attachments[0].auto_delete is False


def test_a_regional_disk_is_created_grown_and_destroyed(gce):
    created = disks(gce.converge("vm_disk", name="a", disks=[MIRROR]), "a")["mirror"]
    assert (created["source"], created["kind"]) == (f"{REGION}/disks/a-mirror", "regional")
    gce.converge("vm_disk", name="a", disks=[{**MIRROR, "size": "30GB", "replica_zones": BOTH_ZONES[::-1]}])
    assert gce.console.disk("a-mirror").size_gb == 30
    gce.converge("vm_disk", name="a", disks=[{"name": "mirror", "state": "absent", "destroy": True}])
    assert "a-mirror" not in gce.console.disk_names()


def test_force_takes_a_regional_disk_from_a_vm_in_the_other_zone(start):
    gce = start(vms=["a", FAR])
    gce.run("vm_disk", name="a", disks=[MIRROR])
    entry = {"name": "mirror", "source": "a-mirror"}
    assert "attached to a" in gce.refused("vm_disk", disks=[entry], **FAR)
    result = gce.converge("vm_disk", disks=[{**entry, "force_attach": True}], **FAR)
    assert "by force" in result["changes"][0]["detail"]
    assert (gce.console.devices("a"), gce.console.devices("far")) == ([], ["mirror"])


def test_a_namesake_in_the_other_zone_gets_neither_the_disk_nor_a_blank_one(start):
    gce = start(vms=["a", {"name": "a", "zone": "us-central1-b"}])
    gce.run("vm_disk", name="a", disks=[MIRROR])
    assert "'source'" in gce.refused("vm_disk", name="a", zone="us-central1-b", disks=[MIRROR])


def test_a_disk_made_by_hand_is_adopted_only_by_its_source(start):
    vm = {"name": "a", "disks": [{"name": "old", "device_name": "data"}]}
    gce = start(vms=[vm], disks=[{"name": "old", "labels": {"team": "dba"}}, {"name": "a-log"}])
    assert "disks/old" in gce.refused("vm_disk", name="a", disks=[DATA])
    assert "disks/a-log" in gce.refused("vm_disk", name="a", disks=[{"name": "log", "size": "10GB"}])
    result = gce.converge("vm_disk", name="a", disks=[{"name": "main", "source": "old"}])
    assert disks(result, "a")["main"]["guest"]["linux_path"] == "/dev/disk/by-id/google-data"
    assert gce.console.disk("old").labels.values["team"] == "dba"


@pytest.mark.parametrize("name", ["ASM_DATA1", "1st disk", "données", 'x") OR (name:*', "../b", "d" * 63])
def test_any_text_is_a_name(start, name):
    long_name = "v" * 63
    gce = start(vms=[long_name])
    result = gce.converge("vm_disk", name=long_name, disks=[{"name": name, "size": "10GB"}])
    assert list(disks(result, long_name)) == ["boot", name]


@pytest.mark.parametrize(
    "source",
    [
        " FREE ",
        "zones/us-central1-a/disks/free",
        f"https://www.googleapis.com/compute/v1/{ZONE}/disks/free",
        f"//compute.googleapis.com/{ZONE}/disks/free",
    ],
)
def test_every_spelling_of_a_source_means_the_disk(gce, source):
    assert list(disks(gce.run("vm_disk", name="A", disks=[{"source": source}]), "a"))[1] == f"{ZONE}/disks/free"


def test_a_name_that_a_zonal_and_a_regional_disk_both_have_is_ambiguous(start):
    gce = start(vms=["a"], disks=[{"name": "twin"}, {"name": "twin", "replica_zones": BOTH_ZONES}])
    message = gce.refused("vm_disk", name="a", disks=[{"source": "twin"}])
    assert f"{ZONE}/disks/twin" in message and f"{REGION}/disks/twin" in message


def test_a_copied_record_and_a_newer_format_stop_the_task(gce):
    gce.run("vm_disk", name="a", disks=[DATA])
    labels = gce.console.disk("a-data").labels.values
    gce.console.disk("free").labels.replace(dict(labels))
    assert "disks/free" in gce.refused("vm_disk", name="a", disks=[DATA])
    labels["spindle-format"] = "2"
    assert "Upgrade" in gce.refused("vm_disk", name="a", disks=[DATA])


def test_the_record_has_the_documented_format(gce):
    gce.run("vm_disk", name="a", disks=[{"name": "My_Log", "size": "10GB", "auto_delete": True}])
    assert gce.console.disk("a-my-log").labels.values == {
        "spindle-format": "1",
        "spindle-vm-a-649fe187": "_my___log",
        "spindle-auto-delete": "true",
    }


def test_a_small_hyperdisk_gets_the_iops_that_its_new_size_needs(start):
    gce = start(vms=["a"], machine_type="n4-standard-2")
    gce.run("vm_disk", name="a", disks=[{"name": "data", "size": "4GB"}])
    assert disks(gce.converge("vm_disk", name="a", disks=[DATA]), "a")["data"]["size_bytes"] == 10 * GIB


def test_disks_keep_list_order_when_operations_take_time(start):
    gce = start(vms=["a", "b"], task_ms=15)
    names = ["zeta", "alpha", "mid", "beta"]
    gce.run("vm_disk", vms=["a", "b"], disks=[{"name": name, "size": "10GB"} for name in names])
    assert gce.console.devices("a") == gce.console.devices("b") == names


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({**DATA, "size": "10.5GB"}, "11GB"),
        ({**DATA, "size": "5GB"}, "10 GB to"),
        ({**DATA, "type": "pd-sdd"}, "pd-ssd"),
        ({**DATA, "type": "hyperdisk-balanced"}, "pd-balanced"),
        ({**DATA, "replica_zones": ["us-central1-a"]}, "two zones"),
        ({**DATA, "replica_zones": ["us-central1-b", "us-central1-c"]}, "a is in us-central1-a"),
        ({**MIRROR, "type": "pd-standard"}, "200 GB"),
        ({**DATA, "datastore": "x"}, "'datastore'"),
        ({**DATA, "name": "D" * 40}, "does not fit"),
        ({"source": "[ds1] x.vmdk", "state": "absent"}, "does not name a Compute Engine disk"),
        ({"source": "zones/us-central1-b/disks/distant"}, "us-central1-b"),
        ({"source": "held", "force_attach": True}, "Only a regional disk"),
    ],
)
def test_what_cannot_be_is_refused_before_any_write(start, entry, cause):
    gce = start(
        vms=["a", {"name": "b", "disks": [{"name": "held"}]}],
        disks=[{"name": "held"}, {"name": "distant", "zone": "us-central1-b"}],
    )
    assert cause in gce.refused("vm_disk", name="a", disks=[{"name": "fine", "size": "10GB"}, entry])


def test_more_disks_than_the_machine_takes_are_refused(start):
    gce = start(vms=["a"], machine_type="e2-small")
    assert "at most 16" in gce.refused("vm_disk", name="a", disks=[{**DATA, "name": f"d{n}"} for n in range(16)])
