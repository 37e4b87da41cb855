#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: vm_anti_affinity
short_description: Keep VMs on different hosts
description:
  - Manages a DRS rule on vSphere, an affinity rule on Cloud Director, a spread policy on GCE and a server group on Huawei Cloud.
  - "The listed VMs become members, and members that are not listed stay. An entry of O(vms) with C(state: absent) leaves."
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
  rule:
    description: The rule's name.
    type: str
    required: true
  state:
    description: V(absent) removes the rule.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Two VMs to work on
  spindle.virt.vm:
    vms: [node1, node2]
    template: linux

- name: Keep them apart
  spindle.virt.vm_anti_affinity:
    rule: nodes-apart
    vms: [node1, node2]
"""

RETURN = r"""
changes: {description: "What was done, or would be, as in M(spindle.virt.vm).", returned: once there is a plan, type: list, elements: dict}
plan_id: {description: "Stands for the plan, for O(expected_plan_id).", returned: once there is a plan, type: str}
vms: {description: "Each VM with its disks, as in M(spindle.virt.vm).", returned: success, type: dict}
failed_vms: {description: "What went wrong, by VM.", returned: when a write failed, type: dict}
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.vm_anti_affinity import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
