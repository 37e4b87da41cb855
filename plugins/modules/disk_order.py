#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: disk_order
short_description: Put disks in the listed order
description:
  - Attaches the listed disks that are loose, and moves as few as it can. The boot disk and unlisted disks stay.
  - On vSphere and Cloud Director the disks get consecutive slots. On Huawei Cloud they are attached one by one.
    On GCE an attached disk is never moved.
  - It promises no drive letters, as guests give those out in the order that disks answer. Use each disk's C(guest) path.
author: The spindle.virt contributors (!UNKNOWN)
extends_documentation_fragment:
  - spindle.virt.connection
  - spindle.virt.vsphere
  - spindle.virt.vcd
  - spindle.virt.gce
  - spindle.virt.huawei
  - spindle.virt.task
  - spindle.virt.task.selection
  - spindle.virt.task.consent
  - spindle.virt.task.approval
options:
  order:
    description: The disks, each by its name, source or LUN id, never by its slot.
    type: list
    elements: str
  start_slot:
    description:
      - The slot of the first disk. Defaults to the lowest slot of a listed disk.
      - Slots that hold an unlisted disk, or do not suit the disk's sharing, are skipped.
    type: str
"""

EXAMPLES = r"""
- name: A VM to work on
  spindle.virt.vm:
    name: db1
    template: linux
    disks: [{name: log, size: 512GB}, {name: data, size: 128GB}]

- name: Data first, then the log
  spindle.virt.disk_order:
    name: db1
    order: [data, log]
    allow_power_off: true
"""

RETURN = r"""
changes: {description: "What was done, or would be, as in M(spindle.virt.vm).", returned: once there is a plan, type: list, elements: dict}
plan_id: {description: "Stands for the plan, for O(expected_plan_id).", returned: once there is a plan, type: str}
vms: {description: "Each VM with its disks, as in M(spindle.virt.vm).", returned: success, type: dict}
failed_vms: {description: "What went wrong, by VM.", returned: when a write failed, type: dict}
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.disk_order import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
