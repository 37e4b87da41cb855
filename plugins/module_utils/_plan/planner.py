"""From what is and what is wanted to what must change. Pure: no I/O, no Ansible, no provider."""

from dataclasses import dataclass

from .._model.changes import Change
from .._model.disk_changes import AttachDisk
from .._model.rules import Rules
from .._model.slots import Slot
from .._model.state import Vm, World
from .._model.vm_changes import CreateVm
from .._model.wishes import Request, State
from .disks import check_sharing, plan_disks
from .draft import Draft
from .groups import plan_group
from .order import plan_order
from .removal import plan_deletions
from .vms import plan_creations, plan_settings


@dataclass(frozen=True)
class Differences:
    """The changes, before the schedule gives them an order, downtime and consent."""

    changes: tuple[Change, ...]
    order_starts: dict[str, Slot]


def differences(world: World, request: Request, rules: Rules) -> Differences:
    draft = Draft(world, request, rules)
    plan_creations(draft)
    for vm in list(draft.vms.values()):
        draft.put(_with_parted_disks(vm))
    before = draft.now()
    for wish in request.vms:
        if wish.state is not State.ABSENT and wish.key in draft.vms:
            plan_settings(draft, wish)
    plan_disks(draft)
    order_starts = plan_order(draft)
    if request.group:
        plan_group(draft, request.group)
    plan_deletions(draft, [wish.key for wish in request.vms if wish.state is State.ABSENT and wish.key in draft.vms])
    check_sharing(draft)
    creations = [change for change in draft.changes if isinstance(change, CreateVm)]
    others = draft.changes[len(creations) :]
    return Differences((*creations, *_supplied(draft, before, others), *others), order_starts)


def _with_parted_disks(vm: Vm) -> Vm:
    """A disk that an interrupted run has detached for a while counts as attached. The schedule brings it back."""
    for parted in vm.pending.parted:
        if not vm.holding(parted.disk):
            vm = AttachDisk(vm.key, parted).foresee(vm)
    return vm


def _supplied(draft: Draft, before: World, changes: list[Change]) -> list[Change]:
    after = draft.now()
    own: dict[str | None, list[Change]] = {}
    for change in changes:
        own.setdefault(change.vm, []).append(change)
    present = (wish for wish in draft.request.vms if wish.key in before.vms)
    return [change for wish in present for change in draft.rules.supply(before, after, wish, own.get(wish.key, []))]
