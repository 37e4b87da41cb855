"""What we store on users' VMs and disks. Every later release must read these formats."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from .errors import Refused
from .slots import parse_slot
from .state import Attachment, Disk, Pending, Sharing

FORMAT = 1


def encode(fields: Mapping[str, Any]) -> str:
    """One line of ASCII JSON, with the format version."""
    stated = {name: value for name, value in fields.items() if value is not None}
    return json.dumps({"v": FORMAT, **stated}, separators=(",", ":"))


def decode(text: str, where: str) -> dict[str, Any]:
    """A record that cannot be read stops the task: ignoring it could make a second disk, or delete a kept one."""
    try:
        record = json.loads(text)
        version = record["v"]
    except (ValueError, TypeError, KeyError) as error:
        raise Refused(f"The record {where} is damaged. Correct it or remove it.") from error
    if version != FORMAT:
        raise Refused(
            f"The record {where} has format {version}, but this release reads {FORMAT}. Upgrade spindle.virt."
        )
    return dict(record)


def settings_of(attachment: Attachment) -> dict[str, Any]:
    """All that is needed to attach the disk again as it was."""
    settings = {
        "name": attachment.name,
        "slot": str(attachment.slot) if attachment.slot else None,
        "sharing": attachment.sharing.value if attachment.shared else None,
        "auto_delete": attachment.auto_delete or None,
        "mode": attachment.mode,
        "iops_limit": attachment.iops_limit,
        "storage_policy": attachment.storage_policy,
    }
    return {name: value for name, value in settings.items() if value is not None}


def attachment_from(settings: Mapping[str, Any], disk: Disk) -> Attachment:
    return Attachment(
        disk,
        name=settings.get("name"),
        slot=parse_slot(settings["slot"]) if "slot" in settings else None,
        sharing=Sharing(settings.get("sharing", Sharing.NONE)),
        auto_delete=settings.get("auto_delete", False),
        mode=settings.get("mode"),
        iops_limit=settings.get("iops_limit"),
        storage_policy=settings.get("storage_policy"),
    )


def encode_pending(pending: Pending, owner: str) -> str:
    """Empty when nothing is pending. The owner is the VM's id, so that a clone does not take the work over."""
    if not pending:
        return ""
    parted = [{"id": each.disk.id, **settings_of(each)} for each in pending.parted]
    start = str(pending.order_start) if pending.order_start else None
    return encode(
        {"owner": owner, "power_on": pending.power_on or None, "parted": parted or None, "order_start": start}
    )


def decode_pending(text: str, owner: str, find_disk: Callable[[str], Disk | None]) -> Pending:
    """`find_disk` takes a Disk.id, and gives None for a disk that no longer exists."""
    record = decode(text, f"of pending work on VM {owner}") if text else {}
    if record.get("owner") != owner:
        return Pending()
    parted = ((settings, find_disk(settings["id"])) for settings in record.get("parted", ()))
    return Pending(
        power_on=record.get("power_on", False),
        parted=tuple(attachment_from(settings, disk) for settings, disk in parted if disk),
        order_start=parse_slot(record["order_start"]) if "order_start" in record else None,
    )
