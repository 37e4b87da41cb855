"""Which slots a disk can have. Controllers are implicit: one appears with the first disk on its bus."""

from collections.abc import Iterator

from .._model.slots import Slot
from .._model.state import Attachment, Sharing, Vm
from .._model.wishes import VmWish
from .facts import ADAPTERS, LSI_SAS, PARAVIRTUAL, Adapter

_BUSES_AND_UNITS = {"scsi": (4, 16), "sata": (4, 30), "nvme": (4, 15), "ide": (2, 2)}
_SCSI_CONTROLLER_UNIT = 7


def _slots_on(bus: str) -> list[Slot]:
    buses, units = _BUSES_AND_UNITS[bus]
    every = (Slot(bus, number, unit) for number in range(buses) for unit in range(units))
    return [slot for slot in every if (bus, slot.unit) != ("scsi", _SCSI_CONTROLLER_UNIT)]


_SLOTS = {bus: _slots_on(bus) for bus in _BUSES_AND_UNITS}


def _neighbours(vm: Vm, held: Attachment, slot: Slot) -> list[Attachment]:
    others = (each for each in vm.attachments if each.disk.id != held.disk.id)
    return [each for each in others if each.slot and each.slot.controller == slot.controller]


def obstacle(vm: Vm, held: Attachment, slot: Slot) -> str | None:
    """Why the disk cannot be in the slot, apart from another disk being there."""
    adapter, sharing = held.disk.facts.adapter, held.disk.facts.sharing
    if slot not in _SLOTS[slot.bus]:
        return f"the slots run from {_SLOTS[slot.bus][0]} to {_SLOTS[slot.bus][-1]}, and SCSI unit 7 is reserved"
    if slot in vm.facts.media_slots:
        return "a CD drive is there"
    if adapter and adapter.bus != slot.bus:
        return f"it was made for a {adapter.title} controller, which cannot change"
    if sharing is not Sharing.NONE and slot.bus != "scsi":
        return "a shared disk needs a SCSI controller"
    for other in _neighbours(vm, held, slot):
        if sharing is not Sharing.NONE and other.boot:
            return "a shared disk cannot be on the boot controller"
        if (sharing is Sharing.RESERVATIONS) != (other.sharing is Sharing.RESERVATIONS):
            return f"{other.label} is on that controller, and one with reservations holds nothing else"
        if adapter and other.disk.facts.adapter not in (None, adapter):
            return f"it needs a {adapter.title} controller, but {slot.controller} is {other.disk.facts.adapter.title}"
    return None


def suitable(vm: Vm, wish: VmWish, held: Attachment, bus: str | None) -> Iterator[Slot]:
    """Keeps clear of controllers that the task gives to disks which could not be its neighbours."""
    adapter, reserving = held.disk.facts.adapter, held.disk.facts.sharing is Sharing.RESERVATIONS
    placed = (each for each in wish.disks if each.slot and not each.absent and not vm.at(each.slot))
    avoided = {e.slot.controller for e in placed if e.slot and (e.sharing is Sharing.RESERVATIONS) != reserving}
    for slot in _SLOTS[adapter.bus if adapter else bus or "scsi"]:
        if slot.controller not in avoided and not obstacle(vm, held, slot):
            yield slot


def adapter_for(vm: Vm, held: Attachment, slot: Slot) -> Adapter:
    """That of the controller. A new SCSI one is like the boot disk's, for which the guest surely has a driver."""
    neighbours = [each.disk.facts.adapter for each in _neighbours(vm, held, slot) if each.disk.facts.adapter]
    if neighbours:
        first: Adapter = neighbours[0]
        return first
    if slot.bus == "scsi" and held.shared:  # the same on every node, and fit for clustering
        return LSI_SAS if held.sharing is Sharing.RESERVATIONS else PARAVIRTUAL
    kinds = (*(each.disk.facts.adapter for each in vm.attachments if each.boot), LSI_SAS, *ADAPTERS)
    return next(each for each in kinds if each and each.bus == slot.bus)
