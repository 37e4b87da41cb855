class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  vcd_url:
    description:
      - The address of Cloud Director, such as V(https://vcd.example.com). A path such as C(/api) is ignored.
      - If unset, E(VCD_URL) is used.
    type: str
  vcd_user:
    description:
      - The Cloud Director user, without the organization.
      - If unset, E(VCD_USER) is used.
    type: str
  vcd_password:
    description:
      - The password of O(vcd_user). A wrong one is tried once.
      - If unset, E(VCD_PASSWORD) is used.
    type: str
  vcd_api_token:
    description:
      - A user's Cloud Director API token. It is used in place of O(vcd_user) and O(vcd_password).
      - The token of a service account does not work, because it changes at each use.
      - If unset, E(VCD_API_TOKEN) is used.
    type: str
  vcd_sys_org:
    description:
      - The Cloud Director organization to log in to, if that is not O(org). System administrators give V(System).
      - If unset, E(VCD_SYS_ORG) is used.
    type: str
  org:
    description:
      - The Cloud Director organization that owns the VDC.
      - If unset, E(VCD_ORG) is used.
    type: str
    aliases: [vcd_org]
  vdc:
    description:
      - The Cloud Director VDC that holds the VMs. It may be left out if the organization has only one.
      - If unset, E(VCD_VDC) is used.
    type: str
    aliases: [vcd_vdc]
"""

    CREATION = r"""
options:
  catalog:
    description:
      - Cloud Director, creation only. The catalog that holds the template, or that a package is uploaded through.
      - Needed only where there are several candidates.
    type: str
  storage_profile:
    description:
      - Cloud Director, creation only. The storage profile of the new VM, in place of the VDC's default.
    type: str
  computer_name:
    description:
      - Cloud Director, creation only. The guest's host name. Stating it turns guest customization on.
      - If unset, it is derived from the VM's name.
    type: str
  consolidate_disks:
    description:
      - Cloud Director, creation only. In a VDC with fast provisioning, turn the new VM into a full copy, so that the
        disks that come from its template can grow.
      - "It needs the right C(vApp: VM Migrate, Force Undeploy, Relocate, Consolidate), and can be slow."
    type: bool
"""
