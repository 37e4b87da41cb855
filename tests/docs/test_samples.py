"""What the docs say that the product prints or returns, it does."""

import re

import yaml
from ansible_collections.spindle.virt.plugins.modules import vm
from support.rig import ROOT


def test_the_sample_plan_is_what_the_diff_shows(vsphere):
    page = (ROOT / "docs/disks.md").read_text()
    task, sample = re.search(
        r"(?s)## Reading and approving a plan.*?```yaml\n(.*?)```.*?```text\n(.*?)```", page
    ).groups()
    vsphere.run("vm", vms=["db1", "db2"], template="linux", state="started")
    arguments = yaml.safe_load(task)[0]["spindle.virt.vm_disk"]
    assert vsphere.check("vm_disk", **arguments)["diff"]["prepared"] == sample


def test_the_documented_result_has_the_keys_of_a_real_one(vsphere):
    documented, result = yaml.safe_load(vm.RETURN), vsphere.run("vm", name="db1", template="linux")
    of_a_vm = documented["vms"]["contains"]
    assert documented["changes"]["contains"].keys() == result["changes"][0].keys()
    assert of_a_vm.keys() == result["vms"]["db1"].keys()
    assert of_a_vm["disks"]["contains"].keys() == result["vms"]["db1"]["disks"][0].keys()
