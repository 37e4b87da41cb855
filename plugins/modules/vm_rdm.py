#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: vm_rdm
short_description: Map raw LUNs to vSphere VMs
description:
  - Maps LUNs as raw device mappings, and attaches and detaches existing mapping files. A LUN's data is never touched.
  - VMs that share a LUN get one mapping file, outside any VM's folder, at the same slot.
  - It refuses a LUN that holds VMFS, one that a VM's host cannot see, and an unshared mapping of one that another VM has.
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
  - spindle.virt.storage.luns
  - spindle.virt.storage.controllers
"""

EXAMPLES = r"""
- name: Two VMs to work on
  spindle.virt.vm:
    vms: [node1, node2]
    template: linux

- name: Share two LUNs, with SCSI-3 reservations
  spindle.virt.vm_rdm:
    vms: [node1, node2]
    luns:
      - {lun: naa.6000d310000000000000000000000001, sharing: reservations, name: quorum}
      - {lun: 6000D310000000000000000000000002, sharing: reservations, slot: "scsi1:5"}

- name: Take a LUN from one node
  spindle.virt.vm_rdm:
    name: node2
    luns: [{lun: naa.6000d310000000000000000000000002, state: absent}]
"""

RETURN = r"""
changes: {description: "What was done, or would be, as in M(spindle.virt.vm).", returned: once there is a plan, type: list, elements: dict}
plan_id: {description: "Stands for the plan, for O(expected_plan_id).", returned: once there is a plan, type: str}
vms: {description: "Each VM with its disks, as in M(spindle.virt.vm).", returned: success, type: dict}
failed_vms: {description: "What went wrong, by VM.", returned: when a write failed, type: dict}
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.vm_rdm import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
