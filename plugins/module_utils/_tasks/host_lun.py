"""The module `host_lun`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._model.errors import Refused, listing
from .._vsphere.host_plan import HostChange, LunWish, parse_policy
from . import handover
from .arguments import Spec, check_count, validated
from .connection import CONNECTION
from .convergence import APPROVAL, approve, report_changes
from .host_scope import LUNS_AT_MOST, SCOPE, lun_text, read_scope, stated_vms, vsphere_inventory
from .task import Run, Task

if TYPE_CHECKING:
    from .._vsphere.host_luns import HostLuns

_SETTINGS: Spec = {"perennially_reserved": {"type": "bool"}, "path_policy": {"type": "str"}}
_ENTRY: Spec = {"lun": {"type": "raw", "required": True}, **_SETTINGS}
_OWN: Spec = {"luns": {"type": "list", "elements": "raw"}, "rescan": {"type": "bool"}, **_SETTINGS}


def _wishes(options: Mapping[str, Any]) -> list[LunWish]:
    if options["luns"] is None and (stated := [name for name in _SETTINGS if options[name] is not None]):
        raise Refused(f"'{stated[0]}' needs 'luns': it is never applied to all LUNs.")
    if options["luns"] is None and not options["rescan"]:
        raise Refused("Give 'luns', or 'rescan: true'.")
    check_count(options["luns"] or [], "luns", LUNS_AT_MOST)
    return [_wish(options, entry, number) for number, entry in enumerate(options["luns"] or (), 1)]


def _wish(options: Mapping[str, Any], entry: object, number: int) -> LunWish:
    own = validated(entry if isinstance(entry, Mapping) else {"lun": entry}, _ENTRY, f"Entry {number} of 'luns': ")
    reserved, policy = (options[name] if own[name] is None else own[name] for name in _SETTINGS)
    return LunWish(lun_text(own["lun"], number), reserved, policy and parse_policy(policy))


def _work(run: Run) -> None:
    options, wishes, foreseen = run.options, _wishes(run.options), handover.foreseen_by(run)
    with vsphere_inventory(run, "host_lun") as inventory:
        from .._vsphere.host_luns import HostLuns

        chosen = options["cluster"] or options["hosts"] is not None or stated_vms(options) is not None
        if not chosen and not inventory.session.standalone:
            raise Refused("Say which hosts: give 'cluster', 'hosts' or 'vms'.")
        scope = read_scope(run, inventory, foreseen)
        if scope.offline and not scope.hosts:
            raise Refused(f"vCenter has no connection to {listing(each.name for each in scope.offline)}.")
        run.result["hosts"] = [host.name for host in scope.hosts]
        _converge(run, HostLuns(inventory, scope, wishes))
    if run.check_mode and options["foreseen"] is not None:
        run.result["foreseen"] = options["foreseen"]


def _converge(run: Run, hosts: "HostLuns") -> None:
    changes = hosts.plan(run.options["rescan"])
    approve(run, changes, {})
    if run.check_mode:
        report_changes(run, changes, {})
    else:
        _carry_out(run, hosts, changes)
    awaited = {each.host.moid for each in changes if each.action == "rescan"} if run.check_mode else set()
    _warn_of_unseen(run, hosts, awaited)


def _carry_out(run: Run, hosts: "HostLuns", changes: list[HostChange]) -> None:
    try:
        hosts.apply(changes)
    finally:
        report_changes(run, hosts.applied, {})
        run.result["changed"] = hosts.attempted  # a write whose reply was lost may have happened


def _warn_of_unseen(run: Run, hosts: "HostLuns", awaited: set[str]) -> None:
    by_hosts: dict[str, list[str]] = {}
    for lun, lacking in hosts.unseen().items():
        if names := [host.name for host in lacking if host.moid not in awaited]:
            by_hosts.setdefault(listing(names), []).append(lun)
    run.warnings += [
        f"{names} cannot see {listing(luns)}, and so cannot run a VM that maps it. If it was presented there since, "
        "run this task with 'rescan: true'."
        for names, luns in by_hosts.items()
    ]


TASK = Task({**CONNECTION, **SCOPE, **APPROVAL, **_OWN}, _work)
