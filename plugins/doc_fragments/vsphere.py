class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  hostname:
    description: The vCenter or standalone ESXi host. Defaults to E(VMWARE_HOST).
    type: str
  port:
    description: Its port. Defaults to E(VMWARE_PORT), then 443.
    type: int
  username:
    description: The vSphere user. Defaults to E(VMWARE_USER).
    type: str
    aliases: [user, admin]
  password:
    description: That user's password. Defaults to E(VMWARE_PASSWORD).
    type: str
    aliases: [pass, pwd]
  proxy_host:
    description: An HTTP proxy for vSphere. Defaults to E(VMWARE_PROXY_HOST).
    type: str
  proxy_port:
    description: Its port. Defaults to E(VMWARE_PROXY_PORT).
    type: int
  datacenter:
    description: The vSphere datacenter, by name or path. Nothing outside it is touched.
    type: str
    aliases: [datacenter_name]
"""

    PLACEMENT = r"""
options:
  cluster:
    description:
      - Creation only. The vSphere cluster. The new VMs of one task are spread over its hosts.
      - Defaults to the template's cluster, or to the only one.
    type: str
    aliases: [cluster_name]
  esxi_hostname:
    description: Creation only. The ESXi host.
    type: str
    aliases: [host, esxi_host]
  resource_pool:
    description: Creation only. The vSphere resource pool, by name or by the end of its path.
    type: str
    aliases: [pool]
  datastore:
    description:
      - Creation only. The vSphere datastore, or a datastore cluster, of which the emptiest member is taken.
      - Defaults to the template's datastore, or to the only one.
    type: str
    aliases: [datastore_cluster]
"""

    CREATION = r"""
options:
  customization_spec:
    description: Creation only. The name of a guest customization spec in vCenter. Addresses in O(networks) replace its own.
    type: str
"""
