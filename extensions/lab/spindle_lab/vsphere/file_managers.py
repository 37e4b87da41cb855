"""FileManager, DatastoreNamespaceManager and VirtualDiskManager. None asks whether a powered-off VM needs a file."""

import posixpath
from typing import Any

from pyVmomi import vim

from . import faults
from .datastores import Datastore, DiskFile, locate
from .disk_changes import MIB, check_holds_mapping
from .inventory import Datacenter
from .registry import Context, method
from .world import Managed

_PROVISIONING = {"thin": "thin", "preallocated": "lazy", "thick": "lazy", "eagerZeroedThick": "eager"}
_MAPPING_MODES = {"rdm": "virtualMode", "rdmp": "physicalMode"}


def _locate(context: Context, datacenter: Datacenter | None, path: str) -> tuple[Datastore, str]:
    world = context.world
    if datacenter is None and not world.standalone:
        raise faults.invalid_argument("datacenter", "vCenter needs the datacenter of a datastore path.")
    return locate(datacenter or next(world.every(Datacenter)), path)


def _for_writing(context: Context, datacenter: Datacenter | None, path: str) -> tuple[Datastore, str]:
    datastore, name = _locate(context, datacenter, path)
    context.world.require("Datastore.FileManagement", datastore)
    return datastore, name


@method("MakeDirectory", write=True)
def make_directory(
    context: Context, manager: Managed, name: str, datacenter: Datacenter | None, create_parent_directories: bool
) -> None:
    datastore, directory = _for_writing(context, datacenter, name)
    if datastore.has(directory):  # even with createParentDirectories
        raise faults.file_exists(name)
    steps = directory.split("/")
    missing = [path for n in range(1, len(steps) + 1) if (path := "/".join(steps[:n])) not in datastore.directories]
    if len(missing) > 1 and not create_parent_directories:
        raise faults.file_not_found(datastore.path_of(missing[0]))
    if datastore.has(missing[0]) or (datastore.uses_namespaces and missing[0] == steps[0]):
        raise faults.cannot_create(name)
    datastore.directories.update(missing)


def _delete(datastore: Datastore, name: str) -> None:
    """A directory goes with everything in it."""
    if not name or not datastore.has(name):
        raise faults.file_not_found(datastore.path_of(name))
    names = [name, *datastore.below(name)]
    disks = [datastore.disks[inside] for inside in names if inside in datastore.disks]
    for file in disks:
        file.check_unlocked()
    for file in disks:
        file.delete()
    for inside in names:
        datastore.plain_files.pop(inside, None)
        datastore.remove_directory(inside)


@method("DeleteDatastoreFile_Task")
def delete_file(context: Context, manager: Managed, name: str, datacenter: Datacenter | None) -> None:
    datastore, path = _for_writing(context, datacenter, name)
    if path in datastore.namespaces.values():
        raise vim.fault.CannotDeleteFile(msg=f"Cannot delete file {name}", file=name)
    file = datastore.disks.get(path)
    _delete(datastore, path)
    if file and file.extent_name:  # this manager knows files, not disks, so the extent stays behind
        datastore.plain_files[file.extent_name] = file.size_bytes


@method("CreateDirectory", write=True)
def create_namespace(context: Context, manager: Managed, datastore: Datastore, display_name: str | None) -> str:
    context.world.require("Datastore.Config", datastore)
    if not datastore.uses_namespaces:
        message = f"Datastore '{datastore.name}' has no namespaces."
        raise vim.fault.InvalidDatastore(msg=message, datastore=datastore.ref, name=datastore.name)
    name = display_name or context.world.new_uuid("namespace")
    if "/" in name:
        raise faults.cannot_create(name)
    if datastore.has(datastore.canonical(name)):
        raise faults.file_exists(datastore.path_of(name))
    return f"{datastore.mount_point}/{datastore.make_top_directory(name)}"


def _namespace(context: Context, url: str, scheme: str) -> tuple[Datastore, str]:
    for datastore in context.world.every(Datastore):
        prefix = f"{scheme}{datastore.mount_point}/"
        if url.startswith(prefix):
            name = datastore.canonical(url.removeprefix(prefix))
            if name.partition("/")[0] not in datastore.directories:
                raise faults.file_not_found(url)
            return datastore, name
    raise faults.datastore_path(url)


