"""Sequences that random runs meet only rarely."""

import pytest
from faults.backstage import quick_lab
from faults.scenarios import CONSENT, disk, make, nodes, quorum
from support.rig import disks
from support.vsphere import connected

ROLLING = {"vms": ["a", "b"], "cpus": 4, "allow_power_off": True}


def test_a_disk_that_another_vm_took_over_is_out_of_reach_of_its_old_name(rig):
    make(rig, "b")
    source = disks(make(rig, "a", disks=[disk("data")]), "a")["data"]["source"]
    rig.run("vm_disk", name="a", disks=[{"name": "data", "state": "absent"}])
    rig.run("vm_disk", name="b", disks=[{"name": "archive", "source": source}])
    rig.run("vm_disk", name="b", disks=[{"name": "archive", "state": "absent"}])
    token = rig.service.disk_contents()[source]
    rig.attempt("vm_disk", name="a", disks=[{"name": "data", "state": "absent", "destroy": True}])
    rig.attempt("vm_disk", name="a", disks=[disk("data")])
    assert disks(rig.run("vm_disk", name="b", disks=[{"name": "archive"}]), "b")["archive"]["source"] == source
    assert rig.service.disk_contents()[source] == token


def test_an_approved_plan_destroys_a_disk_that_only_the_first_vm_still_holds(rig):
    source = disks(nodes(rig, "a", "b", disks=[quorum()]), "a")["quorum"]["source"]
    rig.run("vm_disk", name="b", disks=[{"name": "quorum", "state": "absent"}], **CONSENT)
    task = {"vms": ["a", "b"], "disks": [{"name": "quorum", "state": "absent", "destroy": True}], **CONSENT}
    rig.run("vm_disk", expected_plan_id=rig.check("vm_disk", **task)["plan_id"], **task)
    assert source not in rig.service.disk_contents()


@pytest.mark.parametrize("provider", ["vsphere", "vcd"])
def test_force_is_no_consent_to_stop_a_node_while_the_other_boots(rig):
    nodes(rig, "a", "b", disks=[quorum()])
    assert "allow_cluster_outage" in rig.refused("vm", force=True, **ROLLING)


def test_a_rerun_stops_no_node_while_the_one_that_was_just_started_boots():
    with quick_lab("vsphere") as rig:
        nodes(rig, "a", "b", disks=[quorum()])
        rig.service.world.estate["guest_boot_ms"] = 600_000
        rig.wire.reset()
        rig.wire.cut_from_write = 4
        rig.attempt("vm", **ROLLING)
        assert rig.wire.log[-1].call == "PowerOnVM_Task"
        rig.wire.reset()
        assert "a may still be booting" in rig.refused("vm", timeout=5, **ROLLING)


def test_a_kept_disk_that_a_new_vm_of_the_same_name_attaches_by_source_is_kept_again(rig):
    source = disks(make(rig, "a", disks=[disk("data", auto_delete=True)]), "a")["data"]["source"]
    rig.run("vm_disk", name="a", disks=[{"name": "data", "state": "absent"}])
    rig.run("vm", name="a", state="absent")
    make(rig, "a", disks=[{"source": source}])
    rig.run("vm", name="a", state="absent")
    assert source in rig.service.disk_contents()


@pytest.mark.parametrize("destroy", [False, True])
@pytest.mark.parametrize("provider", ["vsphere", "vcd", "huawei"])
def test_a_disk_that_a_killed_run_left_detached_can_be_removed_instead(rig, destroy):
    source = disks(make(rig, "a", disks=[disk("x", auto_delete=False), disk("y")]), "a")["x"]["source"]
    rig.wire.reset()
    rig.wire.cut_from_write = 3 if rig.provider == "huawei" else 2  # the write that detaches x
    if rig.provider == "huawei":
        rig.attempt("disk_order", name="a", order=["y", "x"])
    else:
        rig.attempt("vm", name="a", state="absent")
    rig.wire.reset()
    assert "x" not in disks(rig.run("vm_disk_info", name="a"), "a")
    result = rig.converge("vm_disk", name="a", disks=[{"name": "x", "state": "absent", "destroy": destroy}])
    assert (list(disks(result, "a")), source in rig.service.disk_contents()) == (["boot", "y"], not destroy)


@pytest.mark.parametrize("provider", ["huawei"])
def test_a_volume_that_a_killed_deletion_left_goes_with_the_next_vm_of_that_name(rig):
    empty = rig.service.disk_contents()
    make(rig, "a", disks=[disk("data", auto_delete=True)])
    rig.wire.reset()
    rig.wire.cut_from_write = 2  # the mark on the volume, then the deletion of the server
    rig.attempt("vm", name="a", state="absent")
    rig.wire.reset()
    assert len(rig.service.disk_contents()) == len(empty) + 1
    make(rig, "a")
    assert [each["name"] for each in rig.converge("vm", name="a", state="absent")["deleted_disks"]] == ["boot", "data"]
    assert rig.service.disk_contents() == empty


@pytest.mark.parametrize("provider", ["vsphere"])
def test_an_independent_disk_that_a_snapshot_still_lists_does_not_die_with_the_vm(rig):
    made = make(rig, "a", disks=[disk("data", mode="independent_persistent", auto_delete=False)])
    with connected(rig.lab) as vc:
        vc.snapshot("a")
        assert "snapshot" in rig.refused("vm", name="a", state="absent")
        rig.converge("vm_disk", name="a", disks=[disk("later")])
        rig.converge("vm_disk", name="a", disks=[{"name": "later", "state": "absent"}])
        vc.remove_snapshots("a")
    rig.converge("vm", name="a", state="absent")
    assert disks(made, "a")["data"]["source"] in rig.service.disk_contents()


@pytest.mark.parametrize("provider", ["vsphere", "vcd"])
def test_a_rerun_gives_a_private_disk_the_slot_that_was_planned_for_all_vms(rig):
    make(rig, "a")
    make(rig, "b", disks=[disk("data")])
    planned = disks(rig.check("vm_disk", vms=["a", "b"], disks=[disk("logs")]), "a")["logs"]["slot"]
    rig.run("vm_disk", name="b", disks=[disk("logs")])
    result = rig.converge("vm_disk", vms=["a", "b"], disks=[disk("logs")])
    assert [disks(result, name)["logs"]["slot"] for name in "ab"] == [planned] * 2


@pytest.mark.parametrize("provider", ["vcd", "huawei"])
def test_a_name_passes_to_a_new_disk_only_in_a_task_of_its_own(rig):
    renamed = {"name": "old", "source": disks(make(rig, "a", disks=[disk("data")]), "a")["data"]["source"]}
    assert "two tasks" in rig.refused("vm_disk", name="a", disks=[renamed, disk("data")])
    rig.converge("vm_disk", name="a", disks=[renamed])
    assert list(disks(rig.converge("vm_disk", name="a", disks=[renamed, disk("data")]), "a")) == ["boot", "old", "data"]
