"""Runs that are cut short, and runs that overlap. tests/sweep tries every write."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from spindle_lab.vcd.state import NamedDisk, Task
from support.vcd_interruptions import NAMED, QUORUM, outcome


@pytest.mark.parametrize(
    ("scenario", "write"),
    [
        pytest.param("create_standalone", 1, id="before-the-consolidation"),
        pytest.param("delete", 5, id="between-detaching-and-destroying-a-dying-disk"),
        pytest.param("move", 4, id="between-the-detach-and-the-attach-of-a-move"),
        pytest.param("deploy", 3, id="amid-an-upload"),
        pytest.param("deploy", 5, id="before-an-appliance-has-its-record"),
    ],
)
def test_a_rerun_reaches_the_undisturbed_end_state(scenario, write, tmp_path):
    assert outcome(scenario, tmp_path, "cut_from_write", write)[0] == outcome(scenario, tmp_path)[0]


def test_two_controllers_that_create_one_shared_disk_end_with_one(vcd):
    """Threads stand for controllers, as file locks do not keep them apart."""
    rig = vcd(vms=[{"name": "a"}, {"name": "b"}])
    both_have_planned = threading.Barrier(2, timeout=10)

    def meet(call):
        if call.write and rig.wire.writes <= 2:
            both_have_planned.wait()

    rig.wire.intercept = meet
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda vms: rig.run("vm_disk", vms=vms, disks=[QUORUM]), (["a", "b"], ["b", "a"])))
    (disk,) = rig.cloud.all(NamedDisk)
    assert [vm.drives[1].slot for vm in rig.cloud.holders(disk)] == ["scsi1:0"] * 2


def test_two_disks_of_one_name_are_listed_and_not_chosen_between(vcd):
    rig = vcd(vms=[{"name": "db1"}])
    rig.run("vm_disk", name="db1", disks=NAMED[:2])
    one, two = sorted(rig.cloud.all(NamedDisk), key=lambda disk: disk.name)
    two.description = one.description
    message = rig.refused("vm_disk", name="db1", timeout=1, disks=[{"name": "one", "state": "absent", "destroy": True}])
    assert one.urn in message and two.urn in message
    rig.converge("vm_disk", name="db1", disks=[{"source": two.urn, "state": "absent", "destroy": True}])


@pytest.mark.parametrize("write", [1, 2])
def test_a_rerun_waits_for_the_task_of_a_lost_reply_instead_of_repeating_it(vcd, write):
    rig = vcd(task_ms=150)
    task = {"name": "db1", "template": "linux", "disks": NAMED[:1]}
    rig.wire.drop_reply = write
    assert rig.attempt("vm", **task)["failed"]
    rig.run("vm", **task)
    assert [each.name for each in rig.cloud.all(Task)] == [
        "VDC_INSTANTIATE_VAPP",
        "VDC_CREATE_DISK",
        "VAPP_ATTACH_DISK",
    ]
