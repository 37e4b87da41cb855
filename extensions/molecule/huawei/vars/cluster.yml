---
lab_providers: [huawei]
clustered_vms_profile: pacemaker
clustered_vms_nodes: [node1, node2]
clustered_vms_template: linux
clustered_vms_node_defaults: {machine_type: s6.large.2}
clustered_vms_shared_disks:
  - {name: quorum, size: 10GB}
later_disks:
  - {name: data, size: 50GB}
  - {name: quorum, size: 10GB}
expected_sharing: reservations
