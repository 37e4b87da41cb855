"""Internal and named disks on Cloud Director."""

import pytest
from spindle_lab.vcd.state import Drive, NamedDisk, Task
from support.rig import GIB, actions, disks, playbook

DATA = {"name": "data", "size": "10GB"}
INTERNAL = {"slot": "scsi0:1", "size": "5GB"}
RUNNING = [{"name": "db1", "power": "on"}]


def layout(rig, name):
    return {drive.slot: drive.named.name if drive.named else drive.size_mb for drive in rig.vm(name).drives}


def test_an_internal_disk_is_added_once_however_often_the_task_runs(vcd):
    rig = vcd(vms=RUNNING)
    rig.converge("vm_disk", name="db1", disks=[INTERNAL])
    rig.unchanged("vm_disk", name="db1", disks=[INTERNAL])
    assert layout(rig, "db1") == {"scsi0:0": 10240, "scsi0:1": 5120}


def test_internal_disks_change_in_one_call_that_echoes_all_others(vcd):
    rig = vcd(
        vms=[{"name": "db1", "disks": [{"slot": "scsi0:1"}, {"slot": "sata0:0"}]}],
        disks=[{"name": "theirs", "vms": ["db1"]}],
    )
    rig.vm("db1").drives[2].iops = 500
    before = rig.service.disk_contents()
    entries = [INTERNAL | {"storage_profile": "gold"}, {"slot": "nvme0:3", "size": "2GB", "storage_profile": "Gold"}]
    with rig.recording() as calls:
        rig.converge("vm_disk", name="db1", disks=entries)
    assert sum(each.write for each in calls) == 1
    assert before.items() < rig.service.disk_contents().items()
    drives = {drive.slot: drive for drive in rig.vm("db1").drives}
    assert [drives[slot].profile.name for slot in ("scsi0:1", "nvme0:3")] == ["gold", "gold"]
    assert (drives["scsi0:1"].size_mb, drives["sata0:0"].iops, drives["sata0:0"].profile) == (5120, 500, None)


def test_removing_an_internal_disk_needs_destroy_and_its_size(vcd):
    rig = vcd(vms=[{"name": "db1", "disks": [{"slot": "scsi0:1", "size_mb": 5120}]}])
    gone = {"slot": "scsi0:1", "state": "absent"}
    assert "destroy: true" in rig.refused("vm_disk", name="db1", disks=[gone])
    assert "size" in rig.refused("vm_disk", name="db1", disks=[gone | {"destroy": True}])
    by_source = {"source": "db1/scsi0:1", "state": "absent", "destroy": True}
    assert "only its slot" in rig.refused("vm_disk", name="db1", disks=[by_source])
    rig.converge("vm_disk", name="db1", disks=[gone | {"destroy": True, "size": "5GB"}])
    assert layout(rig, "db1") == {"scsi0:0": 10240}


@pytest.mark.parametrize("busy", [False, True])
def test_a_disk_that_somebody_adds_meanwhile_survives(vcd, busy):
    """It appears after the task has planned, or while its first attempt is turned away as busy."""
    rig = vcd(vms=RUNNING)
    vm = rig.vm("db1")

    def colleague(call):
        if call.name == ("POST vm/action/reconfigureVm" if busy else "GET vm/metadata") and len(vm.drives) == 1:
            vm.drives.append(Drive("5", 0, 9, 777, content="theirs"))
            return rig.service.refusal(400, "BUSY_ENTITY") if busy else None
        return None

    rig.wire.intercept = colleague
    rig.run("vm_disk", name="db1", disks=[INTERNAL])
    assert layout(rig, "db1") == {"scsi0:0": 10240, "scsi0:9": 777, "scsi0:1": 5120}


