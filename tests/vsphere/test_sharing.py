"""What sharing needs on vSphere, and its order across nodes."""

import pytest
from support.rig import actions, disks
from support.vsphere import lun

ASM = {"name": "asm", "size": "1GB", "sharing": "multi_writer"}
QUORUM = {"name": "quorum", "size": "1GB", "sharing": "reservations"}


def test_a_second_rac_node_gets_the_first_ones_seven_disks_without_sizes(site):
    rig = site("a", "b")
    slots = [f"scsi{1 + number % 2}:{number}" for number in range(7)]
    for slot in slots:
        rig.vc.add_disk("a", slot, provisioning="eager", mode="independent_persistent", multi_writer=True)
    result = rig.converge(
        "vm_disk", vms=["a", "b"], disks=[{"slot": slot, "sharing": "multi_writer"} for slot in slots]
    )
    assert {vm for _action, vm, _target in actions(result)} == {"b"}
    assert [disks(result, "b")[slot]["source"] for slot in slots] == [
        disks(result, "a")[slot]["source"] for slot in slots
    ]
    rig.vc.power_on("a", "b")


def test_only_the_stated_bus_is_shared(site):
    rig = site("a")
    rig.converge("vm", name="a", controllers=[{"name": "scsi1", "bus_sharing": "physical"}], state="started")
    assert [rig.vc.controllers("a")[name].sharedBus for name in ("scsi0", "scsi1")] == ["noSharing", "physicalSharing"]


@pytest.mark.parametrize(("controller", "cause"), [("scsi0", "the boot disk"), ("scsi1", "the thin disk")])
def test_a_bus_with_a_boot_or_thin_disk_is_not_shared(site, controller, cause):
    rig = site("a")
    rig.vc.add_disk("a", "scsi1:0")
    assert cause in rig.refused("vm_disk", name="a", controllers=[{"name": controller, "bus_sharing": "physical"}])


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{**ASM, "slot": "scsi0:1"}], "boot controller"),
        ([{**ASM, "type": "thin"}], "eagerzeroedthick"),
        ([{**ASM, "slot": "sata0:3"}], "SCSI or NVMe"),
        ([{**ASM, "datastore": "pod1"}], "by name"),
        ([{**ASM, "sharing": "read_only"}], "multi_writer"),
        ([{**QUORUM, "datastore": "vmfs1"}], "clustered VMDK"),
        ([{**QUORUM, "datastore": "nfs1"}], "no reservations"),
        ([{**QUORUM, "slot": "nvme0:0"}], "hardware version 21"),
        ([{**QUORUM, "slot": "scsi1:0"}, {"slot": "scsi1:1", "size": "1GB"}], "holds nothing else"),
    ],
)
def test_sharing_that_would_fail_at_power_on_is_refused(site, entries, cause):
    assert cause in site("a", "b").refused("vm_disk", vms=["a", "b"], disks=entries)


def test_snapshots_and_change_tracking_rule_sharing_out(site):
    rig = site("a", "b", "c")
    rig.vc.snapshot("b")
    rig.vc.reconfigure("c", changeTrackingEnabled=True)
    assert "snapshot" in rig.refused("vm_disk", vms=["a", "b"], disks=[QUORUM])
    assert "changed block tracking" in rig.refused("vm_disk", vms=["a", "c"], disks=[ASM])


@pytest.mark.parametrize("datastore", [None, "vsan1"])
def test_each_kind_of_disk_gets_a_controller_that_suits_it(site, datastore):
    rig = site("a", "b")
    entries = [{**QUORUM, "datastore": datastore}, {**ASM, "datastore": datastore}, {"name": "own", "size": "1GB"}]
    result = rig.converge("vm", vms=["a", "b"], disks=entries, state="started")
    assert {name: each["slot"] for name, each in disks(result, "b").items()} == {
        "boot": "scsi0:0",
        "own": "scsi0:1",
        "quorum": "scsi1:0",
        "asm": "scsi2:0",
    }


