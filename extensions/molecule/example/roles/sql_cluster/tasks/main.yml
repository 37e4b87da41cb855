---
- name: Build two nodes to the house standard
  ansible.builtin.include_role:
    name: spindle.virt.clustered_vms
  vars:
    clustered_vms_profile: wsfc
    clustered_vms_nodes: ["{{ sql_cluster_name }}-1", "{{ sql_cluster_name }}-2"]
    clustered_vms_template: win2022
    clustered_vms_placement: {cluster: production, datastore: san01}
    clustered_vms_node_defaults:
      cpus: 8
      memory: 64GB
      networks: [{name: databases}]
    clustered_vms_shared_luns: "{{ sql_cluster_luns }}"
