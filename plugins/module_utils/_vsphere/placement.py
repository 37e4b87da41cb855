"""Where a new VM goes."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyVmomi import vim

from .._model.errors import Refused
from .._model.wishes import VmWish
from .facts import Datastore, Estate, Host
from .inventory import Inventory
from .lookup import Lookup
from .naming import only, unescaped
from .networks import find_network
from .new_disks import reachable_by, stated_datastore
from .session import Properties, follow


@dataclass(frozen=True)
class Placement:
    host: Host
    datastore: Datastore
    pool: Any
    folder: Any
    summary: str  # only what the task states or implies, so that it is the same in every plan


class Placer:
    """Spreads the new VMs of one task over the hosts, as cluster nodes must be apart before their first power-on."""

    def __init__(self, inventory: Inventory, lookup: Lookup, taken_hosts: Iterable[str], seed: str) -> None:
        self._inventory, self._lookup, self._session = inventory, lookup, inventory.session
        self._load = Counter(taken_hosts)
        self._rotation = zlib.crc32(seed.encode())  # or every lone VM would land on the first host
        self._sites: dict[object, tuple[list[Host], Any, str]] = {}
        self._folders: dict[object, Any] = {}

    def place(self, wish: VmWish, networks: Sequence[str], near: tuple[str, str] | None = None) -> Placement:
        """`near` is the host and datastore of the template, which stand in for what the task leaves out."""
        stated = wish.creation
        site = (stated.get("cluster"), stated.get("esxi_hostname"), stated.get("resource_pool"), wish.datacenter, near)
        if site not in self._sites:
            self._sites[site] = self._site(wish, near[0] if near else None)
        hosts, pool, site_name = self._sites[site]
        start = self._rotation % len(hosts)
        refusals = []
        for host in sorted([*hosts[start:], *hosts[:start]], key=lambda each: self._load[each.moid]):
            try:
                datastore = self._datastore(wish, host, near[1] if near else None)
                for name in networks:
                    find_network(self._inventory, host, name)
            except Refused as refusal:
                refusals.append(refusal)
                continue
            self._load.update((host.moid, datastore.moid))
            summary = f"on {site_name}, datastore {stated.get('datastore') or datastore.name}"
            return Placement(host, datastore, pool, self._folder(wish, host), summary)
        raise refusals[0]

    def _datastore(self, wish: VmWish, host: Host, default: str | None) -> Datastore:
        reachable = reachable_by(Estate(self._inventory.hosts, self._inventory.datastores), [host.moid])
        if name := wish.creation.get("datastore"):
            shares = [replace(each, free_bytes=each.free_bytes // (1 + self._load[each.moid])) for each in reachable]
            return stated_datastore(name, shares, host.name)
        choices = [each for each in reachable if each.moid == default] or reachable
        if len(choices) != 1:
            names = ", ".join(each.name for each in choices) or "none"
            raise Refused(f"Give a 'datastore' for {wish.key}. {host.name} reaches: {names}.")
        return choices[0]

    def _folder(self, wish: VmWish, host: Host) -> Any:
        key = (wish.folder, wish.datacenter, host.datacenter)
        if key not in self._folders:
            self._folders[key] = self._lookup.folder(wish.folder or "/vm", wish.datacenter, host.datacenter)
        return self._folders[key]

    def _site(self, wish: VmWish, default_host: str | None) -> tuple[list[Host], Any, str]:
        inventory, stated = self._inventory, wish.creation
        host = self._host(wish)
        compute = self._compute(wish, host, default_host)
        found = self._session.properties(compute, "host", "resourcePool")
        if host and host not in found.get("host", ()):
            raise Refused(f"The host {stated['esxi_hostname']} is not in {inventory.name(compute)}.")
        members = [host] if host else found.get("host", ())
        inventory.load(members)
        hosts = sorted((inventory.hosts[each._moId] for each in members), key=lambda each: each.name)
        name = inventory.name(host or compute)
        if not any(each.usable for each in hosts):
            raise Refused(f"{name} has no host that is connected and out of maintenance mode.")
        return (
            [each for each in hosts if each.usable],
            self._pool(found["resourcePool"], stated.get("resource_pool")),
            name,
        )

    def _host(self, wish: VmWish) -> Any:
        name = wish.creation.get("esxi_hostname")
        return self._inventory.named("host", vim.HostSystem, name, wish.datacenter) if name else None

    def _compute(self, wish: VmWish, host: Any, default_host: str | None) -> Any:
        inventory, session, stated = self._inventory, self._session, wish.creation
        if stated.get("cluster"):
            return inventory.named("cluster", vim.ClusterComputeResource, stated["cluster"], wish.datacenter)
        if host is None and stated.get("resource_pool"):
            pool = inventory.named(
                "resource pool", vim.ResourcePool, stated["resource_pool"].rpartition("/")[2], wish.datacenter
            )
            return session.properties(pool, "owner")["owner"]
        if host is None and default_host:
            host = session.reference(vim.HostSystem, default_host)
            if wish.datacenter and inventory.datacenter_of(host) != inventory.datacenter(wish.datacenter)._moId:
                host = None
        if host is not None:
            return session.properties(host, "parent")["parent"]
        computes = inventory.every(vim.ComputeResource, wish.datacenter)
        if len(computes) != 1:
            names = ", ".join(sorted(map(inventory.path, computes))) or "none"
            raise Refused(f"Give a 'cluster' or an 'esxi_hostname' for {wish.key}. There are: {names}.")
        return computes[0]

    def _pool(self, root: Any, name: str | None) -> Any:
        if not name:
            return root
        down = follow(vim.ResourcePool, "resourcePool", repeat=True)
        pools = self._session.retrieve([root], {vim.ResourcePool: ["name"]}, down)

        def shown(pool: Properties) -> str:
            return self._inventory.path(pool["self"])

        if "/" in name:
            pools = [
                each for each in pools if shown(each).casefold().endswith(f"/{name.strip('/')}".casefold())
            ] or pools
        last = name.strip("/").rpartition("/")[2]
        return only("resource pool", last, pools, lambda each: unescaped(each["name"]), shown)["self"]
