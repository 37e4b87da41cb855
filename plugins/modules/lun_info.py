#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: lun_info
short_description: Report which LUNs are free, hold VMFS or are mapped to VMs
description:
  - Lists the LUNs that vSphere hosts see, what uses each, and which hosts lack it. It changes nothing, and does not rescan.
  - It covers the hosts of O(cluster), those in O(hosts), or those in the clusters of O(vms). With none of these, it covers all.
  - V(free) means that nothing this login can see in vSphere uses the LUN. It may still hold a guest's data.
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
  - spindle.virt.hosts
options:
  luns:
    description: Only these LUNs, up to 4,096, by any spelling of their ids. The task fails if no host sees one of them.
    type: list
    elements: raw
  state:
    description: Only the LUNs in this state.
    type: str
    choices: [free, mapped, vmfs, unusable]
  read_partitions:
    description:
      - Read the partition tables of the LUNs that seem free. Only that shows a boot LUN, or a datastore of another vCenter.
      - It can be slow if a cluster outside vSphere has reserved such a LUN.
    type: bool
    default: true
  multipathing:
    description: Also report each host's paths and path policy. On large clusters this is slow.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Find the free LUNs of a cluster
  spindle.virt.lun_info:
    cluster: cluster1
    state: free
  register: found

- name: Show those that every host sees
  ansible.builtin.debug:
    msg: "{{ found.luns | rejectattr('missing_on') | map(attribute='lun') }}"

- name: Look a LUN up by the id that Linux prints, with its paths
  spindle.virt.lun_info:
    luns: ["36000d310000000000000000000000001"]
    multipathing: true
"""

RETURN = r"""
hosts:
  description: The hosts that were read.
  returned: success
  type: list
  elements: str
luns:
  description: By id, or in the order of O(luns).
  returned: success
  type: list
  elements: dict
  contains:
    lun: {description: The canonical name., type: str}
    display_name: {description: Its label on the first host., type: str}
    size_bytes: {description: Its size on the first host., type: int}
    state: {description: "V(free), V(mapped), V(vmfs) or V(unusable).", type: str}
    reason: {description: "Why it must not be mapped, or null.", type: str}
    datastore: {description: "The VMFS datastore on it, or null.", type: str}
    vms:
      description: The VMs that map it, on any host. Each has C(name), C(id), C(slot), C(mapping_file), C(compatibility_mode) and C(sharing).
      type: list
      elements: dict
    hosts: {description: The hosts that see it., type: list, elements: str}
    missing_on: {description: The hosts that do not., type: list, elements: str}
    unusable_on: {description: The hosts that see it but cannot map it., type: list, elements: str}
    perennially_reserved_on: {description: The hosts that have it perennially reserved., type: list, elements: str}
    vml_ids: {description: Its vml ids. More than one means that its LUN number differs between hosts., type: list, elements: str}
    multipathing:
      description: By host, C(path_policy), C(paths) and C(working_paths).
      returned: with O(multipathing=true)
      type: dict
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.lun_info import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
