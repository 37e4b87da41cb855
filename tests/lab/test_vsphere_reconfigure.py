"""Slots, edits, files and settings in the vSphere lab."""

import pytest
from pyVmomi import pbm, vim, vmodl
from support.vsphere import GIB, Devices, change, controller, disk, flat_backing, fresh_lab, wait

UUID = "6000C291-2222-3333-4444-555555555555"


@pytest.fixture
def vc():
    with fresh_lab(vms=[{"name": "vm"}, {"name": "hot", "cpu_hot_add": True, "power": "started"}]) as client:
        yield client


def new_disk(slot, **backing):
    return change("add", disk(slot, flat_backing(**backing), 1), "create")


def test_new_devices_need_distinct_keys_and_the_controller_first(vc):
    first, second = new_disk("scsi0:1"), new_disk("scsi0:2")
    first.device.key = second.device.key = 0
    with pytest.raises(vmodl.fault.InvalidArgument, match=r"deviceChange\[1\].device.key"):
        vc.reconfigure("vm", first, second)
    bus = change("add", controller("scsi2"))
    first.device.controllerKey = bus.device.key
    with pytest.raises(vim.fault.InvalidDeviceSpec, match="controllerKey"):
        vc.reconfigure("vm", first, bus)
    vc.reconfigure("vm", bus, first)
    assert vc.disks("vm")["scsi2:1"].key == 2033


def test_keys_and_labels_are_no_identity(vc):
    vc.reconfigure("vm", new_disk("scsi0:1"), new_disk("scsi0:2"))
    moved = vc.disks("vm")["scsi0:1"]
    moved.unitNumber = 3
    vc.reconfigure("vm", change("edit", moved))
    after = vc.disks("vm")["scsi0:3"]
    assert (after.key, after.deviceInfo.label, after.backing.uuid) == (2003, "Hard disk 3", moved.backing.uuid)


@pytest.mark.parametrize(
    ("slot", "key"), [("scsi0:64", 131136), ("sata1:7", 16037), ("nvme0:14", 32014), ("ide1:1", 3003)]
)
def test_a_key_follows_from_the_slot(vc, slot, key):
    vc.add_disk("vm", slot)
    assert vc.disks("vm")[slot].key == key


@pytest.mark.parametrize("slot", ["scsi0:0", "scsi0:7", "scsi0:65", "sata0:30", "nvme0:15", "ide1:0", "ide0:2"])
def test_a_taken_or_impossible_unit_is_refused(vc, slot):
    with pytest.raises(vim.fault.InvalidDeviceSpec, match="unitNumber"):
        vc.add_disk("vm", slot)


def test_lsi_ends_at_unit_15(vc):
    with pytest.raises(vim.fault.InvalidDeviceSpec):
        vc.add_disk(vc.clone("win", "windows"), "scsi0:16")


def test_an_edit_resets_what_it_leaves_out(vc):
    path = vc.add_disk("vm", "scsi0:1", provisioning="eager", multi_writer=True)
    limited = vc.disks("vm")["scsi0:1"]
    limited.storageIOAllocation.limit = 500
    vc.reconfigure("vm", change("edit", limited))
    assert vc.disks("vm")["scsi0:1"].storageIOAllocation.limit == 500
    partial = disk("scsi0:1", flat_backing(path), 1)
    partial.key = limited.key
    vc.reconfigure("vm", change("edit", partial))
    after = vc.disks("vm")["scsi0:1"]
    assert (after.backing.sharing, after.storageIOAllocation.limit) == ("sharingNone", -1)
    assert after.backing.eagerlyScrub


@pytest.mark.parametrize(("kilobytes", "size_bytes"), [(0, 30 * GIB), (25 << 20, 30 * GIB), (1 << 20, GIB)])
def test_a_disk_neither_shrinks_nor_takes_two_sizes(vc, kilobytes, size_bytes):
    boot = vc.disks("vm")["scsi0:0"]
    boot.capacityInKB, boot.capacityInBytes = kilobytes, size_bytes
    with pytest.raises(vim.fault.InvalidDeviceOperation):
        vc.reconfigure("vm", change("edit", boot))


def test_an_edit_with_a_file_operation_wipes_the_disk(vc):
    boot, before = vc.disks("vm")["scsi0:0"], vc.service.disk_contents()
    vc.reconfigure("vm", change("edit", boot, "replace"))
    assert vc.service.disk_contents()[boot.backing.fileName] != before[boot.backing.fileName]


