"""One entry of `deviceChange`, for everything but disks."""

from dataclasses import dataclass
from typing import Any

from pyVmomi import vim

from . import controllers, faults
from .controllers import IDE, NVME, PCI_CONTROLLER_KEY, SCSI, Family, description, family_of, shared_bus
from .inventory import unescaped
from .machine import Vm
from .networks import Portgroup
from .soap import changed, frozen

MOST_NICS = 10


@dataclass(frozen=True)
class Change:
    vm: Vm
    index: int  # the position in deviceChange, which faults report
    spec: Any
    real_keys: dict[int, int]  # of the controllers that this reconfigure has added so far, by temporary key
    cloning: bool = False

    @property
    def device(self) -> Any:
        return self.spec.device

    def slot(self, *, moving: int | None = None) -> tuple[int, int, int]:
        """The controller key, unit and device key that the device asks for."""
        vm, wanted = self.vm, self.device.controllerKey
        controller = vm.devices.get(self.real_keys.get(wanted, wanted))
        family = family_of(controller)
        if controller is None or family is None:
            raise faults.device_spec(self.index, "device.controllerKey", f"No disk controller has the key {wanted}.")
        taken = {unit for unit, key in vm.occupants(controller.key).items() if key != moving}
        unit = self.device.unitNumber
        if unit not in controllers.units(controller, vm.settings.hardware_version) or unit in taken:
            reason = f"Unit {unit} of {controller.deviceInfo.label} is {'taken' if unit in taken else 'not valid'}."
            raise faults.device_spec(self.index, "device.unitNumber", reason)
        return controller.key, unit, family.device_key(controller.busNumber, unit)


def apply_device_change(change: Change) -> None:
    vm, operation = change.vm, change.spec.operation
    vm.world.require(f"VirtualMachine.Config.{'EditDevice' if operation == 'edit' else 'AddRemoveDevice'}", vm)
    old = None if operation == "add" else vm.devices.get(change.device.key)
    if operation != "add" and old is None:
        raise faults.device_operation(change.index, f"No such device has the key {change.device.key}.")
    if operation == "remove":
        _remove(change, old)
        return
    if old is not None and type(old) is not type(change.device):
        raise faults.device_operation(change.index, "An edit cannot change the type of a device.")
    if family := family_of(change.device):
        new = _controller(change, family, old)
    elif isinstance(change.device, vim.vm.device.VirtualEthernetCard):
        new = _nic(change, old)
    else:
        new = _other_device(change, old)
    if old is not None:
        del vm.devices[old.key]
    vm.devices[new.key] = frozen(new)


def _remove(change: Change, old: Any) -> None:
    vm = change.vm
    if old.key in controllers.built_in_devices() or vm.occupants(old.key):
        raise faults.device_operation(change.index, f"{old.deviceInfo.label} is built in or still has devices.")
    if vm.running and (family_of(old) or family_of(vm.devices.get(old.controllerKey)) is IDE):
        raise faults.hot_plug(change.index, f"{old.deviceInfo.label} cannot be removed while the VM runs.")
    del vm.devices[old.key]


def _controller(change: Change, family: Family, old: Any) -> Any:
    vm, device = change.vm, change.device
    if family is IDE:
        raise faults.device_operation(change.index, "The two IDE controllers are fixed.")
    if family is SCSI and device.sharedBus is None:
        raise faults.device_spec(change.index, "device.sharedBus", "sharedBus is required.")
    needed = 21 if family is NVME and shared_bus(device) else family.since_hardware
    if vm.settings.hardware_version < needed:
        raise vim.fault.DeviceUnsupportedForVmVersion(
            msg=f"Device '{change.index}' is not supported by the virtual machine's hardware version.",
            deviceIndex=change.index,
            currentVersion=f"vmx-{vm.settings.hardware_version}",
            expectedVersion=f"vmx-{needed}",
        )
    if family is NVME and shared_bus(device) == "virtualSharing":
        raise faults.device_spec(change.index, "device.sharedBus", "NVMe offers physical sharing only.")
    key, label = family.first_key + device.busNumber, f"{family.label} {device.busNumber}"
    if old is None:
        _check_new_controller(change, family, key)
        change.real_keys[device.key] = key
    elif key != old.key:
        raise faults.device_operation(change.index, "An edit cannot move a controller to another bus.")
    elif shared_bus(device) != shared_bus(old):
        vm.require_off("Bus sharing changes only while the VM is off.")
    if shared_bus(device) and not shared_bus(old) and vm.snapshots:
        raise faults.bus_sharing(label)
    own_unit = {"scsiCtlrUnitNumber": controllers.SCSI_OWN_UNIT, "hotAddRemove": True} if family is SCSI else {}
    return changed(
        device,
        key=key,
        controllerKey=PCI_CONTROLLER_KEY,
        unitNumber=family.first_pci_unit + device.busNumber,
        deviceInfo=description(label),
        device=[],
        **own_unit,
    )


