#!/usr/bin/python
# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: guest_disk_names
short_description: Find disks by serial inside a Linux guest and name them through udev
description:
  - The Linux side of the role C(spindle.virt.guest_disks), which is the usual way to call it.
  - It runs inside the guest, as root, and never writes to a disk.
author: The spindle.virt contributors (!UNKNOWN)
requirements: [udev]
attributes:
  check_mode:
    description: Predicts changes. It does not rescan, so a missing disk gives a warning and counts as a change.
    support: full
  diff_mode:
    description: Shows the rule files.
    support: full
options:
  disks:
    description: The disks to find. A setting that is omitted stays as an earlier run left it.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the link. A disk without one is only reported, and may be missing.
        type: str
      serial:
        description: The disk's C(guest.serial) in a module's result.
        type: str
      slot:
        description: Repeated in the result. It plays no part in finding the disk.
        type: str
      size_bytes:
        description: If the guest sees less, it reads the size again. It plays no part in finding the disk.
        type: int
      directory:
        description: Where the link goes, below C(/dev). For a new name, C(/dev/disk/by-name).
        type: str
      owner:
        description: The user who owns the device and its partitions, by name or number.
        type: str
      group:
        description: Their group, by name or number.
        type: str
      mode:
        description: Their permissions, as octal digits in quotes.
        type: raw
  absent:
    description: Names to remove.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds to wait for the disks after a rescan, and again for their names.
    type: int
    default: 30
"""

EXAMPLES = r"""
- name: Give a disk to Oracle ASM
  spindle.virt.guest_disk_names:
    disks:
      - name: data1
        serial: 6000c2982b5df41a25811b07e74971e8
        owner: grid
        group: asmadmin
        mode: "0660"
  become: true
"""

RETURN = r"""
disks:
  description: For each disk, its C(name), C(slot), C(serial), the lasting C(path) and today's C(device).
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._guest.linux import Linux
from ..module_utils._guest.naming import Naming
from ..module_utils._guest.serials import GuestError
from ..module_utils._guest.wishes import checked_name, parse_wish

DISK_OPTIONS = {
    "name": {"type": "str"},
    "serial": {"type": "str"},
    "slot": {"type": "str"},
    "size_bytes": {"type": "int"},
    "directory": {"type": "str"},
    "owner": {"type": "str"},
    "group": {"type": "str"},
    "mode": {"type": "raw"},
}
ARGUMENT_SPEC = {
    "disks": {"type": "list", "elements": "dict", "default": [], "options": DISK_OPTIONS},
    "absent": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "default": 30},
}


def main() -> None:
    module = AnsibleModule(ARGUMENT_SPEC, supports_check_mode=True)
    try:
        wishes = [parse_wish(entry) for entry in module.params["disks"]]
        absent = [checked_name(name) for name in module.params["absent"]]
        result = Naming(Linux(module), wishes, absent, module.check_mode, module.params["timeout"], module.warn).run()
    except GuestError as error:
        module.fail_json(msg=str(error))
    except PermissionError as error:
        module.fail_json(msg=f"{error}. Naming disks needs root: set become: true.")
    module.exit_json(**result)


if __name__ == "__main__":
    main()