def test_a_failed_reconfigure_keeps_its_earlier_changes(vc):
    with pytest.raises(vim.fault.InvalidDeviceSpec) as refused:
        vc.reconfigure("vm", new_disk("scsi0:1"), new_disk("scsi0:7"))
    assert (refused.value.deviceIndex, list(vc.disks("vm"))) == (1, ["scsi0:0", "scsi0:1"])


def test_a_power_operation_makes_a_change_version_stale(vc):
    version = vc.vm("vm").config.changeVersion
    vc.power_on("vm")
    with pytest.raises(vim.fault.ConcurrentAccess):
        vc.reconfigure("vm", annotation="late", changeVersion=version)
    vc.reconfigure("vm", annotation="in time", changeVersion=vc.vm("vm").config.changeVersion)


def test_a_detached_disk_stays_in_the_way(vc):
    orphan = vc.add_disk("vm", "scsi0:1")
    vc.detach("vm", "scsi0:1")
    with pytest.raises(vim.fault.FileAlreadyExists):
        vc.add_disk("vm", "scsi0:1", path=orphan)
    assert vc.add_disk("vm", "scsi0:1") == "[vmfs1] vm/vm_2.vmdk"
    vc.destroy("vm")
    assert vc.clone("vm").config.files.vmPathName == "[vmfs1] vm_1/vm.vmx"


def test_a_path_needs_its_directory(vc):
    with pytest.raises(vim.fault.CannotCreateFile):
        vc.add_disk("vm", "scsi0:1", path="[vmfs2] a/b/data.vmdk")
    vc.content.fileManager.MakeDirectory("[vmfs2] a/b", vc.datacenter, True)
    path = vc.add_disk("vm", "scsi0:1", path="[vmfs2] a/b/data.vmdk")
    wait(vc.content.fileManager.DeleteDatastoreFile_Task("[vmfs2] a", vc.datacenter))
    assert path not in vc.service.disk_contents()


def test_a_directory_named_after_the_vm_is_made_on_demand(vc):
    assert vc.add_disk("vm", "scsi0:1", path="[vmfs2] vm/data.vmdk") == "[vmfs2] vm/data.vmdk"


def test_vsan_paths_read_back_with_a_uuid_directory(vc):
    vsan, namespaces = vc.datastore("vsan1"), vc.content.datastoreNamespaceManager
    with pytest.raises(vim.fault.CannotCreateFile):
        vc.content.fileManager.MakeDirectory("[vsan1] shared", vc.datacenter, True)
    directory = namespaces.CreateDirectory(vsan, "shared").rpartition("/")[2]
    assert directory != "shared"
    assert vc.add_disk("vm", "scsi0:1", path="[vsan1] shared/a.vmdk") == f"[vsan1] {directory}/a.vmdk"
    url = vsan.summary.url
    assert namespaces.ConvertNamespacePathToUuidPath(vc.datacenter, f"{url}shared") == url + directory


def test_the_disk_manager_makes_and_deletes_a_loose_disk(vc):
    manager, path = vc.content.virtualDiskManager, "[vmfs1] vm/loose.vmdk"
    spec = vim.VirtualDiskManager.FileBackedVirtualDiskSpec(diskType="thin", adapterType="lsiLogic", capacityKb=2048)
    wait(manager.CreateVirtualDisk_Task(path, vc.datacenter, spec))
    spaced = manager.QueryVirtualDiskUuid(path, vc.datacenter)
    vc.attach_disk("hot", "scsi0:1", path)
    assert vc.disks("hot")["scsi0:1"].backing.uuid.replace("-", "") == spaced.replace(" ", "").replace("-", "")
    with pytest.raises(vim.fault.FileLocked):
        wait(manager.DeleteVirtualDisk_Task(path, vc.datacenter))
    vc.detach("hot", "scsi0:1")
    wait(manager.DeleteVirtualDisk_Task(path, vc.datacenter))
    assert path not in vc.service.disk_contents()


@pytest.mark.parametrize("honoured", [True, False])
def test_a_chosen_disk_uuid_may_be_ignored(honoured):
    with fresh_lab(vms=[{"name": "vm"}], honours_disk_uuid=honoured) as vc:
        vc.add_disk("vm", "scsi0:1", uuid=UUID)
        assert (vc.disks("vm")["scsi0:1"].backing.uuid == UUID) is honoured


def test_advanced_settings_change_silently(vc):
    vc.set_advanced("vm", {"numvcpus": "8", "disk.EnableUUID": "true", "a.b": "<&>", "gone": "soon"})
    vc.set_advanced("vm", {"A.B": "<&> ü", "gone": ""})
    assert vc.advanced("vm") == {"disk.EnableUUID": "TRUE", "a.b": "<&> ü"}
    assert (vc.vm("vm").config.hardware.numCPU, vc.vm("vm").config.flags.diskUuidEnabled) == (2, True)


