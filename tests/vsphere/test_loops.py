"""What the items of a loop share, through ansible-playbook."""

import sys

from support.rig import other_interpreter, playbook

INFO = {"spindle.virt.vm_disk_info": {"name": "linux"}}


def looped(rig, directory, *tasks):
    """The output, each item's outcome, and the calls that were made."""
    with rig.recording() as requests:
        run = playbook(directory, [{"hosts": "localhost", "gather_facts": False, "tasks": list(tasks)}])
    outcomes = [line.partition(":")[0] for line in run.stdout.splitlines() if "(item=" in line]
    return run.stdout, outcomes, [each.call for each in requests]


def test_items_share_one_login_which_ends_with_the_loop_even_if_the_last_is_skipped(vsphere, tmp_path):
    _output, outcomes, calls = looped(vsphere, tmp_path, {**INFO, "loop": [1, 2, 3, 4], "when": "item < 4"})
    assert outcomes == ["ok", "ok", "ok", "skipping"]
    assert calls.count("Login") == 1 and vsphere.service.open_sessions() == 0


def test_the_login_ends_when_the_last_item_runs_as_an_ordinary_module(vsphere, tmp_path):
    interpreters = [sys.executable, other_interpreter(tmp_path)]
    task = {**INFO, "loop": interpreters, "vars": {"ansible_python_interpreter": "{{ item }}"}}
    _output, outcomes, calls = looped(vsphere, tmp_path, task)
    assert outcomes == ["ok", "ok"] and calls.count("Login") == 2 and vsphere.service.open_sessions() == 0


def test_an_item_uses_only_its_own_credentials_and_a_wrong_password_is_tried_once(vsphere, tmp_path):
    wrong = {"VMWARE_PASSWORD": "wrong"}
    task = {**INFO, "environment": "{{ item }}", "loop": [{}, wrong, wrong, {}, wrong]}
    output, outcomes, calls = looped(vsphere, tmp_path, task)
    assert outcomes == ["ok", "failed", "failed", "ok", "failed"] and "rejected the login" in output
    assert calls.count("Login") == 3 and vsphere.service.open_sessions() == 0


def test_a_task_that_retries_logs_in_afresh(vsphere, tmp_path):
    retrying = {"register": "read", "until": "read is success", "retries": 1, "delay": 0}
    task = {**INFO, **retrying, "environment": {"VMWARE_PASSWORD": "wrong"}, "loop": [1]}
    assert looped(vsphere, tmp_path, task)[2].count("Login") == 2


def test_a_login_that_expires_between_items_is_renewed(vsphere, tmp_path):
    def expire_once(call):
        if call.name == "RetrievePropertiesEx" and len(vsphere.wire.log) > 7:
            vsphere.wire.intercept = None
            vsphere.service.expire_sessions()

    vsphere.wire.intercept = expire_once
    _output, outcomes, calls = looped(vsphere, tmp_path, {**INFO, "loop": [1, 2, 3]})
    assert outcomes == ["ok"] * 3 and calls.count("Login") == 2 and vsphere.service.open_sessions() == 0


def test_a_long_loop_does_not_pile_up_views(vsphere, tmp_path):
    task = {"spindle.virt.vm": {"name": "none{{ item }}", "state": "absent"}, "loop": list(range(12))}
    _output, outcomes, calls = looped(vsphere, tmp_path, task)
    assert outcomes == ["ok"] * 12 and calls.count("CreateContainerView") >= 12
    assert calls.count("CreateContainerView") - calls.count("DestroyView") <= 5


def test_items_share_the_vms_names_only_until_one_comes_or_goes(vsphere, tmp_path):
    vsphere.run("vm", name="a", template="linux")
    items = [{}, {}, {"state": "absent"}, {"folder": "prod"}, {}, {"folder": "test"}, {"state": "absent"}]
    options = {key: f"{{{{ item.{key} | default(omit) }}}}" for key in ("state", "folder")}
    task = {"spindle.virt.vm": {"name": "a", "template": "linux", **options}, "loop": items}
    output, outcomes, calls = looped(vsphere, tmp_path, task)
    assert outcomes == ["ok", "ok", "changed", "changed", "ok", "changed", "failed"] and "ambiguous" in output
    assert calls[: calls.index("Destroy_Task")].count("CreateContainerView") == 1


def test_items_that_change_nothing_cost_one_request_each(site, tmp_path):
    rig = site(vms=[{"name": name, "host": "esx1"} for name in "abcd"])
    task = {"spindle.virt.vm_disk_info": {"name": "{{ item }}"}}
    one, four = (len(looped(rig, tmp_path, {**task, "loop": list(names)})[2]) for names in ("a", "abcd"))
    assert four == one + 3


def test_an_item_sees_the_space_that_the_last_one_took(site, tmp_path):
    rig = site(vms=[{"name": name, "host": "esx1", "datastore": "vmfs1"} for name in "ab"])
    size_gb = rig.vc.datastore("vmfs1").summary.freeSpace * 2 // 3 >> 30
    disk = {"name": "data", "size_gb": size_gb, "type": "thick"}
    task = {"spindle.virt.vm_disk": {"name": "{{ item }}", "disks": [disk]}, "loop": ["a", "b"]}
    output, outcomes, calls = looped(rig, tmp_path, task)
    assert outcomes == ["changed", "failed"] and "free" in output and calls.count("ReconfigVM_Task") == 1
