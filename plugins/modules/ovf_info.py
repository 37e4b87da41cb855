#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: ovf_info
short_description: Show what an OVF or OVA package offers
description:
  - Reads a package's descriptor, and returns what M(spindle.virt.ovf_deploy) can be told about it.
  - It connects to no platform. The connection options are accepted so that C(module_defaults) can set them, and ignored
    but for O(validate_certs) and O(ca_path).
author: The spindle.virt contributors (!UNKNOWN)
extends_documentation_fragment:
  - spindle.virt.connection
  - spindle.virt.vsphere
  - spindle.virt.vcd
  - spindle.virt.gce
  - spindle.virt.huawei
  - spindle.virt.task.reading
  - spindle.virt.task
  - spindle.virt.package
options:
  deployment_option:
    description: Show the systems, disks and defaults of this deployment option, not of the default one.
    type: str
"""

EXAMPLES = r"""
- name: See what the package offers
  spindle.virt.ovf_info:
    src: "{{ package }}"
  register: offer

- name: List the properties that can be set
  ansible.builtin.debug:
    msg: "{{ offer.properties | selectattr('user_configurable') | map(attribute='key') }}"
"""

RETURN = r"""
product:
  description: The C(name), C(vendor), C(version) and C(full_version).
  returned: success
  type: dict
deployment_options:
  description: Each has C(id), C(label), C(description), and its total C(cpus), C(memory_bytes) and C(disk_bytes).
  returned: success
  type: list
  elements: dict
default_deployment_option:
  description: The one that is used if none is stated, or null.
  returned: success
  type: str
deployment_option:
  description: The one that the other values describe, or null.
  returned: success
  type: str
networks:
  description: Each has C(name), C(description) and C(used), which is whether an adapter connects to it.
  returned: success
  type: list
  elements: dict
properties:
  description:
    - Each has C(key), C(short_key), C(type), C(default), C(required), C(user_configurable), C(password), C(minimum),
      C(maximum), C(choices), C(label), C(description) and C(category).
    - C(minimum) and C(maximum) bound a number's value or a text's length. The default of a secret is null.
  returned: success
  type: list
  elements: dict
disks:
  description: Each has C(id), C(system), C(slot), C(size_bytes) and C(file), which is null for a blank disk.
  returned: success
  type: list
  elements: dict
systems:
  description: The VMs. Each has C(id), C(name), C(guest), C(hardware_versions), C(cpus), C(memory_bytes) and C(networks).
  returned: success
  type: list
  elements: dict
eulas:
  description: The licence texts.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._tasks.as_module import run_as_module
from ..module_utils._tasks.ovf_info import TASK


def main() -> None:
    run_as_module(TASK)


if __name__ == "__main__":
    main()
