---
clustered_vms_state: started
clustered_vms_template: ""
clustered_vms_placement: {}
clustered_vms_node_defaults: {}
clustered_vms_shared_luns: []
clustered_vms_shared_disks: []
clustered_vms_controllers: []
clustered_vms_destroy_shared: false
clustered_vms_keep_apart: true
clustered_vms_rule: ""
clustered_vms_perennial_reservation: true
clustered_vms_path_policy: ""
clustered_vms_allow_power_off: false
clustered_vms_allow_cluster_outage: false
clustered_vms_force: false
clustered_vms_shutdown_timeout: 300
clustered_vms_expected_plan_id: ""
