"""A VM's device list as controllers and attachments. Each disk is read according to its own backing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pyVmomi import vim

from .._model.slots import Slot
from .._model.state import Attachment, Disk, Sharing
from .facts import (
    EAGER,
    FLAT,
    OTHER,
    PHYSICAL_RDM,
    THICK,
    THIN,
    VIRTUAL_RDM,
    Controller,
    Datastore,
    DiskFacts,
    File,
    HeldFacts,
)
from .naming import split_path

DEVICES = "config.hardware.device"
Device = vim.vm.device
FLAT_BACKING = Device.VirtualDisk.FlatVer2BackingInfo
RDM_BACKING = Device.VirtualDisk.RawDiskMappingVer1BackingInfo
CONTROLLER_CLASSES = {
    "paravirtual": Device.ParaVirtualSCSIController,
    "lsilogicsas": Device.VirtualLsiLogicSASController,
    "lsilogic": Device.VirtualLsiLogicController,
    "buslogic": Device.VirtualBusLogicController,
    "nvme": Device.VirtualNVMEController,
    "sata": Device.VirtualAHCIController,
    "ide": Device.VirtualIDEController,
}
_BUS_CLASSES = {
    "scsi": Device.VirtualSCSIController,
    "nvme": Device.VirtualNVMEController,
    "sata": Device.VirtualSATAController,
    "ide": Device.VirtualIDEController,
}
BUS_SHARING = {"none": "noSharing", "physical": "physicalSharing", "virtual": "virtualSharing"}
MULTI_WRITER = "sharingMultiWriter"


@dataclass(frozen=True)
class Devices:
    controllers: tuple[Controller, ...]
    attachments: tuple[Attachment, ...]  # by slot, without names
    others: frozenset[Slot]


def controller_devices(devices: Sequence[Any]) -> dict[str, Any]:
    """By name, such as scsi1."""
    controllers = (each for each in devices if isinstance(each, Device.VirtualController))
    return {
        f"{bus}{each.busNumber}": each
        for each in controllers
        for bus, kind in _BUS_CLASSES.items()
        if isinstance(each, kind)
    }


def file_of(path: str, datastore: Any, datastores: Mapping[str, Datastore]) -> File:
    name, inner = split_path(path) or ("", path)
    if datastore is None:
        return File(next((each.moid for each in datastores.values() if each.name == name), name), name, inner)
    return File(datastore._moId, name, inner)


def read_devices(
    devices: Sequence[Any], datastores: Mapping[str, Datastore], lun_name: Callable[[str], str]
) -> Devices:
    by_key = {device.key: (_controller(name, device), device) for name, device in controller_devices(devices).items()}
    attachments, others = [], set()
    for device in devices:
        controller, controller_device = by_key.get(device.controllerKey, (None, None))
        slot = None
        if controller and controller_device and device.unitNumber is not None:
            slot = Slot(controller.name.rstrip("0123456789"), controller_device.busNumber, device.unitNumber)
        if isinstance(device, Device.VirtualDisk):
            attachments.append(_attachment(device, _disk(device, datastores, lun_name), slot, controller))
        elif slot:
            others.add(slot)
    attachments.sort(key=lambda each: (each.slot,) if each.slot else ())
    return Devices(tuple(controller for controller, _device in by_key.values()), tuple(attachments), frozenset(others))


def _controller(name: str, device: Any) -> Controller:
    kind = next((kind for kind, known in CONTROLLER_CLASSES.items() if isinstance(device, known)), device._wsdlName)
    shared_bus = getattr(device, "sharedBus", None)
    return Controller(name, kind, next((ours for ours, wire in BUS_SHARING.items() if wire == shared_bus), "none"))


def _attachment(device: Any, disk: Disk, slot: Slot | None, controller: Controller | None) -> Attachment:
    multi_writer = getattr(device.backing, "sharing", None) == MULTI_WRITER
    on_shared_bus = controller is not None and controller.bus_sharing != "none"
    limit = device.storageIOAllocation.limit if device.storageIOAllocation else None
    return Attachment(
        disk,
        slot=slot,
        sharing=Sharing.RESERVATIONS if on_shared_bus else Sharing.MULTI_WRITER if multi_writer else Sharing.NONE,
        # The mode of a physical RDM has no effect, and reads back in more than one way.
        mode=None if disk.kind == PHYSICAL_RDM else _text(getattr(device.backing, "diskMode", None)),
        iops_limit=limit if limit and limit > 0 else None,
        facts=HeldFacts(device.key, multi_writer),
    )


def _text(value: object) -> str | None:
    return str(value) if value else None


def _chain(backing: Any, datastores: Mapping[str, Datastore]) -> Iterator[File]:
    while backing is not None:
        path = getattr(backing, "fileName", None) or getattr(backing, "descriptorFileName", None)
        yield file_of(path or getattr(backing, "deviceName", ""), getattr(backing, "datastore", None), datastores)
        backing = getattr(backing, "parent", None)


def _disk(device: Any, datastores: Mapping[str, Datastore], lun_name: Callable[[str], str]) -> Disk:
    backing = device.backing
    chain = list(_chain(backing, datastores)) or [File("", "", f"device {device.key}")]
    # Under a snapshot the disk is its base file; the base of a linked clone, in another directory, is not its own.
    file = [each for each in chain if each.directory == chain[0].directory][-1]
    kind, provisioning, lun = OTHER, None, None
    if isinstance(backing, RDM_BACKING):
        kind = PHYSICAL_RDM if backing.compatibilityMode == "physicalMode" else VIRTUAL_RDM
        lun_uuid = backing.lunUuid or (backing.deviceName or "").rpartition("/")[2].removeprefix("vml.")
        lun = lun_uuid if "." in lun_uuid else lun_name(lun_uuid) if lun_uuid else None
    elif isinstance(backing, FLAT_BACKING):
        kind = FLAT
        provisioning = provisioning_on(datastores.get(file.datastore), backing.thinProvisioned, backing.eagerlyScrub)
    facts = DiskFacts(
        file,
        chain=tuple(each.id for each in chain) if len(chain) > 1 else (),
        backing=type(backing).__name__ if kind == OTHER else None,
        zeroing_known=kind != FLAT or backing.eagerlyScrub is not None,
    )
    size_bytes = int(device.capacityInBytes or device.capacityInKB * 1024)
    uuid = None if kind == PHYSICAL_RDM else (getattr(backing, "uuid", None) or "").lower() or None
    return Disk(file.id, str(file), kind, size_bytes, provisioning, lun, uuid, facts=facts)


def provisioning_on(datastore: Datastore | None, thin: bool | None, eager: bool | None) -> str | None:
    """Anywhere but on VMFS, the policy or the array decides what is reported."""
    if datastore and datastore.type != "VMFS":
        return None
    return THIN if thin else EAGER if eager else THICK
