"""One result from those of the role's steps."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._plan.description import plan_id, plan_text


def outcome(results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    def of_all(key: str) -> list[Any]:
        return [each for result in results for each in result.get(key, ())]

    changes = of_all("changes")
    return {
        # A write whose reply was lost may have happened.
        "changed": bool(changes) or any(each.get("failed") and each.get("changed") for each in results),
        "changes": changes,
        "plan": plan_text(changes).splitlines(),
        "plan_id": plan_id(changes),
        "vms": next((each["vms"] for each in reversed(results) if "vms" in each), {}),
        "deleted_disks": of_all("deleted_disks"),
        "kept_disks": of_all("kept_disks"),
    }
