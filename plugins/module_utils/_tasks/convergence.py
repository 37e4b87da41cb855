"""The course of every module that changes VMs: read, plan, apply, report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._executor import Execution, Planned, locked_plan, read_and_plan
from .._locks import locks
from .._model.changes import Change
from .._model.errors import Refused
from .._model.state import World
from .._model.wishes import Consent, Request
from .._plan.abilities import accepted
from .._plan.description import described, plan_id, plan_text
from .._provider import Provider
from . import handover
from .arguments import Spec
from .connection import connected
from .results import report_vms
from .task import Run

APPROVAL: Spec = {"expected_plan_id": {"type": "str"}, "foreseen": {"type": "dict"}}
CONSENT: Spec = {
    "allow_power_off": {"type": "bool", "default": False},
    "allow_cluster_outage": {"type": "bool", "default": False},
    "force": {"type": "bool", "default": False},
    "shutdown_timeout": {"type": "int", "default": 300},
}


def converge(run: Run, request: Request) -> Planned:
    """Return the first read and its plan."""
    with connected(run) as provider:
        return converge_on(run, provider, request)


def converge_on(run: Run, provider: Provider, request: Request) -> Planned:
    options = run.options
    consent = Consent(options["allow_power_off"], options["allow_cluster_outage"], options["force"])
    request = accepted(replace(request, consent=consent, foreseen=handover.foreseen_by(run)), provider.rules)
    planned, world = (_foresee if run.check_mode else _carry_out)(run, provider, request)
    report_vms(run, world.vms.values(), provider.rules)
    return planned


def _foresee(run: Run, provider: Provider, request: Request) -> tuple[Planned, World]:
    planned = read_and_plan(provider, request)
    approve(run, planned.plan.changes, _names(planned.world))
    report_changes(run, planned.plan.changes, _names(planned.world))
    world = planned.plan.foreseen
    if (earlier := run.options["foreseen"]) is not None:
        run.result["foreseen"] = earlier | handover.pack({wish.key: world.vms.get(wish.key) for wish in request.vms})
    return planned, world


def _carry_out(run: Run, provider: Provider, request: Request) -> tuple[Planned, World]:
    timeout_seconds = run.options["timeout"]
    with locks(provider.scope, timeout_seconds) as held:
        planned = locked_plan(provider, request, held)
        names = _names(planned.world)
        approve(run, planned.plan.changes, names)
        execution = Execution(provider, request, timeout_seconds, approved=bool(run.options["expected_plan_id"]))
        try:
            return planned, execution.run(planned)
        finally:
            report_changes(run, execution.applied, names)
            if execution.failed:
                # A write whose reply was lost may have happened.
                run.result["changed"] = True
                run.result["failed_vms"] = {names.get(key, key): why for key, why in execution.failed.items()}


def _names(world: World) -> dict[str, str]:
    return {key: vm.name for key, vm in world.vms.items()}


def approve(run: Run, changes: Sequence[Change], names: Mapping[str, str]) -> None:
    """Refuse a plan other than the expected one."""
    shown, expected = described(changes, names), run.options["expected_plan_id"]
    run.result["plan_id"] = plan_id(shown)
    if expected and expected.lower() != run.result["plan_id"]:
        raise Refused(
            f"The plan is now {run.result['plan_id']}, not the approved {expected}, so nothing was changed. "
            f"Check again, and approve this plan:\n{plan_text(shown) or 'nothing to do'}"
        )


def report_changes(run: Run, changes: Sequence[Change], names: Mapping[str, str]) -> None:
    shown = described(changes, names)
    run.result.update(changed=bool(shown), changes=shown)
    if run.diff_mode and shown:
        run.result["diff"] = {"prepared": plan_text(shown)}
