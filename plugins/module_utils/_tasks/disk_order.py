"""The module `disk_order`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .._model.errors import Refused
from .._model.slots import looks_like_slot, parse_slot
from .._model.wishes import Request, VmWish
from .arguments import Spec, check_count
from .connection import CONNECTION, read_environment
from .convergence import APPROVAL, CONSENT, converge
from .disk_options import DISKS_AT_MOST
from .selection import SELECTION, each_vm, selected
from .task import Run, Task

PER_VM: Spec = {"order": {"type": "list", "elements": "str"}, "start_slot": {"type": "str"}}


def _wish(options: Mapping[str, Any]) -> VmWish:
    if not options["order"]:
        raise Refused("'order' must list at least one disk, by its name, source or LUN id.")
    check_count(options["order"], "order", DISKS_AT_MOST)
    order = tuple(entry.strip() for entry in options["order"])
    if slots := [entry for entry in order if looks_like_slot(entry)]:
        raise Refused(f"'order' lists the slot {slots[0]}, which a reorder changes. Give the disk's name or source.")
    start_slot = parse_slot(options["start_slot"]) if options["start_slot"] else None
    return replace(selected(options), order=order, start_slot=start_slot)


def _work(run: Run) -> None:
    read_environment(run)
    converge(run, Request(tuple(map(_wish, each_vm(run.options, PER_VM)))))


TASK = Task({**CONNECTION, **SELECTION, **CONSENT, **APPROVAL, **PER_VM}, _work)
