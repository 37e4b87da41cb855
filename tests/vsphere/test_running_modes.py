"""The same code in the controller's process and as an ordinary module, through ansible-playbook."""

import json
import os

import pytest
from support.rig import other_interpreter, playbook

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


@pytest.mark.parametrize("mode", ["in process", "async", "other interpreter"])
def test_a_task_works_and_keeps_its_secrets(vsphere, tmp_path, monkeypatch, mode):
    variables = vsphere.service.environment()
    keywords = {
        "in process": "",
        "async": f"async: 60\n      poll: 1\n      vars: {{ansible_async_dir: {tmp_path}/async}}",
        "other interpreter": f"vars: {{ansible_python_interpreter: {other_interpreter(tmp_path)}}}",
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


def test_the_collections_bytecode_is_cached(vsphere, tmp_path):
    play = [{"hosts": "localhost", "gather_facts": False, "tasks": [{"spindle.virt.vm_disk_info": {"name": "linux"}}]}]
    caching = {"PYTHONPYCACHEPREFIX": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
    run = playbook(tmp_path, play, environment=caching)
    assert run.returncode == 0, run.stdout
    assert list(tmp_path.glob("cache/**/module_utils/_vsphere/reading.*.pyc"))
