class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cpus:
    description: The number of CPUs, on vSphere and Cloud Director. It grows on a running VM that allows hot add.
    type: int
  cores_per_socket:
    description: The cores in each socket. It must divide the number of CPUs.
    type: int
  memory:
    description: A number and a binary unit, such as V(16GB). It grows on a running VM that allows hot add.
    type: str
  advanced_settings:
    description: vSphere advanced settings, such as C(disk.EnableUUID). An empty value removes one; others are left alone.
    type: dict
  deletion_protection:
    description: Make the VM refuse deletion. On GCE the platform enforces it; elsewhere only this collection does.
    type: bool
  wait_for_ip_address:
    description: Wait until a running VM reports an address.
    type: bool
    default: false
"""
