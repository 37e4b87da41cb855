"""The difference between the disks that a task states and those that its VMs have."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from .._model.disk_changes import SETTINGS, AttachDisk, CreateDisk, EditDisk, GrowDisk, MoveDisk
from .._model.errors import Refused, listing
from .._model.sizes import format_size
from .._model.state import BOOT, Attachment, Disk, Sharing, Vm
from .._model.wishes import DiskWish, State
from .draft import Draft
from .identity import identify
from .placement import free_slot, shared_slot
from .removal import plan_removals


def plan_disks(draft: Draft) -> None:
    """Removals come first, as they free slots and disks for the other entries."""
    staying = [wish for wish in draft.request.vms if wish.state is not State.ABSENT]
    absent: list[tuple[str | None, DiskWish]] = [(None, disk) for disk in draft.request.loose]
    absent += [(wish.key, disk) for wish in staying for disk in wish.disks if disk.absent]
    meant = plan_removals(draft, absent)
    entries: dict[tuple[int | None, DiskWish], list[str]] = {}
    for position in range(max((len(wish.disks) for wish in staying), default=0)):
        for wish in staying:
            for disk in wish.disks[position : position + 1]:
                if not disk.absent:
                    entries.setdefault((None if disk.shared else position, disk), []).append(wish.key)
    for (_position, disk), keys in entries.items():
        meant += _plan_entry(draft, keys, disk)
    _check_distinct(draft, meant)


def _check_distinct(draft: Draft, meant: Sequence[tuple[str, Disk]]) -> None:
    seen = set()
    for key, disk in meant:
        if (key, disk.data_key) in seen:
            raise Refused(f"Two entries mean the disk {disk.lun or disk.source} of {draft.vms[key].name}. Keep one.")
        seen.add((key, disk.data_key))


def _plan_entry(draft: Draft, keys: list[str], wish: DiskWish) -> list[tuple[str, Disk]]:
    wish = replace(wish, sharing=wish.sharing or _sharing_in_use(draft, keys, wish))
    circles = [keys] if wish.shared else [[key] for key in keys]
    wanted: dict[str, Attachment] = {}
    makers = {}
    for circle in circles:
        disk = identify(draft.world, [draft.vms[key] for key in circle], wish) or _new_disk(draft, circle, wish)
        if not disk.exists and not draft.holders(disk):
            makers[circle[0]] = tuple(circle)
        else:
            disk = _resize(draft, circle, disk, wish)
        wanted |= {key: _wanted(draft, draft.vms[key], disk, wish) for key in circle}
    for key, attachment in _placed(draft, wanted, wish).items():
        hold(draft, key, attachment, wish, makers.get(key))
    return [(key, attachment.disk) for key, attachment in wanted.items()]


def _sharing_in_use(draft: Draft, keys: Sequence[str], wish: DiskWish) -> Sharing | None:
    """An entry that states no sharing means a shared disk if a listed VM has it as one."""
    for vm in (draft.vms[key] for key in keys):
        disk = next((draft.world.found[each] for each in wish.references if each in draft.world.found), None)
        held = vm.holding(disk) if disk else vm.called(wish.name) if wish.name else None
        if held and held.shared:
            return held.sharing
    return None


def _new_disk(draft: Draft, keys: Sequence[str], wish: DiskWish) -> Disk:
    vms = [draft.vms[key] for key in keys]
    if wish.name == BOOT:
        raise Refused(f"{vms[0].name} has no boot disk.")
    if wish.shared and len(vms) < 2 and not wish.lun:
        raise Refused(
            f"{vms[0].name} does not know the shared disk {wish.label}. List it in 'vms' together with a VM that has "
            "the disk; to create the disk, list at least two VMs."
        )
    if wish.size_bytes is None and not wish.lun:
        raise Refused(f"{vms[0].name} has no disk {wish.label}. Give a 'size' to create it, or a 'source' to attach.")
    disk = draft.rules.new_disk(draft.world, vms, wish)
    as_read = (draft.world.vms[key] for key in keys if key in draft.world.vms)
    # It would be made before the other disk gives the name up.
    if not draft.rules.is_bound(disk) and (vm := next((v for v in as_read if v.called(wish.name or "")), None)):
        raise Refused(f"Another disk of {vm.name} is called '{wish.name}' until this task has run. Use two tasks.")
    return disk


def _resize(draft: Draft, keys: Sequence[str], disk: Disk, wish: DiskWish) -> Disk:
    """Check what cannot change about an existing disk, and grow it. Shrinking would lose data."""
    held = next((each for key in keys if (each := draft.vms[key].holding(disk))), None)
    disk = held.disk if held else disk
    where = f"Disk {wish.label} of {draft.vms[keys[0]].name}"
    if wish.type and not draft.rules.type_holds(disk, wish.type):
        raise Refused(f"{where} is {disk.type} and cannot become {wish.type}. Leave 'type' out, or add a new disk.")
    if wish.replica_zones not in (None, disk.replica_zones):
        raise Refused(f"{where} has the replica zones {listing(disk.replica_zones)}, which cannot change.")
    if wish.size_bytes is None or disk.size_bytes is None or wish.size_bytes == disk.size_bytes:
        return disk
    if wish.size_bytes < disk.size_bytes:
        raise Refused(
            f"{where} is {format_size(disk.size_bytes)} and cannot shrink to {format_size(wish.size_bytes)}. "
            "Keep its size, or add a smaller disk."
        )
    holders = draft.holders(disk)
    if unlisted := [holder.name for holder in holders if holder.key is None]:
        raise Refused(f"{where} is also attached to {listing(unlisted)}. To grow it, list all its holders in 'vms'.")
    grown = replace(held or Attachment(disk, name=wish.name), disk=replace(disk, size_bytes=wish.size_bytes))
    by_itself = held is None or held.shared or wish.shared or len(holders) > 1
    growth = GrowDisk(keys[0], grown, disk.size_bytes, by_itself, tuple(str(holder.key) for holder in holders))
    change = draft.rules.grow(draft.world, growth, wish)
    draft.add(change)
    return change.disk


def _wanted(draft: Draft, vm: Vm, disk: Disk, wish: DiskWish) -> Attachment:
    """The attachment as it is or was, with what the entry states on top."""
    current = vm.holding(disk)
    base = current or former_attachment(vm, disk) or Attachment(disk, auto_delete=draft.rules.dies_by_habit(disk))
    if wish.references and not current:  # kept, whatever an earlier holder of this name recorded
        base = replace(base, auto_delete=False)
    if wish.name and (wish.name == BOOT) != base.boot:
        raise Refused(f"Only the boot disk of {vm.name} is called '{BOOT}', and it keeps that name ({wish.label}).")
    stated = {each: getattr(wish, each) for each in SETTINGS if getattr(wish, each) is not None}
    if wish.name and base.is_called(wish.name):
        del stated["name"]
    wanted = replace(base, **stated)
    if wanted.shared and wanted.boot and not base.shared:
        raise Refused(f"The boot disk of {vm.name} cannot be shared.")
    if wanted.shared and wish.auto_delete:
        raise Refused(f"Disk {wish.label} is shared, so it outlives each of its VMs. Leave 'auto_delete' out.")
    return replace(wanted, auto_delete=False) if wanted.shared and not (current and current.shared) else wanted


def former_attachment(vm: Vm, disk: Disk) -> Attachment | None:
    return next((replace(each, disk=disk) for each in vm.detached if each.disk.id == disk.id), None)


def _placed(draft: Draft, wanted: dict[str, Attachment], wish: DiskWish) -> dict[str, Attachment]:
    if not draft.rules.has_slots:
        return wanted
    slot = shared_slot(draft, list(wanted), next(iter(wanted.values())), wish) if wish.shared else wish.slot
    lacking = {key: each for key, each in wanted.items() if not draft.vms[key].holding(each.disk)}
    if lacking and not slot and not wish.shared:
        # Those that have theirs count too, or the choice would change once some of the VMs are done.
        with suppress(Refused):
            slot = free_slot(draft, list((lacking | wanted).items()), wish.bus)
    if lacking and not slot:
        slot = free_slot(draft, list(lacking.items()), wish.bus)
    return {key: replace(each, slot=slot) if wish.slot or key in lacking else each for key, each in wanted.items()}


def hold(draft: Draft, key: str, wanted: Attachment, wish: DiskWish, owners: tuple[str, ...] | None = None) -> None:
    """Plan for one VM to hold the disk as wanted. With `owners`, the disk is made first."""
    vm = draft.vms[key]
    current = vm.holding(wanted.disk)
    wanted = draft.rules.settle(draft.world, vm, wanted, wish, current)
    if current is None:
        bound = draft.rules.is_bound(wanted.disk)
        if owners:
            draft.add(CreateDisk(key, wanted, attached=bound, owners=owners))
        if not (owners and bound):
            draft.add(AttachDisk(key, wanted, force=bool(wish.force_attach and draft.others(wanted.disk, key))))
    elif wanted.slot != current.slot:
        draft.add(MoveDisk(key, wanted, current))
    elif any(getattr(wanted, each) != getattr(current, each) for each in SETTINGS):
        draft.add(EditDisk(key, wanted, current))


def check_sharing(draft: Draft) -> None:
    """Two VMs may hold one disk only if both share it, in the same way."""
    for change in draft.changes:
        if not isinstance(change, (AttachDisk, CreateDisk, EditDisk)) or change.vm is None:
            continue
        if isinstance(change, EditDisk) and not change.alters("sharing"):
            continue
        if isinstance(change, AttachDisk) and change.force:
            continue
        mine, editing = change.attachment, isinstance(change, EditDisk)
        allowed = ({mine.sharing, Sharing.NONE} if editing else {mine.sharing}) if mine.shared else set()
        if others := [each for each in draft.others(mine.disk, change.vm) if each.sharing not in allowed]:
            held = listing(f"{each.name} (sharing: {each.sharing})" for each in others)
            raise Refused(
                f"Disk {mine.label} is attached to {held}, so {draft.vms[change.vm].name} cannot hold it with sharing "
                f"'{mine.sharing}'. Detach it there first, or give every holder the same 'sharing'."
            )
