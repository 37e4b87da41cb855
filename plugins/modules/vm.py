#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: vm
short_description: Create, resize, power and delete VMs
description:
  - Creates VMs from a template, changes them in place, powers and deletes them. A VM is never replaced.
  - An option that is left out is left alone. One marked I(creation only) does nothing to an existing VM.
  - Deleting a VM keeps its shared disks, mapped LUNs and every disk whose C(auto_delete) is false.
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
  - spindle.virt.hardware
  - spindle.virt.storage
  - spindle.virt.storage.controllers
  - spindle.virt.vsphere.placement
  - spindle.virt.vsphere.creation
  - spindle.virt.vcd.creation
  - spindle.virt.gce.creation
  - spindle.virt.huawei.creation
options:
  state:
    description: V(present) leaves the power alone, and a new VM off where the platform can.
    type: str
    choices: [present, started, stopped, absent]
    default: present
  template:
    description: Creation only. The template on vSphere (name or path) and Cloud Director, or the image on GCE and Huawei Cloud.
    type: str
    aliases: [image]
  user_data:
    description: Creation only. Text for cloud-init. It is never shown.
    type: str
  machine_type:
    description: The machine type on GCE, or the flavor on Huawei Cloud. It changes in place, with the VM off.
    type: str
    aliases: [flavor]
  properties:
    description: Guest properties, on Cloud Director. Their values are not shown. For an appliance, use ovf_deploy.
    type: dict
  networks:
    description:
      - The VM's NICs, by position. Missing ones are added, and none is removed.
      - On vSphere, guest customization gives the addresses, to a new VM only. An C(ip) that is known to differ later is refused.
    type: list
    elements: dict
    suboptions:
      name:
        description: The network, port group or subnet.
        type: str
        aliases: [network]
        required: true
      mode:
        description: How the NIC gets its address. V(pool) is for Cloud Director. An C(ip) implies V(static).
        type: str
        choices: [dhcp, static, pool]
      ip:
        description: A static IPv4 address, with or without a prefix length.
        type: str
      netmask:
        description: Its netmask.
        type: str
      gateway:
        description: The default gateway.
        type: str
      dns_servers:
        description: The name servers.
        type: list
        elements: str
      device_type:
        description: The type of a NIC that is added. Defaults to V(vmxnet3).
        type: str
        choices: [vmxnet3, e1000e, e1000]
"""

EXAMPLES = r"""
- name: Two database servers, each with its own data disk
  spindle.virt.vm:
    vms:
      - name: db1
        networks: [{name: VM Network, ip: 192.0.2.11/24, gateway: 192.0.2.1}]
      - name: db2
        networks: [{name: VM Network, ip: 192.0.2.12/24, gateway: 192.0.2.1}]
    template: linux
    cluster: cluster1
    cpus: 4
    memory: 16GB
    advanced_settings: {disk.EnableUUID: true}
    disks:
      - {name: boot, size: 80GB}
      - {name: data, size: 200GB, auto_delete: false}
    state: started

- name: Less memory, with a restart of one VM after the other
  spindle.virt.vm:
    vms: [db1, db2]
    memory: 8GB
    allow_power_off: true

- name: Delete one; its data disk stays
  spindle.virt.vm:
    name: db2
    state: absent
    allow_power_off: true
"""

RETURN = r"""
changes:
  description: What was done, or would be, in order. Each has C(action), C(vm), C(target), C(detail) and C(destructive).
  returned: once there is a plan
  type: list
  elements: dict
plan_id:
  description: Stands for the plan, for O(expected_plan_id).
  returned: once there is a plan
  type: str
failed_vms:
  description: What went wrong, by VM.
  returned: when a write failed
  type: dict
vms:
  description:
    - By name, each VM's C(id), C(uuid), C(power_state), C(cpus), C(memory_bytes), C(ip_address), C(disks) and C(detached_disks).
    - C(disks) is in the platform's order, boot disk first. Each has C(name), C(slot), C(source), C(kind), C(type), C(size_bytes),
      C(boot), C(sharing), C(mode), C(auto_delete), C(iops_limit), C(lun), C(uuid) and C(guest) (C(linux_path), C(serial)).
  returned: success
  type: dict
deleted_disks:
  description: The disks that die with the deleted VMs, each as in RV(vms) and with its C(vm). In check mode too.
  returned: with O(state=absent)
  type: list
  elements: dict
kept_disks:
  description: The disks that outlive them, in the same form.
  returned: with O(state=absent)
  type: list
  elements: dict
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.vm import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
