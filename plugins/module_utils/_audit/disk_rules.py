"""Rules about how the nodes hold their shared disks."""

from collections.abc import Iterator

from .._model.state import Sharing
from .._vsphere.facts import FLAT, PHYSICAL_RDM, lacks_zeroing
from .._vsphere.new_disks import unsuited
from .clusters import Cluster, Hold, SharedDisk
from .findings import ERROR, WARNING, Finding, by_holders, grouped, labels, named


def slots_differ(cluster: Cluster) -> Iterator[Finding]:
    for disk in cluster.disks:
        slots = grouped(disk.holds, lambda each: each.held.slot)
        if len(slots) > 1:
            usual = max(slots, key=lambda slot: len(slots[slot]))
            strays = [each.node.name for each in disk.holds if each.held.slot != usual]
            where = "; ".join(f"{slot} on {named(each.node.name for each in on)}" for slot, on in slots.items())
            remedy = f"Move it to {usual} on {named(strays)}: state that 'slot' in vm_rdm or vm_disk."
            yield Finding("slots_differ", ERROR, f"{disk.label} is at {where}.", remedy, strays, [disk.label])


def several_mapping_files(cluster: Cluster) -> Iterator[Finding]:
    for disk in cluster.disks:
        files = grouped(disk.holds, lambda each: each.held.disk.id)
        if len(files) > 1:
            usual = max(files.values(), key=len)[0].held.disk
            strays = [each.node.name for each in disk.holds if each.held.disk.id != usual.id]
            sources = named(holds[0].held.disk.source for holds in files.values())
            message = f"{disk.label} has {len(files)} mapping files: {sources}. No file lock guards the LUN."
            remedy = f"Detach the LUN from {named(strays)}, and attach {usual.source} there with vm_rdm."
            yield Finding("several_mapping_files", ERROR, message, remedy, strays, [disk.label])


def sharing_differs(cluster: Cluster) -> Iterator[Finding]:
    """A disk that all its holders share in another way works, unless the cluster is known to need the profile's."""
    profile = cluster.profile

    def works(disk: SharedDisk) -> bool:
        return disk.sharing not in (None, Sharing.NONE) and cluster.stated_profile is None

    for severity, found in grouped(cluster.disks, lambda disk: WARNING if works(disk) else ERROR).items():
        for vms, disks in by_holders(found, lambda each: each.held.sharing is not profile.sharing):
            message = f"On {named(vms)}, the sharing of {named(disks)} is not {profile.sharing} ({profile.name})."
            remedy = f"State 'sharing: {profile.sharing}' in vm_rdm or vm_disk, with the nodes off."
            yield Finding("sharing_differs", severity, message, remedy, vms, disks)


def both_kinds_of_sharing(cluster: Cluster) -> Iterator[Finding]:
    def both(hold: Hold) -> bool:
        return hold.held.sharing is Sharing.RESERVATIONS and bool(hold.held.facts.multi_writer)

    for vms, disks in by_holders(cluster.disks, both):
        message = f"On {named(vms)}, multi-writer and bus sharing are both on for {named(disks)}."
        remedy = "Keep one, with all nodes off: bus sharing for SCSI-3 reservations, or else multi-writer."
        yield Finding("both_kinds_of_sharing", WARNING, message, remedy, vms, disks)


def not_on_every_node(cluster: Cluster) -> Iterator[Finding]:
    def lacking(disk: SharedDisk) -> tuple[str, ...]:
        return tuple(node.name for node in cluster.nodes if not any(each.node is node for each in disk.holds))

    for vms, found in grouped(cluster.disks, lacking).items():
        message = f"Unlike the other nodes, {named(vms)} cannot use {named(labels(found))}: not attached."
        remedy = "Attach it to every node. If it is one node's own disk, move it to a controller that is not shared."
        yield Finding("not_on_every_node", WARNING, message, remedy, vms, labels(found))


def not_eager_zeroed(cluster: Cluster) -> Iterator[Finding]:
    for kind, found in grouped(cluster.disks, lambda each: lacks_zeroing(each.disk) and each.disk.type).items():
        wanted = cluster.profile.vmfs_provisioning
        message = f"The provisioning of {named(labels(found))} is {kind}. On VMFS, a shared disk must be {wanted}."
        command = "--inflatedisk" if kind == "thin" else "--eagerzero"
        remedy = f"With all its holders off, run vmkfstools {command} on it. That keeps its data."
        yield Finding("not_eager_zeroed", ERROR, message, remedy, disks=labels(found))


def unsuited_datastore(cluster: Cluster) -> Iterator[Finding]:
    def objection(disk: SharedDisk) -> str | None:
        datastore = cluster.survey.estate.datastores.get(disk.disk.facts.file.datastore)
        if disk.disk.kind != FLAT or not datastore or len({each.node.host.moid for each in disk.holds}) < 2:
            return None
        why = unsuited(datastore, False, disk.sharing)
        return why and f"{datastore.name} {why}"

    for why, found in grouped(cluster.disks, objection).items():
        message = f"The datastore {why}, and holds {named(labels(found))}."
        remedy = "Move the data to a mapped LUN, vSAN, vVols, or VMFS with clustered VMDK support switched on."
        yield Finding("unsuited_datastore", ERROR, message, remedy, disks=labels(found))


def disk_mode(cluster: Cluster) -> Iterator[Finding]:
    wanted = cluster.profile.disk_mode

    def other_mode(hold: Hold) -> bool:
        return bool(wanted) and hold.held.disk.kind != PHYSICAL_RDM and hold.held.mode != wanted

    for vms, disks in by_holders(cluster.disks, other_mode):
        message = f"On {named(vms)}, the mode of {named(disks)} is not {wanted}, so snapshots and backups fail."
        yield Finding("disk_mode", WARNING, message, f"State 'mode: {wanted}', one node at a time.", vms, disks)


RULES = (
    slots_differ,
    several_mapping_files,
    sharing_differs,
    both_kinds_of_sharing,
    not_on_every_node,
    not_eager_zeroed,
    unsuited_datastore,
    disk_mode,
)
