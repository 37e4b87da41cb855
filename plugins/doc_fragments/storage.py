_EITHER = r"""
      name:
        description:
          - The disk's name on this VM, of up to 63 characters, in any letter case. V(boot) is the boot disk.
          - It keeps meaning its disk after a detach, a reorder, a snapshot or a storage migration.
        type: str
      slot:
        description:
          - Such as V(scsi1:0), V(nvme0:3), V(sata0:1) or V(ide0:0), on vSphere and Cloud Director.
          - Without one, a disk takes the lowest suitable slot that is free on all the VMs.
        type: str
      state:
        description: V(absent) detaches the disk, which keeps its data.
        type: str
        choices: [present, absent]
        default: present
      destroy:
        description:
          - With C(state=absent), delete the disk. Of a LUN, only the mapping file is deleted.
          - Refused while a VM outside the task holds it. A disk given by its slot alone needs its size too.
        type: bool
        default: false
      sharing:
        description:
          - V(reservations) is for SCSI-3 reservations (WSFC, C(fence_scsi)); V(multi_writer) for RAC, GFS2 and SBD.
          - A shared disk is made once, and attached to every VM of the task at the same slot.
        type: str
        choices: [none, read_only, multi_writer, reservations]
      datastore:
        description: Creation only. The vSphere datastore of the disk or mapping file. Defaults to the VM's, if it suits.
        type: str
      mode:
        description: The vSphere disk mode. A disk that becomes shared defaults to V(independent_persistent).
        type: str
        choices: [persistent, independent_persistent, independent_nonpersistent]
"""

_DISKS = r"""
options:
  disks:
    description:
      - Up to 512 disks. One that is not listed is never touched.
      - A disk is identified by its C(source), else its C(name), else its C(slot).
    type: list
    elements: dict
    suboptions:
      source:
        description: An existing disk to attach, by its datastore path, name or id.
        type: str
      size:
        description: A number and a binary unit, such as V(100GB), V(512 MiB) or V(1.5t). A disk grows, and never shrinks.
        type: str
      size_gb:
        description: The size in GiB, in place of C(size).
        type: float
      type:
        description:
          - V(thin), V(thick) or V(eagerzeroedthick) on vSphere; the disk type on GCE and Huawei Cloud.
          - It cannot change later.
        type: str
      bus:
        description: How the guest reaches a new disk that has no stated slot.
        type: str
        choices: [scsi, nvme, sata, ide, virtio]
      storage_policy:
        description: The storage policy on vSphere, or the storage profile on Cloud Director.
        type: str
        aliases: [storage_profile]
      auto_delete:
        description:
          - Whether the disk dies with its VM. It changes in place.
          - Unset, a new private disk dies with its VM on vSphere and is kept elsewhere; one attached by C(source) is kept.
          - On vSphere and Cloud Director, only M(spindle.virt.vm) honours it.
        type: bool
      replica_zones:
        description: The two zones of a regional disk, on GCE.
        type: list
        elements: str
      force_attach:
        description: Take a regional disk from the VM that holds it, on GCE.
        type: bool
      iops_limit:
        description: The most I/O operations a second. V(0) lifts the limit.
        type: int
"""

_LUNS = r"""
options:
  luns:
    description:
      - Up to 512 LUNs. One that is not listed is never touched, and neither is the data on any.
      - A LUN that has a mapping file keeps it, and all VMs use that one.
    type: list
    elements: dict
    suboptions:
      lun:
        description: The LUN's id as ESXi, Linux, Windows or the array prints it, such as V(naa.6000d31...) or V(36000d31...).
        type: str
      mapping_file:
        description: An existing mapping file, such as V([vmfs1] rdm/quorum.vmdk). With C(lun), it must map that LUN.
        type: str
      compatibility_mode:
        description: A new mapping defaults to V(physical). It cannot change later.
        type: str
        choices: [physical, virtual]
"""


class ModuleDocFragment:
    DOCUMENTATION = _DISKS + _EITHER

    LUNS = _LUNS + _EITHER

    CONTROLLERS = r"""
options:
  controllers:
    description: vSphere controllers to add or change. Those that the disks need are made without this.
    type: list
    elements: dict
    suboptions:
      name:
        description: Such as V(scsi1) or V(nvme0).
        type: str
        required: true
      type:
        description:
          - A new SCSI controller is V(lsilogicsas) if the boot controller is, and V(paravirtual) otherwise.
          - It can change only while the controller is empty.
        type: str
        choices: [paravirtual, lsilogicsas, lsilogic, buslogic, nvme, sata, ide]
      bus_sharing:
        description: Defaults to V(physical) for a controller that gets disks with C(sharing=reservations).
        type: str
        choices: [none, physical, virtual]
"""
