---
- name: Take the cluster down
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
            clustered_vms_nodes: [node1, node2, node3]
            clustered_vms_state: absent
            clustered_vms_allow_power_off: true

        - name: No node is left, and only boot disks went with them
          ansible.builtin.assert:
            that:
              - clustered_vms_result.vms == {}
              - clustered_vms_result.deleted_disks | rejectattr('boot') == []
              - clustered_vms_result.kept_disks | length >= clustered_vms_result.deleted_disks | length
