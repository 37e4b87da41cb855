"""The hosts and VMs that a task about storage covers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pyVmomi import vim

from .._model.errors import Refused, listing
from .._model.spelling import matching
from .._model.state import Vm
from .._model.wishes import VmWish
from .._plan.vms import missing_vm
from .facts import Host
from .inventory import Inventory
from .lookup import Lookup
from .naming import only
from .session import Properties

_STATE = "runtime.connectionState"


@dataclass(frozen=True)
class Scope:
    hosts: tuple[Host, ...]  # the connected ones, by name; those in maintenance mode count
    offline: tuple[Host, ...]
    singled_out: frozenset[str] = frozenset()  # the hosts that the task names, or that run its VMs


class Scopes:
    def __init__(self, inventory: Inventory) -> None:
        self._session = inventory.session
        self._inventory = inventory
        self._datacenter: str | None = self._session.options["datacenter"]

    @cached_property
    def _hosts(self) -> list[Properties]:
        return self._inventory.scan(vim.HostSystem, ["name", "parent", _STATE], self._datacenter)

    def of_hosts(self, cluster: str | None, names: Sequence[str] | None) -> Scope:
        """With neither, every host."""
        if names is not None:
            named = [self._host(name.strip()) for name in names]
            if offline := [each["name"] for each in named if each[_STATE] != "connected"]:
                raise Refused(f"vCenter has no connection to {listing(offline)}. Reconnect it, or leave it out.")
            return self._scope(named, (each["self"]._moId for each in named))
        if cluster is None:
            return self._scope(self._hosts)
        parent = self._inventory.named("cluster", vim.ClusterComputeResource, cluster, self._datacenter)
        return self._scope([each for each in self._hosts if each["parent"]._moId == parent._moId])

    def around(self, moids: Iterable[str]) -> Scope:
        """These hosts, and the rest of their clusters."""
        wanted = set(moids)
        parents = {each["parent"]._moId for each in self._hosts if each["self"]._moId in wanted}
        return self._scope([each for each in self._hosts if each["parent"]._moId in parents], wanted)

    def hosts_by_vm(self, wishes: Sequence[VmWish], foreseen: Mapping[str, Vm | None]) -> dict[str, str]:
        """The moid of each VM's host, by the VM's moid, or by its key if an earlier task foresaw it."""
        hosts = {wish.key: vm.facts.host for wish in wishes if (vm := foreseen.get(wish.key))}
        real = [wish for wish in wishes if wish.key not in foreseen]
        lookup = Lookup(self._inventory)
        references = lookup.vms(real)
        found = self._session.retrieve(filter(None, references.values()), {vim.VirtualMachine: ["runtime.host"]})
        hosts |= {vm["self"]._moId: vm["runtime.host"]._moId for vm in found if vm.get("runtime.host")}
        for wish in real:
            reference = references[wish.key]
            if not reference or reference._moId not in hosts:
                raise missing_vm(wish)
            if (wish.uuid or wish.moid) and not lookup.is_within(reference, wish):
                raise Refused(f"The VM {wish.key} is not in {wish.folder or wish.datacenter}.")
        return hosts

    def _host(self, name: str) -> Properties:
        """By its name in vCenter, or else by that name's first label."""
        exact = matching(name, self._hosts, _name)
        candidates = exact or matching(name, self._hosts, _short_name)
        return only("host", name, candidates or self._hosts, _short_name if candidates and not exact else _name, _name)

    def _scope(self, found: Sequence[Properties], singled_out: Iterable[str] = ()) -> Scope:
        self._inventory.load(each["self"] for each in found)
        connected = {each["self"]._moId: each[_STATE] == "connected" for each in found}
        hosts = sorted((self._inventory.hosts[moid] for moid in connected), key=lambda host: host.name)
        online = tuple(host for host in hosts if connected[host.moid])
        return Scope(online, tuple(host for host in hosts if not connected[host.moid]), frozenset(singled_out))


def _name(host: Properties) -> str:
    return str(host["name"])


def _short_name(host: Properties) -> str:
    return _name(host).partition(".")[0]
