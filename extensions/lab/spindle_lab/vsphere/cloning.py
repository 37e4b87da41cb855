"""CloneVM_Task: full and linked clones."""

import copy
from dataclasses import replace
from typing import Any

from pyVmomi import vim

from . import faults
from .datastores import Datastore, DiskFile, file_stem, provisioning_of
from .device_changes import generated_mac
from .guest import customize
from .hosts import Host
from .inventory import Folder, Pool
from .machine import Disk, Placement, Settings, Vm
from .policies import policy_of
from .power import power_on
from .provisioning import mark_as_template, place, undone_on_failure
from .reconfigure import change_devices, configure
from .registry import Context, method
from .snapshots import Snapshot
from .soap import changed, frozen


@method("CloneVM_Task", queued=False, vcenter_only=True)
def clone(context: Context, source: Vm, folder: Folder, name: str, spec: Any) -> Vm:
    world, location = context.world, spec.location
    world.require(f"VirtualMachine.Provisioning.{'DeployTemplate' if source.template else 'Clone'}", source)
    name = folder.free_child_name(name)
    if source.running and any(disk.multi_writer or source.bus_of(disk) for disk in source.disks.values()):
        raise faults.vm_config("A running virtual machine with shared disks cannot be cloned.")  # KB 326781
    snapshot = world.get(spec.snapshot, Snapshot) if spec.snapshot else None
    linked = location.diskMoveType == "createNewChildDiskBacking"
    if (linked and snapshot is None) or (snapshot and snapshot.vm is not source):
        raise faults.invalid_argument("spec.snapshot", "A linked clone needs a snapshot of its source.")
    vm = Vm(name, _clone_placement(source, folder, spec), _inherited(source.settings))
    with undone_on_failure(vm, spec.config.deviceChange if spec.config else []):
        _copy_devices(vm, snapshot or source)
        vm.settings.policy = policy_of(world, location.profile)
        for key, disk in (snapshot or source).disks.items():
            vm.disks[key] = _cloned_disk(vm, key, disk, location, linked)
        change_devices(vm, location.deviceChange, cloning=True)
        configure(vm, spec.config or vim.vm.ConfigSpec(), cloning=True)
        if spec.customization:
            customize(vm, spec.customization)
    if spec.template:
        mark_as_template(context, vm)
    elif spec.powerOn:
        power_on(vm)
    return vm


def _clone_placement(source: Vm, folder: Folder, spec: Any) -> Placement:
    world, location = source.world, spec.location
    pool = world.get(location.pool, Pool) if location.pool else source.pool
    if pool is None and not spec.template:
        raise faults.invalid_argument("spec.location.pool", "Deploying a template needs a resource pool.")
    host = world.get(location.host, Host) if location.host else None if location.pool else source.host
    datastore = world.get(location.datastore, Datastore) if location.datastore else source.datastore
    return place(folder, pool or (host or source.host).compute.root_pool, host, datastore)


def _inherited(settings: Settings) -> Settings:
    return replace(settings, fields=copy.copy(settings.fields), extra_config=dict(settings.extra_config))


def _copy_devices(vm: Vm, source: Vm | Snapshot) -> None:
    vm.devices = dict(source.devices)
    for nic in vm.nics:
        mac = nic.macAddress if nic.addressType == "manual" else generated_mac(vm, nic.key)
        vm.devices[nic.key] = frozen(
            changed(nic, macAddress=mac, connectable=changed(nic.connectable, connected=False))
        )


def wanted_provisioning(file: DiskFile, locator: Any) -> str:
    backing = locator.diskBackingInfo if locator else None
    if not isinstance(backing, vim.vm.device.VirtualDisk.FlatVer2BackingInfo):
        return list(file.chain())[-1].provisioning
    return provisioning_of(backing)


def _cloned_disk(vm: Vm, key: int, disk: Disk, location: Any, linked: bool) -> Disk:
    """The LUN behind a mapping is copied into a flat disk (vSphere Virtual Machine Administration)."""
    world, old = vm.world, disk.file
    if not old.exists:
        raise faults.file_not_found(old.path)
    locator = next((locator for locator in location.disk if locator.diskId == key), None)
    datastore = world.get(locator.datastore, Datastore) if locator else vm.datastore
    datastore.check_reachable(vm.host)
    traits: dict[str, Any] = {"other_backing": old.other_backing}
    traits |= {"parent": old} if linked and disk.snapshottable else {"provisioning": wanted_provisioning(old, locator)}
    if world.estate["clones_keep_disk_uuids"]:
        traits["uuid"] = old.uuid
    name = datastore.free_disk_name(vm.directory_on(datastore), file_stem(vm.name))
    policy = policy_of(world, locator.profile if locator else [])
    return replace(disk, file=datastore.new_disk(name, old.size_bytes, **traits), policy=policy)