@method("ConvertNamespacePathToUuidPath")
def convert_namespace_path(context: Context, manager: Managed, namespace_url: str) -> str:
    datastore, name = _namespace(context, namespace_url, "ds://")
    return f"ds://{datastore.mount_point}/{name}"


@method("DeleteDirectory", write=True)
def delete_namespace(context: Context, manager: Managed, datastore_path: str) -> None:
    datastore, name = _namespace(context, datastore_path, "")
    context.world.require("Datastore.Config", datastore)
    _delete(datastore, posixpath.normpath(name))


def _closed_disk(context: Context, datacenter: Datacenter | None, path: str) -> DiskFile:
    datastore, name = _for_writing(context, datacenter, path)
    file = datastore.disk(name)
    file.check_unlocked()
    return file


@method("CreateVirtualDisk_Task")
def create_disk(context: Context, manager: Managed, name: str, datacenter: Datacenter | None, spec: Any) -> str:
    datastore, path = _for_writing(context, datacenter, name)
    if isinstance(spec, vim.VirtualDiskManager.DeviceBackedVirtualDiskSpec):
        return _create_mapping(datastore, path, spec).path
    if spec.diskType not in _PROVISIONING or getattr(spec, "capacityKb", 0) * 1024 < MIB or not spec.adapterType:
        raise faults.invalid_argument("spec")
    return datastore.new_disk(path, spec.capacityKb * 1024, provisioning=_PROVISIONING[spec.diskType]).path


def _create_mapping(datastore: Datastore, name: str, spec: Any) -> DiskFile:
    if not datastore.world.standalone:
        raise faults.not_supported("Only a host that is asked directly makes a mapping without a VM (unconfirmed).")
    device, mode = datastore.hosts[0].device_at(spec.device), _MAPPING_MODES.get(spec.diskType)
    if device is None or mode is None:
        raise faults.invalid_argument("spec")
    check_holds_mapping(datastore, device, mode)
    return datastore.new_disk(name, device.lun.size_bytes, mapped=device, compatibility=mode)


@method("DeleteVirtualDisk_Task")
def delete_disk(context: Context, manager: Managed, name: str, datacenter: Datacenter | None) -> None:
    _closed_disk(context, datacenter, name).delete()


@method("ExtendVirtualDisk_Task")
def extend_disk(
    context: Context, manager: Managed, name: str, datacenter: Datacenter | None, new_capacity_kb: int, eager_zero: bool
) -> None:
    """VMs that hold the disk show its old size until they are reloaded or powered on (unconfirmed)."""
    file = _closed_disk(context, datacenter, name)
    has_child = any(link.parent is file for vm in file.holders() for link in vm.files())
    if file.mapped or file.parent or has_child or new_capacity_kb * 1024 <= file.size_bytes:
        raise faults.invalid_argument("newCapacityKb", "Only a flat disk without snapshots grows, and none shrinks.")
    stays = eager_zero or file.provisioning != "eager"
    file.reshape(new_capacity_kb * 1024, file.provisioning if stays else "lazy")


@method("EagerZeroVirtualDisk_Task")
def eager_zero_disk(context: Context, manager: Managed, name: str, datacenter: Datacenter | None) -> None:
    file = _closed_disk(context, datacenter, name)
    if file.mapped or file.provisioning == "thin":
        raise faults.not_supported("Only a thick disk can be zeroed; a thin one is inflated.")
    file.reshape(file.size_bytes, "eager")


@method("InflateVirtualDisk_Task")
def inflate_disk(context: Context, manager: Managed, name: str, datacenter: Datacenter | None) -> None:
    file = _closed_disk(context, datacenter, name)
    if file.mapped or file.parent or file.provisioning != "thin" or file.datastore.type != "vmfs":
        raise faults.not_supported("Only a thin disk on VMFS can be inflated.")
    file.reshape(file.size_bytes, "eager")


@method("QueryVirtualDiskUuid")
def query_disk_uuid(context: Context, manager: Managed, name: str, datacenter: Datacenter | None) -> str:
    """In the descriptor's spelling, `60 00 C2 9f ...-...`, not that of `backing.uuid`."""
    datastore, path = _locate(context, datacenter, name)
    digits = bytes.fromhex(datastore.disk(path).uuid.replace("-", ""))
    return f"{digits[:8].hex(' ')}-{digits[8:].hex(' ')}".replace("60 00 c2", "60 00 C2", 1)
