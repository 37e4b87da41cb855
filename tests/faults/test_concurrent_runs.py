"""Two controllers at once, and forks on one controller. tests/sweep lets a rival in before every write."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest
from faults.backstage import meanwhile, set_task_seconds
from faults.interruptions import undisturbed
from faults.rivals import check_rivals, is_overtaken
from faults.scenarios import SCENARIOS, disk, make
from support.rig import disks, perform
from support.vsphere import lun


def in_forks(rig, module, tasks):
    """The file lock parts processes, not the threads of one. Spawned, as forking beside the lab's threads can hang."""
    set_task_seconds(rig, 0.1)
    with ProcessPoolExecutor(len(tasks), multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(partial(perform, module), [{"provider": rig.provider, **task} for task in tasks]))


def in_threads(rig, module, tasks):
    """As from several controllers."""
    set_task_seconds(rig, 0.1)
    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(lambda task: rig.attempt(module, **task), tasks))


def messages(results):
    return [each["msg"] for each in results if each.get("failed")]


def test_two_controllers_that_build_one_cluster_end_with_one(rig):
    expected, _writes = undisturbed(rig.provider, "build_a_cluster")
    attempt, contents = SCENARIOS[rig.provider, "build_a_cluster"](rig), rig.service.disk_contents()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _controller: attempt(), range(2)))
    check_rivals(rig, attempt, results, contents, expected)


def test_a_vm_runs_again_although_a_rival_has_cleared_its_record(provider):
    is_overtaken(provider, "resize_node_by_node", 2)


def test_a_disk_is_attached_again_although_a_rival_has_cleared_its_record():
    is_overtaken("gce", "resize_node_by_node", 4)


@pytest.mark.parametrize("write", [1, 5])
def test_vsphere_makes_nothing_twice_when_a_rival_comes_between(write):
    is_overtaken("vsphere", "build_a_cluster", write)


def test_forks_that_add_to_one_vm_make_each_disk_once(rig):
    make(rig, "a")
    before = rig.service.disk_contents()
    results = in_forks(rig, "vm_disk", [{"name": "a", "disks": [disk("same"), disk(own)]} for own in "xyz"])
    assert messages(results) == []
    assert set(disks(rig.run("vm_disk_info", name="a"), "a")) == {"boot", "same", "x", "y", "z"}
    assert len(rig.service.disk_contents()) == len(before) + 4


@pytest.mark.parametrize("provider", ["vsphere"])
@pytest.mark.parametrize("at_once", [in_forks, in_threads])
def test_hosts_that_each_map_one_lun_end_with_one_mapping_file_and_equal_slots(rig, at_once):
    for name, datastore in zip("abc", ("vmfs1", "vmfs2", "vsan1"), strict=True):
        make(rig, name, datastore=datastore)
    before = rig.service.disk_contents()
    spellings = {"a": lun(1), "b": lun(1).upper(), "c": lun(1).removeprefix("naa.")}
    entry = {"name": "quorum", "slot": "scsi1:0", "sharing": "reservations"}
    tasks = [{"name": name, "luns": [entry | {"lun": spelling}]} for name, spelling in spellings.items()]
    results = at_once(rig, "vm_rdm", tasks)
    assert messages(results) == []
    (mapping_file,) = rig.service.disk_contents().keys() - before.keys()
    running = rig.run("vm", vms=list(spellings), state="started")
    held = [disks(running, name)["quorum"] for name in spellings]
    assert {(each["source"], each["slot"]) for each in held} == {(mapping_file, "scsi1:0")}


@pytest.mark.parametrize("provider", ["vsphere"])
def test_a_rule_that_a_rival_removes_first_counts_as_removed(rig):
    make(rig, "a", "b")
    rig.run("vm_anti_affinity", rule="apart", vms=["a", "b"])
    task = {"rule": "apart", "vms": ["a", "b"], "state": "absent"}
    writes = rig.wire.writes
    rivals = meanwhile(rig, 1, lambda: rig.attempt("vm_anti_affinity", **task), writes_only=True)
    assert messages([rig.attempt("vm_anti_affinity", **task), *rivals]) == []
    assert rivals[0]["changed"] and rig.wire.writes > writes + 1
