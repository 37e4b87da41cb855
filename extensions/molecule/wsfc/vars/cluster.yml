---
lab_providers: [vsphere]
clustered_vms_profile: wsfc
clustered_vms_nodes: [node1, node2]
clustered_vms_template: windows
clustered_vms_shared_luns:
  - {name: quorum, lun: naa.6000d310000000000000000000000001}
later_luns:
  - {name: data, lun: naa.6000d310000000000000000000000002}
  - {name: quorum, lun: naa.6000d310000000000000000000000001}
expected_sharing: reservations
