---
argument_specs:
  main:
    short_description: From a declaration to running nodes with shared storage, kept apart
    description:
      - The role plans all its steps before its first write. C(--check --diff) shows that plan, also for nodes that do not exist yet.
      - The provider and the login come from C(module_defaults) for C(group/spindle.virt.all), or from the environment.
      - Run it once for the cluster, usually on C(localhost). The outcome is in the fact C(clustered_vms_result).
    options:
      clustered_vms_nodes:
        description:
          - The cluster's VMs, as in C(vms) of M(spindle.virt.vm). Each is a name, or a dict with what differs for that node.
          - A node with C(state=absent) is deleted, and one with C(state=stopped) is kept off.
        type: list
        elements: raw
        required: true
      clustered_vms_profile:
        description: V(wsfc), V(oracle_rac), V(pacemaker) (SCSI fencing) or V(pacemaker_sbd). It decides how disks are shared.
        type: str
        required: true
      clustered_vms_state:
        description: V(started), V(stopped), V(present), which leaves the power alone, or V(absent), which deletes the nodes.
        type: str
        default: started
      clustered_vms_template:
        description: What missing nodes are made from. Without it, every node must exist.
        type: str
        default: ""
      clustered_vms_placement:
        description: Where the nodes are, in options of M(spindle.virt.vm) such as C(cluster), C(datastore), C(folder), C(vapp) or C(zone).
        type: dict
        default: {}
      clustered_vms_node_defaults:
        description:
          - Further options of M(spindle.virt.vm) for every node, such as C(cpus), C(memory), C(machine_type) or C(networks).
          - Its C(disks) are private, and made once for each node.
        type: dict
        default: {}
      clustered_vms_shared_luns:
        description: Raw LUNs for all nodes (vSphere). Each is an id, or an entry as in C(luns) of M(spindle.virt.vm_rdm).
        type: list
        elements: raw
        default: []
      clustered_vms_shared_disks:
        description: Disks for all nodes, as in C(disks) of M(spindle.virt.vm_disk).
        type: list
        elements: raw
        default: []
      clustered_vms_controllers:
        description:
          - The controllers that shared disks are spread over (vSphere). Each is a name such as V(scsi1), or a dict with C(name) and C(type).
          - Unset, a new cluster gets those of V(scsi1) to V(scsi3) that hold no private disk, and an existing one uses those that it has.
        type: list
        elements: raw
        default: []
      clustered_vms_destroy_shared:
        description: With O(clustered_vms_state=absent), destroy the listed shared disks and mapping files too. A LUN's data always stays.
        type: bool
        default: false
      clustered_vms_keep_apart:
        description: Keep the nodes on different hosts, with a DRS rule, an affinity rule, a spread policy or a server group.
        type: bool
        default: true
      clustered_vms_rule:
        description: That rule's name. Unset, it is the rule that the nodes are in, or else the first node's name with C(-apart).
        type: str
        default: ""
      clustered_vms_perennial_reservation:
        description: For V(wsfc) and V(pacemaker), mark the LUNs perennially reserved on the hosts. This needs C(Host.Config.Storage).
        type: bool
        default: true
      clustered_vms_path_policy:
        description: The path policy of the LUNs on the hosts, as for M(spindle.virt.host_lun). Unset, it stays as it is.
        type: str
        default: ""
      clustered_vms_allow_power_off:
        description: Let the role shut a running node down, for a change that needs it or to delete it.
        type: bool
        default: false
      clustered_vms_allow_cluster_outage:
        description: Let it do so even when no other node is running with the shared disks.
        type: bool
        default: false
      clustered_vms_force:
        description: Cut the power of a node that cannot be shut down, or does not stop within O(clustered_vms_shutdown_timeout).
        type: bool
        default: false
      clustered_vms_shutdown_timeout:
        description: Seconds to wait for a guest to shut down.
        type: int
        default: 300
      clustered_vms_expected_plan_id:
        description: The C(clustered_vms_result.plan_id) of a check run. If the plan is now another, the role fails before its first write.
        type: str
        default: ""
