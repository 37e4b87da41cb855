---
- name: Replace the first node, and add shared storage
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
          ansible.builtin.include_role:
            name: spindle.virt.clustered_vms
          vars:
            clustered_vms_nodes: [{name: node1, state: absent}, node2, node3]
            clustered_vms_shared_luns: "{{ later_luns | default([]) }}"
            clustered_vms_shared_disks: "{{ later_disks | default([]) }}"
            clustered_vms_allow_power_off: true

        - name: The node that stays was never stopped
          ansible.builtin.assert:
            that: clustered_vms_result.changes | selectattr('action', 'eq', 'power_off') | map(attribute='vm') == ['node1']
