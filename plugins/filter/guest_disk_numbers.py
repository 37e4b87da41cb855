# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..module_utils._guest.serials import NO_SERIAL, aliases

DOCUMENTATION = r"""
name: guest_disk_numbers
short_description: Find the Windows disk number of each disk by its serial
description: A step of the role C(spindle.virt.guest_disks). It has not been run against Windows.
positional: seen
options:
  _input:
    description: The C(disks) that P(spindle.virt.guest_disk_wishes#filter) returns.
    type: list
    elements: dict
    required: true
  seen:
    description: What Windows sees, each entry with a C(number) and a list of C(ids).
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
numbers: "{{ wishes.disks | spindle.virt.guest_disk_numbers([{'number': 1, 'ids': ['node1-data']}]) }}"
"""

RETURN = r"""
_value:
  description:
    - C(disks), each with C(name), C(slot), C(serial) and C(number).
    - C(problems), a message for each named disk that does not have exactly one number.
  type: dict
"""

Entry = Mapping[str, Any]


def guest_disk_numbers(wishes: Sequence[Entry], seen: Sequence[Entry]) -> dict[str, Any]:
    disks, problems = [], []
    for wish in wishes:
        numbers = _numbers(wish["serial"], seen) if wish["serial"] else []
        number = numbers[0] if len(numbers) == 1 else None
        disks.append({"name": wish["name"], "slot": wish["slot"], "serial": wish["serial"], "number": number})
        if wish["name"] and number is None:
            problems.append(f"Disk {wish['name']} {_problem(wish['serial'], numbers)}")
    return {"disks": disks, "problems": problems}


def _numbers(serial: str, seen: Sequence[Entry]) -> list[int]:
    wanted = set(aliases(_plain(serial)))
    return sorted({disk["number"] for disk in seen if wanted & {_plain(text) for text in disk["ids"] if text}})


def _plain(text: str) -> str:
    """Windows pads ids, and writes an NVMe id as `eui.0123ABCD…` or as `0123_ABCD_….`."""
    plain = text.strip().lower()
    if re.fullmatch(r"[0-9a-f]{4}(_[0-9a-f]{4})+\.?", plain):
        return plain.replace("_", "").rstrip(".")
    return plain.removeprefix("eui.")


def _problem(serial: str | None, numbers: list[int]) -> str:
    if not serial:
        return NO_SERIAL
    if numbers:
        return f"has the serial {serial}, which disks {numbers} all show. Set up MPIO, or give each copy its own UUID."
    return f"has the serial {serial}, which Windows shows on no disk. Check that the disk list is this VM's."


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"guest_disk_numbers": guest_disk_numbers}
