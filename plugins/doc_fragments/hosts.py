class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cluster:
    description: The vSphere cluster. Give only one of O(cluster), O(hosts) and O(vms).
    type: str
    aliases: [cluster_name]
  hosts:
    description: Up to 2,500 ESXi hosts, by their names in vCenter. The part before the first dot will do if it is unambiguous.
    type: list
    elements: str
    aliases: [esxi_hostname]
"""
