"""The module `vm_disk`."""

from dataclasses import replace

from .._model.errors import Refused
from .._model.wishes import Request
from .arguments import Spec
from .connection import CONNECTION, read_environment
from .convergence import APPROVAL, CONSENT, converge
from .disk_options import CONTROLLERS, DISKS, storage_wishes
from .selection import SELECTION, each_vm, selected, selects_vms
from .task import Run, Task


def converge_storage(run: Run, per_vm: Spec) -> None:
    read_environment(run)
    if selects_vms(run.options):
        vms = each_vm(run.options, per_vm)
        converge(run, Request(tuple(replace(selected(each), **storage_wishes(each)) for each in vms)))
        return
    loose = storage_wishes(run.options)["disks"]
    if not loose or not all(each.destroy and each.references for each in loose):
        raise Refused(
            "Say which VM: give 'name', 'uuid', 'moid' or 'vms'. Without a VM, a task can only destroy loose disks, "
            "each given by its source with 'state: absent' and 'destroy: true'."
        )
    converge(run, Request((), loose))


PER_VM: Spec = {**DISKS, **CONTROLLERS}
TASK = Task({**CONNECTION, **SELECTION, **CONSENT, **APPROVAL, **PER_VM}, lambda run: converge_storage(run, PER_VM))
