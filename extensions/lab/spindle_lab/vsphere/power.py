"""Power operations. Each one gives the VM a new changeVersion."""

from dataclasses import replace
from functools import partial

from pyVmomi import vim

from . import faults, sharing
from .disk_devices import sees_lun
from .hosts import Host
from .machine import Vm
from .pci_slots import assign_pci_slots
from .registry import Context, method, on_power_off, on_power_on
from .soap import changed, frozen

SHORTEST_SHUTDOWN_SECONDS = 0.02  # so that ShutdownGuest always returns before the guest is down


@method("PowerOnVM_Task")
def power_on_task(context: Context, vm: Vm, host: Host | None) -> None:
    power_on(vm, host)


def power_on(vm: Vm, host: Host | None = None) -> None:
    if vm.template:
        raise faults.not_supported("A template cannot be powered on.")
    if vm.running:
        raise faults.power_state(vm.power)
    if host and host.compute is not vm.host.compute:
        raise faults.invalid_argument("host")
    reload_disks(vm)
    host = host or _place(vm)
    host.check_takes_vms()
    host.compute.check_rules(vm, host)
    for disk in vm.disks.values():
        sharing.open_disk(vm, disk, host)
    for hook in on_power_on:
        hook(vm)
    vm.host = host
    assign_pci_slots(vm)
    _set_power(vm, "poweredOn")
    vm.world.later(vm.world.estate["guest_boot_ms"] / 1000, partial(_guest_comes_up, vm, vm.power_changes))


def reload_disks(vm: Vm) -> None:
    """A VM names its disks by path, and reads what is there now."""
    for key, disk in vm.disks.items():
        file = disk.file.datastore.disks.get(disk.file.name, disk.file)
        vm.disks[key] = replace(disk, file=file, size_bytes=file.size_bytes)
    vm.touch()


def _place(vm: Vm) -> Host:
    """Fully automated DRS moves a VM only if it must, so nodes stay together unless a rule parts them."""
    compute = vm.host.compute

    def fits(host: Host) -> bool:
        return (
            host.state == "connected"
            and compute.broken_rule(vm, host) is None
            and all(datastore in host.datastores for datastore in vm.datastores())
            and all(sees_lun(host, disk.file) for disk in vm.disks.values())
        )

    must_move = vm.host.state != "connected" or compute.broken_rule(vm, vm.host)
    return next(filter(fits, compute.hosts), vm.host) if compute.fully_automated and must_move else vm.host


def _set_power(vm: Vm, state: str) -> None:
    vm.power, vm.guest_up, vm.power_changes = state, False, vm.power_changes + 1
    for nic in vm.nics:
        connectable = changed(nic.connectable, connected=vm.running and nic.connectable.startConnected)
        vm.devices[nic.key] = frozen(changed(nic, connectable=connectable))
    if state == "poweredOff":
        for hook in on_power_off:
            hook(vm)
    vm.commit()


def _guest_comes_up(vm: Vm, started_at: int) -> None:
    if vm.power_changes == started_at:  # otherwise this boot was cut short
        vm.guest_up = vm.settings.tools != "none"
        vm.touch()


@method("PowerOffVM_Task")
def power_off(context: Context, vm: Vm) -> None:
    if vm.power == "poweredOff":
        raise faults.power_state(vm.power)
    _set_power(vm, "poweredOff")


@method("SuspendVM_Task")
def suspend(context: Context, vm: Vm) -> None:
    if not vm.running:
        raise faults.power_state(vm.power)
    if vm.shared_controllers() or any(disk.multi_writer for disk in vm.disks.values()):  # KB 326781
        raise faults.vm_config("A virtual machine with shared disks cannot be suspended.")
    _set_power(vm, "suspended")


@method("ShutdownGuest", write=True)
def shutdown_guest(context: Context, vm: Vm) -> None:
    if not vm.running:
        raise faults.power_state(vm.power)
    if not vm.guest_up:
        message = "Cannot complete operation because VMware Tools is not running in this virtual machine."
        raise vim.fault.ToolsUnavailable(msg=message)

    asked_at = vm.power_changes

    def halt() -> None:
        if vm.power_changes == asked_at and vm.settings.tools != "unresponsive":
            _set_power(vm, "poweredOff")

    vm.world.later(max(vm.world.site.task_seconds, SHORTEST_SHUTDOWN_SECONDS), halt)


@method("Reload", write=True)
def reload(context: Context, vm: Vm) -> None:
    if isinstance(vm, Vm):
        reload_disks(vm)
        vm.commit()
