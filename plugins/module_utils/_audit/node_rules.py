"""Rules about the nodes: their controllers, their settings, and where they run."""

from collections.abc import Iterator

from .._cluster.profiles import ENABLE_UUID
from .._model.state import Sharing
from .._vsphere.facts import PHYSICAL_RDM, Controller
from .clusters import Cluster, Node
from .findings import ERROR, WARNING, Finding, by_holders, grouped, named

_SPELLINGS = {"TRUE": ("true", "1", "yes"), "FALSE": ("false", "0", "no")}


def _is(node: Node, key: str, value: str) -> bool:
    if key == ENABLE_UUID:  # it also has a field of its own
        return bool(node.vm.facts.shows_disk_uuids)
    return node.settings.get(key.lower(), "").lower() in _SPELLINGS[value]


def _names(nodes: list[Node]) -> list[str]:
    return [node.name for node in nodes]


def _controllers(cluster: Cluster, node: Node) -> list[Controller]:
    return list(dict.fromkeys(filter(None, (each.controller for each in cluster.holds_of(node)))))


def _in_one_box(cluster: Cluster) -> bool:
    """Virtual bus sharing works only while all nodes stay on one host."""
    buses = {each.bus_sharing for node in cluster.nodes for each in _controllers(cluster, node)}
    return buses == {"virtual"} and len({node.host.moid for node in cluster.nodes}) == 1


def boot_disk_shared(cluster: Cluster) -> Iterator[Finding]:
    if nodes := [node for node in cluster.nodes if any(each.boot and each.shared for each in node.vm.attachments)]:
        message = f"The boot disk of {named(_names(nodes))} is on a shared bus, or is multi-writer."
        remedy = (
            "Give the shared disks a controller of their own, and switch sharing off for the boot disk and its bus."
        )
        yield Finding("boot_disk_shared", ERROR, message, remedy, _names(nodes))


def on_boot_controller(cluster: Cluster) -> Iterator[Finding]:
    boots = {
        node.name: each.slot.controller
        for node in cluster.nodes
        for each in node.vm.attachments
        if each.boot and each.slot and not each.shared
    }
    for vms, disks in by_holders(
        cluster.disks, lambda each: each.controller and each.controller.name == boots.get(each.node.name)
    ):
        message = f"On {named(vms)}, the boot controller also holds {named(disks)}."
        remedy = "Move shared disks to a controller of their own: state another 'slot'."
        yield Finding("on_boot_controller", WARNING, message, remedy, vms, disks)


def controller_type(cluster: Cluster) -> Iterator[Finding]:
    profile = cluster.profile

    def unsupported(node: Node) -> tuple[str, ...]:
        found = (each for each in _controllers(cluster, node) if each.type not in profile.controller_types)
        return tuple(f"{each.name} is {each.type}" for each in found)

    for what, nodes in grouped(cluster.nodes, unsupported).items():
        message = f"On {named(_names(nodes))}, {named(what)}, which {profile.name} does not support."
        remedy = f"Move the shared disks to a {profile.controller_types[0]} controller, one node at a time."
        yield Finding("controller_type", WARNING, message, remedy, _names(nodes))


def virtual_bus_sharing(cluster: Cluster) -> Iterator[Finding]:
    nodes = [
        node for node in cluster.nodes if any(each.bus_sharing == "virtual" for each in _controllers(cluster, node))
    ]
    if nodes:
        message = f"Bus sharing is virtual on {named(_names(nodes))}, which works only with all nodes on one host."
        remedy = "For production, state 'bus_sharing: physical' in 'controllers', with all nodes off."
        yield Finding("virtual_bus_sharing", WARNING if _in_one_box(cluster) else ERROR, message, remedy, _names(nodes))


def snapshots(cluster: Cluster) -> Iterator[Finding]:
    def severity(node: Node) -> str | None:
        held = (each.held for each in cluster.holds_of(node))
        affected = any(each.sharing is Sharing.RESERVATIONS or each.disk.facts.chain for each in held)
        return (ERROR if affected else WARNING) if node.vm.facts.has_snapshot else None

    for level, nodes in grouped(cluster.nodes, severity).items():
        effect = "which its shared disks cannot have" if level == ERROR else "which blocks changes to its disks"
        remedy = "Remove the snapshots, and back the shared disks up from inside the guests."
        yield Finding(
            "snapshots", level, f"There is a snapshot of {named(_names(nodes))}, {effect}.", remedy, _names(nodes)
        )


