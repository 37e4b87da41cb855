#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: vm_disk
short_description: Create, attach, grow, share and detach disks
description:
  - Brings the listed disks of one VM or many to the stated form. No disk is replaced, shrunk or deleted implicitly.
  - With no VM, it destroys loose disks that are given by their C(source).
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
  - spindle.virt.storage
  - spindle.virt.storage.controllers
"""

EXAMPLES = r"""
- name: Two VMs to work on
  spindle.virt.vm:
    vms: [node1, node2]
    template: linux

- name: A private disk on each, and one that they share
  spindle.virt.vm_disk:
    vms: [node1, node2]
    disks:
      - {name: u01, size: 100GB}
      - {name: asm1, size: 50GB, sharing: multi_writer}

- name: Grow a disk
  spindle.virt.vm_disk:
    name: node1
    disks: [{name: u01, size: 150GB}]

- name: Detach a disk; its name finds it again later
  spindle.virt.vm_disk:
    name: node2
    disks: [{name: u01, state: absent}]
"""

RETURN = r"""
changes: {description: "What was done, or would be, as in M(spindle.virt.vm).", returned: once there is a plan, type: list, elements: dict}
plan_id: {description: "Stands for the plan, for O(expected_plan_id).", returned: once there is a plan, type: str}
vms: {description: "Each VM with its disks, as in M(spindle.virt.vm).", returned: success, type: dict}
failed_vms: {description: "What went wrong, by VM.", returned: when a write failed, type: dict}
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.vm_disk import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
