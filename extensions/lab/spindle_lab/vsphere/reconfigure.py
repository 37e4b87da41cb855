"""ReconfigVM_Task. Changes are applied in order, and those before a refused one stay (unconfirmed)."""

import re
from typing import Any

from pyVmomi import vim

from . import faults
from .device_changes import Change, apply_device_change
from .disk_changes import apply_disk_change
from .machine import Vm
from .pci_slots import assign_pci_slots
from .policies import policy_of
from .registry import Context, method, on_configure
from .vm_properties import change_version

_ANY_TIME_FIELDS = ("annotation", "bootOptions", "managedBy", "cpuAllocation", "memoryAllocation")
_COLD_FIELDS = ("firmware", "cpuHotAddEnabled", "cpuHotRemoveEnabled", "memoryHotAddEnabled", "nestedHVEnabled")
_TEMPLATE_FIELDS = ("name", "annotation", "changeVersion")
# Keys that have a ConfigSpec field of their own are dropped silently (API reference, ConfigSpec.extraConfig).
_RESERVED_KEYS = re.compile(
    r"memsize|numvcpus|displayname|guestos|annotation|firmware|uuid\.bios|vc\.uuid|virtualhw\.version"
    r"|cpuid\.corespersocket|(vcpu|mem)\.hotadd|(scsi|sata|nvme)\d\.(present|sharedbus|virtualdev)"
    r"|(scsi|sata|nvme|ide)\d:\d+\.(present|filename|mode|sharing|devicetype)",
    re.IGNORECASE,
)


@method("ReconfigVM_Task")
def reconfigure(context: Context, vm: Vm, spec: Any) -> None:
    if spec.changeVersion and spec.changeVersion != change_version(vm):
        message = "Cannot complete operation due to concurrent modification by another operation."
        raise vim.fault.ConcurrentAccess(msg=message)
    if vm.template and any(value not in (None, []) for k, value in vars(spec).items() if k not in _TEMPLATE_FIELDS):
        raise faults.not_supported("A template accepts a name and an annotation only.")
    if spec.name:
        vm.rename(spec.name)
    configure(vm, spec)


def configure(vm: Vm, spec: Any, *, cloning: bool = False) -> None:
    """Apply a ConfigSpec, but for its name, version and files."""
    _check_temporary_keys(spec.deviceChange)
    try:
        _set_size(vm, spec)
        _set_fields(vm, spec)
        change_devices(vm, spec.deviceChange, cloning=cloning)
        _set_extra_config(vm, spec)
        for hook in on_configure:
            hook(vm, spec)
    finally:
        if vm.running:
            assign_pci_slots(vm)
        vm.commit()


def change_devices(vm: Vm, specs: list[Any], *, cloning: bool = False) -> None:
    real_keys: dict[int, int] = {}
    for index, spec in enumerate(specs):
        if spec.operation is None:
            continue
        if vm.power == "suspended":
            raise faults.power_state(vm.power)
        apply = apply_disk_change if isinstance(spec.device, vim.vm.device.VirtualDisk) else apply_device_change
        apply(Change(vm, index, spec, real_keys, cloning))


def _check_temporary_keys(specs: list[Any]) -> None:
    seen = set()
    for index, spec in enumerate(specs):
        if spec.operation == "add":
            if spec.device.key in seen:
                reason = "Cannot add multiple devices using the same device key."
                raise faults.invalid_argument(f"deviceChange[{index}].device.key", reason)
            seen.add(spec.device.key)


def _set_size(vm: Vm, spec: Any) -> None:
    settings = vm.settings
    cpus = settings.cpus if spec.numCPUs is None else spec.numCPUs
    cores = spec.numCoresPerSocket or settings.cores_per_socket
    memory_mb = settings.memory_mb if spec.memoryMB is None else spec.memoryMB
    if not 1 <= cpus <= 768 or cores < 1 or cpus % cores:
        raise faults.invalid_argument("configSpec.numCPUs", "The CPUs must be a multiple of the cores per socket.")
    if memory_mb < 4 or memory_mb % 4:
        raise faults.invalid_argument("configSpec.memoryMB", "Memory comes in multiples of 4 MB.")
    if cpus != settings.cpus:
        vm.world.require("VirtualMachine.Config.CPUCount", vm)
    if memory_mb != settings.memory_mb:
        vm.world.require("VirtualMachine.Config.Memory", vm)
    if cores != settings.cores_per_socket:
        vm.require_off("The cores per socket change only while the VM is off.")
    if vm.power != "poweredOff":
        _check_hot_size(vm, cpus, memory_mb)
    settings.cpus, settings.cores_per_socket, settings.memory_mb = cpus, cores, memory_mb


def _check_hot_size(vm: Vm, cpus: int, memory_mb: int) -> None:
    """Hot add is unsupported on nodes that share a bus (Setup for Windows Server Failover Clustering)."""
    settings = vm.settings
    possible = vm.running and not any(vm.bus_of(disk) for disk in vm.disks.values())
    cpu_flag = "cpuHotAddEnabled" if cpus > settings.cpus else "cpuHotRemoveEnabled"
    if cpus != settings.cpus and not (possible and settings.fields.get(cpu_flag)):
        raise vim.fault.CpuHotPlugNotSupported(msg="CPU hot plug is not supported for this virtual machine.")
    may_grow = possible and settings.fields.get("memoryHotAddEnabled")
    if memory_mb < settings.memory_mb or (memory_mb > settings.memory_mb and not may_grow):
        raise vim.fault.MemoryHotPlugNotSupported(msg="Memory hot plug is not supported for this virtual machine.")


def _set_fields(vm: Vm, spec: Any) -> None:
    settings = vm.settings
    for name in (*_COLD_FIELDS, *_ANY_TIME_FIELDS):
        value = getattr(spec, name)
        if value is None:
            continue
        if name in _COLD_FIELDS and value != settings.fields.get(name, "bios" if name == "firmware" else False):
            vm.require_off(f"{name} changes only while the VM is off.")
        settings.fields[name] = value
    if spec.guestId and spec.guestId != settings.guest_id:
        vm.require_off()
        settings.guest_id = spec.guestId
    vm.uuid = (spec.uuid or vm.uuid).lower()
    vm.instance_uuid = (spec.instanceUuid or vm.instance_uuid).lower()
    settings.policy = policy_of(vm.world, spec.vmProfile, settings.policy)


def _set_extra_config(vm: Vm, spec: Any) -> None:
    if spec.extraConfig:
        vm.world.require("VirtualMachine.Config.AdvancedConfig", vm)
    typed = {"disk.EnableUUID": spec.flags and spec.flags.diskUuidEnabled, "ctkEnabled": spec.changeTrackingEnabled}
    wanted = [(option.key, "" if option.value is None else option.value) for option in spec.extraConfig]
    for key, value in wanted + [(key, str(flag)) for key, flag in typed.items() if flag is not None]:
        if not key or not isinstance(value, str):
            raise faults.invalid_argument("extraConfig", f"The value of {key!r} is not a string.")
        if value.upper() in ("TRUE", "FALSE"):
            value = value.upper()
        if key.lower() == "disk.enableuuid" and (value == "TRUE") != (vm.extra(key) == "TRUE"):
            vm.require_off("disk.EnableUUID changes only while the VM is off.")
        if not _RESERVED_KEYS.fullmatch(key):
            vm.set_extra(key, value)
