"""A VirtualSystem as a ConfigSpec, with the files that its devices need (API reference, OvfManager)."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from pyVmomi import vim

from . import controllers
from .networks import Network
from .ovf_envelope import Node, amount, missing

Device = vim.vm.device
_SCSI = {"virtualscsi": "pvscsi", "lsilogicsas": "lsilogic_sas", "lsilogic": "lsilogic", "buslogic": "buslogic"}
_CARDS = {"e1000": "VirtualE1000", "e1000e": "VirtualE1000e", "pcnet32": "VirtualPCNet32", "vmxnet3": "VirtualVmxnet3"}
_BUILT_IN = ("1", "14", "21", "23", "24")  # VMCI, floppy, serial, USB and video: accepted, and not modelled
_FLAGS = ("cpuHotAddEnabled", "memoryHotAddEnabled", "cpuHotRemoveEnabled")


def import_key(vm_name: str, controller: Any, unit: int) -> str:
    return f"/{vm_name}/{controller._wsdlName}{controller.busNumber}:{unit}"


class Translation:
    def __init__(self, envelope: Node, system: Node, name: str, option: str, provisioning: str) -> None:
        self._envelope, self._system, self._option, self._provisioning = envelope, system, option, provisioning
        self._controllers: dict[str, Any] = {}
        self._keys = count(-100, -1)
        self.config = vim.vm.ConfigSpec(name=name, numCPUs=1, memoryMB=256)
        self.file_items: list[Any] = []
        self.warnings: list[Any] = []

    def run(self, networks: Mapping[str, Network], newest_hardware: int) -> "Translation":
        sections = self._system.all("VirtualHardwareSection")
        if not sections:
            raise missing("VirtualHardwareSection")
        self._general(sections[0], newest_hardware)
        items = {item.text("InstanceID"): item for item in sections[0].all("Item") if item.applies_to(self._option)}
        for item in sorted(items.values(), key=_creation_order):
            self._item(item, networks)
        return self

    def _general(self, section: Node, newest_hardware: int) -> None:
        config, families = self.config, section.text("System", "VirtualSystemType")
        versions = [int(each) for each in re.findall(r"vmx-(\d+)", families) if int(each) <= newest_hardware]
        if families and not versions:
            message = f"Unsupported hardware family '{families}'."
            raise vim.fault.OvfNoSupportedHardwareFamily(msg=message, version=families)
        config.version = f"vmx-{max(versions, default=newest_hardware):02}"
        config.guestId = (
            next((each["osType"] for each in self._system.all("OperatingSystemSection")), "") or "otherGuest"
        )
        config.annotation = self._system.text("AnnotationSection", "Annotation")
        for setting in section.all("Config"):
            if setting["key"] in _FLAGS:
                setattr(config, setting["key"], setting["value"] == "true")
            elif setting["key"] == "firmware":
                config.firmware = setting["value"]
        for setting in section.all("ExtraConfig"):
            value = setting["value"]
            if value.startswith("ovf:/file/"):
                value = self._need(value.rpartition("/")[2], f"/{config.name}/nvram", 1, create=True)
            config.extraConfig.append(vim.option.OptionValue(key=setting["key"], value=value))

    def _item(self, item: Node, networks: Mapping[str, Network]) -> None:
        kind, subtype = item.text("ResourceType"), item.text("ResourceSubType").lower()
        if kind in ("3", "4"):
            self._size(item, kind)
        elif kind == "5" or (kind == "6" and subtype in _SCSI) or (kind == "20" and self._has_bus(subtype)):
            self._controller(item, "nvme" if "nvme" in subtype else "sata" if kind == "20" else _SCSI.get(subtype))
        elif kind == "10" and (subtype or "e1000") in _CARDS:
            self._card(item, getattr(Device, _CARDS[subtype or "e1000"]), networks[item.text("Connection")])
        elif kind == "15":
            self._cdrom(item)
        elif kind == "17":
            self._disk(item)
        elif kind not in _BUILT_IN:
            name, instance = item.text("ElementName"), item.text("InstanceID")
            message = f"Unsupported virtual hardware device '{subtype or name}'."
            fault = vim.fault.OvfUnsupportedType(msg=message, name=name, instanceId=instance, deviceType=int(kind or 0))
            if item["required"] != "false":
                raise fault
            self.warnings.append(fault)

    def _has_bus(self, subtype: str) -> bool:
        """As a reconfigure would refuse it. Whether an import is as strict is unconfirmed."""
        family = controllers.NVME if "nvme" in subtype else controllers.SATA
        return int(self.config.version.removeprefix("vmx-")) >= family.since_hardware

    def _size(self, item: Node, kind: str) -> None:
        quantity, units = item.text("VirtualQuantity"), item.text("AllocationUnits")
        if not quantity:
            raise missing("VirtualQuantity")
        reserved = amount(item.text("Reservation") or "0", units, "Reservation")
        if kind == "3":
            self.config.numCPUs = amount(quantity, "", "VirtualQuantity")
            self.config.numCoresPerSocket = int(item.text("CoresPerSocket") or 1)
            self.config.cpuAllocation = vim.ResourceAllocationInfo(reservation=reserved // 10**6)
        else:
            self.config.memoryMB = amount(quantity, units, "VirtualQuantity") >> 20
            self.config.memoryAllocation = vim.ResourceAllocationInfo(reservation=reserved >> 20)

    def _add(self, device: Any, file_operation: str | None = None) -> Any:
        device.key = next(self._keys)
        spec = Device.VirtualDeviceSpec(operation="add", device=device, fileOperation=file_operation)
        self.config.deviceChange.append(spec)
        return device

    def _controller(self, item: Node, kind: str | None) -> None:
        device = getattr(Device, controllers.TYPES[kind])() if kind else Device.VirtualIDEController()
        family = controllers.family_of(device)
        taken = {each.busNumber for each in self._controllers.values() if controllers.family_of(each) is family}
        device.busNumber = int(item.text("Address") or next(bus for bus in count() if bus not in taken))
        if family is controllers.SCSI:
            device.sharedBus = "noSharing"
        self._controllers[item.text("InstanceID")] = self._add(device)

    def _card(self, item: Node, kind: Any, network: Network) -> None:
        connectable = Device.VirtualDevice.ConnectInfo(startConnected=item.text("AutomaticAllocation") != "false")
        self._add(kind(backing=network.nic_backing(), connectable=connectable))

    def _place(self, device: Any, item: Node) -> str:
        """Returns the device's import key."""
        controller = self._controllers.get(item.text("Parent"))
        if controller is None:
            raise missing("Parent")
        taken = {
            each.device.unitNumber for each in self.config.deviceChange if each.device.controllerKey == controller.key
        }
        free = (unit for unit in controllers.units(controller, 0) if unit not in taken)
        device.controllerKey, device.unitNumber = controller.key, int(item.text("AddressOnParent") or next(free, 0))
        return import_key(self.config.name, controller, device.unitNumber)

    def _cdrom(self, item: Node) -> None:
        device = Device.VirtualCdrom(backing=Device.VirtualCdrom.RemoteAtapiBackingInfo(deviceName=""))
        key = self._place(device, item)
        if item.text("HostResource"):
            name = self._need(item.text("HostResource").rpartition("/")[2], key, 15, create=True)
            device.backing = Device.VirtualCdrom.IsoBackingInfo(fileName=name)
        self._add(device)

    def _disk(self, item: Node) -> None:
        chain = list(self._chain(item.text("HostResource").rpartition("/")[2]))
        size_bytes = amount(chain[0]["capacity"], chain[0]["capacityAllocationUnits"], "capacity")
        device = Device.VirtualDisk(capacityInKB=size_bytes // 1024, capacityInBytes=size_bytes // 1024 * 1024)
        key = self._place(device, item)
        for depth, image in reversed(list(enumerate(chain))):  # how parents are announced is the lab's own choice
            device.backing = Device.VirtualDisk.FlatVer2BackingInfo(
                diskMode="persistent",
                thinProvisioned=self._provisioning == "thin",
                eagerlyScrub=self._provisioning == "eagerZeroedThick",
                parent=device.backing,
            )
            if image["fileRef"]:
                self._need(image["fileRef"], key + "/parent" * depth, 17, create=False)
        self._add(device, "create")

    def _chain(self, disk_id: str) -> Iterator[Node]:
        images = {image["diskId"]: image for image in self._envelope.all("DiskSection", "Disk")}
        while disk_id:
            if disk_id not in images:
                raise missing(f"Disk {disk_id}")
            image = images.pop(disk_id)
            yield image
            disk_id = image["parentRef"]

    def _need(self, file_id: str, device_id: str, cim_type: int, *, create: bool) -> str:
        file = next((each for each in self._envelope.all("References", "File") if each["id"] == file_id), None)
        if file is None:
            raise missing(f"File {file_id}")
        item = vim.OvfManager.FileItem(deviceId=device_id, path=file["href"], cimType=cim_type, create=create)
        item.size, item.chunkSize = int(file["size"] or -1), int(file["chunkSize"]) if file["chunkSize"] else None
        item.compressionMethod = file["compression"] or None
        self.file_items.append(item)
        return file["href"]


def _creation_order(item: Node) -> tuple[bool, int]:
    """Controllers before their devices, and adapters by their address (unconfirmed)."""
    is_adapter = item.text("ResourceType") == "10"
    return item.text("ResourceType") not in ("5", "6", "20"), int(item.text("AddressOnParent") or 0) * is_adapter
