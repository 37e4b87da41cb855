"""Which slot a disk takes."""

from collections.abc import Sequence

from .._model.errors import Refused, listing
from .._model.slots import Slot
from .._model.state import Attachment
from .._model.wishes import DiskWish
from .draft import Draft


def shared_slot(draft: Draft, keys: Sequence[str], wanted: Attachment, wish: DiskWish) -> Slot | None:
    """The slot that a shared disk must take on the VMs that lack it; None leaves the choice open."""
    moving = set(keys) if wish.slot else set()
    holders = [holder for holder in draft.holders(wanted.disk) if holder.key not in moving]
    slots = {holder.slot for holder in holders if holder.slot} | ({wish.slot} if wish.slot else set())
    joining = [vm for key in keys if not (vm := draft.vms[key]).holding(wanted.disk)]
    changing = joining or (wish.slot and any(not draft.vms[key].at(wish.slot) for key in keys))
    if not changing or not draft.rules.has_slots:
        return wish.slot
    if len(slots) > 1:
        held = listing(f"{holder.name} at {holder.slot}" for holder in holders)
        raise Refused(
            f"The shared disk {wish.label} needs the same slot on every VM, but it is held by {held}"
            + (f", and the task says {wish.slot}" if wish.slot else "")
            + ". List all its holders in 'vms' and state one slot."
        )
    if not slots and len(keys) == 1 and wish.raw:
        raise Refused(
            f"{joining[0].name} would be the first to map the shared LUN {wish.label}. State its 'slot', or list all "
            "the nodes in 'vms', so that it gets one that is free on each of them."
        )
    slot = next(iter(slots), None)
    for vm in joining:
        if slot and (occupant := vm.at(slot)):
            raise Refused(
                f"The shared disk {wish.label} belongs at {slot}, where {vm.name} has {occupant.label}. "
                "Move that disk first."
            )
    return slot


def free_slot(draft: Draft, lacking: Sequence[tuple[str, Attachment]], bus: str | None) -> Slot:
    """The best slot that suits all these VMs and that the task does not mention. A former slot comes first."""
    choices = [_free_slots(draft, key, attachment, bus) for key, attachment in lacking]
    former = lacking[0][1].slot
    for slot in (*([former] if former else []), *choices[0]):
        if all(slot in each for each in choices):
            return slot
    names = listing(draft.vms[key].name for key, _attachment in lacking)
    raise Refused(f"No slot that suits disk {lacking[0][1].label} is free on {names}. Free one, or state its 'slot'.")


def _free_slots(draft: Draft, key: str, attachment: Attachment, bus: str | None) -> dict[Slot, None]:
    vm, wish = draft.vms[key], draft.wishes[key]
    others = (each for each in vm.attachments if each.disk.id != attachment.disk.id)
    taken = {each.slot for each in others} | {each.slot for each in wish.disks}
    return dict.fromkeys(slot for slot in draft.rules.slots(vm, wish, attachment, bus) if slot not in taken)