def _check_new_controller(change: Change, family: Family, key: int) -> None:
    vm, bus = change.vm, change.device.busNumber
    if not 0 <= bus < family.buses or key in vm.devices:
        raise faults.device_spec(change.index, "device.busNumber", f"Bus {bus} is taken or not valid.")
    if vm.running and shared_bus(change.device):
        raise faults.hot_plug(change.index, "A controller with bus sharing is added while the VM is off.")
    if vm.running and family is SCSI and any(vm.bus_of(disk) for disk in vm.disks.values()):
        # It takes a fast suspend and resume (vm-operator, virtualmachine_validator_hardware_controllers.go).
        raise faults.hot_plug(change.index, "No SCSI controller can be hot-added once a shared bus holds a disk.")


def generated_mac(vm: Vm, key: int) -> str:
    number = int(vm.moid.removeprefix("vm-")) * MOST_NICS + key - 4000
    return f"00:50:56:{(0x800000 + number).to_bytes(3).hex(':')}"


def _nic(change: Change, old: Any) -> Any:
    """An edit resets what it leaves out: the MAC address and `connectable` (unconfirmed)."""
    vm, device = change.vm, change.device
    key = old.key if old else next((key for key in range(4000, 4000 + MOST_NICS) if key not in vm.devices), None)
    if key is None:
        raise vim.fault.TooManyDevices(msg="Number of virtual devices exceeds the maximum for a given controller.")
    manual = (device.addressType or "").lower() == "manual"
    if manual and not device.macAddress:
        raise faults.device_spec(change.index, "device.macAddress", "A manual address type needs an address.")
    if manual or (old and device.macAddress):  # a clone that repeats its template's address keeps it
        mac = device.macAddress.lower()
    else:
        mac = generated_mac(vm, key).replace("00:50:56:8", "00:50:56:b") if old else generated_mac(vm, key)
    connectable = device.connectable or vim.vm.device.VirtualDevice.ConnectInfo()
    return changed(
        device,
        key=key,
        controllerKey=PCI_CONTROLLER_KEY,
        unitNumber=7 + key - 4000,
        deviceInfo=description(f"Network adapter {key - 3999}", getattr(device.backing, "deviceName", "DVSwitch")),
        backing=_nic_backing(change),
        addressType="manual" if manual else "generated" if vm.world.standalone else "assigned",
        macAddress=mac,
        connectable=changed(connectable, connected=vm.running and connectable.connected),
    )


def _nic_backing(change: Change) -> Any:
    vm, backing, card = change.vm, change.device.backing, vim.vm.device.VirtualEthernetCard
    vm.world.require("Network.Assign", vm)
    if isinstance(backing, card.NetworkBackingInfo):
        # `deviceName` decides, and a name that the host lacks is accepted: the NIC is then connected to nothing.
        name = unescaped(backing.deviceName)
        network = next((n for n in vm.host.networks if n.name == name and not isinstance(n, Portgroup)), None)
        return changed(backing, network=network.ref if network else None)
    if not isinstance(backing, card.DistributedVirtualPortBackingInfo):
        raise faults.device_backing(change.index, "A NIC needs a network or a distributed port.")
    portgroup = vm.world.objects.get(backing.port.portgroupKey)
    if not isinstance(portgroup, Portgroup) or portgroup.switch.uuid != backing.port.switchUuid:
        raise faults.device_spec(change.index, "device.backing.port", "The switch has no such port group.")
    if vm.host not in portgroup.hosts:
        raise faults.device_spec(change.index, "device.backing.port", f"{vm.host.name} is not on that switch.")
    return backing


def _other_device(change: Change, old: Any) -> Any:
    vm, device = change.vm, change.device
    if isinstance(device, vim.vm.device.VirtualCdrom):
        controller_key, unit, key = change.slot(moving=old.key if old else None)
        if old is None and vm.running and family_of(vm.devices[controller_key]) is IDE:
            raise faults.hot_plug(change.index, "IDE devices cannot be hot-added.")
        number = sum(isinstance(other, type(device)) for other in vm.devices.values() if other is not old) + 1
        label = description(f"CD/DVD drive {number}")
        return changed(device, key=key, controllerKey=controller_key, unitNumber=unit, deviceInfo=label)
    vm.require_off()
    first = 18000 if isinstance(device, vim.vm.device.VirtualWDT) else 9000
    key = old.key if old else next(key for key in range(first, first + 1000) if key not in vm.devices)
    return changed(device, key=key, deviceInfo=description(device._wsdlName.removeprefix("Virtual")))
