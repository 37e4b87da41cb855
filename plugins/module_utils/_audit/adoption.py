"""A cluster as variables of the role clustered_vms."""

from typing import Any

from .clusters import Cluster, Node, SharedDisk


def role_variables(cluster: Cluster) -> dict[str, Any]:
    """They state the cluster as it is. The role leaves alone what is not stated, so doubtful disks are left out."""
    stated = [disk for disk in cluster.disks if _is_common(cluster, disk)]
    rule = cluster.rule if cluster.rule and cluster.rule.enabled else None
    variables = {
        "profile": cluster.profile.name,
        "state": "started" if all(node.vm.running for node in cluster.nodes) else "present",
        "nodes": [_node(node) for node in cluster.nodes],
        "shared_luns": [_entry(disk) for disk in stated if disk.disk.lun],
        "shared_disks": [_entry(disk) for disk in stated if not disk.disk.lun],
        **({"rule": rule.name} if rule else {"keep_apart": False}),
    }
    return {f"clustered_vms_{name}": value for name, value in variables.items()}


def _is_common(cluster: Cluster, disk: SharedDisk) -> bool:
    alike = len({(each.held.slot, each.held.disk.id) for each in disk.holds}) == 1
    return alike and len(disk.holds) == len(cluster.nodes) and disk.sharing is cluster.profile.sharing


def _node(node: Node) -> dict[str, Any]:
    """A path outlasts the VM's moid, which changes when it is registered again."""
    if node.name != node.vm.name:
        return {"moid": node.vm.id}
    return {"name": node.name, "folder": node.folder} if node.folder else {"name": node.name, "moid": node.vm.id}


def _entry(shared: SharedDisk) -> dict[str, Any]:
    disk, slot = shared.disk, shared.holds[0].held.slot
    entry = {
        "name": shared.name,
        "lun": disk.lun,
        "source": None if disk.lun else disk.source,
        "slot": slot and str(slot),
        "compatibility_mode": disk.lun and disk.kind.removeprefix("rdm_"),
    }
    return {key: value for key, value in entry.items() if value}
