"""Putting disks in the listed order, with as few moves as possible."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from .._model.changes import Change
from .._model.disk_changes import MoveDisk
from .._model.errors import Refused, listing
from .._model.slots import Slot
from .._model.state import Attachment, Vm
from .._model.wishes import DiskWish
from .disks import former_attachment, hold
from .draft import Draft

Move = tuple[Slot, Attachment]


@dataclass(frozen=True)
class Reattach(Change):
    """Detach these disks and attach them in this order. The schedule spells it out."""

    attachments: tuple[Attachment, ...]
    action = "reattach"

    def foresee(self, vm: Vm) -> Vm:
        moved = {each.disk.id for each in self.attachments}
        return replace(vm, attachments=(*(e for e in vm.attachments if e.disk.id not in moved), *self.attachments))


def plan_order(draft: Draft) -> dict[str, Slot]:
    """Return the start slot of each VM whose disks move, for a rerun to carry on from."""
    listed = {wish.key: _listed(draft, wish.key, wish.order) for wish in draft.request.vms if wish.order}
    if not draft.rules.has_slots:
        for key, attachments in listed.items():
            _attach_in_order(draft, key, attachments)
        return {}
    starts: dict[str, Slot] = {}
    for keys in _same_lists(draft, list(listed)):
        targets = _targets(draft, {key: listed[key] for key in keys})
        planned = len(draft.changes)
        for key in keys:
            _move(draft, key, dict(zip(targets, listed[key], strict=True)))
        if len(draft.changes) - planned > 1:
            starts |= dict.fromkeys(keys, targets[0])
    _check_shared_slots(draft)
    return starts


def _same_lists(draft: Draft, keys: Sequence[str]) -> list[list[str]]:
    lists: dict[object, list[str]] = {}
    for key in keys:
        lists.setdefault((draft.wishes[key].order, draft.wishes[key].start_slot), []).append(key)
    return list(lists.values())


def _listed(draft: Draft, key: str, entries: Sequence[str]) -> list[Attachment]:
    vm = draft.vms[key]
    listed: list[Attachment] = []
    for entry in entries:
        held = _meant(draft, vm, entry)
        if held.boot:
            raise Refused(f"'{entry}' is the boot disk of {vm.name}, which stays first. Take it out of 'order'.")
        if any(each.disk.same_as(held.disk) for each in listed):
            raise Refused(f"'order' lists the disk '{entry}' of {vm.name} twice.")
        listed.append(held)
    return listed


def _meant(draft: Draft, vm: Vm, entry: str) -> Attachment:
    named, disk = vm.called(entry), draft.world.found.get(entry)
    if named and disk and not named.disk.same_as(disk):
        raise Refused(
            f"'{entry}' is the name of {named.disk.source} on {vm.name}, and also means {disk.source}. "
            "Give the full source."
        )
    if named:
        return named
    if disk and (held := vm.holding(disk) or former_attachment(vm, disk)):
        return held
    for peer in draft.vms.values():
        shared = peer.holding(disk) if disk else peer.called(entry)
        if shared and shared.shared:
            return vm.holding(shared.disk) or shared
    if disk:
        return Attachment(disk)
    names = listing(each.name for each in vm.attachments + vm.detached if each.name)
    raise Refused(f"'{entry}' is neither an existing disk nor a name that {vm.name} knows. Its names: {names}.")


def _attach_in_order(draft: Draft, key: str, listed: Sequence[Attachment]) -> None:
    vm = draft.vms[key]
    if draft.rules.reorders_by_attaching:
        moving = listed[_staying(draft, draft.world.vms.get(key, vm), listed) :]
        if any(vm.holding(each.disk) for each in moving):
            settled = (vm.holding(e.disk) or draft.rules.settle(draft.world, vm, e, DiskWish(), None) for e in moving)
            draft.add(Reattach(key, tuple(settled)))
    for each in listed:
        if not draft.vms[key].holding(each.disk):
            hold(draft, key, each, DiskWish())


def _staying(draft: Draft, vm: Vm, listed: Sequence[Attachment]) -> int:
    """How many of the first listed disks can stay. A gap is refilled, so none that comes after one can."""
    wanted = [each.disk.id for each in listed]
    attached = [each for each in vm.attachments if each.disk.id in wanted]
    if [each.disk.id for each in attached] == wanted:
        return len(wanted)
    misplaced = (n for n, each in enumerate(attached) if each.disk.id != wanted[n] or draft.rules.behind_gap(vm, each))
    return next(misplaced, len(attached))


def _open_slots(draft: Draft, vm: Vm, held: Attachment, bus: str | None) -> list[Slot]:
    taken = {each.slot for each in vm.attachments}
    return [slot for slot in draft.rules.slots(vm, draft.wishes[vm.key], held, bus) if slot not in taken]


def _start(draft: Draft, listed: dict[str, list[Attachment]]) -> Slot | None:
    vms = [draft.vms[key] for key in listed]
    begun = [vm.pending.order_start for vm in vms if vm.pending.order_start]
    current = [held.slot for vm in vms for each in listed[vm.key] if (held := vm.holding(each.disk)) and held.slot]
    return draft.wishes[vms[0].key].start_slot or min(begun or current, default=None)


def _targets(draft: Draft, listed: dict[str, list[Attachment]]) -> list[Slot]:
    """Rising slots, the same on all these VMs: take the listed disks out, then put each in the next that suits it."""
    vms = []
    for key, attachments in listed.items():
        vm, moving = draft.vms[key], {each.disk.id for each in attachments}
        vms.append(replace(vm, attachments=tuple(each for each in vm.attachments if each.disk.id not in moving)))
    floor = _start(draft, listed)
    targets = []
    for column in zip(*listed.values(), strict=True):
        pairs = list(zip(vms, column, strict=True))
        first, *rest = (_open_slots(draft, vm, held, floor.bus if floor else None) for vm, held in pairs)
        common = set(first).intersection(*rest)
        slot = next((slot for slot in first if slot in common and not (floor and slot < floor)), None)
        if slot is None:
            raise Refused(
                f"No slot from {floor or 'the first'} on suits {column[0].label} on {listing(vm.name for vm in vms)}. "
                "Give a lower 'start_slot', or list fewer disks."
            )
        vms = [replace(vm, attachments=(*vm.attachments, replace(held, slot=slot))) for vm, held in pairs]
        targets.append(floor := slot)
    return targets


def _move(draft: Draft, key: str, targets: dict[Slot, Attachment]) -> None:
    """Move every disk whose target is free, round after round. A ring of disks is opened by parking one."""
    while astray := [
        (slot, held)
        for slot, each in targets.items()
        if (held := draft.vms[key].holding(each.disk)) and held.slot != slot
    ]:
        ready = [(slot, held) for slot, held in astray if not draft.vms[key].at(slot)]
        for slot, held in ready or _parkings(draft, draft.vms[key], astray, targets):
            draft.add(MoveDisk(key, replace(held, slot=slot), held))
    for slot, each in targets.items():
        if not draft.vms[key].holding(each.disk):
            hold(draft, key, replace(each, slot=slot), DiskWish())


def _parkings(draft: Draft, vm: Vm, astray: Sequence[Move], targets: Collection[Slot]) -> list[Move]:
    """One disk of each ring goes to a free slot, as far as the controllers in use have room."""
    in_use = {each.slot.controller for each in vm.attachments if each.slot}
    onward: dict[Slot | None, Slot] = {held.slot: slot for slot, held in astray}
    parked: dict[Slot, Attachment] = {}
    for _target, held in astray:
        if (link := held.slot) not in onward:
            continue
        while link in onward:
            link = onward.pop(link)
        free = [slot for slot in _open_slots(draft, vm, held, None) if slot not in targets and slot not in parked]
        if room := [slot for slot in free if slot.controller in in_use] or ([] if parked else free):
            parked[room[0]] = held
    if not parked:
        raise Refused(f"{vm.name} has no free slot to move {astray[0][1].label} through. Detach one disk first.")
    return list(parked.items())


def _check_shared_slots(draft: Draft) -> None:
    moved = {change.disk.id: change.attachment for change in draft.changes if isinstance(change, MoveDisk)}
    for held in moved.values():
        holders = draft.holders(held.disk)
        if len({holder.slot for holder in holders}) > 1:
            slots = listing(f"{holder.name} at {holder.slot}" for holder in holders)
            raise Refused(f"The shared disk {held.label} would end up on {slots}. List all its holders in 'vms'.")
