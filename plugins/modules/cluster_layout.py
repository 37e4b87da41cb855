#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: cluster_layout
short_description: Look at a cluster's nodes for the role clustered_vms
description:
  - The first step of the role C(spindle.virt.clustered_vms), and of no use without it. It changes nothing.
  - It checks the declaration, finds the rule that keeps the nodes apart, and chooses controllers and slots for new shared disks.
author: The spindle.virt contributors (!UNKNOWN)
extends_documentation_fragment:
  - spindle.virt.connection
  - spindle.virt.vsphere
  - spindle.virt.vcd
  - spindle.virt.gce
  - spindle.virt.huawei
  - spindle.virt.task.reading
  - spindle.virt.task
options:
  declaration:
    description: The role's variables, without the prefix C(clustered_vms_).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: See where the role would put a disk
  spindle.virt.cluster_layout:
    declaration:
      profile: oracle_rac
      nodes: [rac1, rac2]
      template: linux
      shared_disks:
        - {name: data, size: 10GB}
"""

RETURN = r"""
layout:
  description: The input of P(spindle.virt.cluster_steps#filter). Its keys may change in any release.
  returned: success
  type: dict
check_mode:
  description: Whether the task ran in check mode, be it through C(--check) or through the keyword.
  returned: success
  type: bool
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.cluster_layout import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
