---
- name: Find the disks in the way of the guest's system
  ansible.builtin.include_tasks: "{{ 'windows' if __guest_disks_windows_signs is any else 'linux' }}.yml"
