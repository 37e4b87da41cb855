"""A plan in words, for people to approve."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from .._model.changes import Change

_SIGNS = {"create": "+", "create_vm": "+", "attach": "+", "add": "+", "detach": "-"}


def described(changes: Sequence[Change], names: Mapping[str, str]) -> list[dict[str, Any]]:
    """`names` maps the keys of VMs to their names."""
    shown = [change for change in changes if not change.bookkeeping] or changes
    return [
        {
            "action": change.action,
            "vm": names.get(change.vm, change.vm) if change.vm else None,
            "target": change.target,
            "detail": change.detail,
            "destructive": change.destructive,
        }
        for change in shown
    ]


def plan_id(changes: Sequence[Mapping[str, Any]]) -> str:
    return hashlib.sha256(json.dumps(changes, sort_keys=True).encode()).hexdigest()[:16]


def plan_text(changes: Sequence[Mapping[str, Any]]) -> str:
    """A line a change, in the order of the work. Ansible colours those that start with a plus or a minus."""
    rows = [
        (
            "-" if each["destructive"] else _SIGNS.get(each["action"], "~"),
            each["vm"] or "",
            each["action"].replace("_", " ").upper() if each["destructive"] else each["action"].replace("_", " "),
            "" if each["target"] == "vm" else each["target"],
            each["detail"],
        )
        for each in changes
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
