"""Snapshots. Each gives the dependent disks a delta file, which becomes their `fileName`."""

from dataclasses import replace
from itertools import count
from typing import Any

from pyVmomi import vim

from . import faults
from .datastores import DiskFile
from .machine import Vm
from .registry import Context, method
from .world import Managed, now


class Snapshot(Managed):
    type_name = "vim.vm.Snapshot"

    def __init__(self, vm: Vm, name: str, description: str) -> None:
        super().__init__(vm.world, vm.world.new_moid("snapshot-"))
        self.vm, self.name, self.description = vm, name, description
        self.number = vm.world.count(f"snapshot of {vm.moid}")
        self.parent: Snapshot | None = vm.current_snapshot
        self.devices, self.disks = dict(vm.devices), dict(vm.disks)
        self.config = vm.read("config")
        self.created = now()

    def check_available(self, method: str) -> None:
        self.vm.check_available(method)

    def tree(self) -> Any:
        return vim.vm.SnapshotTree(
            snapshot=self.ref,
            vm=self.vm.ref,
            name=self.name,
            description=self.description,
            id=self.number,
            createTime=self.created,
            state="poweredOff",
            childSnapshotList=[child.tree() for child in self.get_child_snapshot()],
        )

    def get_child_snapshot(self) -> list["Snapshot"]:
        return [snapshot for snapshot in self.vm.snapshots if snapshot.parent is self]

    def get_vm(self) -> Vm:
        return self.vm

    def get_config(self) -> Any:
        return self.config


def _delta(file: DiskFile) -> DiskFile:
    base = next(link for link in file.chain() if not link.snapshot_delta)
    names = (f"{base.name.removesuffix('.vmdk')}-{number:06}.vmdk" for number in count(1))
    name = next(name for name in names if not file.datastore.has(name))
    return file.datastore.store(replace(file, name=name, parent=file, snapshot_delta=True, provisioning="thin"))


@method("CreateSnapshot_Task")
@method("CreateSnapshotEx_Task")
def create_snapshot(context: Context, vm: Vm, name: str, description: str | None) -> Snapshot:
    if vm.template:
        raise faults.not_supported("A template takes no snapshots.")
    return take_snapshot(vm, name, description or "")


def take_snapshot(vm: Vm, name: str, description: str = "") -> Snapshot:
    if shared := vm.shared_controllers():
        cause = faults.bus_sharing(shared[0].deviceInfo.label)
        raise vim.fault.SnapshotIncompatibleDeviceInVm(msg=f"Cannot take a snapshot: {cause.msg}", fault=cause)
    if any(disk.multi_writer and disk.snapshottable for disk in vm.disks.values()):  # KB 326781
        raise faults.vm_config("Cannot snapshot shared disk.")
    snapshot = Snapshot(vm, name, description)
    vm.disks = {key: replace(d, file=_delta(d.file)) if d.snapshottable else d for key, d in vm.disks.items()}
    vm.snapshots.append(snapshot)
    vm.current_snapshot = snapshot
    vm.commit()
    return snapshot


@method("RemoveSnapshot_Task")
def remove_snapshot(context: Context, snapshot: Snapshot, remove_children: bool) -> None:
    vm = snapshot.vm
    for child in snapshot.get_child_snapshot():
        if remove_children:
            remove_snapshot(context, child, True)
        child.parent = snapshot.parent
    vm.snapshots.remove(snapshot)
    if vm.current_snapshot is snapshot:
        vm.current_snapshot = snapshot.parent
    snapshot.forget()
    for disk in snapshot.disks.values():
        if disk.snapshottable:
            _consolidate(vm, disk.file)
    vm.commit()


def _consolidate(vm: Vm, file: DiskFile) -> None:
    """Fold the delta above `file` back into it, unless a linked clone reads `file`."""
    delta = next((link for link in vm.files() if link.parent is file), None)
    if any(other is not vm for other in file.holders()):
        return
    if delta is None:
        if file not in vm.files():  # the disk was destroyed, and only this snapshot kept its base
            file.delete()
        return
    for link in list(vm.files()):
        if link.parent is delta:
            link.parent = file
    for disks in (vm.disks, *(snapshot.disks for snapshot in vm.snapshots)):
        disks.update({key: replace(disk, file=file) for key, disk in disks.items() if disk.file is delta})
    delta.delete()


@method("RemoveAllSnapshots_Task")
def remove_all_snapshots(context: Context, vm: Vm) -> None:
    for root in vm.read("rootSnapshot"):
        remove_snapshot(context, root, True)