def test_a_disk_that_took_a_slot_meanwhile_is_not_destroyed_in_anothers_place(vcd):
    rig = vcd(vms=[{"name": "db1", "disks": [{"slot": "scsi0:1", "size_mb": 5120}]}])

    def colleague(call):
        if call.name == "GET vm/metadata":
            rig.vm("db1").drives[1] = Drive("5", 0, 1, 777, content="theirs")

    rig.wire.intercept = colleague
    assert "777 MB" in rig.refused("vm_disk", name="db1", disks=[INTERNAL | {"state": "absent", "destroy": True}])


def test_a_new_disk_in_a_lower_slot_does_not_become_the_boot_disk(vcd):
    rig = vcd(templates=[{"name": "linux", "disks": [{"slot": "sata0:0"}]}], vms=[{"name": "db1"}])
    result = rig.converge("vm_disk", name="db1", disks=[{"slot": "scsi0:0", "size": "5GB"}])
    assert disks(result, "db1")["boot"]["slot"] == "sata0:0"


def test_a_free_named_disk_is_attached_to_a_running_vm_without_a_restart(vcd):
    rig = vcd(vms=RUNNING, disks=[{"name": "Archive 2020"}])
    disk = rig.cloud.named(NamedDisk, "Archive 2020")
    disk.description = "The storage team's own words"
    result = rig.converge("vm_disk", name="db1", disks=[{"name": "archive", "source": "archive 2020"}])
    assert actions(result) == [("attach", "db1", "archive")]
    assert (
        disks(result, "db1")["archive"]["guest"]["linux_path"] == f"/dev/disk/by-id/wwn-0x{disk.uuid.replace('-', '')}"
    )
    for source in (disk.id.upper(), disk.urn, rig.cloud.href(disk)):
        rig.unchanged("vm_disk", name="db1", disks=[{"source": source}])
    rig.run("vm_disk", name="db1", disks=[{"name": "archive", "state": "absent"}])
    assert actions(rig.converge("vm_disk", name="db1", disks=[{"name": "archive"}])) == [("attach", "db1", "archive")]
    assert (rig.vm("db1").boots, disk.description) == (0, "The storage team's own words")


@pytest.mark.parametrize("entry", [{**DATA, "bus": "ide"}, {"slot": "ide0:1", "size": "1GB"}])
def test_an_ide_disk_needs_the_vm_off(vcd, entry):
    rig = vcd(vms=RUNNING)
    assert "allow_power_off" in rig.refused("vm_disk", name="db1", disks=[entry])
    rig.converge("vm_disk", name="db1", disks=[entry], allow_power_off=True)
    assert (rig.vm("db1").drives[1].kind, rig.vm("db1").power) == ("ide", "on")


def test_a_named_disk_grows_in_place_after_consent_to_the_detach(vcd):
    rig = vcd(vms=RUNNING)
    before = disks(rig.run("vm_disk", name="db1", disks=[DATA | {"slot": "scsi2:5", "auto_delete": True}]), "db1")
    contents, task = rig.service.disk_contents(), {"name": "db1", "disks": [{"name": "data", "size": "20GB"}]}
    assert "allow_power_off" in rig.refused("vm_disk", **task)
    result = rig.converge("vm_disk", allow_power_off=True, **task)
    assert [each[0] for each in actions(result)] == ["power_off", "detach", "grow", "attach", "power_on"]
    assert disks(result, "db1")["data"] == before["data"] | {"size_bytes": 20 * GIB}
    assert rig.service.disk_contents() == contents


def test_a_named_disk_changes_its_storage_profile_and_returns_to_its_slot(vcd):
    rig = vcd(vms=[{"name": "db1"}])
    rig.converge("vm_disk", name="db1", disks=[DATA | {"slot": "scsi1:4", "storage_profile": "gold"}])
    disk = rig.cloud.named(NamedDisk, "db1-data")
    assert disk.profile.name == "gold"
    rig.converge("vm_disk", name="db1", disks=[{"name": "data", "storage_profile": "standard"}])
    rig.converge("vm_disk", name="db1", disks=[{"name": "data", "state": "absent"}])
    rig.converge("vm_disk", name="db1", disks=[{"name": "data"}])
    assert (disk.profile.name, layout(rig, "db1")["scsi1:4"]) == ("standard", "db1-data")


