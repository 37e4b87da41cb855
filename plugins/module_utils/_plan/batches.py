"""Which changes can be carried out together, and which VMs must wait for others."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from .._model.changes import Change, Step
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, DiskChange, GrowDisk
from .._model.errors import Refused, listing
from .._model.slots import Slot


def steps_of(key: str, changes: Iterable[Change]) -> list[Step]:
    """As few steps as can be. No platform is known to refill a slot in the call that empties it."""
    batches: list[list[Change]] = []
    vacated: set[Slot] = set()
    placed: set[str] = set()
    for change in changes:
        on_disk = change if isinstance(change, DiskChange) else None
        if not batches or (on_disk and (on_disk.takes in vacated or on_disk.disk.id in placed)):
            batches.append([])
            vacated, placed = set(), set()
        batches[-1].append(change)
        if on_disk and on_disk.vacates:
            vacated.add(on_disk.vacates)
        if on_disk and on_disk.takes:
            placed.add(on_disk.disk.id)
    return [Step(key, tuple(batch)) for batch in batches]


def tiers(work: Mapping[str, Sequence[Change]]) -> list[list[str]]:
    """Groups of VMs that can go side by side. A VM waits for a disk that another makes, grows or frees."""
    providers: dict[str, list[str]] = {}
    for key, changes in work.items():
        for change in changes:
            if isinstance(change, (CreateDisk, DetachDisk, GrowDisk)):
                providers.setdefault(change.disk.id, []).append(key)
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for key, changes in work.items():
        waiting = (change for change in changes if isinstance(change, (AttachDisk, DestroyDisk)))
        sorter.add(key, *(other for each in waiting for other in providers.get(each.disk.id, ()) if other != key))
    try:
        sorter.prepare()
    except CycleError as error:
        raise Refused(f"{listing(set(error.args[1]))} each wait for a disk from another. Use two tasks.") from error
    position = {key: index for index, key in enumerate(work)}
    groups = []
    while ready := sorter.get_ready():
        groups.append(sorted(ready, key=position.__getitem__))
        sorter.done(*ready)
    return groups
