"""A snapshot still lists an independent disk, which has no delta to show it. Deleting the VM can take that disk."""

from collections.abc import Iterator, Sequence

from pyVmomi import vim

from .._model.changes import Change
from .._model.disk_changes import DestroyDisk, DetachDisk
from .._model.errors import Refused
from .._model.state import Vm, World
from .._model.vm_changes import DeleteVm
from .devices import file_of
from .facts import File
from .inventory import Inventory


def check_snapshots(inventory: Inventory, world: World, changes: Sequence[Change]) -> None:
    listed: dict[str, list[list[File]]] = {}
    for change in changes:
        vm = world.vms.get(change.vm or "")
        if vm and vm.id and vm.facts.has_snapshot and isinstance(change, (DeleteVm, DetachDisk, DestroyDisk)):
            if vm.id not in listed:
                listed[vm.id] = list(_listed(inventory, vm))
            for chain in listed[vm.id]:
                _check(vm, change, chain)


def _listed(inventory: Inventory, vm: Vm) -> Iterator[list[File]]:
    """The files of each disk of each snapshot, base first."""
    session = inventory.session
    layout = session.properties(session.reference(vim.VirtualMachine, str(vm.id)), "layoutEx")["layoutEx"]
    reachable = inventory.datastores_of(vm.facts.host)
    names = {each.key: each.name for each in layout.file}
    for disk in (disk for snapshot in layout.snapshot for disk in snapshot.disk):
        keys = [key for link in disk.chain for key in link.fileKey if key in names]
        if keys:
            yield [file_of(names[key], None, reachable) for key in keys]


def _check(vm: Vm, change: DeleteVm | DetachDisk | DestroyDisk, chain: Sequence[File]) -> None:
    ids = {each.id for each in chain}
    if isinstance(change, DeleteVm):
        if not any(each.disk.id in ids for each in change.dying):
            raise Refused(
                f"{chain[0]} must outlive {vm.name}, but a snapshot of that VM lists it. Remove the snapshots first."
            )
    elif change.disk.id in ids:
        raise Refused(
            f"Disk {change.target} of {vm.name} cannot be removed while a snapshot lists it. Remove the snapshots."
        )
