"""Disk controllers: their keys and units, from QueryConfigOption of vmx-10 to 22 and vm-operator's device_keys.txt."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from pyVmomi import vim

from .soap import frozen

PCI_CONTROLLER_KEY = 100
SCSI_OWN_UNIT = 7


@dataclass(frozen=True)
class Family:
    name: str
    label: str
    first_key: int
    buses: int
    first_pci_unit: int
    first_device_key: int
    narrow_units: int
    first_wide_key: int = 0
    since_hardware: int = 0

    def device_key(self, bus: int, unit: int) -> int:
        """A key is a function of the slot, so it is reused and is no identity."""
        if unit < self.narrow_units:
            return self.first_device_key + self.narrow_units * bus + unit
        return self.first_wide_key + 256 * bus + unit


SCSI = Family("scsi", "SCSI controller", 1000, 4, 3, 2000, 16, 131072)
SATA = Family("sata", "SATA controller", 15000, 4, 24, 16000, 30, since_hardware=10)
NVME = Family("nvme", "NVME controller", 31000, 4, 30, 32000, 15, 32060, since_hardware=13)
IDE = Family("ide", "IDE", 200, 2, 0, 3000, 2)
FAMILIES = {family.name: family for family in (SCSI, SATA, NVME, IDE)}
TYPES = {
    "pvscsi": "ParaVirtualSCSIController",
    "lsilogic_sas": "VirtualLsiLogicSASController",
    "lsilogic": "VirtualLsiLogicController",
    "buslogic": "VirtualBusLogicController",
    "sata": "VirtualAHCIController",
    "nvme": "VirtualNVMEController",
}


def family_of(device: Any) -> Family | None:
    kind: type = type(device)
    return _family_of_type(kind)


@cache
def _family_of_type(kind: type) -> Family | None:
    devices = vim.vm.device
    bases = {
        SCSI: devices.VirtualSCSIController,
        SATA: devices.VirtualSATAController,
        NVME: devices.VirtualNVMEController,
        IDE: devices.VirtualIDEController,
    }
    return next((family for family, base in bases.items() if issubclass(kind, base)), None)


def units(controller: Any, hardware_version: int) -> list[int]:
    family = family_of(controller)
    if family is SCSI:
        wide = isinstance(controller, vim.vm.device.ParaVirtualSCSIController) and hardware_version >= 14
        return [unit for unit in range(65 if wide else 16) if unit != SCSI_OWN_UNIT]
    if family is NVME and hardware_version >= 21:
        return list(range(64))
    return list(range(family.narrow_units if family else 0))


def shared_bus(controller: Any) -> str | None:
    mode: str | None = getattr(controller, "sharedBus", None)
    return None if mode == "noSharing" else mode


def description(label: str, summary: str | None = None) -> Any:
    return vim.Description(label=label, summary=label if summary is None else summary)


@cache
def built_in_devices() -> dict[int, Any]:
    """What every VM has. Shared between VMs, so never changed in place."""
    devices = vim.vm.device
    found = [
        devices.VirtualPCIController(key=PCI_CONTROLLER_KEY, deviceInfo=description("PCI controller 0")),
        devices.VirtualIDEController(key=200, busNumber=0, deviceInfo=description("IDE 0")),
        devices.VirtualIDEController(key=201, busNumber=1, deviceInfo=description("IDE 1")),
        devices.VirtualVideoCard(
            key=500, controllerKey=PCI_CONTROLLER_KEY, unitNumber=0, deviceInfo=description("Video card")
        ),
    ]
    return {device.key: frozen(device) for device in found}
