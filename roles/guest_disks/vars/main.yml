---
__guest_disks_defaults:
  directory: "{{ guest_disks_directory | default(none) }}"
  owner: "{{ guest_disks_owner | default(none) }}"
  group: "{{ guest_disks_group | default(none) }}"
  mode: "{{ guest_disks_mode | default(none) }}"
__guest_disks_wishes: "{{ guest_disks_disks | spindle.virt.guest_disk_wishes(guest_disks_names, __guest_disks_defaults) }}"

# Gathering facts on Windows needs another collection, so the connection's settings count too.
__guest_disks_windows_signs:
  - "{{ ansible_facts.os_family | default('') == 'Windows' }}"
  - "{{ ansible_shell_type | default('') in ['powershell', 'cmd'] }}"
  - "{{ ansible_connection | default('') | split('.') | last in ['winrm', 'psrp'] }}"

__guest_disks_numbers: "{{ __guest_disks_wishes.disks | spindle.virt.guest_disk_numbers(__guest_disks_seen.stdout | from_json) }}"