def test_a_field_newer_than_the_server_is_lost_silently():
    with fresh_lab(vms=[{"name": "vm"}], api_version="7.0.3") as vc:
        vc.add_controller("vm", "nvme0", sharing="physicalSharing")
        assert vc.controllers("vm")["nvme0"].sharedBus is None


def test_pci_slots_do_not_follow_bus_numbers_and_a_repeated_wish_is_replaced(vc):
    def slots():
        return [device.slotInfo and device.slotInfo.pciSlotNumber for device in vc.controllers("vm").values()][2:]

    vc.reconfigure("vm", *(change("add", controller(f"scsi{bus}")) for bus in (1, 2, 3)))
    assert slots() == [None] * 4
    vc.set_advanced("vm", {"scsi0.pciSlotNumber": "160", "scsi3.pciSlotNumber": "160"})
    vc.power_on("vm")
    assert slots() == [160, 224, 256, 1184]


def test_a_running_vm_grows_only_where_hot_add_is_on(vc):
    vc.reconfigure("hot", numCPUs=4)
    assert vc.vm("hot").summary.config.numCpu == 4
    with pytest.raises(vim.fault.CpuHotPlugNotSupported):
        vc.reconfigure("hot", numCPUs=2)
    with pytest.raises(vim.fault.MemoryHotPlugNotSupported):
        vc.reconfigure("hot", memoryMB=8192)
    for slot in ("ide0:0", "nvme0:0"):
        with pytest.raises(vim.fault.DeviceHotPlugNotSupported):
            vc.add_disk("hot", slot)


def test_a_distributed_nic_needs_its_switch(vc):
    portgroup = vc.find(vim.Network, "heartbeat")
    port = vim.dvs.PortConnection(portgroupKey=portgroup.key, switchUuid="wrong")
    nic = Devices.VirtualVmxnet3(backing=Devices.VirtualEthernetCard.DistributedVirtualPortBackingInfo(port=port))
    with pytest.raises(vim.fault.InvalidDeviceSpec):
        vc.reconfigure("vm", change("add", nic))
    port.switchUuid = portgroup.config.distributedVirtualSwitch.uuid
    vc.reconfigure("vm", change("add", nic))
    assert [network.name for network in vc.vm("vm").network] == ["VM Network", "heartbeat"]


def test_a_disks_policy_is_known_to_spbm_only(vc):
    manager = vc.profile_manager()
    ids = manager.PbmQueryProfile(pbm.profile.ResourceType(resourceType="STORAGE"))
    gold = {profile.name: profile.profileId.uniqueId for profile in manager.PbmRetrieveContent(ids)}["gold"]
    added = new_disk("scsi0:1")
    added.profile = [vim.vm.DefinedProfileSpec(profileId=gold)]
    vc.reconfigure("vm", added)
    disks = [pbm.ServerObjectRef(objectType="virtualDiskId", key=f"{vc.vm('vm')._moId}:{key}") for key in (2000, 2001)]
    results = manager.PbmQueryAssociatedProfiles(disks)
    assert [[found.uniqueId for found in result.profileId] for result in results] == [[], [gold]]
    vc.service.expire_sessions()
    with pytest.raises(vmodl.fault.SecurityError):
        manager.PbmQueryAssociatedProfile(disks[0])


def test_storage_drs_recommends_the_emptiest_datastore_for_a_new_disk_only(vc):
    vc.add_disk("vm", "scsi0:1", provisioning="lazy")
    selection = vim.storageDrs.PodSelectionSpec(storagePod=vc.find(vim.StoragePod, "pod1"))
    spec = vim.storageDrs.StoragePlacementSpec(
        type="reconfigure", vm=vc.vm("vm"), podSelectionSpec=selection, configSpec=vim.vm.ConfigSpec()
    )
    with pytest.raises(vmodl.fault.InvalidArgument):
        vc.content.storageResourceManager.RecommendDatastores(spec)
    spec.configSpec.deviceChange = [new_disk("scsi0:2")]
    result = vc.content.storageResourceManager.RecommendDatastores(spec)
    assert [found.action[0].destination.name for found in result.recommendations] == ["vmfs2", "vmfs1"]
    with pytest.raises(vim.fault.InvalidDatastorePath):
        vc.add_disk("vm", "scsi0:2", path="[pod1]")
