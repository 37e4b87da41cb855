---
argument_specs:
  main:
    short_description: Find each disk inside the guest by its serial and give it a lasting name
    description:
      - On Linux, each named disk and each raw LUN gets a link through udev, with an owner and a mode. This needs root.
      - On Windows, the role finds each disk's number. That side has not been run on Windows.
      - The outcome is in C(guest_disks_found). The role never partitions, formats or writes to a disk.
    options:
      guest_disks_disks:
        description: This VM's disks in a module's result, such as C(result.vms[inventory_hostname].disks).
        type: list
        elements: dict
        required: true
      guest_disks_names:
        description: Names and permissions for single disks.
        type: list
        elements: dict
        default: []
        options:
          name:
            description: Alone, it picks the disk of that name. With C(lun), C(slot) or C(source), it is the name to give.
            type: str
          lun:
            description: Picks a raw LUN by its id.
            type: str
          slot:
            description: Picks the disk that is in this slot now. The name then follows the disk, not the slot.
            type: str
          source:
            description: Picks a disk by its C(source), as the result spells it.
            type: str
          owner:
            description: Overrides O(guest_disks_owner).
            type: str
          group:
            description: Overrides O(guest_disks_group).
            type: str
          mode:
            description: Overrides O(guest_disks_mode).
            type: raw
          state:
            description: V(absent) removes the name from the guest. The disk and its data stay.
            type: str
            choices: [present, absent]
            default: present
      guest_disks_directory:
        description: Where the links go, below C(/dev). Unset, a name stays where it is and a new one goes in C(/dev/disk/by-name).
        type: str
      guest_disks_owner:
        description: The user who owns each named disk, except the boot disk. Unset, it stays as it is.
        type: str
      guest_disks_group:
        description: Their group. Unset, it stays as it is.
        type: str
      guest_disks_mode:
        description: Their permissions, as octal digits in quotes. Unset, they stay as they are.
        type: raw
      guest_disks_timeout:
        description: Seconds to wait for a missing disk after a rescan.
        type: int
        default: 30
