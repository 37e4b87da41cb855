"""What vSphere would refuse later, or accept and then fail on when a node powers on. Pure."""

from collections import Counter
from collections.abc import Sequence

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, DiskChange, EditDisk, GrowDisk
from .._model.errors import Refused, listing
from .._model.sizes import MIB, TIB, format_size
from .._model.state import Attachment, Sharing, Vm, World
from .._model.vm_changes import DeleteVm, SetNic, SetVm
from .facts import EAGER, FLAT, OTHER, PHYSICAL_RDM, THIN, VIRTUAL_RDM, Estate, lacks_zeroing
from .new_disks import unsuited

DISK_BYTES_AT_MOST = 62 * TIB
NICS_AT_MOST = 10
MULTI_WRITER_HOSTS_AT_MOST = 8


def check_changes(before: World, after: World, key: str, changes: Sequence[Change]) -> None:
    vm = before.vms[key]
    for change in changes:
        if isinstance(change, DeleteVm):
            for held in change.kept:
                _check_not_in_snapshot(vm, held, "must outlive the VM, and cannot be detached")
        elif isinstance(change, SetVm):
            _check_shape(after.vms[key], change)
        elif isinstance(change, SetNic):
            _check_nic(vm, change)
        elif isinstance(change, DiskChange):
            _check_disk_change(after, after.vms[key], change)
    _check_space(before.facts, vm, changes)


def _check_shape(vm: Vm, change: SetVm) -> None:
    if change.field in ("cpus", "cores_per_socket"):
        check_cores(vm)
    if change.field == "memory_bytes":
        check_memory(vm)


def check_cores(vm: Vm) -> None:
    if (vm.cpus or 1) % (vm.cores_per_socket or 1):
        raise Refused(
            f"{vm.name} cannot have {vm.cpus} CPUs in sockets of {vm.cores_per_socket}. State 'cores_per_socket'."
        )


def check_memory(vm: Vm) -> None:
    if (vm.memory_bytes or 0) % (4 * MIB):
        raise Refused(f"{vm.name} cannot have {format_size(vm.memory_bytes)} of memory: it comes in steps of 4 MB.")


def _check_nic(vm: Vm, change: SetNic) -> None:
    if change.index >= NICS_AT_MOST:
        raise Refused(f"{vm.name} can have at most {NICS_AT_MOST} NICs.")
    if change.before and change.before.device_type != change.after.device_type:
        raise Refused(f"{change.target} of {vm.name} is {change.before.device_type}, and a NIC's type cannot change.")
    if not change.before and change.after.ip:
        raise Refused(f"vSphere gives addresses only to a new VM. Add {change.target} to {vm.name} without an 'ip'.")


def _check_not_in_snapshot(vm: Vm, held: Attachment, what: str) -> None:
    if vm.facts.has_snapshot and held.disk.facts.chain:
        raise Refused(
            f"Disk {held.label} of {vm.name} {what} while it is part of a snapshot. Remove the snapshots first."
        )


def _check_disk_change(world: World, vm: Vm, change: DiskChange) -> None:
    held = change.attachment
    if isinstance(change, (DetachDisk, DestroyDisk)):
        _check_not_in_snapshot(vm, held, "cannot be removed")
    if (
        isinstance(change, (CreateDisk, GrowDisk))
        and held.disk.kind == FLAT
        and (held.disk.size_bytes or 0) > DISK_BYTES_AT_MOST
    ):
        raise Refused(f"Disk {held.label} of {vm.name} cannot be larger than 62 TB.")
    if isinstance(change, EditDisk) and change.alters("mode") and vm.facts.has_snapshot:
        raise Refused(
            f"The mode of {held.label} cannot change while {vm.name} has a snapshot. Remove the snapshots first."
        )
    if isinstance(change, (CreateDisk, AttachDisk)):
        _check_reach(world.facts, vm, held)
    if held.shared and (
        isinstance(change, (CreateDisk, AttachDisk)) or (isinstance(change, EditDisk) and change.alters("sharing"))
    ):
        _check_sharing(world, vm, held)


