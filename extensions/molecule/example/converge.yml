---
- name: Run your role in the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the lab, or find it running
      ansible.builtin.import_role:
        name: spindle.virt.lab
      vars:
        lab_estate: files/estate.yml

    - name: Run your role
      environment: "{{ lab_environment }}"
      ansible.builtin.import_role:
        name: sql_cluster
      vars:
        sql_cluster_name: billing
        sql_cluster_luns: [0000000000000000000000A1, 0000000000000000000000A2]
