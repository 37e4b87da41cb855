---
- name: Look at what your role has built
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Find the lab
      ansible.builtin.import_role:
        name: spindle.virt.lab
      vars:
        lab_estate: files/estate.yml

    - name: Audit the nodes
      environment: "{{ lab_environment }}"
      spindle.virt.shared_storage_info:
        vms: [billing-1, billing-2]
      register: audit

    - name: They form one cluster, which breaks no rule
      ansible.builtin.assert:
        that:
          - audit.clusters | length == 1
          - audit.findings == []
