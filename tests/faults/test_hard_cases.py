"""Sequences that random runs meet only rarely."""

import pytest
from faults.backstage import quick_lab
from faults.scenarios import CONSENT, disk, make, nodes, quorum
from support.rig import disks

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
