"""Keeping VMs on different hosts."""

from .._model.errors import Refused, listing
from .._model.group_changes import DeleteGroup, JoinGroup, LeaveGroup, SetGroup
from .._model.wishes import GroupWish
from .draft import Draft


def plan_group(draft: Draft, wish: GroupWish) -> None:
    wanted = [] if wish.absent else [key for key in draft.vms if key not in wish.leaving]
    current = [key for key, vm in draft.vms.items() if wish.name in vm.groups]
    if draft.rules.joins_groups_one_by_one:
        _plan_members(draft, wish, wanted, current)
    else:
        _plan_whole(draft, wish, wanted, current)


def _plan_members(draft: Draft, wish: GroupWish, wanted: list[str], current: list[str]) -> None:
    group = draft.world.group
    if group is None and not wish.absent:
        draft.add(SetGroup(None, wish.name, ()))
    for key in draft.vms:
        if (key in wanted) != (key in current):
            draft.add(JoinGroup(key, wish.name) if key in wanted else LeaveGroup(key, wish.name))
    if group and wish.absent:
        if group.outsiders:
            raise Refused(f"Rule '{wish.name}' also holds {listing(group.outsiders)}. List them in 'vms' to remove it.")
        draft.add(DeleteGroup(None, wish.name, ()))


def _plan_whole(draft: Draft, wish: GroupWish, wanted: list[str], current: list[str]) -> None:
    """A rule that is one list of VMs exists only with two or more."""
    group = draft.world.group
    too_few = len(wanted) + len(group.outsiders if group else ()) < 2
    if wish.absent or (too_few and wish.leaving):
        if group:
            draft.add(DeleteGroup(None, wish.name, ()))
    elif too_few:
        raise Refused(f"Rule '{wish.name}' needs at least two VMs. List them in 'vms'.")
    elif group is None or not group.enforced or wanted != current:
        draft.add(SetGroup(None, wish.name, tuple(wanted)))
