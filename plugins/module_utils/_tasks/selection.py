"""Which VMs a task is about, and the options that hold for each."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from .._model.errors import Refused
from .._model.wishes import VmWish
from .arguments import Spec, check_count, validated

VMS_AT_MOST = 5000

IDENTITY: Spec = {
    "name": {"type": "str", "aliases": ["vm_name"]},
    "uuid": {"type": "str"},
    "moid": {"type": "str"},
}
_WITHIN: Spec = {"folder": {"type": "str", "aliases": ["vm_folder"]}, "vapp": {"type": "str"}}
_FROM_CONNECTION: Spec = {"datacenter": {"type": "str"}, "zone": {"type": "str"}}
SELECTION: Spec = {**IDENTITY, **_WITHIN, "vms": {"type": "list", "elements": "raw"}}

_ADDED_UP = ("disks", "luns", "controllers")


def selects_vms(options: Mapping[str, Any]) -> bool:
    return any(options[name] is not None for name in (*IDENTITY, "vms"))


def each_vm(options: Mapping[str, Any], per_vm: Spec) -> list[dict[str, Any]]:
    """The task's options once for each VM, with what its entry of `vms` states on top."""
    if not selects_vms(options):
        raise Refused("Say which VM: give 'name', 'uuid', 'moid' or 'vms'.")
    if options["vms"] is None:
        return [dict(options)]
    if stated := [name for name in IDENTITY if options[name]]:
        raise Refused(f"Give either '{stated[0]}' or 'vms', not both.")
    check_count(options["vms"], "vms", VMS_AT_MOST)
    spec = {**IDENTITY, **_WITHIN, **_FROM_CONNECTION, **per_vm}
    spec = {name: {key: value for key, value in option.items() if key != "default"} for name, option in spec.items()}
    merged = [_merged(options, _entry(entry, number, spec)) for number, entry in enumerate(options["vms"], 1)]
    for key, count in Counter(selected(each).key.casefold() for each in merged).items():
        if count > 1:
            raise Refused(f"'vms' lists {key} {count} times. List each VM once; namesakes need a task each.")
    return merged


def _entry(entry: object, number: int, spec: Spec) -> dict[str, Any]:
    if isinstance(entry, (str, int)) and not isinstance(entry, bool):
        return {"name": str(entry)}
    if not isinstance(entry, Mapping):
        raise Refused(f"Entry {number} of 'vms' must be a name, or a dict with a 'name'.")
    stated = validated(entry, spec, f"Entry {number} of 'vms': ")
    if not any(stated[name] for name in IDENTITY):
        raise Refused(f"Entry {number} of 'vms' needs a 'name', 'uuid' or 'moid'.")
    return {name: value for name, value in stated.items() if value is not None}


def _merged(options: Mapping[str, Any], entry: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**options, **entry}
    for name, value in entry.items():
        if name in _ADDED_UP:
            merged[name] = [*(options[name] or ()), *value]
        elif isinstance(value, Mapping):
            merged[name] = {**(options.get(name) or {}), **value}
    return merged


def selected(options: Mapping[str, Any]) -> VmWish:
    """The VM, with nothing asked of it yet."""
    if options["uuid"] and options["moid"]:
        raise Refused("Give either 'uuid' or 'moid', not both.")
    return VmWish(**{name: options[name] for name in (*IDENTITY, *_WITHIN, *_FROM_CONNECTION)})
