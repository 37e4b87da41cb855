"""The module `vm_anti_affinity`."""

from .._model.wishes import GroupWish, Request
from .arguments import Spec
from .connection import CONNECTION, read_environment
from .convergence import APPROVAL, CONSENT, converge
from .selection import SELECTION, each_vm, selected
from .task import Run, Task

PER_VM: Spec = {"state": {"type": "str", "choices": ["present", "absent"], "default": "present"}}


def _work(run: Run) -> None:
    read_environment(run)
    vms = each_vm(run.options, PER_VM)
    leaving = frozenset(selected(each).key for each in vms if each["state"] == "absent")
    group = GroupWish(run.options["rule"], absent=run.options["state"] == "absent", leaving=leaving)
    converge(run, Request(tuple(map(selected, vms)), group=group))


TASK = Task(
    {**CONNECTION, **SELECTION, **CONSENT, **APPROVAL, **PER_VM, "rule": {"type": "str", "required": True}}, _work
)
