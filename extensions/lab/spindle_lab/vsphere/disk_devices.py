"""How a VM's disks read back (API reference, VirtualDisk and its backings)."""

from functools import cache
from typing import Any

from pyVmomi import vim

from .controllers import description
from .datastores import DiskFile
from .hosts import Host
from .machine import Disk, Vm
from .soap import changed, frozen


def sees_lun(host: Host, file: DiskFile) -> bool:
    """A mapping names its LUN by vml id, so another LUN number makes it inaccessible (KB 1016210)."""
    if file.mapped is None:
        return True
    device = host.devices.get(file.mapped.lun.id)
    return device is not None and device.usable and device.uuid == file.mapped.uuid


@cache
def _default_io() -> Any:
    shares = vim.SharesInfo(shares=1000, level="normal")
    return frozen(vim.StorageResourceManager.IOAllocationInfo(limit=-1, shares=shares, reservation=0))


def io_allocation(sent: Any) -> Any:
    if sent is None:
        return None
    default = _default_io()
    shares = sent.shares or default.shares
    amount = {"low": 500, "normal": 1000, "high": 2000}.get(shares.level, shares.shares)
    limit = default.limit if sent.limit is None else sent.limit
    return changed(default, limit=limit, shares=changed(shares, shares=amount))


def _backing(vm: Vm, disk: Disk, file: DiskFile) -> Any:
    backings = vim.vm.device.VirtualDisk
    common = {"fileName": file.path, "datastore": file.datastore.ref}
    if file.other_backing:
        wanted = common | {"uuid": file.uuid, "diskMode": disk.mode}
        wanted["parent"] = _backing(vm, disk, file.parent) if file.parent else None
        return changed(file.other_backing, **{k: v for k, v in wanted.items() if hasattr(file.other_backing, k)})
    common |= {
        "diskMode": disk.mode,
        "sharing": "sharingMultiWriter" if disk.multi_writer else "sharingNone",
        "uuid": None if file.physical or not file.exists else file.uuid,
        "parent": _backing(vm, disk, file.parent) if file.parent else None,
    }
    if file.mapped:
        return backings.RawDiskMappingVer1BackingInfo(
            lunUuid=file.mapped.uuid,
            deviceName=f"vml.{file.mapped.uuid}" if sees_lun(vm.host, file) else "",
            compatibilityMode=file.compatibility,
            **common,
        )
    eager = file.provisioning == "eager" and vm.world.estate["reports_eager_zeroing"]
    return backings.FlatVer2BackingInfo(
        thinProvisioned=file.provisioning == "thin", eagerlyScrub=eager or None, split=False, **common
    )


def disk_devices(vm: Vm) -> list[Any]:
    """Labels follow the order of the keys, so they renumber when disks come and go."""
    devices = []
    for number, (key, disk) in enumerate(sorted(vm.disks.items()), 1):
        size_bytes = disk.size_bytes if disk.file.exists else 0
        device = vim.vm.device.VirtualDisk(
            key=key,
            controllerKey=disk.controller_key,
            unitNumber=disk.unit,
            deviceInfo=description(f"Hard disk {number}", f"{size_bytes // 1024:,} KB"),
            backing=_backing(vm, disk, disk.file),
            capacityInKB=size_bytes // 1024,
            capacityInBytes=size_bytes,
            shares=(disk.io or _default_io()).shares,
            storageIOAllocation=disk.io or _default_io(),
            diskObjectId=f"{vm.moid.removeprefix('vm-')}-{key}",
        )
        devices.append(frozen(device))
    return devices
