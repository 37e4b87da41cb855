"""Creating and destroying VMs, and marking them as templates."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyVmomi import vim, vmodl

from . import faults
from .datastores import Datastore, DiskFile, file_stem, locate
from .hosts import Host
from .inventory import Entity, Folder, Pool
from .machine import Placement, Settings, Vm
from .reconfigure import configure
from .registry import Context, method
from .world import World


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
    host.check_takes_vms()
    datastore.check_reachable(host)
    return host


def place(folder: Folder, pool: Pool, host: Host | None, datastore: Datastore) -> Placement:
    if folder.holds != "VirtualMachine":
        raise faults.not_supported(f"The folder {folder.name} does not hold virtual machines.")
    if folder.datacenter is not pool.datacenter:
        raise faults.invalid_argument("pool", "The folder and the resource pool are in different datacenters.")
    return Placement(folder, pool, choose_host(pool, host, datastore), datastore)


@contextmanager
def undone_on_failure(vm: Vm, specs: list[Any]) -> Iterator[None]:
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
    newest = world.newest_hardware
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
    placement = place(folder, pool, host, datastore)
    settings = Settings(hardware_version=_hardware_version(folder.world, config.version))
    home = posixpath.dirname(path) if path.endswith(".vmx") else path
    if home and home not in datastore.directories:
        home = datastore.make_top_directory(home)
    if datastore.has(f"{home}/{file_stem(name)}.vmx"):
        raise faults.file_exists(config.files.vmPathName)
    vm = Vm(name, placement, settings, home)
    with undone_on_failure(vm, config.deviceChange):
        configure(vm, config)
    return vm


@method("CreateVM_Task", queued=False)
def create_vm_task(context: Context, folder: Folder, config: Any, pool: Pool, host: Host | None) -> Vm:
    return create_vm(folder, config, pool, host)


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
