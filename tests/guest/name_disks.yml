---
- name: Run the role and write down its outcome
  hosts: all
  gather_facts: false
  tasks:
    - name: Try the role
      block:
        - name: Name the disks
          ansible.builtin.include_role:
            name: spindle.virt.guest_disks
        - name: Keep what was found
          ansible.builtin.set_fact:
            outcome: { found: "{{ guest_disks_found }}" }
      rescue:
        - name: Keep the error
          ansible.builtin.set_fact:
            outcome: { error: "{{ ansible_failed_result.msg }}" }

    - name: Write the outcome
      ansible.builtin.copy:
        content: "{{ outcome | to_json }}"
        dest: "{{ outcome_file }}"
        mode: "0600"
      delegate_to: localhost
      check_mode: false
      changed_when: false
      diff: false
