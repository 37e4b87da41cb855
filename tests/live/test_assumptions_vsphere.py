"""The assumptions of docs/vsphere.md that the contract suite does not reach."""

import pytest
from pyVmomi import vim
from support.rig import actions, disks
from support.vsphere import Client


class Administrator(Client):
    def __init__(self, session):
        self.content = session.content


@pytest.fixture
def vc(rig):
    with rig.logged_in() as provider:
        yield Administrator(provider.session)


def test_a_new_disk_keeps_the_uuid_that_it_is_given(rig, vc):
    rig.make("db1")
    uuid = f"6000c290-0000-0000-0000-000000{rig.territory.prefix[-7:-1]}"
    vc.add_disk(f"{rig.territory.prefix}db1", "scsi2:0", uuid=uuid)
    assert disks(rig.run("vm_disk_info", name="db1"), "db1")["scsi2:0"]["uuid"].lower() == uuid


def test_a_disks_uuid_survives_a_storage_migration(rig, vc, setting):
    datastore = setting("other_datastore")
    before = disks(rig.make("db1", disks=[{"name": "data", "size": "1GB"}]), "db1")["data"]
    vc.migrate(f"{rig.territory.prefix}db1", datastore=datastore)
    after = disks(rig.unchanged("vm_disk", name="db1", disks=[{"name": "data"}]), "db1")["data"]
    assert after["uuid"] == before["uuid"] and after["source"] != before["source"]


@pytest.mark.parametrize("mode", ["physical", "virtual"])
def test_a_loose_mapping_files_mode_is_known_before_it_is_attached(rig, setting, mode):
    entry = {"lun": setting("spare_lun"), "compatibility_mode": mode}
    rig.make("a", "b")
    planned = [action for action, _vm, _target in actions(rig.check("vm_rdm", name="a", luns=[entry]))]
    assert "create" in planned, "'spare_lun' has a mapping file already, which is not ours to delete"
    made = rig.run("vm_rdm", name="a", luns=[entry])["vms"]["a"]["disks"][-1]
    rig.run("vm_rdm", name="a", luns=[{"lun": entry["lun"], "state": "absent"}])
    foreseen = rig.check("vm_rdm", name="b", luns=[{"mapping_file": made["source"]}])["vms"]["b"]["disks"][-1]
    assert foreseen["kind"] == made["kind"]


def test_the_partitions_of_a_datastores_lun_are_named(rig, vc):
    """It only reads."""
    rig.make("db1")
    host = vc.vm(f"{rig.territory.prefix}db1").runtime.host
    volumes = [each.info.vmfs for each in host.datastore if isinstance(each.info, vim.host.VmfsDatastoreInfo)]
    if not volumes:
        pytest.skip("the VM's host has no VMFS datastore")
    device = f"/vmfs/devices/disks/{volumes[0].extent[0].diskName}"
    (info,) = host.configManager.storageSystem.RetrieveDiskPartitionInfo([device])
    assert "vmfs" in [each.type for each in info.spec.partition]


def test_a_friendly_vsan_path_means_the_same_disk(rig, setting):
    datastore = setting("vsan_datastore")
    rig.make("a", "b")
    entry = {"name": "asm", "size": "1GB", "sharing": "multi_writer", "datastore": datastore}
    source = disks(rig.converge("vm_disk", vms=["a", "b"], disks=[entry]), "a")["asm"]["source"]
    friendly = f"[{datastore}] spindle-shared/{source.rpartition('/')[2]}"
    rig.territory.sources[friendly] = None
    assert friendly != source
    rig.unchanged("vm_disk", vms=["a", "b"], disks=[{"source": friendly}])
