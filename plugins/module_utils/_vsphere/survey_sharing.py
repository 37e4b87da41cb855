"""Reads what an audit needs: the disks of all VMs that might share, and everything else only of those that do."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from pyVmomi import vim

from .._audit.clusters import KeepApart, Node, Survey, shares
from .._model.state import Attachment
from .._model.wishes import VmWish
from .devices import DEVICES
from .facts import Estate, Host
from .groups import anti_affinity_rules
from .holders import Holders
from .inventory import Inventory
from .luns import Luns
from .session import Properties
from .survey_scope import Scopes
from .vms import VM_PATHS, read_vm, settings_of


class SharingSurvey:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._session = inventory.session
        self._luns = Luns(inventory)
        self._holders = Holders(inventory, self._luns)
        self.offline: Sequence[Host] = ()  # hosts of the nodes' clusters that could not be read
        self.unreadable: list[str] = []  # VMs that have no configuration

    def of_hosts(self, hosts: Sequence[Host]) -> Survey:
        references = self._session.references(vim.HostSystem, (host.moid for host in hosts))
        found = self._session.retrieve(references, {vim.HostSystem: ["vm"]})
        ours = {vm._moId for host in found for vm in host.get("vm", ())}
        self._holders.search_for_sharers(moid for host in hosts for moid in host.datastores)
        disks = {moid: held for moid, held in self._holders.disks_by_vm.items() if moid in ours}
        self._holders.search_for(each.disk for held in disks.values() for each in held if each.disk.lun)
        return self.of_vms({moid for moid, held in disks.items() if any(map(self._sharers, held))})

    def of_vms(self, moids: Collection[str]) -> Survey:
        """These VMs, and all that are joined to them by disks, wherever they run."""
        nodes: list[Node] = []
        asked: set[str] = set()
        while missing := set(moids) - asked:
            asked |= missing
            nodes += (new := self._nodes(missing))
            held = [each for node in new for each in node.vm.attachments]
            # A disk of an unknown kind, or on a datastore that is gone, names no datastore that could be searched.
            known = self._inventory.datastores
            self._holders.search_for(each.disk for each in held if each.disk.facts.file.datastore in known)
            moids = {moid for each in held for moid in self._sharers(each)}
        sharing = [node for node in nodes if any(map(self._sharers, node.vm.attachments))]
        return Survey(sharing, self._estate(sharing), list(self._rules({node.host for node in sharing})))

    def _sharers(self, held: Attachment) -> set[str]:
        key = held.disk.data_key
        holdings = [each for each in self._holders.of(key) if each.attachment.disk.data_key == key]
        return {each.moid for each in holdings} if shares([each.attachment for each in holdings]) else set()

    def _nodes(self, moids: Iterable[str]) -> list[Node]:
        references = self._session.references(vim.VirtualMachine, sorted(moids))
        found = self._session.retrieve(references, {vim.VirtualMachine: (*VM_PATHS, "parent")})
        self.unreadable += [vm["name"] for vm in found if DEVICES not in vm]
        readable = [vm for vm in found if DEVICES in vm]
        self._inventory.load(vm[path] for vm in readable for path in ("runtime.host", "parent") if vm.get(path))
        return list(map(self._node, readable))

    def _node(self, found: Properties) -> Node:
        vm = read_vm(VmWish(moid=found["self"]._moId), found, self._inventory, self._luns)
        folder = self._inventory.path(found["parent"]) if found.get("parent") else None
        windows = (found.get("config.guestId") or "").startswith("win")
        return Node(vm, vm.name, self._inventory.hosts[vm.facts.host], folder, windows, settings_of(found))

    def _estate(self, nodes: Sequence[Node]) -> Estate:
        inventory = self._inventory
        mapping = {node.host.moid for node in nodes if any(each.disk.lun for each in node.vm.attachments)}
        if not mapping:
            return Estate(inventory.hosts, inventory.datastores)
        scope = Scopes(inventory).around(mapping)
        self.offline = scope.offline
        self._luns.load(host.moid for host in scope.hosts)
        luns = {host.moid: self._luns.by_host[host.moid] for host in scope.hosts}
        return Estate(inventory.hosts, inventory.datastores, luns=luns, in_use=self._luns.in_use())

    def _rules(self, hosts: Iterable[Host]) -> Iterator[KeepApart]:
        moids = {host.compute for host in hosts if host.clustered}
        clusters = self._session.references(vim.ClusterComputeResource, moids)
        for cluster in self._session.retrieve(clusters, {vim.ClusterComputeResource: ["configurationEx"]}):
            for rule in anti_affinity_rules(cluster):
                yield KeepApart(rule.name, bool(rule.enabled), frozenset(vm._moId for vm in rule.vm))
