#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: vm_disk_info
short_description: Report the disks of VMs
description:
  - Reads each VM's disks, of every kind, with the stable way to find each from inside the guest. It changes nothing.
author: The spindle.virt contributors (!UNKNOWN)
extends_documentation_fragment:
  - spindle.virt.connection
  - spindle.virt.vsphere
  - spindle.virt.vcd
  - spindle.virt.gce
  - spindle.virt.huawei
  - spindle.virt.task.reading
  - spindle.virt.task
  - spindle.virt.task.selection
"""

EXAMPLES = r"""
- name: Two VMs to work on
  spindle.virt.vm:
    vms: [node1, node2]
    template: linux

- name: Read their disks
  spindle.virt.vm_disk_info:
    vms: [node1, node2]
  register: info

- name: Show the boot disk of one
  ansible.builtin.debug:
    var: info.vms.node1.disks[0]
"""

RETURN = r"""
vms: {description: "Each VM with its disks, as in M(spindle.virt.vm).", returned: success, type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.vm_disk_info import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