def change_tracking(cluster: Cluster) -> Iterator[Finding]:
    def tracks(node: Node) -> bool:
        held = (each.held for each in cluster.holds_of(node))
        return node.vm.facts.tracks_changes and any(
            each.sharing is Sharing.RESERVATIONS or not _is(node, f"{each.slot}.ctkEnabled", "FALSE") for each in held
        )

    if vms := _names(list(filter(tracks, cluster.nodes))):
        message = f"Changed block tracking is on for {named(vms)}. Its lock can keep a second node from starting."
        remedy = "Set the advanced setting ctkEnabled to false, and keep backup software from switching it on again."
        yield Finding("change_tracking", ERROR, message, remedy, vms)


def advanced_settings(cluster: Cluster) -> Iterator[Finding]:
    def lacking(node: Node) -> tuple[str, ...]:
        virtual_disks = any(each.held.disk.kind != PHYSICAL_RDM for each in cluster.holds_of(node))
        wanted = cluster.profile.advanced_settings((each.name for each in _controllers(cluster, node)), virtual_disks)
        return tuple(f"{key}={value}" for key, value in wanted.items() if not _is(node, key, value))

    for settings, nodes in grouped(cluster.nodes, lacking).items():
        message = f"{cluster.profile.name} needs {named(settings)}, which is not set on {named(_names(nodes))}."
        remedy = "State it in 'advanced_settings' of the module vm. Each node must be off for that."
        yield Finding("advanced_settings", WARNING, message, remedy, _names(nodes))


def nodes_on_one_host(cluster: Cluster) -> Iterator[Finding]:
    for host, nodes in grouped(cluster.nodes, lambda node: node.host.name).items():
        if len(nodes) > 1 and not _in_one_box(cluster):
            severity = ERROR if sum(node.vm.running for node in nodes) > 1 else WARNING
            message = f"{named(_names(nodes))} are on the same host, {host}, and would fail together."
            remedy = "Migrate them to different hosts, and keep them apart with vm_anti_affinity."
            yield Finding("nodes_on_one_host", severity, message, remedy, _names(nodes), hosts=[host])


def not_kept_apart(cluster: Cluster) -> Iterator[Finding]:
    computes = {node.host.compute for node in cluster.nodes}
    drs_places_them = len(cluster.nodes) > 1 and len(computes) == 1 and cluster.nodes[0].host.clustered
    if drs_places_them and not _in_one_box(cluster) and not (cluster.rule and cluster.rule.enabled):
        state = f"The DRS rule '{cluster.rule.name}' is disabled" if cluster.rule else "No DRS rule covers all nodes"
        message = f"{state}, so DRS or HA may put two of them on one host."
        yield Finding("not_kept_apart", WARNING, message, "Run vm_anti_affinity with all the nodes in 'vms'.")


def too_many_nodes(cluster: Cluster) -> Iterator[Finding]:
    datastores = [cluster.survey.estate.datastores.get(each.disk.facts.file.datastore) for each in cluster.disks]
    limit = cluster.profile.node_limit(all(each and each.type == "VSAN" for each in datastores))
    if (count := max((len(each.holds) for each in cluster.disks), default=0)) > limit:
        message = f"{count} nodes share a disk, and {cluster.profile.name} supports {limit}."
        yield Finding("too_many_nodes", ERROR, message, "Remove nodes, or split the cluster.")


def single_node(cluster: Cluster) -> Iterator[Finding]:
    if len(cluster.nodes) == 1 and cluster.disks:
        message = f"{cluster.name} is set up to share disks, but no other VM that this login sees holds them."
        remedy = (
            "Attach them to its partner. If it has none, state 'sharing: none', which lets it have snapshots again."
        )
        yield Finding("single_node", WARNING, message, remedy, [cluster.name])


RULES = (
    boot_disk_shared,
    on_boot_controller,
    controller_type,
    virtual_bus_sharing,
    snapshots,
    change_tracking,
    advanced_settings,
    nodes_on_one_host,
    not_kept_apart,
    too_many_nodes,
    single_node,
)
