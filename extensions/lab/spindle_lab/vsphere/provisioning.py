"""Creating, cloning and destroying VMs."""

import copy
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from pyVmomi import vim, vmodl

from . import faults
from .datastores import Datastore, DiskFile, file_stem, locate
from .device_changes import generated_mac
from .guest import customize
from .hosts import Host
from .inventory import Entity, Folder, Pool
from .machine import Disk, Placement, Settings, Vm
from .policies import policy_of
from .power import power_on
from .reconfigure import change_devices, configure
from .registry import Context, method
from .snapshots import Snapshot
from .soap import changed, frozen
from .world import World

_NEWEST_HARDWARE = {"6.7.3": 15, "7.0.3": 19, "8.0.2": 21, "8.0.3": 21, "9.0.0": 22}


def choose_host(pool: Pool, host: Host | None, datastore: Datastore) -> Host:
    """DRS takes the first host that will do. Without DRS, a cluster needs the host named."""
    compute = pool.owner
    if host is None:
        if not compute.drs_enabled and len(compute.hosts) > 1:
            raise faults.invalid_argument("host", "A cluster without DRS needs a host.")
        usable = [other for other in compute.hosts if other.state == "connected"]
        host = next((other for other in usable if datastore in other.datastores), next(iter(usable), None))
    if host is None or host.compute is not compute:
        raise faults.invalid_argument("host", "The host must belong to the resource pool's cluster.")
    if host.state != "connected":
        raise vim.fault.InvalidHostState(msg="The operation is not allowed in the host's state.", host=host.ref)
    datastore.check_reachable(host)
    return host


def _placement(folder: Folder, pool: Pool, host: Host | None, datastore: Datastore) -> Placement:
    if folder.holds != "VirtualMachine":
        raise faults.not_supported(f"The folder {folder.name} does not hold virtual machines.")
    if folder.datacenter is not pool.datacenter:
        raise faults.invalid_argument("pool", "The folder and the resource pool are in different datacenters.")
    return Placement(folder, pool, choose_host(pool, host, datastore), datastore)


@contextmanager
def _undone_on_failure(vm: Vm, specs: list[Any]) -> Iterator[None]:
    """A creation that fails leaves nothing of its own behind, and takes nothing that it only attached."""
    attached = {
        getattr(spec.device.backing, "fileName", "")
        for spec in specs
        if spec.operation == "add" and not spec.fileOperation
    }
    try:
        yield
    except vmodl.MethodFault:
        names = {posixpath.basename(path.rpartition("] ")[2]) for path in attached}
        vm.disks = {key: disk for key, disk in vm.disks.items() if posixpath.basename(disk.file.name) not in names}
        delete_vm(vm)
        raise


def _hardware_version(world: World, version: str | None) -> int:
    newest = _NEWEST_HARDWARE[world.estate["api_version"]]
    match = re.fullmatch(r"vmx-(\d+)", version or f"vmx-{newest}")
    if match is None or int(match[1]) > newest:
        raise faults.invalid_argument("configSpec.version", f"The hosts run hardware versions up to vmx-{newest}.")
    return int(match[1])


def create_vm(folder: Folder, config: Any, pool: Pool, host: Host | None = None) -> Vm:
    """A powered-off VM from a ConfigSpec. It has no VMware Tools until `vm.settings.tools` says so."""
    name = folder.free_child_name(config.name)
    if not config.files or not config.files.vmPathName:
        raise faults.invalid_argument("configSpec.files.vmPathName")
    datastore, path = locate(folder.datacenter, config.files.vmPathName)
    placement = _placement(folder, pool, host, datastore)
    settings = Settings(hardware_version=_hardware_version(folder.world, config.version))
    home = posixpath.dirname(path) if path.endswith(".vmx") else path
    if home and home not in datastore.directories:
        home = datastore.make_top_directory(home)
    if datastore.has(f"{home}/{file_stem(name)}.vmx"):
        raise faults.file_exists(config.files.vmPathName)
    vm = Vm(name, placement, settings, home)
    with _undone_on_failure(vm, config.deviceChange):
        configure(vm, config)
    return vm


@method("CreateVM_Task", queued=False)
def create_vm_task(context: Context, folder: Folder, config: Any, pool: Pool, host: Host | None) -> Vm:
    return create_vm(folder, config, pool, host)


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
    with _undone_on_failure(vm, spec.config.deviceChange if spec.config else []):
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
    return _placement(folder, pool or (host or source.host).compute.root_pool, host, datastore)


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
    return "thin" if backing.thinProvisioned else "eager" if backing.eagerlyScrub else "lazy"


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


def delete_vm(vm: Vm) -> list[DiskFile]:
    """Delete a VM with ALL its disks, whoever else has them attached. Returns those that a running VM kept locked."""
    files = list(dict.fromkeys(vm.files()))
    parents = {file.parent for file in files}
    vm.forget()
    locked = []
    for file in files:
        holders = file.holders()
        if holders and file in parents:
            continue  # the source of a linked clone, or another such clone, still reads it
        if any(other.running for other in holders):
            locked.append(file)
        else:
            file.delete()
    vm.datastore.plain_files.pop(vm.vmx, None)
    for datastore, directory in {(vm.datastore, vm.home), *((f.datastore, posixpath.dirname(f.name)) for f in files)}:
        own = directory in (vm.home, datastore.canonical(file_stem(vm.name)))
        if own and not datastore.below(directory):
            datastore.remove_directory(directory)
    return locked


@method("Destroy_Task")
def destroy(context: Context, vm: Entity) -> None:
    if not isinstance(vm, Vm):
        raise faults.not_modelled(f"destroying a {vm.type_name}")
    context.world.require("VirtualMachine.Inventory.Delete", vm)
    if vm.running:
        raise faults.power_state(vm.power)
    if locked := delete_vm(vm):
        raise faults.file_locked(locked[0].path)


@method("UnregisterVM", write=True)
def unregister(context: Context, vm: Vm) -> None:
    if vm.running:
        raise faults.power_state(vm.power)
    vm.forget()


@method("MarkAsTemplate", write=True, vcenter_only=True)
def mark_as_template(context: Context, vm: Vm) -> None:
    vm.require_off()
    if vm.template:
        raise faults.not_supported("It is a template already.")
    vm.pool = None
    vm.commit()


@method("MarkAsVirtualMachine", write=True, vcenter_only=True)
def mark_as_virtual_machine(context: Context, vm: Vm, pool: Pool, host: Host | None) -> None:
    if not vm.template:
        raise faults.not_supported("It is not a template.")
    vm.host, vm.pool = choose_host(pool, host or vm.host, vm.datastore), pool
    vm.commit()


@method("UpgradeVM_Task")
def upgrade(context: Context, vm: Vm, version: str | None) -> None:
    vm.require_off()
    wanted = _hardware_version(context.world, version)
    if wanted <= vm.settings.hardware_version:
        raise vim.fault.AlreadyUpgraded(msg="Virtual machine compatibility is already up-to-date.")
    vm.settings.hardware_version = wanted
    vm.commit()
