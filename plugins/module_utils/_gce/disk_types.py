"""Which disk types suit which machine series, and how each is shared.

From Google's pages "Share disks between instances" and "Machine series support for Hyperdisk". A series that is not
listed here is not refused: Compute Engine has the last word.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._model.state import Sharing

BALANCED, HIGH_AVAILABILITY = "hyperdisk-balanced", "hyperdisk-balanced-high-availability"
WRITING = (Sharing.MULTI_WRITER, Sharing.RESERVATIONS)
LARGEST_GIB = 65536


@dataclass(frozen=True)
class DiskType:
    smallest_gib: int
    zonal: bool = True
    regional: bool = False
    writers: int = 0  # how many VMs can share it in that way
    readers: int = 0


TYPES = {
    "pd-standard": DiskType(10, regional=True, readers=10),
    "pd-balanced": DiskType(10, regional=True, readers=10),
    "pd-ssd": DiskType(10, regional=True, writers=2, readers=100),
    "pd-extreme": DiskType(500),
    BALANCED: DiskType(4, writers=8),
    HIGH_AVAILABILITY: DiskType(4, zonal=False, regional=True, writers=8),
    "hyperdisk-extreme": DiskType(64, writers=16),
    "hyperdisk-throughput": DiskType(2048),
    "hyperdisk-ml": DiskType(4, readers=30),
}

_NO_HYPERDISK = {"e2", "n1", "c2", "c2d", "t2a", "f1", "g1"}
_NO_BALANCED = {*_NO_HYPERDISK, "n2", "n2d", "t2d", "a2", "g2"}
_NO_PD = {"n4", "n4a", "n4d", "c4", "c4a", "c4d", "m4"}
_REGIONAL_PD = {"e2", "n1", "n2", "n2d"}


def series_of(machine_type: str) -> str:
    """N1's custom types have no prefix."""
    return "n1" if machine_type.startswith("custom-") else machine_type.partition("-")[0]


def is_hyperdisk(disk_type: str | None) -> bool:
    return (disk_type or "").startswith("hyperdisk-")


def suits(machine_type: str, disk_type: str, regional: bool, many_writers: bool) -> bool:
    series = series_of(machine_type)
    if is_hyperdisk(disk_type):
        if disk_type == "hyperdisk-ml" and series in ("n2", "n2d", "t2d"):
            return False
        return series not in (_NO_BALANCED if disk_type.startswith(BALANCED) else _NO_HYPERDISK)
    if many_writers or regional:
        return series in ({"n2"} if many_writers else _REGIONAL_PD)
    return series not in _NO_PD and not (disk_type == "pd-standard" and series in ("c3", "c3d"))


def default_type(machine_types: Sequence[str], regional: bool, many_writers: bool) -> str:
    """The balanced type that all these machines take. Of Persistent Disks, only SSD can have many writers."""
    hyperdisk = HIGH_AVAILABILITY if regional else BALANCED
    persistent = "pd-ssd" if many_writers else "pd-balanced"
    recent = any(re.match(r"[a-z]+[4-9]", each) for each in machine_types)
    choices = (hyperdisk, persistent) if many_writers or recent else (persistent, hyperdisk)
    fitting = (each for each in choices if all(suits(one, each, regional, many_writers) for one in machine_types))
    return next(fitting, choices[0])


def least_iops(size_gib: int) -> int:
    """Of Hyperdisk Balanced (gcp-compute-persistent-disk-csi-driver, pull request 1899)."""
    return min(500 * size_gib, 3000)
