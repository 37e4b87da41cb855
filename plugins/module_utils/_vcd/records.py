"""Our records: metadata of VMs and disks, and a description where the creating call takes no metadata."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from .._model import records
from .._model.errors import Refused
from .._model.slots import Slot, parse_slot
from .api import Api, Write
from .markup import Element, children, node, text, uuid_in

PENDING = "spindle.virt.pending"
PROTECTION = "spindle.virt.protection"
BOOT_SLOT = "spindle.virt.boot"
DEPLOYMENT = "spindle.virt.deployment"
ADOPTED = "spindle.virt.disk."  # and a disk's id: where to look for a claim that its description does not show
CLAIMS = "spindle.virt.claims"
DESCRIPTION_AT_MOST = 256
_SIGNATURE = "spindle.virt "


@dataclass(frozen=True)
class Claim:
    """What one VM calls a named disk. It is kept on the disk, so that a new owner ends the old one's claim."""

    name: str | None
    auto_delete: bool = False
    slot: Slot | None = None  # where it was when it was last detached


Claims = Mapping[str, Claim]  # by owner


def owner(vm_id: str) -> str:
    """The end of a VM's UUID: eight of them must fit in a description."""
    return uuid_in(vm_id)[-12:]


def encode_claims(claims: Claims) -> str:
    owners: dict[Claim, list[str]] = {}
    for key, claim in sorted(claims.items()):
        owners.setdefault(claim, []).append(key)
    entries = (
        {"name": claim.name, "auto_delete": claim.auto_delete, "slot": claim.slot and str(claim.slot), "vms": keys}
        for claim, keys in owners.items()
    )
    return records.encode({"claims": [{name: value for name, value in each.items() if value} for each in entries]})


def decode_claims(record: str, disk_name: str) -> dict[str, Claim]:
    where = f"on the named disk {disk_name}"
    try:
        return {
            key: Claim(each.get("name"), each.get("auto_delete") is True, each.get("slot") and parse_slot(each["slot"]))
            for each in (records.decode(record, where)["claims"] if record else ())
            for key in each["vms"]
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise Refused(f"The record {where} is damaged. Correct it or remove it.") from error


def as_description(record: str) -> str:
    return _SIGNATURE + record


def in_description(description: str) -> str:
    """The record in a description, or nothing if that is somebody's own text."""
    return description.removeprefix(_SIGNATURE) if description.startswith(_SIGNATURE + "{") else ""


def unfinished_creation(vm: Element) -> dict[str, Any]:
    record = in_description(text(vm, "Description"))
    return records.decode(record, f"in the description of VM {vm.get('name')}") if record else {}


def entries(metadata: Element) -> dict[str, str]:
    """The SYSTEM domain is the operator's, and may repeat a key."""
    general = (each for each in children(metadata, "MetadataEntry") if text(each, "Domain") != "SYSTEM")
    return {text(each, "Key"): text(each, "TypedValue/Value") for each in general}


def fetch(api: Api, href: str, key: str) -> str:
    """One entry, read afresh. Empty if there is none."""
    return entries(api.session.get(f"{href}/metadata")).get(key, "")


def store(api: Api, href: str, label: str, key: str, record: str) -> None:
    """Set one entry and leave the others. An empty record removes it."""

    def build() -> Write | None:
        if fetch(api, href, key) == record:
            return None
        if not record:
            return Write("DELETE", f"{href}/metadata/{quote(key)}")
        value = node("TypedValue", node("Value", record), **{"xsi:type": "MetadataStringValue"})
        return Write(
            "POST", f"{href}/metadata", node("Metadata", node("MetadataEntry", node("Key", key), value)), "metadata"
        )

    api.write(f"write the record {key} on {label}", build)
