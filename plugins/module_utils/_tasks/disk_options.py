"""Entries of `disks`, `luns` and `controllers`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from .._model.errors import Refused
from .._model.sizes import parse_size
from .._model.slots import BUSES, parse_controller, parse_slot
from .._model.state import BOOT, Sharing
from .._model.wishes import ControllerWish, DiskWish
from .arguments import Spec, check_count

DISKS_AT_MOST = 512
NAME_LENGTH_AT_MOST = 63

_EITHER: Spec = {
    "name": {"type": "str"},
    "slot": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "destroy": {"type": "bool", "default": False},
    "sharing": {"type": "str", "choices": [each.value for each in Sharing]},
    "datastore": {"type": "str"},
    "mode": {"type": "str", "choices": ["persistent", "independent_persistent", "independent_nonpersistent"]},
}
_DISK: Spec = {
    **_EITHER,
    "source": {"type": "str"},
    "size": {"type": "str"},
    "size_gb": {"type": "float"},
    "type": {"type": "str"},
    "bus": {"type": "str", "choices": [*BUSES, "virtio"]},
    "storage_policy": {"type": "str", "aliases": ["storage_profile"]},
    "auto_delete": {"type": "bool"},
    "replica_zones": {"type": "list", "elements": "str"},
    "force_attach": {"type": "bool"},
    "iops_limit": {"type": "int"},
}
_LUN: Spec = {
    **_EITHER,
    "lun": {"type": "str"},
    "mapping_file": {"type": "str"},
    "compatibility_mode": {"type": "str", "choices": ["physical", "virtual"]},
}
_CONTROLLER: Spec = {
    "name": {"type": "str", "required": True},
    "type": {"type": "str", "choices": ["paravirtual", "lsilogicsas", "lsilogic", "buslogic", "nvme", "sata", "ide"]},
    "bus_sharing": {"type": "str", "choices": ["none", "physical", "virtual"]},
}
DISKS: Spec = {"disks": {"type": "list", "elements": "dict", "options": _DISK}}
LUNS: Spec = {"luns": {"type": "list", "elements": "dict", "options": _LUN}}
CONTROLLERS: Spec = {"controllers": {"type": "list", "elements": "dict", "options": _CONTROLLER}}


def storage_wishes(options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields `disks` and `controllers` of a VmWish."""
    disks = (*_entries(options, "disks"), *_entries(options, "luns"))
    _check_once("name", (each.name.casefold() for each in disks if each.name))
    _check_once("slot", (each.slot for each in disks if each.slot))
    controllers = tuple(
        ControllerWish(parse_controller(each["name"]), each["type"], each["bus_sharing"])
        for each in options.get("controllers") or ()
    )
    _check_once("controller", (each.name for each in controllers))
    return {"disks": disks, "controllers": controllers or None}


def _check_once(what: str, values: Iterable[object]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise Refused(f"{count} entries have the {what} {value}. Keep one.")


def _entries(options: Mapping[str, Any], option: str) -> list[DiskWish]:
    entries = options.get(option) or []
    check_count(entries, option, DISKS_AT_MOST)
    wishes = []
    for number, entry in enumerate(entries, 1):
        try:
            wishes.append(_wish(entry, raw=option == "luns"))
        except Refused as error:
            raise Refused(f"Entry {number} of '{option}': {error}") from error
    return wishes


def _wish(entry: Mapping[str, Any], raw: bool) -> DiskWish:
    stated: dict[str, Any] = {field.name: entry.get(field.name) for field in fields(DiskWish)} | {
        "name": _name(entry["name"]),
        "slot": parse_slot(entry["slot"]) if entry["slot"] else None,
        "source": entry["mapping_file" if raw else "source"],
        "raw": raw,
        "absent": entry["state"] == "absent",
        "size_bytes": _size(entry),
        "sharing": Sharing(entry["sharing"]) if entry["sharing"] else None,
        "replica_zones": frozenset(zone.lower() for zone in entry.get("replica_zones") or () if zone) or None,
        "force_attach": entry.get("force_attach") or None,
    }
    wish = DiskWish(**stated)
    if raw and not wish.references and not (wish.absent and (wish.name or wish.slot)):
        raise Refused("give a 'lun' or a 'mapping_file'.")
    if not (wish.name or wish.slot or wish.references):
        raise Refused("give a 'name', a 'source' or a 'slot', so that the next run finds the same disk.")
    if wish.destroy and not wish.absent:
        raise Refused("'destroy: true' needs 'state: absent'.")
    if wish.bus and wish.slot and wish.bus != wish.slot.bus:
        raise Refused(f"the slot {wish.slot} is not on the bus '{wish.bus}'.")
    return wish


def _name(name: str | None) -> str | None:
    if name and (len(name) > NAME_LENGTH_AT_MOST or not name.isprintable()):
        raise Refused(f"a disk's name is one line of at most {NAME_LENGTH_AT_MOST} characters.")
    return BOOT if name and name.casefold() == BOOT else name


def _size(entry: Mapping[str, Any]) -> int | None:
    size, size_gb = entry.get("size"), entry.get("size_gb")
    if size is not None and size_gb is not None:
        raise Refused("give either 'size' or 'size_gb', not both.")
    if size_gb is not None:
        return parse_size(f"{size_gb}GB", "size_gb")
    return None if size is None else parse_size(size, "size")
