"""One entry of `deviceChange`, for a disk (API reference, VirtualDeviceConfigSpec and VirtualDisk)."""

import re
from dataclasses import replace
from typing import Any

from pyVmomi import vim

from . import faults, sharing
from .controllers import IDE, NVME, family_of
from .datastores import (
    LARGEST_FILE_BYTES,
    LARGEST_PHYSICAL_RDM_BYTES,
    Datastore,
    DiskFile,
    file_stem,
    locate,
    provisioning_of,
)
from .device_changes import Change
from .disk_devices import io_allocation
from .luns import Device
from .machine import Disk
from .policies import policy_of

MIB = 1 << 20
_MODES = ("persistent", "independent_persistent", "independent_nonpersistent")
_UUID = re.compile(r"6000c29[0-9a-f](-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def apply_disk_change(change: Change) -> None:
    vm, spec = change.vm, change.spec
    if spec.operation == "add":
        _add(change)
        return
    old = vm.disks.get(change.device.key)
    if old is None:
        raise faults.device_operation(change.index, f"No disk has the key {change.device.key}.")
    if spec.operation == "remove":
        _remove(change, old)
    else:
        _edit(change, old)


def _is_mapping(backing: Any) -> bool:
    return isinstance(backing, vim.vm.device.VirtualDisk.RawDiskMappingVer1BackingInfo)


def _is_flat(backing: Any) -> bool:
    return isinstance(backing, vim.vm.device.VirtualDisk.FlatVer2BackingInfo)


def _add(change: Change) -> None:
    vm, backing, creating = change.vm, change.device.backing, change.spec.fileOperation in ("create", "replace")
    vm.world.require(f"VirtualMachine.Config.{'AddNewDisk' if creating else 'AddExistingDisk'}", vm)
    if _is_mapping(backing):
        vm.world.require("VirtualMachine.Config.RawDevice", vm)
    if not hasattr(backing, "fileName") or (hasattr(backing, "diskMode") and backing.diskMode not in _MODES):
        raise faults.device_backing(change.index, "A disk needs a file backing with a valid diskMode.")
    if change.spec.fileOperation == "destroy":
        raise faults.device_operation(change.index, "An add cannot destroy a file.")
    controller_key, unit, key = change.slot()
    _check_hot_plug(change, controller_key)
    policy, multi_writer = policy_of(vm.world, change.spec.profile), _multi_writer(change)
    if vm.running and multi_writer and controller_key in change.real_keys.values():  # KB 326781
        raise faults.hot_plug(change.index, "A multi-writer disk is hot-added to an existing controller only.")
    file = _create(change) if creating else _existing(change)
    io = io_allocation(change.device.storageIOAllocation)
    disk = Disk(controller_key, unit, file, file.size_bytes, _mode(change, file), multi_writer, io, policy)
    _check_multi_writer(change, disk)  # a file that was just created stays behind
    if vm.running:
        sharing.open_disk(vm, disk, vm.host)
    vm.disks[key] = disk


def _check_hot_plug(change: Change, controller_key: int) -> None:
    family = family_of(change.vm.devices[controller_key])
    if change.vm.running and (family is IDE or (family is NVME and not change.vm.world.estate["nvme_hot_plug"])):
        raise faults.hot_plug(change.index, "The disks of this controller are not plug and play.")


def _multi_writer(change: Change) -> bool:
    value = getattr(change.device.backing, "sharing", None)
    if value not in (None, "", "sharingNone", "sharingMultiWriter"):
        raise faults.device_backing(change.index, f"{value} is not a sharing mode.")
    return bool(value == "sharingMultiWriter")


def _check_multi_writer(change: Change, disk: Disk) -> None:
    if disk.multi_writer and not sharing.zeroed_enough(disk.file):  # KB 1034165
        raise faults.device_backing(change.index, "Multi-writer on VMFS needs an eager zeroed thick disk.")


def _mode(change: Change, file: DiskFile) -> str:
    if file.physical:
        return str(change.vm.world.estate["physical_rdm_mode"])
    mode = getattr(change.device.backing, "diskMode", None) or "persistent"
    if mode not in _MODES:
        raise faults.device_backing(change.index, f"{mode} is not a disk mode.")
    return mode


def _existing(change: Change) -> DiskFile:
    vm, backing = change.vm, change.device.backing
    datastore, name = locate(vm.datacenter, backing.fileName) if backing.fileName else (vm.datastore, "")
    if not name:
        raise faults.device_spec(change.index, "device.backing.fileName", "Without fileOperation a file must be named.")
    datastore.check_reachable(vm.host)
    file = datastore.disk(name)
    if _is_mapping(backing) != bool(file.mapped):
        raise faults.device_backing(change.index, f"{file.path} is {'a' if file.mapped else 'no'} mapping file.")
    if _is_mapping(backing) and backing.deviceName and not _named_device(change, read_back=True):
        raise faults.device_backing(change.index, f"{vm.host.name} has no device {backing.deviceName}.")
    if any(disk.file is file for disk in vm.disks.values()):
        raise faults.device_spec(change.index, "device.backing.fileName", f"The VM already has {file.path}.")
    return file


def _named_device(change: Change, *, read_back: bool = False) -> Device | None:
    name, host = change.device.backing.deviceName or "", change.vm.host
    return host.device_with_uuid(name[4:]) if read_back and name.startswith("vml.") else host.device_at(name)


def _create(change: Change) -> DiskFile:
    """`backing.datastore` is output only: the prefix of `fileName` decides."""
    vm, backing = change.vm, change.device.backing
    datastore, name = locate(vm.datacenter, backing.fileName) if backing.fileName else (vm.datastore, "")
    datastore.check_reachable(vm.host)
    vm.world.require("Datastore.AllocateSpace", datastore)
    if name and datastore.has(name):
        raise faults.file_exists(datastore.path_of(name))
    traits = _mapping_traits(change, datastore) if _is_mapping(backing) else _file_traits(change, datastore)
    directory, _slash, base_name = name.rpartition("/")
    if directory == file_stem(vm.name) and directory not in datastore.directories:
        # The one directory that need not exist: community.vmware's vmware_guest_disk names it and never makes it
        # (unconfirmed on a real server).
        name = f"{datastore.make_top_directory(directory)}/{base_name}"
    name = name or datastore.free_disk_name(vm.directory_on(datastore), file_stem(vm.name))
    return datastore.new_disk(name, **traits)


def _file_traits(change: Change, datastore: Datastore) -> dict[str, Any]:
    device, backing = change.device, change.device.backing
    size_bytes = device.capacityInBytes or device.capacityInKB * 1024
    if size_bytes < MIB or device.capacityInKB not in (0, size_bytes // 1024):
        raise faults.device_spec(change.index, "device.capacityInKB", "The capacity is under 1 MB or contradictory.")
    if datastore.type == "vvol" and size_bytes % MIB:
        raise faults.device_spec(change.index, "device.capacityInBytes", "vVols come in whole megabytes.")
    if not _is_flat(backing):
        return {"size_bytes": size_bytes, "other_backing": backing}
    traits = {"size_bytes": size_bytes, "provisioning": provisioning_of(backing)}
    if backing.uuid and change.vm.world.estate["honours_disk_uuid"]:
        if not _UUID.fullmatch(backing.uuid):
            raise faults.device_backing(
                change.index, "A disk's UUID has the form 6000C29x-xxxx-xxxx-xxxx-xxxxxxxxxxxx."
            )
        traits["uuid"] = "6000C29" + backing.uuid[7:].lower()
    return traits


def _mapping_traits(change: Change, datastore: Datastore) -> dict[str, Any]:
    """A LUN that holds VMFS, or has a mapping already, is not refused: vCenter's filters only shape its lists."""
    backing, device = change.device.backing, _named_device(change)
    if device is None or not device.usable or device.lun.role != "data":
        raise faults.device_backing(change.index, f"{change.vm.host.name} cannot map {backing.deviceName!r}.")
    if backing.lunUuid and backing.lunUuid != device.uuid:
        raise faults.device_backing(change.index, "lunUuid and deviceName name different LUNs.")
    if backing.compatibilityMode not in ("physicalMode", "virtualMode"):
        raise faults.device_backing(change.index, "A new mapping needs its compatibilityMode.")
    check_holds_mapping(datastore, device, backing.compatibilityMode)
    return {"size_bytes": device.lun.size_bytes, "mapped": device, "compatibility": backing.compatibilityMode}


def check_holds_mapping(datastore: Datastore, device: Device, compatibility: str | None) -> None:
    """Mapping files live on VMFS (KB 2009226, KB 2121181)."""
    about = {"device": device.lun.id, "datastore": datastore.ref, "datastoreName": datastore.name}
    if datastore.type != "vmfs":
        message = f"Raw disk mappings are not supported on datastore '{datastore.name}'."
        raise vim.fault.RDMNotSupportedOnDatastore(msg=message, **about)
    if device.lun.size_bytes > (LARGEST_PHYSICAL_RDM_BYTES if compatibility == "physicalMode" else LARGEST_FILE_BYTES):
        raise vim.fault.LargeRDMNotSupportedOnDatastore(msg=f"{device.lun.id} is too large to map.", **about)


def _remove(change: Change, disk: Disk) -> None:
    vm, destroying = change.vm, change.spec.fileOperation == "destroy"
    vm.world.require("VirtualMachine.Config.RemoveDisk", vm)
    _check_hot_plug(change, disk.controller_key)
    kept_by_snapshot = vm.in_snapshot(disk)
    if kept_by_snapshot and not destroying:  # while a removal that destroys succeeds (pyvmomi-community-samples 352)
        reason = "Cannot remove the virtual disk because it or one of its parent disks is part of a snapshot."
        raise faults.device_spec(change.index, "device", reason)
    del vm.disks[change.device.key]
    if destroying:  # whatever other VMs hold the file, unless one of them runs
        disk.file.check_unlocked(but_for=vm)
        disk.file.delete()


def _edit(change: Change, old: Disk) -> None:
    """The device is taken as a whole: what the edit leaves out goes back to its default."""
    vm, device = change.vm, change.device
    vm.world.require("VirtualMachine.Config.EditDevice", vm)
    _check_same_file(change, old)
    controller_key, unit, key = change.slot(moving=device.key)
    if key != device.key:
        vm.require_off("A disk changes its slot only while the VM is off.")
        if old.file.mapped and vm.world.estate["rdm_move"] == "refused":
            raise faults.device_operation(change.index, "A mapping cannot be moved by an edit.")
        if old.file.mapped and vm.world.estate["rdm_move"] == "ignored":
            controller_key, unit, key = old.controller_key, old.unit, device.key
    new = replace(
        old,
        controller_key=controller_key,
        unit=unit,
        mode=_mode(change, old.file),
        multi_writer=_multi_writer(change),
        io=io_allocation(device.storageIOAllocation),
        policy=policy_of(vm.world, change.spec.profile, old.policy),
    )
    _check_sharing_and_mode(change, old, new)
    new = _replaced(change, new) if change.spec.fileOperation else _resized(change, new)
    del vm.disks[device.key]
    vm.disks[key] = new


def _check_same_file(change: Change, old: Disk) -> None:
    backing = change.device.backing
    if not hasattr(backing, "fileName") or _is_mapping(backing) != bool(old.file.mapped):
        raise faults.device_backing(change.index, "An edit carries the disk's whole backing.")
    if _is_mapping(backing) and backing.compatibilityMode not in (None, old.file.compatibility):
        raise faults.device_backing(change.index, "The compatibility mode belongs to the mapping file.")
    if change.cloning:  # the spec was written against the source's files
        return
    if not backing.fileName or locate(change.vm.datacenter, backing.fileName) != (old.file.datastore, old.file.name):
        raise faults.device_backing(change.index, f"The disk with this key is {old.file.path}.")


def _check_sharing_and_mode(change: Change, old: Disk, new: Disk) -> None:
    if (new.mode, new.multi_writer) != (old.mode, old.multi_writer):
        change.vm.require_off("A disk's mode and sharing change only while the VM is off.")
    if new.mode != old.mode and change.vm.snapshots:
        message = "Cannot change the mode of a disk of a virtual machine that has snapshots."
        raise vim.fault.DisallowedDiskModeChange(msg=message, deviceIndex=change.index)
    if not old.multi_writer:
        _check_multi_writer(change, new)


def _replaced(change: Change, disk: Disk) -> Disk:
    """`replace` deletes the disk and makes an empty one."""
    if change.spec.fileOperation == "create":
        raise faults.file_exists(disk.file.path)
    if change.spec.fileOperation != "replace":
        raise faults.device_operation(change.index, "An edit cannot destroy a file.")
    change.vm.require_off()
    disk.file.check_unlocked()
    disk.file.delete()
    file = _create(change)
    return replace(disk, file=file, size_bytes=file.size_bytes)


def _resized(change: Change, disk: Disk) -> Disk:
    """Whichever capacity field changed counts, as in vcsim. `thinProvisioned` is ignored."""
    vm, device, file = change.vm, change.device, disk.file
    if not file.exists:
        raise faults.file_not_found(file.path)
    sizes = {device.capacityInKB * 1024, device.capacityInBytes} - {
        None,
        disk.size_bytes,
        disk.size_bytes // 1024 * 1024,
    }
    if not sizes or (file.mapped and sizes == {0}):
        return disk
    size_bytes = max(sizes)
    if min(sizes) // 1024 != size_bytes // 1024 or size_bytes < file.size_bytes:
        raise faults.device_operation(change.index, "A disk cannot shrink, and its two capacity fields must agree.")
    if file.mapped:
        raise faults.device_operation(change.index, "A mapping cannot be grown.")
    if file.parent:
        raise faults.device_operation(change.index, "Disks with parents cannot be expanded.")
    vm.world.require("VirtualMachine.Config.DiskExtend", vm)
    if not (vm.bus_of(disk) and file.datastore.type == "vvol" and vm.world.at_least("8.0.2")):
        if vm.running and (disk.multi_writer or vm.bus_of(disk) or family_of(vm.devices[disk.controller_key]) is IDE):
            raise faults.device_operation(change.index, "A shared or IDE disk cannot grow while the VM runs.")
        file.check_unlocked(but_for=vm)
    if size_bytes > file.size_bytes:  # the new part is not zeroed (pyvmomi issue 648)
        file.reshape(size_bytes, "lazy" if file.provisioning == "eager" else file.provisioning)
    return replace(disk, size_bytes=size_bytes)
