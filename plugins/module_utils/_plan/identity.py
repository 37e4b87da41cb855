"""Which disk an entry means: by source, then name, then slot. In doubt, refuse."""

from collections.abc import Sequence

from .._model.errors import Refused
from .._model.state import BOOT, Attachment, Disk, Vm, World
from .._model.wishes import DiskWish


def identify(world: World, vms: Sequence[Vm], wish: DiskWish) -> Disk | None:
    """The one disk that the entry means on these VMs, or None if it is yet to be made."""
    clues = [(f"'{each}'", world.found[each]) for each in wish.references if each in world.found]
    if wish.source and wish.source not in world.found and not wish.absent:
        raise Refused(f"There is no disk '{wish.source}'. Check the source, or give a name and a size to create one.")
    if wish.name:
        clues += [(f"the name '{wish.name}' on {vm.name}", held.disk) for vm in vms if (held := vm.called(wish.name))]
    known = bool(clues)
    if wish.slot:
        occupants = [(vm, held) for vm in vms if (held := vm.at(wish.slot))]
        clues += [(f"slot {wish.slot} of {vm.name}", held.disk) for vm, held in occupants]
        if not known and not wish.references:
            for vm, held in occupants:
                _check_adoption(vm, held, wish)
    if not clues:
        return None
    first_clue, disk = clues[0]
    if wish.references and not any(each in world.found for each in wish.references):
        raise Refused(f"'{wish.references[0]}' is not the disk that {first_clue} means ({_shown(disk)}). {_ADVICE}")
    for clue, other in clues[1:]:
        if not other.same_as(disk):
            raise Refused(f"{first_clue} means {_shown(disk)}, but {clue} means {_shown(other)}. {_ADVICE}")
    return disk


_ADVICE = "Correct the entry, or first remove the disk that is in the way."


def _shown(disk: Disk) -> str:
    return disk.source or disk.lun or "a disk that this task makes"


def _check_adoption(vm: Vm, occupant: Attachment, wish: DiskWish) -> None:
    if not wish.name:
        return
    if occupant.name:
        raise Refused(
            f"Slot {wish.slot} of {vm.name} holds the disk '{occupant.name}', not '{wish.name}'. "
            "Use that name, or choose a free slot."
        )
    if wish.absent or wish.name == BOOT:
        raise Refused(
            f"{vm.name} has no disk '{wish.name}', and slot {wish.slot} holds a disk without a name. "
            "If you mean that disk, give its source or only its slot."
        )
