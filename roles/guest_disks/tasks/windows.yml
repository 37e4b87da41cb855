---
- name: Wait for every named disk
  block:
    - name: Rescan and list the disks
      ansible.builtin.script:
        cmd: list_disks.ps1 {{ '' if ansible_check_mode else '-Rescan' }}
      register: __guest_disks_seen
      check_mode: false
      changed_when: false
      until: __guest_disks_seen is failed or ansible_check_mode or not __guest_disks_numbers.problems
      retries: "{{ [guest_disks_timeout | int // 5, 1] | max }}"
      delay: 5
  rescue:
    - name: Say which disks are missing
      ansible.builtin.fail:
        msg: "{{ __guest_disks_numbers.problems | join(' ') if ansible_failed_result.rc | default(1) == 0 else ansible_failed_result }}"

- name: Return the disk numbers
  ansible.builtin.set_fact:
    guest_disks_found: "{{ __guest_disks_numbers.disks }}"