def test_a_name_survives_renaming_the_vm_and_the_disk(vcd):
    rig = vcd(vms=[{"name": "db1"}])
    rig.run("vm_disk", name="db1", disks=[DATA])
    rig.run("vm_disk", name="db1", disks=[{"name": "data", "state": "absent"}])
    rig.vm("db1").name, rig.cloud.named(NamedDisk, "db1-data").name = "db2", "renamed"
    assert actions(rig.run("vm_disk", name="db2", disks=[DATA])) == [("attach", "db2", "data")]


def test_a_disk_that_only_looks_like_ours_is_never_taken_or_destroyed(vcd):
    rig = vcd(vms=[{"name": "db1"}], disks=[{"name": "db1-data"}])
    rig.unchanged("vm_disk", name="db1", disks=[{"name": "data", "state": "absent", "destroy": True}])
    theirs = rig.cloud.named(NamedDisk, "db1-data").urn
    ours = disks(rig.run("vm_disk", name="db1", disks=[DATA]), "db1")["data"]["source"]
    message = rig.refused("vm_disk", disks=[{"source": "db1-data", "state": "absent", "destroy": True}])
    assert ours != theirs and ours in message and theirs in message


@pytest.mark.parametrize(("record", "cause"), [('{"v":2}', "Upgrade"), ("{", "damaged"), ('{"v":1}', "damaged")])
def test_a_record_that_cannot_be_read_stops_its_vm_only(vcd, record, cause):
    rig = vcd(vms=[{"name": "db1"}, {"name": "db2"}])
    rig.run("vm_disk", name="db1", disks=[DATA])
    rig.cloud.named(NamedDisk, "db1-data").metadata["spindle.virt.claims"] = record
    assert cause in rig.refused("vm_disk", name="db1", disks=[DATA])
    assert rig.run("vm_disk", name="db2", disks=[DATA])["changed"]


def test_each_sharing_gets_its_type_and_reservations_a_bus_of_their_own(vcd):
    rig = vcd(vms=[{"name": "a"}, {"name": "b", "disks": [{"slot": "scsi1:0"}]}])
    entries = [DATA | {"name": name, "sharing": name} for name in ("reservations", "multi_writer", "none")]
    held = disks(rig.converge("vm_disk", vms=["a", "b"], disks=entries), "a")
    assert [held[each["name"]]["slot"] for each in entries] == ["scsi2:0", "scsi1:1", "scsi0:1"]
    types = {disk.name: disk.sharing_type for disk in rig.cloud.all(NamedDisk)}
    assert (types["a-reservations"], types["a-multi_writer"]) == ("ControllerSharing", "DiskSharing")


def test_eight_vms_share_a_disk_with_the_longest_name_and_a_ninth_is_refused(vcd):
    names = [f"node{number}" for number in range(9)]
    rig = vcd(vms=[{"name": name} for name in names])
    entry = {"name": "q" * 63, "size": "1GB", "sharing": "multi_writer"}
    rig.run("vm_disk", vms=names[:8], disks=[entry])
    assert len(rig.cloud.holders(rig.cloud.all(NamedDisk)[0])) == 8
    assert "among 8" in rig.refused("vm_disk", vms=[names[0], names[8]], disks=[entry])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"slot": "scsi0:7", "size": "1GB"}, "reserved"),
        ({"slot": "scsi4:0", "size": "1GB"}, "scsi3:15"),
        ({"slot": "scsi0:2", "size": "1GB", "auto_delete": False}, "always dies"),
        ({"slot": "scsi0:1", "name": "data"}, "internal"),
        ({"name": "boot", "slot": "scsi0:5"}, "Only named disks move"),
        ({**DATA, "sharing": "read_only"}, "read_only"),
        ({**DATA, "sharing": "multi_writer", "slot": "scsi0:3"}, "boot controller"),
        ({**DATA, "sharing": "multi_writer", "slot": "sata0:3"}, "SCSI"),
        ({"slot": "scsi2:0", "size": "1GB", "sharing": "multi_writer"}, "'name'"),
        ({"source": "loose", "sharing": "multi_writer"}, "cannot change"),
        ({"source": "loose", "bus": "sata"}, "bus scsi"),
        ({"source": "loose"}, "sharing"),
        ({**DATA, "storage_profile": "tin"}, "gold, standard"),
        ({**DATA, "type": "thin"}, "VDC decides"),
        ({"name": "盘" * 60, "size": "1GB"}, "too long"),
    ],
)
def test_a_disk_that_cannot_be_is_refused(vcd, entry, cause):
    rig = vcd(vms=[{"name": name, "disks": [{"slot": "scsi0:1"}]} for name in "ab"], disks=[{"name": "loose"}])
    assert cause in rig.refused("vm_disk", vms=["a", "b"], disks=[entry])


