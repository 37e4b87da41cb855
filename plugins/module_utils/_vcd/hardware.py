"""From the document of a VM, or of a VM in a template, to the model."""

from dataclasses import replace

from .._model.disk_changes import in_platform_order
from .._model.errors import Refused
from .._model.sizes import MIB
from .._model.slots import BUSES, Slot
from .._model.state import BOOT, Attachment, Disk, Nic, Power, Vm
from .facts import ADAPTERS, INTERNAL, Adapter, DiskFacts, VmFacts
from .markup import Element, child, children, text

DISK_SETTINGS = "VmSpecSection/DiskSection/DiskSettings"
NO_NETWORK = "none"
MODES = {"pool": "POOL", "dhcp": "DHCP", "static": "MANUAL", "none": "NONE"}
# 5 is waiting for input, and 20 partially powered off.
POWER = {"3": Power.SUSPENDED, "4": Power.ON, "5": Power.ON, "8": Power.OFF, "20": Power.OFF}


def adapter_of(settings: Element) -> Adapter:
    code = text(settings, "AdapterType")
    for adapter in ADAPTERS:
        if adapter.code == code:
            return adapter
    raise Refused(f"A disk has the adapter type '{code}', which this release does not know. Upgrade spindle.virt.")


def slot_of(settings: Element) -> Slot:
    return Slot(adapter_of(settings).bus, int(text(settings, "BusNumber")), int(text(settings, "UnitNumber")))


def size_of(settings: Element) -> int:
    return int(text(settings, "SizeMb")) * MIB


def named_href(settings: Element) -> str | None:
    """Named disks are in the same list as internal ones."""
    disk = child(settings, "Disk")
    return None if disk is None else str(disk.get("href"))


def named_slots(document: Element) -> dict[str, Slot]:
    return {href: slot_of(each) for each in children(document, DISK_SETTINGS) if (href := named_href(each))}


def boot_rank(slot: Slot) -> tuple[int, int, int]:
    """Cloud Director does not say which disk boots. Unless we recorded it, it is the internal disk that ranks first."""
    return slot.number, slot.unit, BUSES.index(slot.bus)


def internal_disk(key: str, slot: Slot, size_bytes: int | None, facts: DiskFacts, source: str | None) -> Attachment:
    return Attachment(Disk(f"{key}/{slot}", source, INTERNAL, size_bytes, facts=facts), slot=slot, auto_delete=True)


def with_boot(attachments: list[Attachment], recorded: Slot | None = None) -> tuple[Attachment, ...]:
    slots = [each.slot for each in attachments if each.slot]
    boot = recorded if recorded in slots else min(slots, key=boot_rank, default=None)
    return in_platform_order(replace(each, name=BOOT) if each.slot == boot else each for each in attachments)


def _internal(key: str, name: str, settings: Element) -> Attachment:
    slot, profile = slot_of(settings), child(settings, "StorageProfile")
    facts = DiskFacts(adapter_of(settings), resizable=text(settings, "resizable") != "false")
    held = internal_disk(key, slot, size_of(settings), facts, f"{name}/{slot}")
    return replace(held, storage_policy=None if profile is None else profile.get("name"))


def connections(document: Element) -> list[Element]:
    """They may come in any order."""
    found = children(document, "NetworkConnectionSection/NetworkConnection")
    return sorted(found, key=lambda each: int(text(each, "NetworkConnectionIndex")))


def _nic(connection: Element) -> Nic:
    allocation = text(connection, "IpAddressAllocationMode")
    mode = next((mode for mode, word in MODES.items() if word == allocation), allocation)
    return Nic(
        network=connection.get("network") if text(connection, "IsConnected") == "true" else NO_NETWORK,
        mode=mode,
        ip=text(connection, "IpAddress") if mode == "static" else "",
        device_type=text(connection, "NetworkAdapterType").lower() or None,
    )


def _address(document: Element) -> str | None:
    primary = text(document, "NetworkConnectionSection/PrimaryNetworkConnectionIndex")
    ordered = sorted(connections(document), key=lambda each: text(each, "NetworkConnectionIndex") != primary)
    return next(filter(None, (text(each, "IpAddress") for each in ordered)), None)


def machine(key: str, document: Element, boot: Slot | None = None) -> Vm:
    """The VM with its internal disks, and nothing that needs another read."""
    name, power = document.get("name"), POWER.get(document.get("status"), Power.OFF)
    internal = [_internal(key, name, each) for each in children(document, DISK_SETTINGS) if not named_href(each)]
    drives = children(document, "VmSpecSection/MediaSection/MediaSettings")
    codes = {adapter.code for adapter in ADAPTERS}  # a floppy drive has none of them
    return Vm(
        key=key,
        name=name,
        id=document.get("id"),
        power=power,
        cpus=int(text(document, "VmSpecSection/NumCpus", "1")),
        cores_per_socket=int(text(document, "VmSpecSection/NumCoresPerSocket", "1")),
        memory_bytes=int(text(document, "VmSpecSection/MemoryResourceMb/Configured", "0")) * MIB,
        attachments=with_boot(internal, boot),
        nics=tuple(map(_nic, connections(document))),
        can_shut_down=text(document, "VmSpecSection/VmToolsVersion") != "0",
        ip_address=_address(document) if power is Power.ON else None,
        facts=VmFacts(
            deployed=document.get("deployed") == "true",
            cpu_hot_add=text(document, "VmCapabilities/CpuHotAddEnabled") == "true",
            memory_hot_add=text(document, "VmCapabilities/MemoryHotAddEnabled") == "true",
            has_snapshot=child(document, "SnapshotSection/Snapshot") is not None,
            media_slots=frozenset(slot_of(each) for each in drives if text(each, "AdapterType") in codes),
        ),
    )
