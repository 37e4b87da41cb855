"""What `vm` does on every provider."""

from support.rig import GIB, actions, disks


def test_a_vm_is_created_once_with_its_disks(rig):
    entries = [{"name": "data", "size": "20GB"}, {"name": "log", "size_gb": 10}]
    result = rig.converge("vm", name="db1", state="started", disks=entries, **rig.platform.vm)
    assert result["vms"]["db1"]["power_state"] == "running"
    assert list(disks(result, "db1")) == ["boot", "data", "log"]
    assert disks(result, "db1")["data"]["size_bytes"] == 20 * GIB
    assert rig.run("vm_disk_info", name="db1")["vms"] == result["vms"]
    assert rig.service.open_sessions() == 0


def test_check_mode_leaves_null_what_the_server_will_choose(rig):
    vm = rig.check("vm", name="db1", **rig.platform.vm)["vms"]["db1"]
    assert (vm["id"], vm["disks"][0]["source"]) == (None, None)


def test_a_new_vm_can_have_a_larger_boot_disk(rig):
    result = rig.converge("vm", name="db1", disks=[{"name": "boot", "size": "120GB"}], **rig.platform.vm)
    assert disks(result, "db1")["boot"]["size_bytes"] == 120 * GIB


def test_power_follows_the_state_and_present_leaves_it_alone(rig):
    rig.make("db1")
    assert actions(rig.converge("vm", name="db1", state="started")) == [("power_on", "db1", "vm")]
    rig.unchanged("vm", name="db1")
    assert actions(rig.converge("vm", name="db1", state="stopped")) == [("power_off", "db1", "vm")]


def test_an_address_is_awaited(rig):
    result = rig.run("vm", name="db1", state="started", wait_for_ip_address=True, **rig.platform.vm)
    assert result["vms"]["db1"]["ip_address"]


def test_a_running_vm_is_resized_only_with_consent_and_runs_again(rig):
    before = rig.make("db1", state="started")["vms"]["db1"]
    assert "allow_power_off" in rig.refused("vm", name="db1", **rig.platform.resize)
    after = rig.converge("vm", name="db1", allow_power_off=True, **rig.platform.resize)["vms"]["db1"]
    assert (after["id"], after["cpus"], after["power_state"]) == (before["id"], 4, "running")


def test_vms_go_down_one_at_a_time(rig):
    rig.make("a", "b", state="started")
    result = rig.converge("vm", vms=["a", "b"], allow_power_off=True, **rig.platform.resize)
    power = [(action, vm) for action, vm, _target in actions(result) if action.startswith("power")]
    assert power == [("power_off", "a"), ("power_on", "a"), ("power_off", "b"), ("power_on", "b")]


def test_a_vm_runs_again_after_its_change_fails(rig):
    rig.make("db1", state="started")
    rig.wire.reset()
    rig.wire.fail_write = 3  # after the record and the shutdown
    assert rig.attempt("vm", name="db1", allow_power_off=True, **rig.platform.resize)["failed"]
    assert rig.unchanged("vm", name="db1")["vms"]["db1"]["power_state"] == "running"


def test_deletion_protection_holds_until_it_is_lifted(rig):
    rig.make("db1", deletion_protection=True)
    assert "deletion_protection" in rig.refused("vm", name="db1", state="absent")
    rig.converge("vm", name="db1", deletion_protection=False)
    assert rig.converge("vm", name="db1", state="absent")["vms"] == {}


def test_a_running_vm_is_deleted_only_with_consent(rig):
    rig.make("db1", state="started")
    assert "allow_power_off" in rig.refused("vm", name="db1", state="absent")
    rig.converge("vm", name="db1", state="absent", allow_power_off=True)
    assert "no VM 'db1'" in rig.refused("vm_disk_info", name="db1")


def test_deleting_lists_what_dies_and_keeps_the_rest(rig):
    entries = [
        {"name": "scratch", "size": "10GB", "auto_delete": True},
        {"name": "data", "size": "10GB", "auto_delete": False},
    ]
    held = disks(rig.make("db1", disks=entries), "db1")
    before = rig.service.disk_contents()
    predicted = rig.check("vm", name="db1", state="absent")
    result = rig.converge("vm", name="db1", state="absent")
    assert [each["name"] for each in predicted["deleted_disks"]] == ["boot", "scratch"]
    assert [each["name"] for each in predicted["kept_disks"]] == ["data"]
    assert (result["deleted_disks"], result["kept_disks"]) == (predicted["deleted_disks"], predicted["kept_disks"])
    after = rig.service.disk_contents()
    assert held["scratch"]["source"] in before and held["scratch"]["source"] not in after
    assert after[held["data"]["source"]] == before[held["data"]["source"]]


def test_a_deletion_that_believes_another_flag_is_refused(rig):
    rig.make("db1", disks=[{"name": "data", "size": "10GB", "auto_delete": True}])
    assert "auto_delete" in rig.refused(
        "vm", name="db1", state="absent", disks=[{"name": "data", "auto_delete": False}]
    )


def test_a_missing_template_stops_the_task_before_any_vm_is_made(rig):
    assert "nosuch" in rig.refused("vm", vms=["a", {"name": "b", "template": "nosuch"}], **rig.platform.vm)


def test_a_plan_other_than_the_approved_one_is_refused(rig):
    rig.make("db1")
    task = {"name": "db1", "disks": [{"name": "data", "size": "20GB"}]}
    approved = rig.check("vm_disk", **task)["plan_id"]
    rig.run("vm_disk", name="db1", disks=[{"name": "data", "size": "10GB"}])
    assert approved in rig.refused("vm_disk", expected_plan_id=approved, **task)
    assert rig.run("vm_disk", expected_plan_id=rig.check("vm_disk", **task)["plan_id"], **task)["changed"]


def test_check_mode_hands_vms_that_do_not_exist_to_the_next_task(rig):
    create = {"vms": ["a", "b"], "state": "stopped", **rig.platform.vm}
    add = {"vms": ["a", "b"], "disks": [{"name": "data", "size": "10GB"}]}
    first = rig.check("vm", foreseen={}, **create)
    second = rig.check("vm_disk", foreseen=first["foreseen"], **add)
    rig.run("vm", expected_plan_id=first["plan_id"], **create)
    assert rig.run("vm_disk", expected_plan_id=second["plan_id"], **add)["changes"] == second["changes"] != []


def test_vms_are_kept_apart_until_the_rule_goes(rig):
    rig.make("a", "b", "c")
    assert rig.converge("vm_anti_affinity", rule="apart", vms=["a", "b"])["changed"]
    assert rig.converge("vm_anti_affinity", rule="apart", vms=["a", "b", "c"])["changed"]
    rig.unchanged("vm_anti_affinity", rule="apart", vms=["b", "a"])
    assert rig.converge("vm_anti_affinity", rule="apart", vms=["a", "b", {"name": "c", "state": "absent"}])["changed"]
    assert rig.converge("vm_anti_affinity", rule="apart", vms=["a", "b"], state="absent")["changed"]
