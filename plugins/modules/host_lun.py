#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: host_lun
short_description: Rescan ESXi hosts, and set their LUNs' perennial reservation and path policy
description:
  - Applies the settings on every chosen host that sees the LUN, also in maintenance mode. It needs no downtime.
  - The hosts are those of O(cluster), those in O(hosts), or all in the clusters of O(vms). A standalone ESXi host needs none of these.
  - It fails if a LUN is seen by no host, or not by one in O(hosts) or one that runs a VM of O(vms). For other hosts it warns.
  - It never marks a LUN that holds VMFS as perennially reserved.
author: The spindle.virt contributors (!UNKNOWN)
extends_documentation_fragment:
  - spindle.virt.connection
  - spindle.virt.vsphere
  - spindle.virt.vcd
  - spindle.virt.gce
  - spindle.virt.huawei
  - spindle.virt.task
  - spindle.virt.task.selection
  - spindle.virt.hosts
  - spindle.virt.task.approval
options:
  luns:
    description:
      - Up to 4,096 LUNs. An entry is an id in any spelling, or a dict with C(lun) and its own C(perennially_reserved) or C(path_policy).
      - A LUN with no setting only has to be seen; with O(cluster), by all its hosts.
    type: list
    elements: raw
  perennially_reserved:
    description: Whether hosts skip the LUNs when they boot or rescan, as LUNs with SCSI-3 reservations need.
    type: bool
  path_policy:
    description: V(round_robin), V(most_recently_used) or V(fixed). ESXi's names, such as V(VMW_PSP_RR), work too.
    type: str
  rescan:
    description:
      - V(true) rescans all the hosts on every run. V(false) rescans none.
      - If unset, the hosts that do not see a listed LUN are rescanned when one of them has to see it, or when the run changes that LUN's
        settings elsewhere. So a LUN that is presented to only a part of a cluster causes no rescan on later runs.
    type: bool
"""

EXAMPLES = r"""
- name: Prepare a cluster's hosts for two LUNs of a failover cluster
  spindle.virt.host_lun:
    cluster: cluster1
    luns:
      - naa.6000d310000000000000000000000001
      - {lun: 6000D310000000000000000000000002, path_policy: fixed}
    perennially_reserved: true
    path_policy: round_robin

- name: Rescan two hosts, as after growing a LUN on the array
  spindle.virt.host_lun:
    hosts: [esx1, esx2]
    rescan: true
"""

RETURN = r"""
changes:
  description:
    - What was done, or would be, in order. Each has C(action), C(vm) (null), C(target), C(detail) and C(destructive).
    - The actions are V(rescan), V(set_reservation) and V(set_path_policy).
  returned: once there is a plan
  type: list
  elements: dict
plan_id:
  description: Stands for the plan, for O(expected_plan_id).
  returned: once there is a plan
  type: str
hosts:
  description: The hosts that the task covered.
  returned: success
  type: list
  elements: str
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.host_lun import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
