class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Sends no write, and predicts the changes of a real run.
    support: full
  diff_mode:
    description: Shows the plan, a line for each change.
    support: full
  idempotent:
    description: A second run changes nothing.
    support: full
  action:
    description: Runs in the controller's process when the task is local, and as an ordinary module otherwise.
    support: full
  async:
    description: Can run with C(async), as an ordinary module.
    support: full
"""

    # Listed before the fragment above, whose attributes it overrides.
    READING = r"""
options: {}
attributes:
  check_mode:
    description: It only reads, so check mode gives the same result.
    support: full
  diff_mode:
    description: It has no plan to show.
    support: N/A
  idempotent:
    description: It changes nothing.
    support: full
"""

    SELECTION = r"""
options:
  name:
    description: The VM's name. It must be unambiguous within O(folder), O(vapp), O(datacenter) or O(zone).
    type: str
    aliases: [vm_name]
  uuid:
    description: The VM's id in place of its name. On vSphere, its instance UUID or BIOS UUID.
    type: str
  moid:
    description: The VM's managed object id on vSphere, such as V(vm-42), in place of its name.
    type: str
  folder:
    description:
      - The vSphere folder that holds the VM, such as V(/dc1/vm/prod) or V(prod). Its subfolders are not searched.
      - It makes the lookup direct, however large the inventory.
    type: str
    aliases: [vm_folder]
  vapp:
    description: The vApp that holds the VM, on Cloud Director.
    type: str
  vms:
    description:
      - Up to 5,000 VMs, planned together and changed side by side.
      - An entry is a name, or a dict with C(name) and whatever differs for that VM. Its C(disks), C(luns) and
        C(controllers) add to the task's.
    type: list
    elements: raw
"""

    CONSENT = r"""
options:
  allow_power_off:
    description:
      - Allow a change that needs a running VM off, deleted, or parted from a disk for a while.
      - VMs are shut down one at a time and started again, also after an error.
    type: bool
    default: false
  allow_cluster_outage:
    description: Also allow such a change when it leaves no running VM with one of its shared disks.
    type: bool
    default: false
  force:
    description: Cut the power of a VM that cannot be shut down, or does not stop within O(shutdown_timeout).
    type: bool
    default: false
  shutdown_timeout:
    description: The seconds that a guest gets to shut down.
    type: int
    default: 300
"""

    APPROVAL = r"""
options:
  expected_plan_id:
    description: The C(plan_id) that a check run returned. If the plan is now another, the task fails before any write.
    type: str
  foreseen:
    description:
      - For check mode only, to plan a chain of tasks on VMs that do not exist yet.
      - Give V({}) to the first task, and to each later one the C(foreseen) that the one before returned.
    type: dict
"""
