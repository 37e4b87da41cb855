"""The type, place and name of a disk that is yet to be made. Pure."""

import itertools
from collections.abc import Mapping, Sequence

from .._model.errors import Refused, listing
from .._model.sizes import GIB, format_size
from .._model.state import Disk, Sharing, Vm
from .._model.wishes import DiskWish
from . import records
from .disk_types import LARGEST_GIB, TYPES, WRITING, default_type
from .facts import DiskFacts, disk_facts, vm_facts
from .names import fitted, leaf, region_of, scope_of


def scope_for(vm_path: str, wish: DiskWish) -> str:
    return region_of(scope_of(vm_path)) if wish.replica_zones else scope_of(vm_path)


def described(path: str, machine_types: Sequence[str], wish: DiskWish, size_bytes: int, provisional_id: str) -> Disk:
    regional, many_writers = bool(wish.replica_zones), wish.sharing in WRITING
    name = wish.type or default_type(machine_types, regional, many_writers)
    kind = TYPES[name]
    if not (kind.regional if regional else kind.zonal) or (regional and many_writers and name == "pd-ssd"):
        advice = "Leave 'replica_zones' or 'type' out." if regional else "Give two 'replica_zones'."
        shared = " with several writers" if many_writers else ""
        raise Refused(f"Disk {wish.label}: {name} cannot be {'regional' if regional else 'zonal'}{shared}. {advice}")
    if name == "hyperdisk-ml" and wish.sharing is Sharing.READ_ONLY:
        raise Refused(f"Disk {wish.label} would be blank and read-only for good. Fill a disk, then give its 'source'.")
    smallest = 200 if regional and name == "pd-standard" else kind.smallest_gib
    if not smallest * GIB <= size_bytes <= LARGEST_GIB * GIB:
        raise Refused(
            f"Disk {wish.label} cannot be {format_size(size_bytes)}: {name} takes {smallest} GB to {LARGEST_GIB} GB."
        )
    facts = DiskFacts(path, many_writers=many_writers)
    zones = wish.replica_zones or frozenset()
    return Disk(provisional_id, None, "regional" if regional else "zonal", size_bytes, name, None, None, zones, facts)


def data_disk(existing: Mapping[str, Disk], owners: Sequence[Vm], wish: DiskWish) -> Disk:
    """Named after the first owner in the alphabet, so that two runs at once ask for the same name and one loses."""
    first = vm_facts(min(owners, key=lambda vm: vm.name)).path
    path = _free_path(existing, first, wish)
    machine_types = [str(vm.machine_type) for vm in owners]
    return described(path, machine_types, wish, wish.size_bytes or 0, f"new {first} {str(wish.name).casefold()}")


def _free_path(existing: Mapping[str, Disk], vm_path: str, wish: DiskWish) -> str:
    """`<vm>-<name>`, numbered if that is recorded as another's. An unrecorded one may be the disk that is meant."""
    vm_name = leaf(vm_path)
    stem = f"{vm_name}-{wish.name}"
    names = (fitted(stem if number == 1 else f"{stem}-{number}") for number in itertools.count(1))
    paths = (f"{scope_for(vm_path, wish)}/disks/{name}" for name in names)
    while (path := next(paths)) in existing:
        facts = disk_facts(existing[path])
        keys = records.owner_keys(facts.labels)
        namesakes = (key for key in keys - {records.owner_key(vm_path)} if records.is_namesake(key, vm_path))
        if not keys or any(namesakes):
            held = f", attached to {listing(facts.users)}," if facts.users else ""
            raise Refused(
                f"{path}{held} exists already, but is not recorded as the disk '{wish.name}' of {vm_name}. "
                "To use it, give it as 'source'; for a new disk, choose another name."
            )
    return path
