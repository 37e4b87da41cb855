"""The module `vm`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._executor import Planned
from .._model.vm_changes import DeleteVm
from .._model.wishes import Request, State, VmWish
from .arguments import Spec
from .connection import CONNECTION, PROVIDERS, read_environment, require_provider
from .convergence import APPROVAL, CONSENT, converge
from .disk_options import CONTROLLERS, DISKS, storage_wishes
from .results import disk_result
from .selection import SELECTION, each_vm, selected
from .task import Run, Task
from .vm_options import HARDWARE, NETWORKS, hardware_wishes, nic_wishes, text_table

CREATION: Spec = {
    "template": {"type": "str", "aliases": ["image"]},
    "user_data": {"type": "str", "no_log": True},
    **{name: option for provider in PROVIDERS.values() for name, option in provider.CREATION.items()},
}
PER_VM: Spec = {
    "state": {"type": "str", "choices": [each.value for each in State], "default": "present"},
    "machine_type": {"type": "str", "aliases": ["flavor"]},
    "properties": {"type": "dict"},
    **HARDWARE,
    **NETWORKS,
    **DISKS,
    **CONTROLLERS,
    **CREATION,
}


def vm_wish(options: Mapping[str, Any]) -> VmWish:
    state, properties = State(options["state"]), text_table(options["properties"], "properties")
    wish = replace(
        selected(options),
        state=state,
        machine_type=options["machine_type"],
        networks=nic_wishes(options["networks"]),
        properties=properties,
        secret_keys=frozenset(properties or ()),
        creation={name: options[name] for name in CREATION if options[name] is not None},
        **hardware_wishes(options),
        **storage_wishes(options),
    )
    return _to_delete(wish) if state is State.ABSENT else wish


def _to_delete(wish: VmWish) -> VmWish:
    """Of all that a task says about a VM that goes, only `auto_delete` still matters."""
    stated = tuple(each for each in wish.disks if each.auto_delete is not None)
    return replace(wish.bare(), state=State.ABSENT, disks=stated)


def _report_deletions(run: Run, planned: Planned) -> None:
    run.result.update(deleted_disks=[], kept_disks=[])
    for change in planned.plan.changes:
        if isinstance(change, DeleteVm):
            vm = planned.world.vms[change.vm]
            kept = {each.disk.id: each for each in (*vm.detached, *change.kept)}.values()
            run.result["deleted_disks"] += [{"vm": vm.name, **disk_result(each)} for each in change.dying]
            run.result["kept_disks"] += [{"vm": vm.name, **disk_result(each)} for each in kept]


def _work(run: Run) -> None:
    read_environment(run)
    wishes = tuple(map(vm_wish, each_vm(run.options, PER_VM)))
    if any(wish.properties for wish in wishes):
        require_provider(run, "The option 'properties' of vm", ("vcd",), "For an appliance, use ovf_deploy.")
    planned = converge(run, Request(wishes))
    if any(wish.state is State.ABSENT for wish in wishes):
        _report_deletions(run, planned)


TASK = Task({**CONNECTION, **SELECTION, **CONSENT, **APPROVAL, **PER_VM}, _work)
