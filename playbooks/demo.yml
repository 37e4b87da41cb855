---
- name: Build a Windows failover cluster in the lab
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files: [vars/demo.yml]
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    lab_directory: "{{ __demo_directory.path }}"
    lab_lifetime_minutes: 10
  tasks:
    - name: Make a directory for this lab
      ansible.builtin.tempfile:
        state: directory
        prefix: spindle-demo-
      check_mode: false
      changed_when: false
      register: __demo_directory

    - name: Run the demo
      block:
        - name: Start a simulated vCenter
          ansible.builtin.import_role:
            name: spindle.virt.lab

        - name: Work in the lab, whatever the shell's variables say
          environment: "{{ lab_environment }}"
          block:
            - name: Build the cluster
              ansible.builtin.import_role:
                name: spindle.virt.clustered_vms

            - name: Show the shared LUNs
              ansible.builtin.debug:
                msg: "{{ clustered_vms_result.vms | spindle.virt.shared_disk_table }}"

            - name: Run the same declaration again
              ansible.builtin.import_role:
                name: spindle.virt.clustered_vms

            - name: Show that nothing was left to do
              ansible.builtin.debug:
                msg: "Second run: changed={{ clustered_vms_result.changes | length }}"
              failed_when: clustered_vms_result.changed and not ansible_check_mode
      always:
        - name: Stop the simulated vCenter
          ansible.builtin.include_role:
            name: spindle.virt.lab
          vars:
            lab_state: stopped
