"""A broken rule, with its remedy."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .clusters import Hold, SharedDisk

ERROR, WARNING = "error", "warning"
_NAMED_AT_MOST = 5

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Finding:
    """An error stops a node or endangers data, now or at the next start. A warning makes that likelier."""

    rule: str
    severity: str
    message: str
    remedy: str
    vms: Sequence[str] = ()
    disks: Sequence[str] = ()
    hosts: Sequence[str] = ()


def named(names: Iterable[object]) -> str:
    """For a sentence. A finding's lists have all the names."""
    *firsts, last = dict.fromkeys(map(str, names))
    if len(firsts) >= _NAMED_AT_MOST:
        return f"{', '.join(firsts[:2])} and {len(firsts) - 1} more"
    return f"{', '.join(firsts)} and {last}" if firsts else last


def grouped(items: Iterable[T], key: Callable[[T], K | None]) -> dict[K, list[T]]:
    """So that thirty LUNs with one fault make one finding. Items without a key are left out."""
    groups: dict[K, list[T]] = {}
    for item in items:
        if found := key(item):
            groups.setdefault(found, []).append(item)
    return groups


def labels(disks: Iterable[SharedDisk]) -> list[str]:
    return [disk.label for disk in disks]


def by_holders(
    disks: Iterable[SharedDisk], breaks: Callable[[Hold], object]
) -> list[tuple[tuple[str, ...], list[str]]]:
    """The nodes that break a rule, with the disks for which just these nodes break it."""
    groups = grouped(disks, lambda disk: tuple(dict.fromkeys(each.node.name for each in disk.holds if breaks(each))))
    return [(vms, labels(found)) for vms, found in groups.items()]
