class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  provider:
    description: The platform. The connection options of the others are ignored.
    type: str
    choices: [vsphere, vcd, gce, huawei]
    default: vsphere
  validate_certs:
    description:
      - Verify TLS certificates, on uploads and downloads too.
      - No environment variable can switch this off, because AWX sets E(VMWARE_VALIDATE_CERTS) to false by default.
    type: bool
    default: true
  ca_path:
    description:
      - A PEM file with the certificate authorities to trust. A relative path starts at the playbook's directory; for the
        collection's own playbooks, at the working directory.
      - Defaults to E(VMWARE_CA_PATH), E(VCD_CA_PATH), E(GCP_CA_PATH) or E(HW_CA_PATH), by provider.
    type: path
  timeout:
    description: The longest wait, in seconds, for one operation, one lock or one address.
    type: int
    default: 1800
  project:
    description: The project, on GCE (E(GCP_PROJECT)) and Huawei Cloud.
    type: str
  region:
    description: The region, on Huawei Cloud (E(HW_REGION_NAME)).
    type: str
  zone:
    description: The zone of the VMs, on GCE (E(GCP_ZONE)) and Huawei Cloud (E(HW_AVAILABILITY_ZONE)).
    type: str
    aliases: [availability_zone]
"""
