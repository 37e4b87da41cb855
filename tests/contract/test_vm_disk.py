"""What `vm_disk` does on every provider."""

import pytest
from support.rig import GIB, actions, disks

DATA = {"name": "data", "size": "10GB"}
DETACH = {"name": "data", "state": "absent"}
DESTROY = {**DETACH, "destroy": True}


def add_data(rig, vm="db1", **entry):
    return disks(rig.run("vm_disk", name=vm, disks=[{**DATA, **entry}]), vm)["data"]


def test_disks_join_a_running_vm_in_list_order(rig):
    rig.make("db1", state="started")
    names = ["zeta", "alpha", "mid"]
    result = rig.converge("vm_disk", name="db1", disks=[{"name": name, "size": "10GB"} for name in names])
    assert list(disks(result, "db1")) == ["boot", *names]
    assert "power_off" not in [action for action, _vm, _target in actions(result)]
    assert disks(result, "db1")["mid"]["auto_delete"] == rig.platform.dies_by_habit


def test_a_disk_that_the_task_does_not_name_is_left_alone(rig):
    rig.make("db1")
    data = add_data(rig)
    assert disks(rig.converge("vm_disk", name="db1", disks=[{"name": "log", "size": "10GB"}]), "db1")["data"] == data


def test_other_spellings_mean_the_same_disk(rig):
    rig.make("db1")
    add_data(rig)
    rig.unchanged("vm_disk", name=" db1 ", disks=[{"name": " DATA ", "size": "10240 mib", "state": "Present"}])


def test_a_disk_grows_in_place_and_never_shrinks(rig):
    rig.make("db1")
    source, before = add_data(rig)["source"], rig.service.disk_contents()
    grown = disks(rig.converge("vm_disk", name="db1", disks=[{"name": "data", "size": "30GB"}]), "db1")["data"]
    assert (grown["source"], grown["size_bytes"], rig.service.disk_contents()) == (source, 30 * GIB, before)
    assert "cannot shrink" in rig.refused("vm_disk", name="db1", disks=[DATA])


def test_growing_private_disks_never_has_two_vms_down(rig):
    eager = {"type": "eagerzeroedthick"} if rig.provider == "vsphere" else {}  # the kind that cannot grow hot
    rig.make("a", "b", state="started", disks=[{**DATA, **eager}])
    result = rig.converge("vm_disk", vms=["a", "b"], disks=[{"name": "data", "size": "20GB"}], allow_power_off=True)
    assert [vm for _action, vm, _target in actions(result)] == sorted(vm for _action, vm, _target in actions(result))
    assert [disks(result, vm)["data"]["size_bytes"] for vm in "ab"] == [20 * GIB] * 2


def test_a_detached_disk_keeps_its_data_and_its_name(rig):
    rig.make("db1")
    source, before = add_data(rig)["source"], rig.service.disk_contents()
    assert list(disks(rig.converge("vm_disk", name="db1", disks=[DETACH]), "db1")) == ["boot"]
    result = rig.converge("vm_disk", name="db1", disks=[DATA])
    assert actions(result) == [("attach", "db1", "data")]
    assert (disks(result, "db1")["data"]["source"], rig.service.disk_contents()) == (source, before)


def test_a_detached_disk_grows_as_it_comes_back(rig):
    rig.make("db1")
    add_data(rig)
    rig.run("vm_disk", name="db1", disks=[DETACH])
    result = rig.converge("vm_disk", name="db1", disks=[{"name": "data", "size": "20GB"}])
    assert disks(result, "db1")["data"]["size_bytes"] == 20 * GIB


@pytest.mark.parametrize("detached", [False, True])
def test_destroy_removes_the_data_and_frees_the_name(rig, detached):
    rig.make("db1")
    source = add_data(rig)["source"]
    token = rig.service.disk_contents()[source]
    if detached:
        rig.run("vm_disk", name="db1", disks=[DETACH])
    assert rig.converge("vm_disk", name="db1", disks=[DESTROY])["changes"][-1]["destructive"]
    assert source not in rig.service.disk_contents()
    again = add_data(rig)["source"]
    assert rig.service.disk_contents()[again] != token


def test_a_disk_is_destroyed_without_a_vm_only_when_loose(rig):
    rig.make("db1")
    entry = {"source": add_data(rig)["source"], "state": "absent", "destroy": True}
    assert "db1" in rig.refused("vm_disk", disks=[entry])
    rig.run("vm_disk", name="db1", disks=[DETACH])
    rig.converge("vm_disk", disks=[entry])
    assert entry["source"] not in rig.service.disk_contents()


def test_a_disk_moves_to_another_vm_once_it_is_loose(rig):
    rig.make("db1", "db2")
    entry = {"name": "moved", "source": add_data(rig, auto_delete=True)["source"]}
    assert "db1" in rig.refused("vm_disk", name="db2", disks=[entry])
    result = rig.converge("vm_disk", vms=[{"name": "db2", "disks": [entry]}, {"name": "db1", "disks": [DETACH]}])
    assert disks(result, "db2")["moved"]["auto_delete"] is False
    rig.unchanged("vm_disk", name="db2", disks=[{"name": "moved"}])
    rig.attempt("vm_disk", name="db1", disks=[DESTROY])
    assert entry["source"] in rig.service.disk_contents()


def test_each_vm_gets_its_own_disk_of_a_name(rig):
    rig.make("db1", "db2")
    result = rig.converge("vm_disk", vms=["db1", "db2"], disks=[DATA])
    assert disks(result, "db1")["data"]["source"] != disks(result, "db2")["data"]["source"]


def test_names_that_run_together_are_not_confused(rig):
    rig.make("db", "db-a")
    source = disks(rig.run("vm_disk", name="db", disks=[{"name": "a-data", "size": "10GB"}]), "db")["a-data"]["source"]
    rig.run("vm_disk", name="db", disks=[{"name": "a-data", "state": "absent"}])
    result = rig.attempt("vm_disk", name="db-a", disks=[DATA])
    assert result.get("failed") or disks(result, "db-a")["data"]["source"] != source


def test_auto_delete_changes_in_place_both_ways(rig):
    rig.make("db1", state="started")
    add_data(rig, auto_delete=False)
    for flag in (True, False):
        result = rig.converge("vm_disk", name="db1", disks=[{"name": "data", "auto_delete": flag}])
        assert actions(result) == [("edit", "db1", "data")]
        assert disks(result, "db1")["data"]["auto_delete"] is flag


def test_a_mistake_for_the_last_vm_stops_the_whole_task(rig):
    rig.make("db1", "db2")
    vms = ["db1", {"name": "db2", "disks": [{"name": "nosize"}]}]
    assert "nosize" in rig.refused("vm_disk", vms=vms, disks=[DATA])


def test_the_boot_disk_is_never_removed(rig):
    rig.make("db1")
    assert "boot disk" in rig.refused("vm_disk", name="db1", disks=[{"name": "boot", "state": "absent"}])


def test_a_slot_is_honoured_or_refused_by_name(rig):
    rig.make("db1")
    task = {"name": "db1", "disks": [{**DATA, "slot": "SCSI(1:3)"}]}
    if rig.platform.slots:
        assert disks(rig.converge("vm_disk", **task), "db1")["data"]["slot"] == "scsi1:3"
    else:
        assert "'slot'" in rig.refused("vm_disk", **task)
