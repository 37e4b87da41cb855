---
lab_providers: [gce]
clustered_vms_profile: wsfc
clustered_vms_nodes: [node1, node2]
clustered_vms_template: windows
clustered_vms_node_defaults: {machine_type: n4-standard-2}
clustered_vms_shared_disks:
  - {name: quorum, size: 10GB}
later_disks:
  - {name: data, size: 50GB}
  - {name: quorum, size: 10GB}
expected_sharing: reservations
