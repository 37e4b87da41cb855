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
    description: Guest properties, on Cloud Director. Their values are not shown. For an appliance, use M(spindle.virt.ovf_deploy).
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
  description: What was done, or would be, in order.
  returned: once there is a plan
  type: list
  elements: dict
  contains:
    action: {description: "Such as V(create_vm), V(create), V(attach), V(detach) or V(power_off).", type: str}
    vm: {description: "The VM's name, or null for a change that belongs to none.", type: str}
    target: {description: "The disk, controller, setting or rule; V(vm) for the VM itself.", type: str}
    detail: {description: The change in words., type: str}
    destructive: {description: Whether it destroys or interrupts something., type: bool}
plan_id:
  description: Stands for the plan, for O(expected_plan_id).
  returned: once there is a plan
  type: str
vms:
  description: Each VM under its name, with these keys. In check mode, what the server will choose is null.
  returned: success
  type: dict
  contains:
    id: {description: Its id on the platform., type: str}
    uuid: {description: Its UUID., type: str}
    power_state: {description: "V(running), V(stopped) or V(suspended).", type: str}
    cpus: {description: The number of CPUs., type: int}
    memory_bytes: {description: Its memory., type: int}
    ip_address: {description: "Its address, or null.", type: str}
    disks:
      description: In the platform's order, boot disk first. What does not apply to a disk is null.
      type: list
      elements: dict
      contains:
        name: {description: Its name on this VM., type: str}
        slot: {description: "Such as V(scsi1:0).", type: str}
        source: {description: "Its datastore path, name or id, as an entry of O(disks) takes it.", type: str}
        kind: {description: "The platform's kind of disk, such as V(rdm_physical).", type: str}
        type: {description: Its provisioning or disk type., type: str}
        size_bytes: {description: Its size., type: int}
        boot: {description: Whether it is the boot disk., type: bool}
        sharing: {description: "V(none), V(read_only), V(multi_writer) or V(reservations).", type: str}
        mode: {description: The vSphere disk mode., type: str}
        auto_delete: {description: Whether it dies with the VM., type: bool}
        iops_limit: {description: The most I/O operations a second., type: int}
        lun: {description: The id of a mapped LUN., type: str}
        uuid: {description: The disk's UUID., type: str}
        guest: {description: "C(linux_path) and C(serial), the stable ways to find it from inside.", type: dict}
    detached_disks:
      description: The named disks that were detached from it, in the same form.
      type: list
      elements: dict
deleted_disks:
  description: The disks that die with the deleted VMs, each as in RV(vms.disks) and with its C(vm). In check mode too.
  returned: with O(state=absent)
  type: list
  elements: dict
kept_disks:
  description: The disks that outlive them, in the same form.
  returned: with O(state=absent)
  type: list
  elements: dict
failed_vms: {description: "What went wrong, by VM.", returned: when a write failed, type: dict}
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.vm import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
