"""Our records: labels on a disk for its names, and metadata on a VM for pending work. docs/gce.md has the format."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from .._model import records
from .._model.errors import Refused
from .._model.state import Attachment, Disk, Pending, Sharing
from .facts import Device, device_name, disk_facts
from .names import digest, leaf

VERSION, SHARING, AUTO_DELETE = "spindle-format", "spindle-sharing", "spindle-auto-delete"
OWNER = "spindle-vm-"
PENDING, PENDING_DEVICES = "spindle-pending", "spindle-pending-devices"
OWNERS_AT_MOST = 50  # a disk takes 64 labels
_VALUE_LENGTH_AT_MOST = 63


def owner_key(vm_path: str) -> str:
    """By zone and name, not by id, so that a VM that is made again finds the disks that it left."""
    return f"{OWNER}{leaf(vm_path)[:43]}-{digest(vm_path.split('/', 2)[2])}"


def owner_keys(labels: Iterable[str]) -> set[str]:
    return {key for key in labels if key.startswith(OWNER)}


def is_namesake(key: str, vm_path: str) -> bool:
    return key.rpartition("-")[0] == owner_key(vm_path).rpartition("-")[0]


def encoded(name: str) -> str:
    """A label has no capitals and few signs: `A` becomes `_a`, `_` `__`, and any other byte `_` and three digits."""

    def escape(match: re.Match[str]) -> str:
        sign = match[0]
        return f"_{sign.lower()}" if re.match("[A-Z_]", sign) else "".join(f"_{byte:03}" for byte in sign.encode())

    value = re.sub(r"[^a-z0-9-]", escape, name)
    if len(value) > _VALUE_LENGTH_AT_MOST:
        raise Refused(
            f"The disk name '{name}' does not fit in a Compute Engine label. "
            "Shorten it, or use only small letters, digits and hyphens."
        )
    return value


def _decoded(value: str) -> str:
    def unescape(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1]) % 256]) if match[1].isdigit() else match[1].upper()

    return re.sub(rb"_([a-z_]|\d{3})", unescape, value.encode()).decode(errors="replace")


def recorded(disk: Disk, vm_path: str) -> Attachment:
    """The disk as its labels say that this VM holds it. Without a record for the VM, it has no name."""
    facts = disk_facts(disk)
    value = facts.labels.get(owner_key(vm_path))
    if value is not None and facts.labels.get(VERSION) != str(records.FORMAT):
        raise Refused(
            f"The label {VERSION} of {disk.source} is '{facts.labels.get(VERSION, '')}', but this release reads "
            f"'{records.FORMAT}'. Upgrade spindle.virt, or correct the label."
        )
    auto_delete = value is not None and facts.labels.get(AUTO_DELETE) == "true"
    return Attachment(disk, _decoded(value) if value else None, sharing=sharing_of(disk), auto_delete=auto_delete)


def sharing_of(disk: Disk) -> Sharing:
    """The disk's mode decides. The label adds only what the platform does not keep."""
    facts = disk_facts(disk)
    stated = facts.labels.get(SHARING)
    if facts.many_writers:
        return Sharing.RESERVATIONS if stated == Sharing.RESERVATIONS else Sharing.MULTI_WRITER
    return Sharing.READ_ONLY if facts.only_readers or stated == Sharing.READ_ONLY else Sharing.NONE


def relabelled(labels: Mapping[str, str], held: Attachment, owners: Iterable[str], alone: bool) -> dict[str, str]:
    """The labels that record the attachment for these VMs. With `alone`, other VMs lose their names for the disk."""
    ours = {VERSION, SHARING, AUTO_DELETE, *(owner_keys(labels) if alone else ())}
    result = {key: value for key, value in labels.items() if key not in ours}
    if held.name:
        result |= {owner_key(path): encoded(held.name) for path in owners}
    if owner_keys(result) or held.sharing is Sharing.RESERVATIONS:
        settings = {SHARING: held.shared and held.sharing.value, AUTO_DELETE: held.auto_delete and "true"}
        result |= {VERSION: str(records.FORMAT)} | {key: value for key, value in settings.items() if value}
    return result


def pending_metadata(pending: Pending, vm_id: str) -> dict[str, str]:
    """An empty value removes its key."""
    devices = {each.disk.id: device_name(each) for each in pending.parted}
    return {
        PENDING: records.encode_pending(pending, vm_id),
        PENDING_DEVICES: records.encode({"devices": devices}) if devices else "",
    }


def parted_devices(metadata: Mapping[str, str], vm_name: str) -> dict[str, str]:
    """Device names by the disk's path."""
    text = metadata.get(PENDING_DEVICES)
    return dict(records.decode(text, f"{PENDING_DEVICES} of VM {vm_name}").get("devices", {})) if text else {}


def pending_from(metadata: Mapping[str, str], vm_id: str, find_disk: Callable[[str], Disk | None]) -> Pending:
    pending = records.decode_pending(metadata.get(PENDING, ""), vm_id, find_disk)
    devices = parted_devices(metadata, vm_id)
    parted = (replace(each, facts=Device(devices.get(each.disk.id, leaf(each.disk.id)))) for each in pending.parted)
    return replace(pending, parted=tuple(parted))
