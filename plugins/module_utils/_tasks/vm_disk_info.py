"""The module `vm_disk_info`."""

from .._model.wishes import Request
from .._plan.abilities import accepted
from .._plan.vms import missing_vm
from .connection import CONNECTION, connected, read_environment
from .results import report_vms
from .selection import SELECTION, each_vm, selected
from .task import Run, Task


def _work(run: Run) -> None:
    read_environment(run)
    request = Request(tuple(map(selected, each_vm(run.options, {}))))
    with connected(run) as provider:
        request = accepted(request, provider.rules)
        world = provider.read(request)
    for wish in request.vms:
        if wish.key not in world.vms:
            raise missing_vm(wish)
    run.result["changes"] = []
    report_vms(run, world.vms.values(), provider.rules)


TASK = Task({**CONNECTION, **SELECTION}, _work)
