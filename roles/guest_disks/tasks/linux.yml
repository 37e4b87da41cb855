---
- name: Find the disks and name them
  spindle.virt.guest_disk_names:
    disks: "{{ __guest_disks_wishes.disks }}"
    absent: "{{ __guest_disks_wishes.absent }}"
    timeout: "{{ guest_disks_timeout }}"
  register: __guest_disks_named

- name: Return the paths
  ansible.builtin.set_fact:
    guest_disks_found: "{{ __guest_disks_named.disks }}"
