"""The same code in the controller's process and as an ordinary module, through ansible-playbook."""

import json
import os
import sys

import pytest
from support.rig import playbook

PLAY = """
- hosts: localhost
  gather_facts: false
  environment: {{VMWARE_HOST: "{VMWARE_HOST}", VMWARE_PORT: "{VMWARE_PORT}", VMWARE_USER: ""}}
  module_defaults:
    group/spindle.virt.all:
      username: "{VMWARE_USER}"
      password: "{{{{ lookup('file', 'password') }}}}"
      ca_path: "{VMWARE_CA_PATH}"
  tasks:
    - spindle.virt.vm:
        vms: [{{name: db1, user_data: "{{{{ lookup('file', 'user_data') }}}}"}}]
        template: linux
        state: Started
        disks: [{{name: data, size: 10 gb}}]
      register: made
      {keywords}
    - spindle.virt.vm_disk_info:
        name: "{{{{ lookup('file', 'password') }}}}"
      register: missing
      ignore_errors: true
      {keywords}
    - copy: {{content: "{{{{ [made, missing] | to_json }}}}", dest: results.json}}
"""


@pytest.fixture
def other_interpreter(tmp_path):
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    wrapper.chmod(0o755)
    return wrapper


@pytest.mark.parametrize("mode", ["in process", "async", "other interpreter"])
def test_a_task_works_and_keeps_its_secrets(vsphere, tmp_path, monkeypatch, other_interpreter, mode):
    variables = vsphere.service.environment()
    keywords = {
        "in process": "",
        "async": f"async: 60\n      poll: 1\n      vars: {{ansible_async_dir: {tmp_path}/async}}",
        "other interpreter": f"vars: {{ansible_python_interpreter: {other_interpreter}}}",
    }
    (tmp_path / "password").write_text(variables["VMWARE_PASSWORD"])
    (tmp_path / "user_data").write_text("canary-user-data")
    with monkeypatch.context() as patch:
        for name in variables:
            patch.delitem(os.environ, name)
        run = playbook(tmp_path, PLAY.format(**variables, keywords=keywords[mode]), "-vvv", "--diff")
    assert run.returncode == 0, run.stdout
    made, missing = json.loads((tmp_path / "results.json").read_text())
    assert made["changed"] and made["vms"] == vsphere.run("vm_disk_info", name="db1")["vms"]
    assert missing["failed"] and "There is no VM" in missing["msg"]
    assert ("AnsiballZ_vm.py" in run.stdout) == (mode != "in process")
    assert "disk.EnableUUID" in run.stdout and "+  db1  create" in run.stdout
    assert variables["VMWARE_PASSWORD"] not in run.stdout and "canary-user-data" not in run.stdout
    assert vsphere.service.open_sessions() == 0


def test_a_tasks_environment_does_not_outlast_its_loop_item(vsphere, tmp_path):
    task = {
        "spindle.virt.vm_disk_info": {"name": "linux"},
        "environment": "{{ item }}",
        "loop": [{"VMWARE_PASSWORD": "wrong"}, {}],
    }
    run = playbook(tmp_path, [{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    assert "rejected the login" in run.stdout and "ok: [localhost] => (item={})" in run.stdout


def test_loop_items_share_the_vms_names_only_until_one_comes_or_goes(vsphere, tmp_path):
    vsphere.run("vm", name="a", template="linux")
    items = [{}, {}, {"state": "absent"}, {"folder": "prod"}, {}, {"folder": "test"}, {"state": "absent"}]
    options = {key: f"{{{{ item.{key} | default(omit) }}}}" for key in ("state", "folder")}
    task = {"spindle.virt.vm": {"name": "a", "template": "linux", **options}, "loop": items}
    with vsphere.recording() as requests:
        run = playbook(tmp_path, [{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    outcomes = [line.partition(":")[0] for line in run.stdout.splitlines() if "(item=" in line]
    assert outcomes == ["ok", "ok", "changed", "changed", "ok", "changed", "failed"] and "ambiguous" in run.stdout
    calls = [each.call for each in requests]
    assert calls[: calls.index("Destroy_Task")].count("CreateContainerView") == 1
