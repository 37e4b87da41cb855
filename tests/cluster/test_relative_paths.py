"""The collection's playbooks take a relative path from where the user stands, not from inside the collection."""

import json
import os
import shutil

import pytest
from ovf.packages import files_of, fixture, write_ova
from support.cluster import prefixed
from support.rig import playbook

CLUSTER = prefixed({"profile": "wsfc", "nodes": ["a", "b"], "template": "windows"})
APPLIANCE = {
    "appliance_name": "gateway1",
    "appliance_src": "package.ova",
    "appliance_networks": {"Management": "VM Network"},
    "appliance_options": {"datastore": "vmfs1", "power_on": False},
}


@pytest.mark.parametrize(
    ("name", "variables", "as_option"),
    [
        ("cluster", CLUSTER, {"cluster_connection": {"ca_path": "ca.pem"}}),
        ("appliance", APPLIANCE, {"appliance_connection": {"ca_path": "ca.pem"}}),
        ("audit", {}, {"audit_ca_path": "ca.pem"}),
    ],
)
def test_a_certificate_and_a_package_are_found_in_the_working_directory(vsphere, tmp_path, name, variables, as_option):
    shutil.copy(os.environ["VMWARE_CA_PATH"], tmp_path / "ca.pem")
    write_ova(tmp_path, files_of(fixture("appliance")))
    plays = [{"import_playbook": f"spindle.virt.{name}"}]
    for in_shell, stated in (("ca.pem", variables), ("", variables | as_option)):
        done = playbook(tmp_path, plays, "--check", "-e", json.dumps(stated), environment={"VMWARE_CA_PATH": in_shell})
        assert done.returncode == 0, done.stdout
