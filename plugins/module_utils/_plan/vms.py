"""The difference between what a task states about VMs themselves and what they are."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace

from .._model.errors import Refused
from .._model.state import Blueprint, Nic, Vm
from .._model.vm_changes import CreateVm, SetEntry, SetNic, SetVm
from .._model.wishes import State, VmWish
from .abilities import check_creation
from .draft import Draft

_TABLES = ("advanced_settings", "properties")
_SECRET_KEY = re.compile(r"pass|pwd|secret|token|credential|user.?data|ovfenv|key$", re.IGNORECASE)


def plan_creations(draft: Draft) -> None:
    for wish in draft.request.vms:
        leaving = draft.request.group and wish.key in draft.request.group.leaving
        if wish.key in draft.vms or wish.state is State.ABSENT or leaving:
            continue
        if wish.key not in draft.world.blueprints:
            raise missing_vm(wish)
        check_creation(wish, draft.rules)
        blueprint = draft.world.blueprints[wish.key]
        draft.add(CreateVm(wish.key, blueprint, tuple(_born_with(wish, blueprint))))


def _born_with(wish: VmWish, blueprint: Blueprint) -> Iterator[str]:
    options = {"folder": wish.folder, "vapp": wish.vapp, **wish.creation}
    for option, value in options.items():
        if value is not None and str(value).casefold() not in blueprint.summary.casefold():
            yield "user data" if option == "user_data" else f"{option} {value}"
    yield from (f"address {nic.ip}" for nic in wish.networks or () if nic.ip)
    for table in _TABLES:
        for key, value in (getattr(wish, table) or {}).items():
            if getattr(blueprint.vm, table).get(key) == value:
                yield f"{key} (secret)" if _is_secret(wish, key) else f"{key}={value}"


def _is_secret(wish: VmWish, key: str) -> bool:
    return key in wish.secret_keys or bool(_SECRET_KEY.search(key))


def missing_vm(wish: VmWish) -> Refused:
    place = wish.folder or wish.vapp or wish.datacenter or wish.zone
    return Refused(
        f"There is no VM '{wish.key}'{f' in {place}' if place else ''}, or this login may not see it. "
        "Check its name, or create it with spindle.virt.vm."
    )


def plan_settings(draft: Draft, wish: VmWish) -> None:
    vm = draft.vms[wish.key]
    for field in ("machine_type", "cpus", "cores_per_socket", "memory_bytes", "deletion_protection"):
        if getattr(wish, field) not in (None, getattr(vm, field)):
            draft.add(SetVm(vm.key, field, getattr(vm, field), getattr(wish, field)))
    for table in _TABLES:
        for key, value in (getattr(wish, table) or {}).items():
            current = getattr(vm, table).get(key, "")
            if not _same_value(current, value):
                draft.add(SetEntry(vm.key, table, key, current, value, _is_secret(wish, key)))
    for index, nic in enumerate(wish.networks or ()):
        _plan_nic(draft, vm, index, nic)


def _same_value(current: str, wanted: str) -> bool:
    """Platforms may give a boolean back in another letter case."""
    return current == wanted or (wanted.lower() in ("true", "false") and current.lower() == wanted.lower())


def _plan_nic(draft: Draft, vm: Vm, index: int, wish: Nic) -> None:
    """NICs go by position, and are never removed. What the provider cannot read (None) is for creation only."""
    if index >= len(vm.nics):
        draft.add(SetNic(vm.key, index, None, wish))
        return
    current = vm.nics[index]
    comparable = (each.name for each in fields(Nic) if getattr(current, each.name) is not None)
    wanted = replace(current, **{name: getattr(wish, name) for name in comparable if getattr(wish, name) is not None})
    if wanted != current:
        draft.add(SetNic(vm.key, index, current, wanted))
