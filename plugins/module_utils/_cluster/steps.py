"""The calls of the public modules that build, change or take down a cluster. Pure.

Each step leaves a state from which the same declaration leads to the rest, so a run may stop anywhere.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from .._model.wishes import State
from .._tasks.convergence import CONSENT
from .._tasks.selection import selected
from .declaration import FINDS_A_NODE, Declaration, Entry
from .layout import Layout

Step = dict[str, Any]  # `title`, `module` and `arguments`


def steps(cluster: Declaration, layout: Layout) -> list[Step]:
    chain = _Chain(cluster, layout)
    return list(chain.take_down() if cluster.taking_down else chain.build())


def _stated(entry: Mapping[str, Any], keys: Iterable[str] | None = None) -> Entry:
    return {key: entry[key] for key in keys or entry if entry.get(key) is not None}


def _found(nodes: Iterable[Entry], *more: str) -> list[Entry]:
    return [_stated(node, (*FINDS_A_NODE, *more)) for node in nodes]


def _to_create(node: Entry, extra: Entry) -> Entry:
    """A node stays off until it has its shared disks."""
    merged = {
        "state": State.STOPPED.value if node["state"] == State.STOPPED else State.PRESENT.value,
        "wait_for_ip_address": None,
        "controllers": [*(node["controllers"] or ()), *extra.get("controllers", ())] or None,
        "advanced_settings": {**(node["advanced_settings"] or {}), **extra.get("advanced_settings", {})} or None,
    }
    return _stated(extra | _stated(node) | merged)


def _to_destroy(entry: Entry) -> Entry:
    by_identity = _stated(entry, ("name", "source", "lun", "mapping_file"))
    return (by_identity or _stated(entry, ("slot", "size", "size_gb"))) | {"state": "absent", "destroy": True}


class _Chain:
    def __init__(self, cluster: Declaration, layout: Layout) -> None:
        self._cluster, self._layout = cluster, layout
        self._staying = _found(cluster.staying)
        self._leaving = [node for node in cluster.leaving if selected(node).key in layout.leaving]

    def _step(self, title: str, module: str, **arguments: Any) -> Step:
        consent = {} if module == "host_lun" else {name: self._cluster.options[name] for name in CONSENT}
        return {"title": title, "module": module, "arguments": _stated(arguments) | consent}

    def build(self) -> Iterator[Step]:
        cluster, layout = self._cluster, self._layout
        nodes = [_to_create(node, extra) for node, extra in zip(cluster.staying, layout.nodes, strict=True)]
        yield self._step("nodes", "vm", vms=nodes)
        yield from self._keep_apart()
        yield from self._release_luns(self._staying)
        pairs = zip((*cluster.disks, *cluster.luns), layout.shared, strict=True)
        entries = [_stated(extra) | _stated(entry) for entry, extra in pairs]
        yield from self._storage(self._staying, entries[: len(cluster.disks)], entries[len(cluster.disks) :])
        yield from self._set_hosts()
        if self._leaving:
            yield self._step("nodes that leave", "vm", vms=_found(self._leaving, "state", "disks"))
        yield self._step("power", "vm", vms=_found(cluster.staying, "state", "wait_for_ip_address"))

    def take_down(self) -> Iterator[Step]:
        """The nodes go last, as the names of the disks and of the rule are found through them."""
        cluster, layout, nodes = self._cluster, self._layout, _found(self._leaving)
        if nodes:
            yield self._step("power", "vm", vms=nodes, state=State.STOPPED.value)
            yield from self._release_luns(nodes)
        doomed = (
            [_to_destroy(each) for each in entries if each["destroy"] or cluster.options["destroy_shared"]]
            for entries in (cluster.disks, cluster.luns)
        )
        if nodes:
            yield from self._storage(nodes, *doomed)
        else:
            yield from self._storage(
                None, *([e for e in each if e.keys() & {"source", "mapping_file"}] for each in doomed)
            )
        if layout.rule_exists:
            state = State.PRESENT if layout.rule_has_outsiders else State.ABSENT
            everyone = _found(cluster.nodes, "state")
            yield self._step("rule", "vm_anti_affinity", rule=layout.rule, vms=everyone, state=state.value)
        yield self._step("nodes", "vm", vms=_found(cluster.nodes, "state", "disks"))

    def _keep_apart(self) -> Iterator[Step]:
        layout = self._layout
        leaving = _found(self._leaving, "state") if layout.rule_lists_vms else []
        if layout.rule and (len(self._staying) > 1 or leaving):
            yield self._step("rule", "vm_anti_affinity", rule=layout.rule, vms=[*self._staying, *leaving])

    def _storage(self, nodes: list[Entry] | None, disks: Sequence[Entry], luns: Sequence[Entry]) -> Iterator[Step]:
        if disks:
            yield self._step("shared disks", "vm_disk", vms=nodes, disks=disks)
        if luns:
            yield self._step("shared LUNs", "vm_rdm", vms=nodes, luns=luns)

    def _set_hosts(self) -> Iterator[Step]:
        luns = self._layout.luns_in_use
        settings = {
            "perennially_reserved": self._cluster.reserves_luns or None,
            "path_policy": self._cluster.options["path_policy"],
        }
        if luns and _stated(settings):
            yield self._step("LUNs on the hosts", "host_lun", vms=self._staying, luns=luns, **settings)

    def _release_luns(self, nodes: list[Entry]) -> Iterator[Step]:
        """The LUN may get VMFS next, which must never be perennially reserved."""
        if self._cluster.reserves_luns and (luns := self._layout.luns_given_up):
            yield self._step(
                "LUNs that the hosts give up", "host_lun", vms=nodes, luns=luns, perennially_reserved=False
            )
