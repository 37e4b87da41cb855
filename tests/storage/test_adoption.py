"""The exported variables of a cluster that was built by hand, fed to the role, change nothing."""

import pytest
from storage.hand_built import pacemaker, rac, share_disk, wsfc
from support.rig import playbook


def wsfc_with_luns_a_clustered_disk_and_private_disks(vc):
    names = wsfc(vc, folder="prod")
    share_disk(vc, names, "scsi1:9", "[vmfs2]", mode="persistent")
    for name in names:
        vc.set_advanced(name, {"disk.EnableUUID": "true"})
        vc.add_disk(name, "scsi0:1")
    vc.power_on(*names)


def rac_with_a_node_off(vc):
    vc.power_on(*rac(vc)[:2])


def running_pacemaker(vc):
    vc.power_on(*pacemaker(vc))


@pytest.mark.parametrize(
    "build", [wsfc_with_luns_a_clustered_disk_and_private_disks, rac_with_a_node_off, running_pacemaker]
)
def test_a_healthy_hand_built_cluster_is_adopted_without_a_change(vsphere, vc, tmp_path, build):
    build(vc)
    (cluster,) = vsphere.run("shared_storage_info")["clusters"]
    assert cluster["findings"] == []
    role = {"role": "spindle.virt.clustered_vms", "vars": cluster["role_variables"]}
    with vsphere.no_writes():
        run = playbook(tmp_path, [{"hosts": "localhost", "gather_facts": False, "roles": [role]}])
    assert run.returncode == 0, run.stdout
    assert "changed=0" in run.stdout
