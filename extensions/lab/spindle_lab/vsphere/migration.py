"""RelocateVM_Task: to another host, pool or folder, and storage migration, which renames files."""

import posixpath
from dataclasses import replace
from typing import Any

from pyVmomi import vim

from . import faults, sharing
from .cloning import wanted_provisioning
from .datastores import VMX_BYTES, Datastore, DiskFile, file_stem
from .disk_changes import check_holds_mapping
from .hosts import Host
from .inventory import Folder, Pool
from .machine import Vm
from .provisioning import choose_host
from .registry import Context, method


def _disallowed(cause: Any) -> Any:
    message = f"Virtual machine is configured to use a device that prevents the operation: {cause.msg}"
    return vim.fault.DisallowedMigrationDeviceAttached(msg=message, fault=cause)


@method("RelocateVM_Task", vcenter_only=True)
def relocate(context: Context, vm: Vm, spec: Any) -> None:
    world = context.world
    if vm.pool is None:
        raise faults.not_supported("A template cannot be migrated.")
    home = world.get(spec.datastore, Datastore) if spec.datastore else vm.datastore
    pool = world.get(spec.pool, Pool) if spec.pool else vm.pool
    stays = vm.host if vm.host.compute is pool.owner else None
    host = choose_host(pool, world.get(spec.host, Host) if spec.host else stays, home)
    moves = _disk_moves(vm, spec, host)
    if vm.running:
        _check_live(vm, host, moving_storage=bool(moves) or home is not vm.datastore)
    folder = world.get(spec.folder, Folder) if spec.folder else None
    if folder and folder is not vm.parent:
        vm.move(folder, folder.free_child_name(vm.get_name()))
    if host.compute is not vm.host.compute:
        vm.host.compute.drop_from_rules(vm)
    vm.host, vm.pool = host, pool
    try:
        _move_storage(vm, home, moves)
    finally:
        vm.commit()


def _disk_moves(vm: Vm, spec: Any, host: Host) -> dict[int, tuple[Datastore, str]]:
    """The new datastore and provisioning of each disk that is to move."""
    moves = {}
    for key, disk in vm.disks.items():
        file, locator = disk.file, next((locator for locator in spec.disk if locator.diskId == key), None)
        reference = locator.datastore if locator else spec.datastore
        target = vm.world.get(reference, Datastore) if reference else file.datastore
        target.check_reachable(host)
        if target is not file.datastore:
            if not file.exists:
                raise faults.file_not_found(file.path)
            file.check_unlocked(but_for=vm)
            if file.mapped:
                check_holds_mapping(target, file.mapped, file.compatibility)
            moves[key] = (target, wanted_provisioning(file, locator))
    return moves


def _check_live(vm: Vm, host: Host, *, moving_storage: bool) -> None:
    for controller in vm.shared_controllers():
        if moving_storage or (host is not vm.host and controller.sharedBus == "virtualSharing"):  # KB 313230
            raise _disallowed(faults.bus_sharing(controller.deviceInfo.label))
    for disk in vm.disks.values():
        if moving_storage and disk.multi_writer:  # KB 326781
            raise _disallowed(faults.vm_config(f"'{disk.file.path}' is in multi-writer mode."))
        sharing.check_lun_visible(disk, host)
        clustered_vmdk = vm.bus_of(disk) and not disk.file.mapped and disk.file.datastore.type == "vmfs"
        peer_hosts = [other.host for other, _held in sharing.running_peers(vm, disk.file)]
        if clustered_vmdk and host is not vm.host and host in peer_hosts:
            raise _disallowed(faults.bus_sharing(vm.devices[disk.controller_key].deviceInfo.label))
    if host is not vm.host:
        host.compute.check_rules(vm, host)


def _move_storage(vm: Vm, home: Datastore, moves: dict[int, tuple[Datastore, str]]) -> None:
    """Other VMs that hold a moved disk keep its old path."""
    old_datastore, old_home = vm.datastore, vm.home
    if home is not old_datastore:
        old_datastore.plain_files.pop(vm.vmx, None)
        vm.home, vm.datastore = vm.directory_on(home), home
        vm.vmx = f"{vm.home}/{file_stem(vm.name)}.vmx"
        home.plain_files[vm.vmx] = VMX_BYTES
    for key, (target, provisioning) in sorted(moves.items()):
        moved: dict[DiskFile, DiskFile] = {}
        _move_file(vm, vm.disks[key].file, target, provisioning, moved)
        for disks in (vm.disks, *(snapshot.disks for snapshot in vm.snapshots)):
            disks.update(
                {key: replace(disk, file=moved[disk.file]) for key, disk in disks.items() if disk.file in moved}
            )
    if home is not old_datastore and not old_datastore.below(old_home):
        old_datastore.remove_directory(old_home)


def _move_file(
    vm: Vm, file: DiskFile, target: Datastore, provisioning: str, moved: dict[DiskFile, DiskFile]
) -> DiskFile:
    """With the files of its snapshots. The base of a linked clone is another VM's, and stays."""
    if file.snapshot_delta and file.parent:
        parent: DiskFile | None = _move_file(vm, file.parent, target, provisioning, moved)
        base = moved[next(link for link in file.chain() if not link.snapshot_delta)]
        name = f"{base.name.removesuffix('.vmdk')}-{posixpath.basename(file.name).rpartition('-')[2]}"
    else:
        parent, name = file.parent, target.free_disk_name(vm.directory_on(target), file_stem(vm.name))
    provisioning = "thin" if parent else provisioning
    moved[file] = target.store(replace(file, datastore=target, name=name, parent=parent, provisioning=provisioning))
    file.delete()
    return moved[file]
