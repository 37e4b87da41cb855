---
# The demo's cluster. Put your own names in a copy, and run: ansible-playbook spindle.virt.cluster -e @copy.yml
clustered_vms_profile: wsfc
clustered_vms_nodes: [sql1, sql2]
clustered_vms_template: windows
clustered_vms_placement:
  cluster: cluster1
  datastore: vmfs1
clustered_vms_node_defaults:
  cpus: 4
  memory: 16GB
  networks:
    - name: VM Network
    - name: heartbeat
clustered_vms_shared_luns:
  - {name: quorum, lun: naa.6000d310000000000000000000000001}
  - {name: data1, lun: naa.6000d310000000000000000000000002}
  - {name: data2, lun: naa.6000d310000000000000000000000003}
