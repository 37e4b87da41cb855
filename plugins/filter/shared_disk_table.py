# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from collections.abc import Callable, Mapping
from typing import Any

DOCUMENTATION = r"""
name: shared_disk_table
short_description: List the shared disks of VMs as a table
description: A row for each shared disk of each VM, with its slot, its LUN and the serial that the guest sees.
options:
  _input:
    description: The C(vms) of a module's or a role's result.
    type: dict
    required: true
"""

EXAMPLES = r"""
lines: "{{ clustered_vms_result.vms | spindle.virt.shared_disk_table }}"
"""

RETURN = r"""
_value:
  description: The lines of the table. A dash stands for what does not apply or is not known yet.
  type: list
  elements: str
"""

HEADINGS = ("NODE", "POWER", "DISK", "SLOT", "LUN", "GUEST SERIAL")


def shared_disk_table(vms: Mapping[str, Any]) -> list[str]:
    cells = (
        (name, vm["power_state"], disk["name"], disk["slot"], disk["lun"], disk["guest"]["serial"])
        for name, vm in vms.items()
        for disk in vm["disks"]
        if disk["sharing"] != "none"
    )
    rows = [list(HEADINGS), *([each or "-" for each in row] for row in cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)) for row in rows]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"shared_disk_table": shared_disk_table}
