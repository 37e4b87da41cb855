---
requires_ansible: ">=2.19.0"
action_groups:
  all:
    - cluster_layout
    - disk_order
    - host_lun
    - lun_info
    - ovf_deploy
    - ovf_info
    - shared_storage_info
    - vm
    - vm_anti_affinity
    - vm_disk
    - vm_disk_info
    - vm_rdm