@pytest.mark.parametrize("entry", [DATA, {"name": "boot", "size": "50GB"}])
def test_a_snapshot_is_named_as_the_obstacle(vcd, entry):
    assert "snapshot" in vcd(vms=[{"name": "db1", "snapshot": True}]).refused("vm_disk", name="db1", disks=[entry])


def test_several_vms_with_disks_on_one_network_come_out_of_one_run(vcd):
    rig = vcd(task_ms=5)
    task = {"template": "linux", "vapp": "shop", "networks": [{"name": "net1"}], "disks": [DATA, INTERNAL]}
    result = rig.converge("vm", vms=["a", "b", "c"], state="started", **task)
    assert len({vm["ip_address"] for vm in result["vms"].values()}) == 3
    assert all(layout(rig, name) == {"scsi0:0": 10240, "scsi0:1": 5120, "scsi0:2": f"{name}-data"} for name in "abc")


def test_eight_forks_on_one_vapp_and_two_on_one_vm_lose_no_disk(vcd, tmp_path):
    names = [f"node{number}" for number in range(8)]
    rig = vcd(task_ms=40, vms=[{"name": name, "vapp": "shop"} for name in names])
    hosts = [f"{name} vm={name} unit=1" for name in names] + ["twin vm=node0 unit=2"]
    (tmp_path / "hosts").write_text("\n".join(f"{host} ansible_connection=local" for host in hosts))
    entries = [
        {"slot": "scsi0:{{ unit }}", "size": "1GB"},
        {"name": "{{ inventory_hostname }}", "size": "1GB", "slot": "scsi1:{{ unit }}"},
    ]
    task = {"spindle.virt.vm_disk": {"provider": "vcd", "name": "{{ vm }}", "disks": entries}}
    plays = [{"hosts": "all", "gather_facts": False, "tasks": [task]}]
    finished = playbook(tmp_path, plays, "-i", "hosts", "--forks", "9")
    assert finished.returncode == 0, finished.stdout
    for name in names:
        twin = {"scsi0:2": 1024, "scsi1:2": "node0-twin"} if name == "node0" else {}
        assert layout(rig, name) == {"scsi0:0": 10240, "scsi0:1": 1024, "scsi1:1": f"{name}-{name}", **twin}
    assert any(task.error for task in rig.cloud.all(Task)), "the forks never collided"
    assert (len(rig.cloud.all(NamedDisk)), rig.service.open_sessions()) == (9, 0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hosts", "play.yml"]  # pyvcloud left no log


def test_a_named_disk_that_we_have_no_name_for_is_destroyed_by_source_only(vcd):
    rig = vcd(vms=[{"name": "db1"}], disks=[{"name": "theirs", "vms": ["db1"]}])
    source, destroy = rig.cloud.named(NamedDisk, "theirs").urn, {"state": "absent", "destroy": True}
    assert source in rig.refused("vm_disk", name="db1", disks=[{"slot": "scsi1:0", "size": "1GB", **destroy}])
    rig.converge("vm_disk", name="db1", disks=[{"source": source, **destroy}])
    assert rig.cloud.all(NamedDisk) == []
