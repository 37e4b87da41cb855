"""How a disk's serial looks from inside a guest.

This package runs on the guest's Python, which may be as old as 3.8, so it imports nothing from the other packages.
"""

from __future__ import annotations

import re
import uuid

VMWARE_PREFIX = "6000c29"
NO_SERIAL = (
    "has no serial, and is never guessed by size or position. On vSphere and Cloud Director the VM needs "
    "disk.EnableUUID; Cloud Director's internal disks have no serial at all."
)


class GuestError(Exception):
    """A refusal or failure whose message is meant for the user."""


def normal_serial(text: str) -> str:
    """The serial as udev spells it. Characters that would mean something in a rule are refused."""
    serial = text.strip()
    if not re.fullmatch(r"[A-Za-z0-9_.:-]{1,128}", serial):
        raise GuestError(f"The serial {text!r} is not up to 128 letters, digits and _.:- as a module reports it.")
    return serial.lower() if is_world_wide(serial.lower()) else serial


def is_world_wide(serial: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{16}|[0-9a-f]{32}", serial))


def aliases(serial: str) -> list[str]:
    """The serial, and for a VMware disk its NVMe NGUID and its SATA or IDE WWN.

    Both layouts are unconfirmed. Each keeps at least 36 random bits of the disk's UUID, so a wrong one finds nothing.
    """
    if len(serial) == 32 and is_world_wide(serial) and serial.startswith(VMWARE_PREFIX):
        return [serial, f"{serial[16:]}000c296{serial[7:16]}", f"5000c29{serial[7:16]}"]
    return [serial]


def udev_identity(serial: str) -> dict[str, list[str]]:
    """The udev properties that identify the disk, each with the values that it may have. One match is enough."""
    if not is_world_wide(serial):
        return {"ID_SERIAL": [serial, f"0Google_PersistentDisk_{serial}"], "ID_SERIAL_SHORT": [serial]}
    namespace_ids = [f"eui.{alias}" for alias in aliases(serial)]
    if len(serial) == 32:
        namespace_ids.append(f"uuid.{uuid.UUID(serial)}")
    return {
        # scsi_id puts the designator's type first: 3 for an NAA, 2 for an EUI.
        "ID_SERIAL": [f"3{serial}", f"2{serial}", serial],
        "ID_SERIAL_SHORT": [serial],
        "ID_WWN_WITH_EXTENSION": [f"0x{alias}" for alias in aliases(serial)],
        "ID_WWN": namespace_ids,
    }


def multipath_uuids(serial: str) -> list[str]:
    """multipathd takes a map's WWID from ID_SERIAL for SCSI and from ID_WWN for NVMe."""
    identity = udev_identity(serial)
    return [f"mpath-{wwid}" for wwid in identity["ID_SERIAL"] + identity.get("ID_WWN", [])]
