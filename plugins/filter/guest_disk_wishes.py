# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..module_utils._model.errors import Refused, listing
from ..module_utils._model.slots import parse_slot
from ..module_utils._vsphere.lun_ids import spellings

DOCUMENTATION = r"""
name: guest_disk_wishes
short_description: Join a VM's disks with the names and owners that its guest should give them
description: A step of the role C(spindle.virt.guest_disks).
positional: names, defaults
options:
  _input:
    description: The C(disks) of one VM in a module's result.
    type: list
    elements: dict
    required: true
  names:
    description: The role's C(guest_disks_names).
    type: list
    elements: dict
    required: true
  defaults:
    description: The C(directory), C(owner), C(group) and C(mode) of disks that state none.
    type: dict
    required: true
"""

EXAMPLES = r"""
wishes: "{{ result.vms.node1.disks | spindle.virt.guest_disk_wishes([], {'owner': 'grid'}) }}"
"""

RETURN = r"""
_value:
  description: The options C(disks) and C(absent) of M(spindle.virt.guest_disk_names).
  type: dict
"""

Entry = Mapping[str, Any]
PERMISSIONS = ("owner", "group", "mode")
MEANS: dict[str, Callable[[str, str], bool]] = {
    "lun": lambda typed, reported: reported.lower() in spellings(typed),
    "slot": lambda typed, reported: parse_slot(typed) == parse_slot(reported),
    "source": lambda typed, reported: typed.strip() == reported,
    "name": lambda typed, reported: typed.strip().lower() == reported.lower(),
}


def guest_disk_wishes(disks: Sequence[Entry], names: Sequence[Entry], defaults: Entry) -> dict[str, Any]:
    for disk in disks:
        if "guest" not in disk:
            raise Refused(
                f"guest_disks_disks takes a module's result, such as result.vms[name].disks; {disk} has no `guest`."
            )
    entries: dict[int, Entry] = {}
    for entry in names:
        if entry.get("state") != "absent":
            index = _index_of(entry, disks)
            if index in entries:
                raise Refused(f"guest_disks_names lists the disk {_describe(disks[index])} twice.")
            entries[index] = entry
    absent = [_name_to_remove(entry) for entry in names if entry.get("state") == "absent"]
    wishes = [_wish(disk, entries.get(index), defaults, absent) for index, disk in enumerate(disks)]
    return {"disks": wishes, "absent": absent}


def _selectors(entry: Entry) -> list[str]:
    """With `lun`, `slot` or `source`, `name` is the name to give. Alone, it picks the disk."""
    return [key for key in ("lun", "slot", "source") if entry.get(key)] or ["name"]


def _index_of(entry: Entry, disks: Sequence[Entry]) -> int:
    selectors = _selectors(entry)
    if not any(entry.get(key) for key in selectors):
        raise Refused(f"An entry of guest_disks_names needs a name, lun, slot or source: {entry}")
    matches = [
        index
        for index, disk in enumerate(disks)
        if all(disk.get(key) and MEANS[key](str(entry[key]), disk[key]) for key in selectors)
    ]
    if len(matches) != 1:
        wanted = " and ".join(f"{key} {entry[key]}" for key in selectors)
        raise Refused(
            f"guest_disks_names asks for the disk with {wanted}, which fits {len(matches)} of the VM's disks: "
            f"{listing(map(_describe, disks))}."
        )
    return matches[0]


def _name_to_remove(entry: Entry) -> str:
    if not entry.get("name"):
        raise Refused(f"state: absent in guest_disks_names needs the name to remove: {entry}")
    return str(entry["name"]).strip()


def _wish(disk: Entry, entry: Entry | None, defaults: Entry, absent: list[str]) -> dict[str, Any]:
    serial = (disk["guest"] or {}).get("serial")
    name = disk.get("name") or (disk.get("lun") if serial else None)
    is_boot = disk.get("boot") or name == "boot"
    if entry is None:
        name = None if is_boot or name in absent else name
    else:
        # A name that only picks the disk keeps the platform's letter case, so that all nodes agree.
        name = entry["name"] if entry.get("name") and _selectors(entry) != ["name"] else name
        if not name:
            raise Refused(f"The disk {_describe(disk)} has no name. Give it one in guest_disks_names.")
    # Whoever owns the boot disk is root, so it never takes the permissions meant for all disks.
    inherited = {key: defaults.get(key) for key in PERMISSIONS if name and not is_boot}
    stated = {key: entry[key] for key in PERMISSIONS if entry and entry.get(key) is not None}
    return {
        "name": name,
        "serial": serial,
        "slot": disk.get("slot"),
        "size_bytes": disk.get("size_bytes"),
        "directory": defaults.get("directory"),
        **inherited,
        **stated,
    }


def _describe(disk: Entry) -> str:
    return " ".join(str(disk[key]) for key in ("name", "slot", "lun", "source") if disk.get(key))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"guest_disk_wishes": guest_disk_wishes}
