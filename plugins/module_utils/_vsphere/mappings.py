"""Reconfiguring a VM, with the further calls that mapping files can need."""

from collections.abc import Sequence
from dataclasses import replace

from .._model.changes import Change, Step
from .._model.disk_changes import AttachDisk, DetachDisk, MoveDisk
from .._model.errors import Failed, listing
from .._model.state import Attachment, Vm, World
from .._model.vm_changes import Remember
from .._model.wishes import VmWish
from .reading import Reader
from .reconfigure import Reconfiguration
from .session import Properties
from .vms import VM_PATHS, read_vm


def reconfigure(reader: Reader, world: World, step: Step) -> None:
    vm = world.vms[str(step.vm)]
    if moves := [each for each in step.changes if isinstance(each, MoveDisk) and each.disk.lun]:
        _move_mappings(reader, world, vm, moves, [each for each in step.changes if each not in moves])
    else:
        _send(reader, world, reader.properties[vm.key], vm, step.changes)
    if unconfirmed := [
        each for each in step.changes if isinstance(each, AttachDisk) and not each.disk.facts.lun_confirmed
    ]:
        _verify(reader, world, vm, unconfirmed)


def _move_mappings(reader: Reader, world: World, vm: Vm, moves: Sequence[MoveDisk], others: Sequence[Change]) -> None:
    """An edit of an RDM's slot can succeed and leave it in place, so it is removed and attached again."""
    parted = (*vm.pending.parted, *(each.attachment for each in moves))
    _send(reader, world, reader.properties[vm.key], vm, [Remember(vm.key, replace(vm.pending, parted=parted))])
    _send(reader, world, *_fresh(reader, vm), [*others, *(DetachDisk(vm.key, each.before) for each in moves)])
    back = [AttachDisk(vm.key, each.attachment) for each in moves]
    _send(reader, world, *_fresh(reader, vm), [*back, Remember(vm.key, vm.pending)])


def _send(reader: Reader, world: World, properties: Properties, vm: Vm, changes: Sequence[Change]) -> None:
    spec = Reconfiguration(reader, world, properties, vm).spec(changes)
    reader.inventory.session.wait(properties["self"].ReconfigVM_Task(spec))


def _fresh(reader: Reader, vm: Vm) -> tuple[Properties, Vm]:
    properties = reader.inventory.session.properties(reader.references[vm.key], *VM_PATHS)
    return properties, read_vm(VmWish(vm.key), properties, reader.inventory, reader.luns)


def _verify(reader: Reader, world: World, before: Vm, changes: Sequence[AttachDisk]) -> None:
    """The LUN behind a mapping file that no VM holds shows only once it is attached. Undo a mistake."""
    properties, vm = _fresh(reader, before)
    attached = {each.disk.id: each for each in vm.attachments}
    pairs = [(attached[change.disk.id], change.disk.lun) for change in changes if change.disk.id in attached]
    reader.luns.load([vm.facts.host])
    reader.luns.read_partitions(vm.facts.host, (str(held.disk.lun) for held, _expected in pairs))
    reader.holders.search_for(held.disk for held, _expected in pairs)
    wrong = {held: why for held, expected in pairs if (why := _objection(reader, vm, held, expected))}
    if wrong:
        # Without its name and LUN, no record of it stays behind.
        _send(
            reader,
            world,
            properties,
            vm,
            [DetachDisk(vm.key, Attachment(replace(held.disk, lun=None))) for held in wrong],
        )
        held, why = next(iter(wrong.items()))
        raise Failed(
            f"{held.disk.source} maps the LUN {held.disk.lun}, which {why}. It was detached from {vm.name} again."
        )


def _objection(reader: Reader, vm: Vm, held: Attachment, expected: str | None) -> str | None:
    lun = str(held.disk.lun)
    if expected and lun != expected:
        return f"is not the expected {expected}"
    others = [each.holder.name for each in reader.holders.of(lun, {vm.id}) if each.attachment.disk.id != held.disk.id]
    others += [vm.name for each in vm.attachments if each.disk.lun == lun and each is not held]
    if others:
        return f"is mapped by another file on {listing(others)}"
    return reader.luns.in_use().get(lun)
