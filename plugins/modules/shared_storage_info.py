#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: shared_storage_info
short_description: Find the vSphere VMs that share disks, and audit them
description:
  - Finds the guest clusters that have a node in O(vms), or on the hosts of O(cluster) or O(hosts). With none of these, it finds all.
  - VMs that share a LUN or a virtual disk, directly or through others, are one cluster, wherever they run.
  - It reports each broken rule with its remedy, and the variables with which the role C(spindle.virt.clustered_vms) adopts the cluster.
  - It changes nothing. The playbook C(spindle.virt.audit) turns its result into an HTML page.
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
  profile:
    description: Hold all clusters to this profile's rules. If unset, each cluster's way of sharing and guest OS decide.
    type: str
    choices: [wsfc, oracle_rac, pacemaker, pacemaker_sbd]
"""

EXAMPLES = r"""
- name: Two VMs to work on
  spindle.virt.vm:
    vms: [node1, node2]
    template: windows

- name: Let them share a LUN
  spindle.virt.vm_rdm:
    vms: [node1, node2]
    luns: [{lun: naa.6000d310000000000000000000000001, sharing: reservations}]

- name: Audit all guest clusters in a vSphere cluster
  spindle.virt.shared_storage_info:
    cluster: cluster1
  register: audit

- name: Show what to do
  ansible.builtin.debug:
    msg: "{{ item.message }} {{ item.remedy }}"
  loop: "{{ audit.findings }}"
  loop_control:
    label: "{{ item.rule }}"
"""

RETURN = r"""
clusters:
  description: The guest clusters, by name.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: Its nodes' names., type: str}
    profile: {description: The profile whose rules were applied., type: str}
    healthy: {description: Whether it has no finding., type: bool}
    rule: {description: "The DRS anti-affinity rule that covers all nodes, or null.", type: str}
    nodes:
      description: Each has C(name), C(id), C(folder), C(host), C(power_state) and C(controllers).
      type: list
      elements: dict
    disks:
      description:
        - The shared disks. Each has C(id) (its LUN or path), C(name), C(lun), C(source), C(kind), C(type), C(size_bytes) and C(holders).
        - A holder has C(vm), C(slot), C(controller), C(source), C(sharing) and C(mode).
      type: list
      elements: dict
    findings: {description: Its part of RV(findings)., type: list, elements: dict}
    role_variables: {description: The cluster as variables of the role C(spindle.virt.clustered_vms)., type: dict}
findings:
  description:
    - The broken rules, by cluster, errors first.
    - Each has C(cluster), C(rule), C(severity) (V(error) or V(warning)), C(message), C(remedy), and the C(vms), C(disks) and C(hosts) at fault.
  returned: success
  type: list
  elements: dict
gaps:
  description: What could not be audited, such as disconnected hosts, a sentence each.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.shared_storage_info import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
