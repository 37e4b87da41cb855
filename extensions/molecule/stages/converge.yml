---
- name: Build the cluster
  hosts: localhost
  gather_facts: false
  vars_files: ["{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY') }}/vars/cluster.yml"]
  module_defaults:
    group/spindle.virt.all:
      provider: "{{ lab_providers[0] }}"
  roles: [spindle.virt.lab]
  tasks:
    - name: In the lab
      environment: "{{ lab_environment }}"
      block:
        - name: Run the role
          ansible.builtin.import_role:
            name: spindle.virt.clustered_vms

        - name: Every node runs, or would
          ansible.builtin.assert:
            that: clustered_vms_result.vms.values() | map(attribute='power_state') == ['running', 'running']
