"""What Cloud Director would refuse, or would get wrong, said before the first write. Pure."""

from collections.abc import Sequence

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, DestroyDisk, DetachDisk, DiskChange, GrowDisk
from .._model.errors import Refused, listing
from .._model.sizes import MIB
from .._model.state import Attachment, Sharing, Vm, World
from .._model.vm_changes import SetEntry, SetNic, SetVm
from .._model.wishes import DiskWish, VmWish
from . import layout, networks
from .facts import CONSOLIDATION_RIGHT, is_internal
from .markup import node

HOLDERS_AT_MOST = 8
NICS_AT_MOST = 10


def check_wish(wish: VmWish) -> None:
    if wish.memory_bytes and wish.memory_bytes % (4 * MIB):
        raise Refused("On Cloud Director, 'memory' is a multiple of 4 MB.")
    if len(wish.networks or ()) > NICS_AT_MOST:
        raise Refused(f"A VM has at most {NICS_AT_MOST} network adapters.")
    for nic in wish.networks or ():
        if nic.netmask or nic.gateway or nic.dns_servers:
            raise Refused(
                f"Network '{nic.network}': on Cloud Director the netmask, gateway and DNS servers belong to the "
                "network. Give only 'ip'."
            )
    for disk in wish.disks:
        if disk.sharing is Sharing.READ_ONLY:
            raise Refused("Cloud Director has no 'sharing: read_only'. It has multi_writer and reservations.")
        if disk.bus == "virtio":
            raise Refused("Cloud Director has no 'bus: virtio'. It has scsi, nvme, sata and ide.")


def check_holders(label: str, count: int) -> None:
    if count > HOLDERS_AT_MOST:
        raise Refused(f"Disk {label} would have {count} VMs. Cloud Director shares a disk among {HOLDERS_AT_MOST}.")


def check_attachment(world: World, vm: Vm, wanted: Attachment, wish: DiskWish, current: Attachment | None) -> None:
    where, facts = f"Disk {wish.label if wish != DiskWish() else wanted.label} of {vm.name}", wanted.disk.facts
    if wish.sharing not in (None, facts.sharing):
        raise Refused(f"{where} was made with sharing '{facts.sharing}', which cannot change. Add a new disk.")
    if wish.bus and wanted.slot and wish.bus != wanted.slot.bus:
        raise Refused(f"{where} was made for the bus {wanted.slot.bus}, which cannot change.")
    if is_internal(wanted.disk):
        _check_internal(where, wanted, current)
        return
    if wanted.shared and wish.auto_delete:
        raise Refused(f"{where} is shared, so it outlives each of its VMs. Leave 'auto_delete' out.")
    restored = wanted.disk.exists and wanted.storage_policy != facts.storage_profile
    if restored and wanted.shared and any(each.key != vm.key for each in world.holders(wanted.disk)):
        raise Refused(f"{where} is shared. To change its storage profile, first detach it from every VM.")


def _check_internal(where: str, wanted: Attachment, current: Attachment | None) -> None:
    if not wanted.auto_delete:
        raise Refused(f"{where} is internal, so it always dies with its VM. A disk with a 'name' can be kept.")
    if current and wanted.name != current.name:
        raise Refused(f"{where} is internal, and has only its slot. Leave 'name' out, or choose a free slot.")
    if current and wanted.slot != current.slot:
        raise Refused(f"{where} is internal, and stays at {current.slot}. Only named disks move.")


def check_identities(vm: Vm, wish: VmWish) -> None:
    for entry in wish.disks:
        held = vm.at(entry.slot) if entry.slot and entry.destroy and not (entry.name or entry.source) else None
        if held and not is_internal(held.disk):  # once it is detached, its slot would no longer lead to it
            raise Refused(f"Slot {entry.slot} of {vm.name} holds a named disk. Give its source: {held.disk.source}.")
    if doubled := namesakes(vm, wish):
        sources = listing(each.disk.source for each in doubled)
        raise Refused(f"{vm.name} has several disks '{doubled[0].name}': {sources}. Remove one by its source alone.")


def namesakes(vm: Vm, wish: VmWish) -> list[Attachment]:
    """The disks that share a name which the task uses."""
    for name in (*(each.name for each in wish.disks if each.name), *wish.order):
        if len(called := [each for each in (*vm.attachments, *vm.detached) if each.is_called(name)]) > 1:
            return called
    return []


def check_changes(vm: Vm, after: World, changes: Sequence[Change]) -> None:
    for change in changes:
        if isinstance(change, DiskChange):
            _check_disk_change(vm, after, change)
        elif isinstance(change, SetNic):
            _check_nic(vm, after, change)
        elif isinstance(change, SetEntry):
            node("Property", change.key + change.after)  # refuses what XML cannot carry
        elif isinstance(change, SetVm) and change.field in ("cpus", "cores_per_socket"):
            cpus, cores = after.vms[vm.key].cpus or 1, after.vms[vm.key].cores_per_socket or 1
            if cpus % cores:
                raise Refused(f"{vm.name} cannot have {cpus} CPUs with {cores} cores per socket. Set both to fit.")


def _check_nic(vm: Vm, after: World, change: SetNic) -> None:
    networks.completed(change.after, {*after.facts.networks, *vm.facts.vapp_networks})
    if change.before and change.before.device_type != change.after.device_type:
        raise Refused(f"Adapter {change.index} of {vm.name} is {change.before.device_type}, which cannot change.")


def _check_disk_change(vm: Vm, after: World, change: DiskChange) -> None:
    where, internal = f"Disk {change.target} of {vm.name}", is_internal(change.disk)
    if internal and isinstance(change, DetachDisk):
        raise Refused(f"{where} is internal and cannot be detached. To remove it and its data, set 'destroy: true'.")
    blocked = (GrowDisk, DestroyDisk) if internal else (AttachDisk, GrowDisk)
    remounted = not internal and change.vacates and change.takes
    if vm.facts.has_snapshot and (isinstance(change, blocked) or remounted):
        raise Refused(f"{where} cannot {change.action} while the VM has a snapshot. Remove the snapshot first.")
    held = after.vms[vm.key].holding(change.disk) if change.takes else None
    if held and held.slot:
        if why := layout.obstacle(after.vms[vm.key], held, held.slot):
            raise Refused(f"{where} cannot be at {held.slot}: {why}.")
        if held.shared:
            _check_shared(where, after, held)


def _check_shared(where: str, after: World, held: Attachment) -> None:
    holders = after.holders(held.disk)
    check_holders(held.label, len(holders))
    if len({each.slot for each in holders}) > 1:
        slots = listing(f"{each.name} at {each.slot}" for each in holders)
        raise Refused(f"{where} would be held by {slots}. State its 'sharing', and one 'slot' for all.")
    copies = (after.vms[each.key].holding(held.disk) for each in holders if each.key)
    if len({each.disk.facts.adapter for each in copies if each}) > 1:
        raise Refused(f"{where} would be on controllers of different types. Give it a 'slot' on an unused one.")


def check_growth(vm: Vm, changes: Sequence[Change]) -> None:
    for change in changes:
        if isinstance(change, GrowDisk) and not change.disk.facts.resizable:
            raise linked_clone(vm, change.target)


def linked_clone(vm: Vm, label: str) -> Refused:
    remedy = "Consolidate the VM in Cloud Director" if vm.id else "Set 'consolidate_disks: true'"
    return Refused(
        f"Disk {label} of {vm.name} cannot grow, because fast provisioning makes the VM a linked clone of its "
        f"template. {remedy}, which needs the right '{CONSOLIDATION_RIGHT}'; or add another disk."
    )
