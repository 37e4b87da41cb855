"""PCI slots, which decide the order in which a guest finds controllers (KB 2047927)."""

from typing import Any

from pyVmomi import vim

from .controllers import FAMILIES, SCSI, family_of
from .machine import Vm
from .soap import changed, frozen

# In the order in which they are given out. A guest scans them as 160, 1184, 192, 1216, 224, ...
_SLOTS = [function * 1024 + bridge for function in range(8) for bridge in (160, 192, 224, 256)]


def _vmx_name(vm: Vm, device: Any) -> str | None:
    family = family_of(device)
    if family and family is not FAMILIES["ide"]:
        return f"{family.name}{device.busNumber}"
    return f"ethernet{device.key - 4000}" if device in vm.nics else None


def assign_pci_slots(vm: Vm) -> None:
    """Devices get a slot at their first power-on. An invalid or repeated wish is replaced without an error."""
    first = {SCSI.first_key: 0, 4000: 1}
    named = [
        (name, device)
        for key, device in sorted(vm.devices.items(), key=lambda item: first.get(item[0], item[0]))
        if (name := _vmx_name(vm, device))
    ]
    given: dict[str, int] = {}
    for name, device in named:
        current = str(device.slotInfo.pciSlotNumber) if device.slotInfo else ""
        wish = current if vm.running else vm.extra(f"{name}.pciSlotNumber") or current
        if wish.isdecimal() and int(wish) in _SLOTS and int(wish) not in given.values():
            given[name] = int(wish)
    for name, device in named:
        slot = given[name] = given.get(name) or next(slot for slot in _SLOTS if slot not in given.values())
        if vm.extra(f"{name}.pciSlotNumber") and not vm.running:
            vm.set_extra(f"{name}.pciSlotNumber", str(slot))
        if not device.slotInfo or device.slotInfo.pciSlotNumber != slot:
            info = vim.vm.device.VirtualDevice.PciBusSlotInfo(pciSlotNumber=slot)
            vm.devices[device.key] = frozen(changed(device, slotInfo=info))
