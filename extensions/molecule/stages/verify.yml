---
- name: Start both nodes from cold, when mistakes in sharing show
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
        - name: Stop them and start them
          spindle.virt.vm:
            vms: [node2, node3]
            state: "{{ item }}"
          loop: [stopped, started]
          register: cycle

        - name: Both run, with the same shared disks in the same slots
          vars:
            nodes: "{{ cycle.results[-1].vms }}"
            on_node2: "{{ nodes.node2.disks | rejectattr('sharing', 'eq', 'none') | sort(attribute='name') }}"
            on_node3: "{{ nodes.node3.disks | rejectattr('sharing', 'eq', 'none') | sort(attribute='name') }}"
          ansible.builtin.assert:
            that:
              - cycle.results | map(attribute='changed') == [true, true]
              - nodes.values() | map(attribute='power_state') == ['running', 'running']
              - on_node2 | map(attribute='name') == ['data', 'quorum']
              - on_node2 | map(attribute='sharing') | unique == [expected_sharing]
              - on_node2 == on_node3
