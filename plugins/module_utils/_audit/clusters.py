"""Who shares what: VMs that are joined by their disks make a cluster."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .._cluster.profiles import Profile, likely_profile
from .._model.state import Attachment, Disk, Sharing, Vm
from .._vsphere.facts import Controller, Estate, Host


@dataclass(frozen=True)
class Node:
    vm: Vm
    name: str  # within a cluster, namesakes have their moid added
    host: Host
    folder: str | None  # None in a vApp
    windows: bool
    settings: Mapping[str, str]  # keys in lower case


@dataclass(frozen=True)
class KeepApart:
    """A DRS anti-affinity rule."""

    name: str
    enabled: bool
    members: frozenset[str]


@dataclass(frozen=True)
class Survey:
    """All that was read for an audit."""

    nodes: Sequence[Node]
    estate: Estate  # `luns` has the connected hosts in the clusters of those nodes that map a LUN
    rules: Sequence[KeepApart]


@dataclass(frozen=True)
class Hold:
    node: Node
    held: Attachment

    @property
    def controller(self) -> Controller | None:
        slot = self.held.slot
        found: Controller | None = self.node.vm.facts.controller(slot.controller) if slot else None
        return found


@dataclass(frozen=True)
class SharedDisk:
    holds: tuple[Hold, ...]

    @property
    def disk(self) -> Disk:
        return self.holds[0].held.disk

    @property
    def label(self) -> str:
        return str(self.disk.lun or self.disk.source)

    @property
    def name(self) -> str | None:
        """The name that all its holders have for it."""
        names = {each.held.name for each in self.holds}
        return names.pop() if len(names) == 1 else None

    @property
    def sharing(self) -> Sharing | None:
        """None where its holders disagree."""
        ways = {each.held.sharing for each in self.holds}
        return ways.pop() if len(ways) == 1 else None


@dataclass(frozen=True)
class Cluster:
    nodes: tuple[Node, ...]
    disks: tuple[SharedDisk, ...]
    survey: Survey
    stated_profile: Profile | None

    @property
    def name(self) -> str:
        return ", ".join(node.name for node in self.nodes)

    @cached_property
    def profile(self) -> Profile:
        windows = any(node.windows for node in self.nodes)
        ways = Counter(each.held.sharing for disk in self.disks for each in disk.holds if each.held.shared)
        guess = Sharing.RESERVATIONS if windows or any(each.disk.lun for each in self.disks) else Sharing.MULTI_WRITER
        return self.stated_profile or likely_profile(ways.most_common(1)[0][0] if ways else guess, windows)

    @cached_property
    def rule(self) -> KeepApart | None:
        """The one that covers all nodes; an enabled one comes first."""
        ids = {node.vm.id for node in self.nodes}
        covering = (rule for rule in self.survey.rules if len(ids) > 1 and ids <= rule.members)
        return min(covering, key=lambda rule: (not rule.enabled, len(rule.members), rule.name), default=None)

    @cached_property
    def hosts(self) -> list[Host]:
        """Where a node can come to run, as far as those hosts' LUNs were read."""
        computes, estate = {node.host.compute for node in self.nodes}, self.survey.estate
        near = (estate.hosts[moid] for moid in estate.luns if estate.hosts[moid].compute in computes)
        return sorted(near, key=lambda host: host.name)

    def holds_of(self, node: Node) -> list[Hold]:
        return [each for disk in self.disks for each in disk.holds if each.node is node]


def shares(holders: Sequence[Attachment]) -> bool:
    """Whether these attachments of one disk share it, or try to. A non-persistent disk is only ever read."""
    writers = [each for each in holders if each.mode != "independent_nonpersistent"]
    return len(writers) > 1 or any(each.shared for each in holders)


def find_clusters(survey: Survey, profile: Profile | None) -> list[Cluster]:
    holders: dict[str, list[tuple[str, Attachment]]] = {}
    for node in survey.nodes:
        for held in node.vm.attachments:
            holders.setdefault(held.disk.data_key, []).append((node.vm.key, held))
    shared = [holds for holds in holders.values() if shares([held for _key, held in holds])]
    by_key = {node.vm.key: node for node in survey.nodes}
    clusters = []
    for keys in _joined({key for key, _held in holds} for holds in shared):
        nodes = _distinctly_named([by_key[key] for key in keys])
        disks = (_shared_disk(nodes, holds) for holds in shared if holds[0][0] in keys and not _own_boot_disk(holds))
        clusters.append(Cluster(tuple(nodes.values()), tuple(sorted(disks, key=_position)), survey, profile))
    return sorted(clusters, key=lambda cluster: cluster.name)


def _joined(circles: Iterable[set[str]]) -> list[frozenset[str]]:
    group_of: dict[str, frozenset[str]] = {}
    for circle in circles:
        group = frozenset(circle).union(*(group_of.get(key, ()) for key in circle))
        group_of |= dict.fromkeys(group, group)
    return sorted(set(group_of.values()), key=sorted)


def _distinctly_named(nodes: Sequence[Node]) -> dict[str, Node]:
    counts = Counter(node.name.casefold() for node in nodes)
    return {
        node.vm.key: replace(node, name=f"{node.name} ({node.vm.id})") if counts[node.name.casefold()] > 1 else node
        for node in sorted(nodes, key=lambda node: (node.name, node.vm.key))
    }


def _own_boot_disk(holds: Sequence[tuple[str, Attachment]]) -> bool:
    return len(holds) == 1 and holds[0][1].boot


def _shared_disk(nodes: Mapping[str, Node], holds: Sequence[tuple[str, Attachment]]) -> SharedDisk:
    return SharedDisk(tuple(sorted((Hold(nodes[key], held) for key, held in holds), key=lambda each: each.node.name)))


def _position(disk: SharedDisk) -> tuple[object, ...]:
    slot = disk.holds[0].held.slot
    return (0, slot, disk.label) if slot else (1, disk.label)
