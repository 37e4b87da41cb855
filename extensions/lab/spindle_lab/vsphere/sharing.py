"""What a host checks when it opens a disk. A cold reconfigure takes no locks, so most mistakes show only here."""

from pyVmomi import vim

from . import faults
from .datastores import DiskFile
from .disk_devices import sees_lun
from .hosts import Host
from .machine import Disk, Vm

MOST_MULTI_WRITER_HOSTS = 8  # KB 326781


def zeroed_enough(file: DiskFile) -> bool:
    if file.parent:
        return False
    return bool(file.mapped) or file.datastore.type != "vmfs" or file.provisioning == "eager"


def check_lun_visible(disk: Disk, host: Host) -> None:
    if not sees_lun(host, disk.file):
        message = f"Virtual disk '{disk.file.path}' is a mapped direct-access LUN that is not accessible."
        cause = faults.file_not_found(disk.file.path)
        raise vim.fault.RDMPointsToInaccessibleDisk(msg=message, device=disk.file.path, backing="", fault=cause)


def running_peers(vm: Vm, file: DiskFile) -> list[tuple[Vm, Disk]]:
    others = [other for other in file.holders() if other.running and other is not vm]
    return [(other, disk) for other in others for disk in other.disks.values() if file in disk.file.chain()]


def open_disk(vm: Vm, disk: Disk, host: Host) -> None:
    file = disk.file
    for link in file.chain():
        link.datastore.check_reachable(host)
        if not link.exists:
            raise faults.file_not_found(link.path)
    check_lun_visible(disk, host)
    if disk.multi_writer and not zeroed_enough(file):  # KB 1033570
        raise faults.vm_config(f"Thin/TBZ/Sparse disks cannot be opened in multiwriter mode: '{file.path}'.")
    if vm.bus_of(disk) and (not zeroed_enough(file) or file.datastore.type == "nfs"):
        raise faults.vm_config(f"Cannot open the virtual disk '{file.path}' for clustering. It must be eager zeroed.")
    peers = running_peers(vm, file)
    if not all(_can_share(vm, disk, host, other, held) for other, held in peers):
        raise faults.file_locked(file.path)
    if disk.multi_writer and len({host, *(other.host for other, _held in peers)}) > MOST_MULTI_WRITER_HOSTS:
        raise faults.file_locked(file.path)


def _tracks_changes(vm: Vm, disk: Disk) -> bool:
    return vm.extra("ctkEnabled") == "TRUE" and vm.extra(f"{vm.slot(disk)}.ctkEnabled") != "FALSE"


def _can_share(vm: Vm, disk: Disk, host: Host, other: Vm, held: Disk) -> bool:
    file = disk.file
    if held.file is not file:
        return False
    if not file.physical and (_tracks_changes(vm, disk) or _tracks_changes(other, held)):  # the -ctk.vmdk is locked
        return False
    if disk.multi_writer and held.multi_writer:
        return True
    bus = vm.bus_of(disk)
    if bus is None or bus != other.bus_of(held) or disk.multi_writer != held.multi_writer:
        return False
    if bus == "virtualSharing":
        return host is other.host
    return bool(file.mapped) or file.datastore.type != "vmfs" or file.datastore.clustered_vmdk
