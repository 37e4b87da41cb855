"""The audit's result: each cluster with its nodes, disks, findings and role variables."""

from dataclasses import asdict
from typing import Any

from . import disk_rules, lun_rules, node_rules
from .adoption import role_variables
from .clusters import Cluster, Hold, Node, SharedDisk
from .findings import ERROR

RULES = (*lun_rules.RULES, *disk_rules.RULES, *node_rules.RULES)


def audited(cluster: Cluster) -> dict[str, Any]:
    findings = sorted((each for rule in RULES for each in rule(cluster)), key=lambda each: each.severity != ERROR)
    return {
        "name": cluster.name,
        "profile": cluster.profile.name,
        "healthy": not findings,
        "rule": cluster.rule and cluster.rule.name,
        "nodes": [_node(node) for node in cluster.nodes],
        "disks": [_disk(disk) for disk in cluster.disks],
        "findings": [{"cluster": cluster.name, **asdict(each)} for each in findings],
        "role_variables": role_variables(cluster),
    }


def _node(node: Node) -> dict[str, Any]:
    return {
        "name": node.name,
        "id": node.vm.id,
        "folder": node.folder,
        "host": node.host.name,
        "power_state": node.vm.power.value,
        "controllers": {
            each.name: {"type": each.type, "bus_sharing": each.bus_sharing} for each in node.vm.facts.controllers
        },
    }


def _disk(shared: SharedDisk) -> dict[str, Any]:
    disk = shared.disk
    return {
        "id": shared.label,
        "name": shared.name,
        "lun": disk.lun,
        "source": disk.source,
        "kind": disk.kind,
        "type": disk.type,
        "size_bytes": disk.size_bytes,
        "holders": [_holder(each) for each in shared.holds],
    }


def _holder(hold: Hold) -> dict[str, Any]:
    held = hold.held
    return {
        "vm": hold.node.name,
        "slot": held.slot and str(held.slot),
        "controller": held.slot and held.slot.controller,
        "source": held.disk.source,
        "sharing": held.sharing.value,
        "mode": held.mode,
    }
