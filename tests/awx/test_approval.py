"""Every module that writes is held to the plan that was approved."""

import pytest
from ovf.packages import files_of, fixture, write_ova
from support.vsphere import lun

PAIR = ["db1", "db2"]
# For each module: a task, and what makes its plan another.
TASKS = {
    "vm": ({"name": "db3", "template": "linux"}, {"cpus": 8}),
    "vm_disk": ({"name": "db1", "disks": [{"name": "data", "size": "2GB"}]}, {"name": "db2"}),
    "vm_rdm": ({"name": "db1", "luns": [{"lun": lun(1)}]}, {"luns": [{"lun": lun(2)}]}),
    "disk_order": ({"name": "db1", "order": ["data", "log"]}, {"start_slot": "scsi1:0"}),
    "vm_anti_affinity": ({"vms": PAIR, "rule": "apart"}, {"rule": "other"}),
    "host_lun": ({"vms": PAIR, "luns": [lun(1)], "perennially_reserved": True}, {"luns": [lun(2)]}),
    "ovf_deploy": (
        {"name": "gw", "src": "package.ova", "datastore": "vmfs1", "networks": {"nat": "VM Network"}},
        {"datastore": "vmfs2"},
    ),
}


@pytest.mark.parametrize("module", TASKS)
def test_only_the_approved_plan_is_applied(vsphere, tmp_path, monkeypatch, module):
    monkeypatch.chdir(tmp_path)
    write_ova(tmp_path, files_of(fixture("wrapped")))
    vsphere.run("vm", vms=PAIR, template="linux", disks=[{"name": name, "size": "1GB"} for name in ("log", "data")])
    task, other = TASKS[module]
    plan = vsphere.check(module, **task)

    assert "not the approved" in vsphere.refused(module, **task | other, expected_plan_id=plan["plan_id"])
    assert vsphere.run(module, **task, expected_plan_id=plan["plan_id"])["changes"] == plan["changes"] != []
