"""Rules about shared LUNs, as the hosts see them."""

from collections.abc import Iterator

from .._vsphere.facts import Host, Lun
from .clusters import Cluster, SharedDisk
from .findings import ERROR, WARNING, Finding, grouped, labels, named


def _mapped(cluster: Cluster) -> list[SharedDisk]:
    return [each for each in cluster.disks if each.disk.lun]


def _views(cluster: Cluster, disk: SharedDisk) -> list[tuple[Host, Lun]]:
    tables = cluster.survey.estate.luns
    return [(host, tables[host.moid][disk.label]) for host in cluster.hosts if disk.label in tables[host.moid]]


def lun_not_seen(cluster: Cluster) -> Iterator[Finding]:
    def blind(disk: SharedDisk) -> tuple[str, ...]:
        seeing = {host.moid for host, lun in _views(cluster, disk) if not lun.unusable}
        return tuple(host.name for host in cluster.hosts if host.moid not in seeing)

    for hosts, found in grouped(_mapped(cluster), blind).items():
        vms = [node.name for node in cluster.nodes if node.host.name in hosts]
        effect = f"so {named(vms)} cannot use it" if vms else "so no node can move or restart there"
        message = f"{named(hosts)} cannot reach {named(labels(found))}, {effect}."
        remedy = "Present the LUN to every host of the cluster, check its paths, and rescan with host_lun."
        yield Finding("lun_not_seen", ERROR if vms else WARNING, message, remedy, vms, labels(found), hosts)


def lun_numbers_differ(cluster: Cluster) -> Iterator[Finding]:
    """A mapping file names its LUN by the vml id, which holds the LUN number (KB 1016210)."""

    def deviating(disk: SharedDisk) -> tuple[str, ...]:
        views = _views(cluster, disk)
        usual = max(grouped(views, lambda view: view[1].uuid).values(), key=len, default=[])
        return tuple(view[0].name for view in views if view not in usual)

    for hosts, found in grouped(_mapped(cluster), deviating).items():
        message = (
            f"The LUN number of {named(labels(found))} on {named(hosts)} differs from that on the other hosts. "
            "A node can start, or arrive by vMotion, on only some of them."
        )
        remedy = "Present the LUN under one number to all hosts, rescan, and map it again (KB 1016210)."
        yield Finding("lun_numbers_differ", ERROR, message, remedy, disks=labels(found), hosts=hosts)


def not_perennially_reserved(cluster: Cluster) -> Iterator[Finding]:
    def unmarked(disk: SharedDisk) -> tuple[str, ...]:
        return tuple(host.name for host, lun in _views(cluster, disk) if not lun.perennially_reserved)

    in_use = cluster.survey.estate.in_use
    reserved = [each for each in _mapped(cluster) if cluster.profile.perennial_reservation and each.label not in in_use]
    for hosts, found in grouped(reserved, unmarked).items():
        message = f"Boots and rescans of {named(hosts)} can stall: no perennial reservation of {named(labels(found))}."
        remedy = "Run host_lun with 'perennially_reserved: true'. It needs no downtime."
        yield Finding("not_perennially_reserved", WARNING, message, remedy, disks=labels(found), hosts=hosts)


def lun_holds_vmfs(cluster: Cluster) -> Iterator[Finding]:
    for disk in _mapped(cluster):
        if use := cluster.survey.estate.in_use.get(disk.label):
            remedy = "Find out at once whether the guests or the hosts own the LUN, and take it from the others."
            message = f"{disk.label} {use}, which the guests can overwrite."
            yield Finding("lun_holds_vmfs", ERROR, message, remedy, disks=[disk.label])


def compatibility_mode(cluster: Cluster) -> Iterator[Finding]:
    profile = cluster.profile
    allowed = {f"rdm_{mode}" for mode in profile.lun_modes}
    if found := [disk for disk in _mapped(cluster) if any(each.held.disk.kind not in allowed for each in disk.holds)]:
        message = f"{profile.name} needs {' or '.join(profile.lun_modes)} mode for {named(labels(found))}."
        remedy = "Destroy the mapping on all nodes with vm_rdm, which leaves the LUN's data, and map the LUN again."
        yield Finding("compatibility_mode", ERROR, message, remedy, disks=labels(found))


RULES = (lun_holds_vmfs, lun_not_seen, lun_numbers_differ, not_perennially_reserved, compatibility_mode)