def test_a_bus_stays_shared_while_another_vm_holds_its_disk(site):
    rig = site("a", "b")
    rig.run("vm_disk", vms=["a", "b"], disks=[QUORUM])
    task = {"name": "a", "controllers": [{"name": "scsi1", "bus_sharing": "none"}]}
    assert "b also holds quorum" in rig.refused("vm_disk", **task)
    rig.run("vm_disk", name="b", disks=[{"name": "quorum", "state": "absent"}])
    assert disks(rig.converge("vm_disk", **task), "a")["quorum"]["sharing"] == "none"


def test_a_private_disk_never_lands_on_a_shared_bus(site):
    rig = site("a")
    rig.vc.add_controller("a", "scsi1", sharing="physicalSharing")
    assert "shares its bus" in rig.refused("vm_disk", name="a", disks=[{"slot": "scsi1:0", "size": "1GB"}])


def test_running_nodes_get_a_shared_controller_one_at_a_time(site):
    rig = site("a", "b")
    rig.vc.power_on("a", "b")
    assert "allow_power_off" in rig.refused("vm_disk", vms=["a", "b"], disks=[ASM])
    result = rig.converge("vm_disk", vms=["a", "b"], disks=[ASM], allow_power_off=True)
    assert [(action, vm) for action, vm, _target in actions(result)] == [
        *(("power_off", "a"), ("add", "a"), ("create", "a"), ("power_on", "a")),
        *(("power_off", "b"), ("add", "b"), ("attach", "b"), ("power_on", "b")),
    ]


@pytest.mark.parametrize("reports_eager_zeroing", [True, False])
def test_a_grown_shared_disk_still_opens_on_every_node(site, reports_eager_zeroing):
    rig = site("a", "b", reports_eager_zeroing=reports_eager_zeroing)
    rig.converge("vm", vms=["a", "b"], disks=[{**ASM, "type": "eagerzeroedthick"}], state="started")
    task = {"vms": ["a", "b"], "disks": [{**ASM, "size": "2GB"}], "allow_power_off": True}
    assert "allow_cluster_outage" in rig.refused("vm_disk", **task)
    rig.converge("vm_disk", allow_cluster_outage=True, **task)
    assert [rig.vc.power_state(vm) for vm in "ab"] == ["poweredOn"] * 2


def test_both_switches_together_get_a_warning_and_no_change(site):
    rig = site("a")
    rig.vc.add_controller("a", "scsi1", sharing="physicalSharing")
    rig.vc.add_rdm("a", "scsi1:0", lun(1), multi_writer=True)
    for sharing in ("multi_writer", "reservations"):
        assert (
            "only one" in rig.unchanged("vm_rdm", name="a", luns=[{"lun": lun(1), "sharing": sharing}])["warnings"][0]
        )


def test_shared_luns_and_disks_are_reordered_alike_on_all_nodes(site):
    rig = site("a", "b")
    rig.run("vm_rdm", vms=["a", "b"], luns=[{"lun": lun(number), "sharing": "reservations"} for number in (1, 2, 3)])
    rig.run("vm", vms=["a", "b"], disks=[QUORUM], state="started")
    task = {"order": [lun(3), "quorum", lun(1)[4:].upper(), lun(2)], "allow_power_off": True}
    assert "List all its holders" in rig.refused("disk_order", name="a", **task)
    result = rig.converge("disk_order", vms=["a", "b"], **task)
    for vm in "ab":
        assert [each["lun"] for each in result["vms"][vm]["disks"]] == [None, lun(3), None, lun(1), lun(2)]
        assert rig.vc.power_state(vm) == "poweredOn"


def test_sixty_disks_are_ordered_across_controllers_past_an_unlisted_one(site):
    rig = site(vms=[{"name": "a", "controller": "lsilogic_sas"}])
    names = [f"d{number}" for number in range(60)]
    rig.run(
        "vm_disk",
        name="a",
        disks=[{"slot": "scsi0:3", "size": "1GB"}],
        controllers=[{"name": "scsi3", "type": "paravirtual"}],
    )
    rig.run("vm_disk", name="a", disks=[{"name": name, "size": "1GB"} for name in names])
    with rig.recording() as requests:
        held = disks(rig.converge("disk_order", name="a", order=names[::-1]), "a")
    assert sum(each.write for each in requests) == 5  # three rounds of moves, between a record and its removal
    assert list(held) == ["boot", "d59", "d58", "scsi0:3", *names[57::-1]]