def _check_reach(estate: Estate, vm: Vm, held: Attachment) -> None:
    host, file, name = estate.hosts[vm.facts.host], held.disk.facts.file, held.disk.lun
    if file.datastore not in host.datastores:
        raise Refused(f"{host.name}, the host of {vm.name}, cannot reach the datastore of {file}. Mount it there.")
    if not held.disk.exists and (why := unsuited(estate.datastores[file.datastore], bool(name), None)):
        raise Refused(f"The datastore {file.datastore_name} cannot hold {held.label}: it {why}. Choose another.")
    if name is None:
        return
    if name in estate.in_use:
        raise Refused(f"The LUN {name} {estate.in_use[name]}, which a guest would destroy. Check the id.")
    if host.moid not in estate.luns:
        return
    lun = estate.luns[host.moid].get(name)
    if lun is None:
        raise Refused(f"{host.name}, the host of {vm.name}, cannot see the LUN {name}. Present it there, and rescan.")
    if lun.unusable:
        raise Refused(f"On {host.name}, the LUN {name} {lun.unusable}, so it cannot be mapped.")


def _check_sharing(world: World, vm: Vm, held: Attachment) -> None:
    estate: Estate = world.facts
    disk, where = held.disk, f"Disk {held.label} of {vm.name} cannot be shared"
    datastore = estate.datastores.get(disk.facts.file.datastore)
    hosts = {world.vms[each.key].facts.host for each in world.holders(disk) if each.key}
    if disk.kind == OTHER or disk.facts.chain:
        raise Refused(f"{where}: it is a snapshot, a linked clone or of another sparse format.")
    if lacks_zeroing(disk) or (
        disk.kind == FLAT and not disk.exists and disk.type != EAGER and datastore and datastore.type == "VMFS"
    ):
        raise Refused(f"{where}: it is {disk.type}, and on VMFS a shared disk must be eagerzeroedthick.")
    if disk.kind == FLAT and datastore and len(hosts) != 1 and (why := unsuited(datastore, False, held.sharing)):
        raise Refused(f"{where} on {datastore.name}, which {why}. Choose another datastore, or map a LUN.")
    if vm.facts.tracks_changes:
        raise Refused(f"{where} while changed block tracking is on, as a second node would not start. Switch it off.")
    if held.sharing is Sharing.RESERVATIONS and disk.kind == VIRTUAL_RDM and len(hosts) > 1:
        raise Refused(f"{where} across hosts: reservations need 'compatibility_mode: physical'.")
    if held.sharing is Sharing.MULTI_WRITER and len(hosts) > MULTI_WRITER_HOSTS_AT_MOST:
        raise Refused(f"{where} by {len(hosts)} hosts: multi-writer spans at most {MULTI_WRITER_HOSTS_AT_MOST}.")
    seen = {
        host: table[disk.lun].uuid
        for host, table in estate.luns.items()
        if host in hosts and disk.lun in table and disk.lun
    }
    if disk.kind in (PHYSICAL_RDM, VIRTUAL_RDM) and len(set(seen.values())) > 1:
        names = listing(f"{estate.hosts[host].name} as vml.{uuid}" for host, uuid in seen.items())
        raise Refused(f"{where}: it is seen by {names}. Present it under one LUN number to all hosts (KB 1016210).")


def _check_space(estate: Estate, vm: Vm, changes: Sequence[Change]) -> None:
    needed: Counter[str] = Counter()
    for change in changes:
        if (
            isinstance(change, (CreateDisk, GrowDisk))
            and change.disk.kind == FLAT
            and change.disk.type not in (None, THIN)
        ):
            before_bytes = change.before_bytes if isinstance(change, GrowDisk) else 0
            needed[change.disk.facts.file.datastore] += (change.disk.size_bytes or 0) - before_bytes
    for datastore in (estate.datastores[moid] for moid in needed if moid in estate.datastores):
        if needed[datastore.moid] > datastore.free_bytes:
            raise Refused(
                f"The disks of {vm.name} need {format_size(needed[datastore.moid])} on {datastore.name}, which has "
                f"{format_size(datastore.free_bytes // MIB * MIB)} free. Choose another datastore."
            )
