#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: ovf_deploy
short_description: Deploy an OVF or OVA appliance and keep it as stated
description:
  - Imports a package on vSphere or Cloud Director. All that the task states holds before the first power-on, and the
    rest stays as the package has it.
  - Later runs correct the stated properties and hardware. They never deploy again, and do not read O(src).
  - A package of several VMs becomes plain VMs called C(<name>-<system id>).
  - Deploying a package accepts its licences. M(spindle.virt.ovf_info) shows them, and the keys to use here.
author: The spindle.virt contributors (!UNKNOWN)
extends_documentation_fragment:
  - spindle.virt.connection
  - spindle.virt.vsphere
  - spindle.virt.vcd
  - spindle.virt.gce
  - spindle.virt.huawei
  - spindle.virt.task
  - spindle.virt.package
  - spindle.virt.task.selection
  - spindle.virt.task.consent
  - spindle.virt.task.approval
  - spindle.virt.hardware
  - spindle.virt.storage
  - spindle.virt.storage.controllers
  - spindle.virt.vsphere.placement
  - spindle.virt.vcd.creation
options:
  checksum:
    description:
      - Creation only. The digest of the file at O(src), such as V(sha256:9f86...). It is computed during the upload, and a
        mismatch aborts the import.
      - That of an C(.ovf) covers only the descriptor. A manifest, if there is one, is always checked.
    type: str
  library:
    description: Creation only. The vSphere content library that holds O(library_item), if several have one of that name.
    type: str
    aliases: [library_name]
  library_item:
    description: Creation only. An OVF template in a vSphere content library, in place of O(src).
    type: str
    aliases: [library_item_name]
  deployment_option:
    description: The package's size or variant. Once the VM exists, any other than the deployed one is refused.
    type: str
  properties:
    description:
      - Values by full key (C(class.key.instance)), or by short key where that is unique. Types, ranges and choices are checked.
      - Passwords, and values whose key looks like a secret's, are never shown.
    type: dict
  enable_hidden_properties:
    description: Allow O(properties) that the package does not mark as user-configurable.
    type: bool
    default: false
  update_password:
    description: Password properties cannot be read back. V(always) writes them, and so reports a change, in every run.
    type: str
    choices: [on_create, always]
    default: on_create
  networks:
    description:
      - The platform's network for each of the package's.
      - At creation, one that is left out needs a network of its own name.
    type: dict
  power_on:
    description:
      - If unset, a new VM is started and an existing one is left alone.
      - V(true) also starts an existing VM. V(false) leaves a new VM off, and never stops one.
    type: bool
  disk_provisioning:
    description: Creation only. How the package's disks are stored. On vSphere it defaults to V(thin).
    type: str
    choices: [thin, thick, eager_zeroed_thick]
  ip_allocation_policy:
    description: Creation only. How vCenter supplies the addresses of a package that has an IP assignment section.
    type: str
    choices: [dhcp, fixed, transient, fixed_allocated]
  ip_protocol:
    description: Creation only. The protocol of those addresses.
    type: str
    choices: [IPv4, IPv6]
"""

EXAMPLES = r"""
- name: Deploy a gateway, with more CPUs and a larger log disk than its size has
  spindle.virt.ovf_deploy:
    name: gateway1
    src: "{{ package }}"
    cluster: cluster1
    datastore: vmfs1
    deployment_option: small
    networks: {Management: VM Network}
    properties:
      guestinfo.hostname: gateway1
      guestinfo.root: "{{ root_password }}"
      ssh: true
    cpus: 4
    disks:
      - {slot: "scsi0:1", size: 20GB}

- name: Later, change a property; the package is not needed
  spindle.virt.ovf_deploy:
    name: gateway1
    properties: {ssh: false}
    allow_power_off: true
"""

RETURN = r"""
changes: {description: "What was done, or would be, as in M(spindle.virt.vm).", returned: once there is a plan, type: list, elements: dict}
plan_id: {description: "Stands for the plan, for O(expected_plan_id).", returned: once there is a plan, type: str}
vms: {description: "Each VM with its disks, as in M(spindle.virt.vm).", returned: success, type: dict}
failed_vms: {description: "What went wrong, by VM.", returned: when a write failed, type: dict}
foreseen: {description: For the next task's O(foreseen)., returned: in check mode with O(foreseen), type: dict}
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.ovf_deploy import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
