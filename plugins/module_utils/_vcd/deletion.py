"""Deleting a VM, with the named disks that die with it."""

from .._model.errors import Conflict
from .._model.state import Power, Vm
from .._model.vm_changes import DeleteVm
from . import hardware, machines, named_writes, records
from .api import Api
from .facts import is_internal


def delete(api: Api, vm: Vm, change: DeleteVm) -> None:
    """Named disks die first: once the VM is gone, no rerun would know of them."""
    _check_as_planned(api, vm)
    if dying := [each for each in change.dying if not is_internal(each.disk)]:
        named_writes.note_parting(api, vm, dying)
    for each in dying:
        named_writes.detach(api, vm, each)
        named_writes.destroy(api, each.disk)
    machines.delete(api, vm)


def _check_as_planned(api: Api, vm: Vm) -> None:
    document = api.idle(vm.facts.href)
    now = hardware.machine(vm.key, document)
    slots = {each.slot for each in now.attachments} | set(hardware.named_slots(document).values())
    protected = str(vm.id) in records.fetch(api, vm.facts.href, records.PROTECTION)
    if slots != {each.slot for each in vm.attachments} or now.power is not Power.OFF or protected:
        raise Conflict(f"{vm.name} was changed by somebody else.")
