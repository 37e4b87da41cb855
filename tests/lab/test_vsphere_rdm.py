"""Raw device mappings and LUNs in the vSphere lab."""

import pytest
from pyVmomi import vim
from support.vsphere import change, disk, flat_backing, fresh_lab, lun, rdm_backing, wait

NODES = [{"name": f"node{n}", "host": f"esx{n}", "bus_sharing": {"scsi1": "physical"}} for n in (1, 2)]


@pytest.fixture
def vc():
    with fresh_lab(vms=NODES) as client:
        yield client


def scsi_luns(host):
    return {device.canonicalName: device for device in host.config.storageDevice.scsiLun}


def candidates(vm):
    return [target.disk.canonicalName for target in vm.environmentBrowser.QueryConfigTarget().scsiDisk]


def test_two_nodes_run_on_one_mapping_file(vc):
    path = vc.add_rdm("node1", "scsi1:0", lun(1))
    vc.attach_rdm("node2", "scsi1:0", path)
    vc.add_rdm("node1", "scsi1:1", lun(2))
    vc.add("node2", "scsi1:1", vc.disks("node1")["scsi1:1"].backing, create=False)  # the owner's whole backing
    vc.power_on("node1", "node2")
    seen = scsi_luns(vc.host("esx2"))
    assert [vc.disks("node2")[f"scsi1:{n}"].backing.lunUuid for n in (0, 1)] == [seen[lun(n)].uuid for n in (1, 2)]


def test_a_mapping_file_is_attached_neither_as_flat_nor_by_creating(vc):
    path = vc.add_rdm("node1", "scsi1:0", lun(1))
    with pytest.raises(vim.fault.InvalidDeviceBacking, match="Incompatible device backing specified for device '0'"):
        vc.attach_disk("node2", "scsi1:0", path)
    with pytest.raises(vim.fault.FileAlreadyExists):
        vc.add_rdm("node2", "scsi1:0", lun(1), path=path)


def test_a_new_mapping_needs_its_file_operation_disk_mode_and_full_device_path(vc):
    bare = rdm_backing(lun(1))
    bare.deviceName = lun(1)
    for backing in (rdm_backing(lun(1), mode=None), rdm_backing(lun(1), compatibility=None), bare, rdm_backing(lun(9))):
        with pytest.raises(vim.fault.InvalidDeviceBacking):
            vc.add("node1", "scsi1:0", backing)
    with pytest.raises(vim.fault.InvalidDeviceSpec, match="Invalid configuration for device '0'"):
        vc.add("node1", "scsi1:0", rdm_backing(lun(1)), create=False)


def test_a_physical_mapping_does_not_read_back_as_sent(vc):
    vc.add("node1", "scsi1:0", rdm_backing(lun(1), mode="persistent"), size_gb=3)
    device = vc.disks("node1")["scsi1:0"]
    assert (device.backing.diskMode, device.backing.uuid) == ("independent_persistent", None)
    assert device.backing.deviceName == f"vml.0200010000{lun(1)[4:]}436f6d70656c"
    assert device.capacityInBytes == 100 << 30
    device.capacityInKB *= 2
    with pytest.raises(vim.fault.InvalidDeviceOperation):
        vc.reconfigure("node1", change("edit", device))


@pytest.mark.parametrize("difference", [{"numbers": {"esx2": 7}}, {"hosts": ["esx1"]}])
def test_a_lun_that_the_second_host_sees_otherwise_fails_only_at_power_on(difference):
    with fresh_lab(vms=NODES, luns=[{"id": lun(1), **difference}]) as vc:
        vc.attach_rdm("node2", "scsi1:0", vc.add_rdm("node1", "scsi1:0", lun(1)))
        assert vc.disks("node2")["scsi1:0"].backing.deviceName == ""
        vc.power_on("node1")
        with pytest.raises(vim.fault.RDMPointsToInaccessibleDisk):
            vc.power_on("node2")


def test_a_lun_leaves_the_candidates_while_a_vm_maps_it(vc):
    assert candidates(vc.vm("node2")) == [lun(n) for n in range(1, 9)]
    vc.add_rdm("node1", "scsi1:0", lun(1))
    assert lun(1) not in candidates(vc.vm("node2"))
    vc.detach("node1", "scsi1:0")
    available = vc.host("esx1").configManager.datastoreSystem.QueryAvailableDisksForVmfs()
    assert lun(1) in [device.canonicalName for device in available]


def test_nothing_stops_a_second_mapping_file_for_one_lun(vc):
    assert vc.add_rdm("node1", "scsi1:0", lun(1)) != vc.add_rdm("node2", "scsi1:0", lun(1))


def test_nothing_stops_mapping_a_lun_that_holds_vmfs(vc):
    (extent,) = vc.datastore("vmfs1").info.vmfs.extent
    vc.add_rdm("node1", "scsi1:0", extent.diskName)
    paths = [f"/vmfs/devices/disks/{name}" for name in (extent.diskName, lun(1))]
    used, free = vc.host("esx1").configManager.storageSystem.RetrieveDiskPartitionInfo(paths)
    assert ([partition.type for partition in used.spec.partition], free.spec.partition) == (["vmfs"], [])


