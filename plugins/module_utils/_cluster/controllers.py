"""On vSphere: the controllers for a cluster's shared disks, and the slots of new disks on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from .._model.errors import Refused, listing
from .._model.slots import Slot
from .._model.state import Attachment, Disk, Vm
from .._model.wishes import ControllerWish, DiskWish, VmWish
from .._vsphere.controllers import COUNTS, bus_of, suitable_slots
from .._vsphere.facts import FLAT
from .declaration import Declaration
from .survey import Survey, is_member

_BESIDES_BOOT = [f"scsi{number}" for number in range(1, COUNTS["scsi"])]


class SharedControllers:
    """A running node can get no controller, so a new cluster gets all that are free, and later disks go on those."""

    def __init__(self, cluster: Declaration, survey: Survey) -> None:
        self._cluster, self._profile, self._survey = cluster, cluster.profile, survey
        self._wishes = {wish.key: wish for wish in survey.wishes}
        self._nodes = survey.nodes
        self._members = [vm for vm in (*self._nodes, *survey.leaving) if is_member(vm)]
        self._spread_over = [each.name for each in cluster.controllers] or self._usable()

    def _usable(self) -> list[str]:
        unspoilt = [name for name in _BESIDES_BOOT if not any(self._is_private(vm, name) for vm in self._nodes)]
        settled = [*self._members, *(vm for vm in self._nodes if vm.running)]
        ready = [name for name in unspoilt if all(self._is_ready(vm, name) for vm in settled)]
        return ready or unspoilt

    def _is_private(self, vm: Vm, name: str) -> bool:
        """Whether the controller serves something else. One that a hand-built cluster mixes is taken as it is."""
        wish = self._wishes[vm.key]
        held = [each for each in vm.attachments if each.slot and each.slot.controller == name]
        coming = (each.slot for each in wish.disks if each.slot and not each.shared and not each.absent)
        other_use = any(slot.controller == name for slot in (*coming, *vm.facts.other_devices))
        stated = any(each.name == name for each in wish.controllers or ())
        return (bool(held) or other_use or stated) and not any(each.shared for each in held)

    def _is_ready(self, vm: Vm, name: str) -> bool:
        controller = vm.facts.controller(name)
        return bool(controller and controller.bus_sharing == self._profile.bus_sharing)

    def _wish(self, name: str) -> ControllerWish:
        stated = (each.type for each in self._cluster.controllers if each.name == name and each.type)
        of_members = (each.type for vm in self._members if (each := vm.facts.controller(name)))
        of_others = (each.type for vm in self._nodes if (each := vm.facts.controller(name)))
        allowed = (kind for kind in of_others if kind in self._profile.controller_types)
        left_open = self._profile.follows_boot_controller or bus_of(name) != "scsi"
        kind = next(iter((*stated, *of_members, *allowed)), None if left_open else self._profile.controller_types[0])
        return ControllerWish(name, kind, self._profile.bus_sharing)

    def to_prepare(self, vm: Vm) -> list[ControllerWish]:
        """A node that shares a disk already keeps what it has, unless the declaration lists controllers."""
        if is_member(vm):
            return [self._wish(each.name) for each in self._cluster.controllers]
        in_use = (each.slot for member in self._members for each in member.attachments if each.shared)
        stated = (each.slot for each in self._cluster.shared if not each.absent)
        names = {*self._spread_over, *(slot.controller for slot in (*in_use, *stated) if slot)}
        listed = {each.name for each in self._cluster.controllers}
        return [self._wish(name) for name in sorted(names) if name in listed or not self._is_private(vm, name)]

    def slots(self) -> list[Slot | None]:
        """For each shared entry that needs one, the first free slot of the emptiest controller.

        A disk that is attached stays where it is, so the list may be reordered and added to anywhere.
        """
        taken = {each.slot for vm in self._nodes for each in vm.attachments if each.slot}
        taken |= {each.slot for wish in self._wishes.values() for each in wish.disks if each.slot}
        load = Counter(slot.controller for slot in taken)
        free = [slot for slot in self._suiting_all() if slot not in taken]
        slots: list[Slot | None] = []
        for wish in self._cluster.shared:
            slot = self._best(wish, free, load) if self._needs_slot(wish) else None
            if slot:
                free.remove(slot)
                load[slot.controller] += 1
            slots.append(slot)
        return slots

    def _needs_slot(self, wish: DiskWish) -> bool:
        disk = self._survey.disk(wish)
        return not (wish.absent or wish.slot or (disk and self._survey.world.holders(disk)))

    def _best(self, wish: DiskWish, free: Sequence[Slot], load: Counter[str]) -> Slot | None:
        """None leaves the choice to the module."""
        fitting = [slot for slot in free if wish.bus in (None, slot.bus)]
        if not fitting and self._cluster.controllers:
            raise Refused(
                f"No slot for the shared disk {wish.label} is free on {listing(self._spread_over)}. "
                "Add to 'clustered_vms_controllers'."
            )
        return min(fitting, key=lambda slot: (load[slot.controller], slot), default=None)

    def _suiting_all(self) -> set[Slot]:
        return set.intersection(*(self._suiting(vm, self._wishes[vm.key]) for vm in self._nodes))

    def _suiting(self, vm: Vm, wish: VmWish) -> set[Slot]:
        prepared = replace(wish, controllers=(*(wish.controllers or ()), *self.to_prepare(vm)))
        disk = Attachment(Disk("any", None, FLAT, None), sharing=self._profile.sharing)
        buses = {bus_of(name) for name in self._spread_over}
        slots = (slot for bus in buses for slot in suitable_slots(vm, prepared, disk, bus))
        return {slot for slot in slots if slot.controller in self._spread_over}
