"""Controllers: which slots they offer, and which ones a VM's disks need. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .._model.changes import Change
from .._model.errors import Refused, listing
from .._model.slots import Slot
from .._model.state import Attachment, Sharing, Vm, World
from .._model.wishes import ControllerWish, VmWish
from .facts import Controller, lacks_zeroing

COUNTS = {"scsi": 4, "nvme": 4, "sata": 4, "ide": 2}
_RESERVING_TYPES = ("paravirtual", "lsilogicsas", "nvme")
_SCSI_ITSELF = 7
_NVME_SINCE, _WIDE_PVSCSI_SINCE, _WIDE_NVME_SINCE = 13, 14, 21


@dataclass(frozen=True)
class SetController(Change):
    before: Controller | None
    after: Controller
    for_shared_disks: bool

    @property
    def action(self) -> str:  # type: ignore[override]
        return "edit" if self.before else "add"

    @property
    def target(self) -> str:
        return self.after.name

    @property
    def detail(self) -> str:
        was = f"{_words(self.before)} -> " if self.before else ""
        return f"{was}{_words(self.after)}"

    def foresee(self, vm: Vm) -> Vm:
        controllers = (*(each for each in vm.facts.controllers if each.name != self.after.name), self.after)
        attachments = tuple(map(self._on_the_bus, vm.attachments))
        return replace(vm, facts=replace(vm.facts, controllers=controllers), attachments=attachments)

    def _on_the_bus(self, held: Attachment) -> Attachment:
        if not (held.slot and held.slot.controller == self.after.name):
            return held
        own = Sharing.MULTI_WRITER if held.facts and held.facts.multi_writer else Sharing.NONE
        return replace(held, sharing=own if self.after.bus_sharing == "none" else Sharing.RESERVATIONS)


def _words(controller: Controller) -> str:
    return controller.type + ("" if controller.bus_sharing == "none" else f", {controller.bus_sharing} bus sharing")


def bus_of(controller: str) -> str:
    return controller.rstrip("0123456789")


def units(kind: str, hardware_version: int) -> list[int]:
    """From the option descriptors of hardware versions 10 to 22."""
    if kind in ("ide", "sata"):
        return list(range(2 if kind == "ide" else 30))
    if kind == "nvme":
        return list(range(64 if hardware_version >= _WIDE_NVME_SINCE else 15))
    wide = kind == "paravirtual" and hardware_version >= _WIDE_PVSCSI_SINCE
    return [unit for unit in range(65 if wide else 16) if unit != _SCSI_ITSELF]


def _boot_controller(vm: Vm) -> Controller | None:
    boot = next((each.slot for each in vm.attachments if each.boot), None)
    controller: Controller | None = vm.facts.controller(boot.controller) if boot else None
    return controller


def _stated(wish: VmWish, name: str) -> ControllerWish:
    return next((each for each in wish.controllers or () if each.name == name), ControllerWish(name))


def _type(vm: Vm, wish: VmWish, name: str) -> str:
    """A new SCSI controller is like the boot controller, for which the guest surely has a driver."""
    existing, boot = vm.facts.controller(name), _boot_controller(vm)
    if kind := _stated(wish, name).type or (existing and existing.type):
        return str(kind)
    if bus_of(name) != "scsi":
        return bus_of(name)
    return "lsilogicsas" if boot and boot.type == "lsilogicsas" else "paravirtual"


def bus_sharing_of(vm: Vm, wish: VmWish, name: str) -> str:
    existing = vm.facts.controller(name)
    return _stated(wish, name).bus_sharing or (existing.bus_sharing if existing else "none")


def _disks_on(vm: Vm, name: str) -> list[Attachment]:
    return [each for each in vm.attachments if each.slot and each.slot.controller == name]


def suitable_slots(vm: Vm, wish: VmWish, held: Attachment, bus: str | None) -> Iterator[Slot]:
    boot = _boot_controller(vm)
    follows_boot = boot and bus_of(boot.name) != "ide" and not held.shared and not held.disk.lun
    bus = bus or (bus_of(boot.name) if boot and follows_boot else "scsi")
    for number in range(COUNTS[bus]):
        name = f"{bus}{number}"
        if _suits(vm, wish, name, held):
            slots = (Slot(bus, number, unit) for unit in units(_type(vm, wish, name), vm.facts.hardware_version))
            yield from (slot for slot in slots if slot not in vm.facts.other_devices)


def _suits(vm: Vm, wish: VmWish, name: str, held: Attachment) -> bool:
    others = [each for each in _disks_on(vm, name) if each.disk.id != held.disk.id]
    # Stated slots of later entries count too, or this disk could spoil their controller.
    coming = [e for e in wish.disks if e.slot and e.slot.controller == name and not e.absent and not vm.at(e.slot)]
    reserving = [
        sharing is Sharing.RESERVATIONS for sharing in (*(e.sharing for e in others), *(e.sharing for e in coming))
    ]
    if held.shared and any(each.boot for each in others):
        return False
    if held.sharing is Sharing.RESERVATIONS:
        return (
            all(reserving) and _type(vm, wish, name) in _RESERVING_TYPES and _stated(wish, name).bus_sharing != "none"
        )
    return not any(reserving) and bus_sharing_of(vm, wish, name) == "none"


def needed_controllers(before: World, world: World, wish: VmWish, placed: Sequence[Attachment]) -> list[SetController]:
    """The controllers to add or change, given the disks that the task puts somewhere or shares in another way."""
    names = {each.slot.controller for each in placed if each.slot} | {each.name for each in wish.controllers or ()}
    after, changes = world.vms[wish.key], []
    for name in sorted(names):
        existing = after.facts.controller(name)
        newcomers = [each for each in placed if each.slot and each.slot.controller == name]
        wanted = Controller(name, _type(after, wish, name), _bus_sharing(before, after, wish, name, newcomers))
        _check(after, existing, wanted, newcomers)
        if existing and wanted != existing:
            _check_edit(before, world, wish.key, existing, wanted)
        if wanted != existing:
            changes.append(SetController(after.key, existing, wanted, any(each.shared for each in newcomers)))
    return changes


def _bus_sharing(world: World, vm: Vm, wish: VmWish, name: str, newcomers: Sequence[Attachment]) -> str:
    existing, stated = vm.facts.controller(name), _stated(wish, name).bus_sharing
    current: str = existing.bus_sharing if existing else "none"
    reserving = {each.sharing is Sharing.RESERVATIONS for each in (*newcomers, *_disks_on(vm, name))}
    if not newcomers:
        return stated or current
    if len(reserving) > 1:
        labels = ", ".join(f"{each.label} ({each.sharing})" for each in _disks_on(vm, name))
        raise Refused(
            f"{name} of {vm.name} would hold {labels}, but a bus with reservations holds nothing else. "
            "Choose a slot on another controller."
        )
    reserves = reserving == {True}
    if stated and (stated != "none") != reserves:
        raise Refused(
            f"{name} of {vm.name} is to have bus sharing '{stated}', "
            f"which does not fit the sharing of {newcomers[0].label}."
        )
    if (
        not reserves
        and current != "none"
        and not stated
        and not any(world.vms[vm.key].holding(e.disk) for e in newcomers)
    ):
        raise Refused(
            f"{name} of {vm.name} shares its bus, so {newcomers[0].label} cannot go there. Choose another slot."
        )
    return stated or ((current if current != "none" else "physical") if reserves else "none")


def _check(vm: Vm, existing: Controller | None, wanted: Controller, newcomers: Sequence[Attachment]) -> None:
    where, bus, version = f"{wanted.name} of {vm.name}", bus_of(wanted.name), vm.facts.hardware_version
    if int(wanted.name.removeprefix(bus)) >= COUNTS[bus]:
        raise Refused(f"{vm.name} cannot have {wanted.name}: the controllers are {bus}0 to {bus}{COUNTS[bus] - 1}.")
    if (wanted.type if wanted.type in COUNTS else "scsi") != bus and wanted != existing:
        raise Refused(f"{where} cannot be of the type {wanted.type}.")
    if bus == "nvme" and version < _NVME_SINCE:
        raise Refused(
            f"{vm.name} has hardware version {version}, and NVMe needs {_NVME_SINCE}. Upgrade it, or use SCSI."
        )
    offered = units(wanted.type, version)
    for held in newcomers:
        if held.slot and (held.slot.unit not in offered or held.slot in vm.facts.other_devices):
            taken = "a CD-ROM or another device is there" if held.slot.unit in offered else _range(wanted, offered)
            raise Refused(f"{held.label} cannot go to {held.slot} of {vm.name}: {taken}.")
        if held.shared and any(each.boot for each in _disks_on(vm, wanted.name)):
            raise Refused(f"The shared disk {held.label} cannot go on {where}, the boot controller. Choose another.")
        if held.shared and bus not in ("scsi", "nvme"):
            raise Refused(f"The shared disk {held.label} needs a SCSI or NVMe controller, not {where}.")
    if wanted.bus_sharing != "none" and wanted != existing:
        _check_shared_bus(vm, wanted, where)


def _check_edit(before: World, after: World, key: str, existing: Controller, wanted: Controller) -> None:
    where = f"{wanted.name} of {before.vms[key].name}"
    if existing.type != wanted.type and (disks := _disks_on(before.vms[key], wanted.name)):
        raise Refused(
            f"{where} is {existing.type} and holds {disks[0].label}. Its type can change only while it is empty."
        )
    for held in _disks_on(after.vms[key], wanted.name) if wanted.bus_sharing == "none" else ():
        others = [each.name for each in after.holders(held.disk) if each.key != key]
        if others and held.sharing is Sharing.RESERVATIONS:
            raise Refused(f"{where} must go on sharing its bus while {listing(others)} also holds {held.label}.")


def _range(controller: Controller, offered: Sequence[int]) -> str:
    but = "" if _SCSI_ITSELF in offered or offered[-1] < _SCSI_ITSELF else f" except {_SCSI_ITSELF}"
    return f"this {controller.type} controller has the units 0 to {offered[-1]}{but}"


def _check_shared_bus(vm: Vm, wanted: Controller, where: str) -> None:
    if wanted.type not in _RESERVING_TYPES or (wanted.type == "nvme" and vm.facts.hardware_version < _WIDE_NVME_SINCE):
        raise Refused(
            f"{where} is {wanted.type}. A shared bus needs paravirtual, lsilogicsas, "
            f"or nvme from hardware version {_WIDE_NVME_SINCE}."
        )
    if vm.facts.has_snapshot:
        raise Refused(f"{where} cannot share its bus while the VM has a snapshot. Remove the snapshots first.")
    for held in _disks_on(vm, wanted.name):
        if held.boot or lacks_zeroing(held.disk):
            what = "the boot disk" if held.boot else f"the {held.disk.type} disk {held.label}"
            raise Refused(f"{where} cannot share its bus: it holds {what}, and the VM would not start.")