@pytest.mark.parametrize("home", ["vsan1", "nfs1"])
def test_a_mapping_file_lives_on_vmfs_only(vc, home):
    vm = vc.clone("elsewhere", datastore=home)
    with pytest.raises(vim.fault.RDMNotSupportedOnDatastore):
        vc.add_rdm(vm, "scsi1:0", lun(1))
    assert vc.add_rdm(vm, "scsi1:0", lun(1), path="[vmfs2]") == "[vmfs2] elsewhere/elsewhere.vmdk"


@pytest.mark.parametrize(
    "loss",
    [
        lambda vc: vc.destroy("node1"),
        lambda vc: vc.detach("node1", "scsi1:0", destroy=True),
        lambda vc: vc.migrate("node1", datastore="vmfs2"),
    ],
)
def test_one_node_can_take_the_mapping_file_from_a_stopped_peer(vc, loss):
    vc.attach_rdm("node2", "scsi1:0", vc.add_rdm("node1", "scsi1:0", lun(1)))
    loss(vc)
    with pytest.raises(vim.fault.FileNotFound):
        vc.power_on("node2")


def test_destroying_a_file_that_a_running_peer_holds_fails_after_the_device_is_gone(vc):
    path = vc.add_rdm("node1", "scsi1:0", lun(1))
    vc.attach_rdm("node2", "scsi1:0", path)
    vc.power_on("node2")
    with pytest.raises(vim.fault.FileLocked):
        vc.detach("node1", "scsi1:0", destroy=True)
    assert "scsi1:0" not in vc.disks("node1")
    assert path in vc.service.disk_contents()


@pytest.mark.parametrize(("reading", "slot"), [("ignored", "scsi1:0"), ("works", "scsi1:3")])
def test_an_edit_may_leave_a_mapping_in_its_slot(reading, slot):
    with fresh_lab(vms=NODES, rdm_move=reading) as vc:
        vc.add_rdm("node1", "scsi1:0", lun(1))
        device = vc.disks("node1")["scsi1:0"]
        device.unitNumber = 3
        vc.reconfigure("node1", change("edit", device))
        assert list(vc.disks("node1")) == ["scsi0:0", slot]


def test_a_new_lun_appears_on_a_host_after_its_rescan(vc):
    vc.service.present_lun(lun(20), size="1GB", number=40)
    system = vc.host("esx1").configManager.storageSystem
    system.RescanVmfs()
    assert lun(20) not in scsi_luns(vc.host("esx1"))
    system.RescanAllHba()
    key = scsi_luns(vc.host("esx1"))[lun(20)].key
    entries = system.storageDeviceInfo.scsiTopology.adapter[1].target[0].lun
    assert [entry.lun for entry in entries if entry.scsiLun == key] == [40]
    assert lun(20) not in scsi_luns(vc.host("esx2"))


def test_host_settings_take_the_vml_uuid_and_hold_per_host(vc):
    system, uuid = vc.host("esx1").configManager.storageSystem, scsi_luns(vc.host("esx1"))[lun(1)].uuid
    results = wait(system.MarkPerenniallyReservedEx_Task([uuid, lun(2)], True))
    assert [type(result.fault) for result in results] == [type(None), vim.fault.NotFound]
    assert [scsi_luns(vc.host(name))[lun(1)].perenniallyReserved for name in ("esx1", "esx2")] == [True, None]
    system.SetMultipathLunPolicy(uuid, vim.host.MultipathInfo.LogicalUnitPolicy(policy="VMW_PSP_RR"))
    units = system.storageDeviceInfo.multipathInfo.lun
    assert [unit.id for unit in units if unit.policy.policy == "VMW_PSP_RR"] == [uuid]


def test_the_browser_tells_a_loose_mapping_file_by_type_and_extent(vc):
    vc.add_rdm("node1", "scsi1:0", lun(1))
    vc.detach("node1", "scsi1:0")
    kinds = vim.host.DatastoreBrowser
    query = kinds.VmDiskQuery(details=kinds.VmDiskQuery.Details(diskType=True, diskExtents=True))
    spec = kinds.SearchSpec(query=[query], matchPattern=["*_1.vmdk"])
    browser = vc.datastore("vmfs1").browser
    (found,) = wait(browser.SearchDatastore_Task("[vmfs1] node1", spec)).file
    assert found.diskType is vim.vm.device.VirtualDisk.RawDiskMappingVer1BackingInfo
    assert found.diskExtents == ["[vmfs1] node1/node1_1-rdmp.vmdk"]
    folders = wait(browser.SearchDatastoreSubFolders_Task("[vmfs1]", spec))
    assert [folder.folderPath for folder in folders if folder.file] == ["[vmfs1] node1/"]


def test_mapping_needs_its_own_privilege(vc):
    vc.service.deny("VirtualMachine.Config.RawDevice")
    vc.reconfigure("node1", change("add", disk("scsi0:1", flat_backing(), 1), "create"))
    with pytest.raises(vim.fault.NoPermission) as refused:
        vc.add_rdm("node1", "scsi1:0", lun(1))
    assert refused.value.privilegeId == "VirtualMachine.Config.RawDevice"
