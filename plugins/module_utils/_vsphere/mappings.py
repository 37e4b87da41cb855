"""The LUN behind a mapping file that no VM holds shows only once it is attached: check it then, and undo a mistake."""

from collections.abc import Sequence
from dataclasses import replace

from .._model.changes import Step
from .._model.disk_changes import AttachDisk, DetachDisk
from .._model.errors import Failed, listing
from .._model.state import Attachment, Vm, World
from .._model.wishes import VmWish
from .reading import Reader
from .reconfigure import Reconfiguration
from .vms import VM_PATHS, read_vm


def verify_mappings(reader: Reader, before: Vm, changes: Sequence[AttachDisk]) -> None:
    session = reader.inventory.session
    properties = session.properties(reader.references[before.key], *VM_PATHS)
    vm = read_vm(VmWish(before.key), properties, reader.inventory, reader.luns)
    attached = {each.disk.id: each for each in vm.attachments}
    pairs = [(attached[change.disk.id], change.disk.lun) for change in changes if change.disk.id in attached]
    reader.luns.load([vm.facts.host])
    reader.luns.read_partitions(vm.facts.host, (str(held.disk.lun) for held, _expected in pairs))
    reader.holders.search_for(held.disk for held, _expected in pairs)
    wrong = {held: why for held, expected in pairs if (why := _objection(reader, vm, held, expected))}
    if not wrong:
        return
    # Without its name and LUN, no record of it stays behind.
    undo = Step(vm.key, tuple(DetachDisk(vm.key, Attachment(replace(held.disk, lun=None))) for held in wrong))
    spec = Reconfiguration(
        World({vm.key: vm}), undo, properties, reader.files, reader.policies, reader.inventory
    ).spec()
    session.wait(properties["self"].ReconfigVM_Task(spec))
    held, why = next(iter(wrong.items()))
    raise Failed(f"{held.disk.source} maps the LUN {held.disk.lun}, which {why}. It was detached from {vm.name} again.")


def _objection(reader: Reader, vm: Vm, held: Attachment, expected: str | None) -> str | None:
    lun = str(held.disk.lun)
    if expected and lun != expected:
        return f"is not the expected {expected}"
    others = [each.holder.name for each in reader.holders.of(lun, {vm.id}) if each.attachment.disk.id != held.disk.id]
    others += [vm.name for each in vm.attachments if each.disk.lun == lun and each is not held]
    if others:
        return f"is mapped by another file on {listing(others)}"
    return reader.luns.in_use().get(lun)
