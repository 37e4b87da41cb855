---
lab_providers: [vsphere]
clustered_vms_profile: pacemaker_sbd
clustered_vms_nodes: [node1, node2]
clustered_vms_template: linux
clustered_vms_placement: {cluster: cluster1, datastore: vsan1}
clustered_vms_shared_disks:
  - {name: quorum, size: 10GB}
later_disks:
  - {name: data, size: 50GB}
  - {name: quorum, size: 10GB}
expected_sharing: multi_writer
