"""A system's CPUs, memory, disks and adapters in one deployment option."""

import re
from collections.abc import Mapping

from .._model.errors import Refused
from .descriptor import AttachedDisk, Descriptor, DiskImage, FileReference, Hardware, System
from .document import whole_number

Settings = Mapping[str, str]

# Values of CIM_ResourceAllocationSettingData.ResourceType.
_CPU, _MEMORY, _ADAPTER, _DISK = "3", "4", "10", "17"
_BUSES = {"5": "ide", "6": "scsi", "20": "sata"}
_NAMED_UNITS = {"": 0, "k": 10, "kilo": 10, "m": 20, "mega": 20, "g": 30, "giga": 30, "t": 40, "tera": 40}


def hardware(descriptor: Descriptor, system: System, option: str | None) -> Hardware:
    items = _items(system, option)

    def of_type(resource_type: str) -> list[Settings]:
        return [item for item in items.values() if item.get("resourcetype") == resource_type]

    cpu, memory = (next(reversed(of_type(wanted)), {}) for wanted in (_CPU, _MEMORY))
    images = {image.id: image for image in descriptor.disks}
    return Hardware(
        cpus=whole_number(cpu.get("virtualquantity", ""), "the number of CPUs"),
        memory_bytes=in_bytes(memory.get("virtualquantity", ""), memory.get("allocationunits") or "MB", "the memory"),
        disks=tuple(AttachedDisk(_image(item, images), _slot(item, items)) for item in of_type(_DISK)),
        networks=tuple(item.get("connection", "") for item in _by_address(of_type(_ADAPTER))),
    )


def needed_files(descriptor: Descriptor, system: System, option: str | None) -> list[FileReference]:
    """What an import of this system uploads, in the package's order."""
    images = {image.id: image for image in descriptor.disks}
    needed = {disk.image.id for disk in hardware(descriptor, system, option).disks}
    while parents := {images[one].parent_id or one for one in needed} - needed:
        needed |= parents
    file_ids = {images[one].file_id for one in needed} | system.file_ids
    return [reference for reference in descriptor.files if reference.id in file_ids]


def in_bytes(quantity: str, units: str, what: str) -> int | None:
    """Units are programmatic (DSP0004), as in `byte * 2^20`, or in older descriptors words, as in `MegaBytes`."""
    number = whole_number(quantity, what)
    if number is None:
        return None
    compact = "".join(units.lower().split())
    if power := re.fullmatch(r"bytes?\*(2|10)\^([0-9]{1,2})", compact):
        return int(number * int(power[1]) ** int(power[2]))
    if factor := re.fullmatch(r"bytes?\*([0-9]{1,13})", compact):
        return number * int(factor[1])
    prefix = re.sub(r"(bytes?|i?b)$", "", compact)
    if prefix not in _NAMED_UNITS:
        raise Refused(f"The descriptor gives {what} in {units[:40]!r}, which is no unit of bytes.")
    return number << _NAMED_UNITS[prefix]


def _items(system: System, option: str | None) -> dict[str, Settings]:
    """Items with one InstanceID combine, and the later one wins (DSP0243, DeploymentOptionSection)."""
    combined: dict[str, Settings] = {}
    for position, item in enumerate(system.items):
        if not item.options or option in item.options:
            identity = item.settings.get("instanceid") or f"#{position}"
            earlier = combined.get(identity, {})
            if earlier and item.settings.get("resourcetype") not in (None, earlier.get("resourcetype")):
                identity, earlier = f"#{position}", {}
            combined[identity] = {**earlier, **item.settings}
    return combined


def _by_address(adapters: list[Settings]) -> list[Settings]:
    """An export may list adapters in any order; their addresses say which is ethernet0."""
    if all(re.fullmatch(r"[0-9]{1,4}", adapter.get("addressonparent", "")) for adapter in adapters):
        return sorted(adapters, key=lambda adapter: int(adapter["addressonparent"]))
    return adapters


def _image(item: Settings, images: Mapping[str, DiskImage]) -> DiskImage:
    disk_id = item.get("hostresource", "").removeprefix("ovf:").removeprefix("/disk/")
    if disk_id not in images:
        raise Refused(f"The descriptor attaches the disk {disk_id[:80]!r}, which its DiskSection does not list.")
    return images[disk_id]


def _slot(disk: Settings, items: Mapping[str, Settings]) -> str | None:
    controller = items.get(disk.get("parent", ""), {})
    bus = _BUSES.get(controller.get("resourcetype", ""))
    if "nvme" in controller.get("resourcesubtype", "").lower():
        bus = "nvme"
    number, unit = controller.get("address", ""), disk.get("addressonparent", "")
    return f"{bus}{number}:{unit}" if bus and number.isdecimal() and unit.isdecimal() else None
