"""What vSphere would refuse later, or accept and then fail on when a node powers on. Pure."""

from collections import Counter
from collections.abc import Sequence

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, DiskChange, EditDisk, GrowDisk
from .._model.errors import Refused, listing
from .._model.sizes import MIB, TIB, format_size
from .._model.state import Attachment, Sharing, Vm, World
from .._model.vm_changes import DeleteVm, SetNic, SetVm
from .._model.wishes import VmWish
from .controllers import bus_sharing_of
from .facts import EAGER, FLAT, OTHER, THIN, VIRTUAL_RDM, Estate, lacks_zeroing
from .new_disks import unsuited

DISK_BYTES_AT_MOST = 62 * TIB
NICS_AT_MOST = 10
MULTI_WRITER_HOSTS_AT_MOST = 8


def check_changes(before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> None:
    vm = before.vms[wish.key]
    for change in changes:
        if isinstance(change, DeleteVm):
            for held in change.kept:
                _check_not_in_snapshot(vm, held, "must outlive the VM, and cannot be detached")
        elif isinstance(change, SetVm):
            _check_shape(after.vms[wish.key], change)
        elif isinstance(change, SetNic):
            _check_nic(vm, change)
        elif isinstance(change, DiskChange):
            _check_disk_change(after, wish, change)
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
    if change.before and change.before.ip != change.after.ip:
        raise Refused(
            f"{change.target} of {vm.name} has {change.before.ip}, and vSphere gives addresses only to a new VM. "
            f"Change it to {change.after.ip} inside the guest, or leave 'ip' out."
        )
    if not change.before and change.after.ip:
        raise Refused(f"vSphere gives addresses only to a new VM. Add {change.target} to {vm.name} without an 'ip'.")


def _check_not_in_snapshot(vm: Vm, held: Attachment, what: str) -> None:
    if vm.facts.has_snapshot and held.disk.facts.chain:
        raise Refused(
            f"Disk {held.label} of {vm.name} {what} while it is part of a snapshot. Remove the snapshots first."
        )


def _check_disk_change(world: World, wish: VmWish, change: DiskChange) -> None:
    vm, held = world.vms[wish.key], change.attachment
    joins = isinstance(change, (CreateDisk, AttachDisk))
    alters = change.alters if isinstance(change, EditDisk) else lambda setting: False
    if isinstance(change, (DetachDisk, DestroyDisk)):
        _check_not_in_snapshot(vm, held, "cannot be removed")
    if held.disk.lun and alters("slot"):
        _check_not_in_snapshot(vm, held, "cannot be moved")
    too_large = not held.disk.lun and (held.disk.size_bytes or 0) > DISK_BYTES_AT_MOST
    if too_large and isinstance(change, (CreateDisk, GrowDisk)):
        raise Refused(f"Disk {held.label} of {vm.name} cannot be larger than 62 TB.")
    if alters("mode") and vm.facts.has_snapshot:
        raise Refused(f"The mode of {held.label} cannot change while {vm.name} has a snapshot. Remove the snapshots.")
    if joins:
        _check_reach(world.facts, vm, held)
    if held.shared and (joins or alters("sharing")):
        _check_shareable(world, wish, held)


def _check_shareable(world: World, wish: VmWish, held: Attachment) -> None:
    vm, estate = world.vms[wish.key], world.facts
    hosts = {world.vms[each.key].facts.host for each in world.holders(held.disk) if each.key}
    on_one_host = held.slot is not None and bus_sharing_of(vm, wish, held.slot.controller) == "virtual"
    if why := _unshareable_disk(estate, held, on_one_host) or _unshareable_by(estate, vm, held, hosts, on_one_host):
        raise Refused(f"Disk {held.label} of {vm.name} cannot be shared: {why}.")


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


def _unshareable_disk(estate: Estate, held: Attachment, on_one_host: bool) -> str | None:
    disk, datastore = held.disk, estate.datastores.get(held.disk.facts.file.datastore)
    if disk.kind == OTHER or disk.facts.chain:
        return "it is part of a snapshot or a linked clone, or of a sparse format"
    if disk.kind == VIRTUAL_RDM and held.sharing is Sharing.RESERVATIONS and not on_one_host:
        return "reservations across hosts need 'compatibility_mode: physical'"
    if disk.kind != FLAT or datastore is None:
        return None
    if datastore.type == "VMFS" and (lacks_zeroing(disk) or (not disk.exists and disk.type != EAGER)):
        return f"it is {disk.type}, and on VMFS a shared disk must be eagerzeroedthick"
    if not on_one_host and (why := unsuited(datastore, False, held.sharing)):
        return f"{datastore.name} {why}. Choose another datastore, or map a LUN"
    return None


def _unshareable_by(estate: Estate, vm: Vm, held: Attachment, hosts: set[str], on_one_host: bool) -> str | None:
    if vm.facts.tracks_changes:
        return "changed block tracking is on, so a second node would not start. Switch it off"
    if on_one_host and len(hosts) > 1:
        return "virtual bus sharing needs all its holders on one host. Use physical bus sharing"
    if held.sharing is Sharing.MULTI_WRITER and len(hosts) > MULTI_WRITER_HOSTS_AT_MOST:
        return f"its holders are on {len(hosts)} hosts, and multi-writer spans at most {MULTI_WRITER_HOSTS_AT_MOST}"
    seen = {host: lun.uuid for host in hosts if (lun := estate.luns.get(host, {}).get(held.disk.lun or ""))}
    if len(set(seen.values())) > 1:
        names = listing(f"{estate.hosts[host].name} as vml.{uuid}" for host, uuid in seen.items())
        return f"it is seen by {names}. Present it under one LUN number to all hosts (KB 1016210)"
    return None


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
