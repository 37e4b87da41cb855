"""Builds an estate's datacenters, hosts, LUNs, datastores and networks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..estate import EstateError
from .clusters import Cluster, ComputeResource
from .datastores import Datastore
from .estate_keys import lun_name, named, numbered_entries, size_bytes
from .hosts import Host
from .inventory import Datacenter, Entity, Folder, Pool
from .luns import Lun, Presentation
from .networks import Network, Portgroup, Switch
from .storage_pods import Pod
from .world import World


class Inventory:
    def __init__(self, world: World) -> None:
        self.world = world
        self.datacenters: dict[str, Datacenter] = {}
        self.clusters: dict[str, Cluster] = {}
        self.hosts: dict[str, Host] = {}
        root_moid, root_name = ("ha-folder-root", "root") if world.standalone else ("group-d1", "Datacenters")
        world.root = Folder(world, root_moid, root_name, None, "Datacenter")
        estate = world.estate
        for path in estate["datacenters"]:
            self._add_datacenter(path)
        for entry in estate["clusters"]:
            self._add_cluster(entry)
        for entry in numbered_entries(estate["hosts"]):
            self._add_host(entry)
        for entry in estate["luns"]:
            self.present(entry)
        for entry in estate["datastores"]:
            self._add_datastore(entry)
        for entry in estate["networks"]:
            self._add_network(entry)
        for host in self.hosts.values():
            host.rescan()

    def datacenter(self, name: str | None) -> Datacenter:
        found: Datacenter = named("datacenter", name, self.datacenters)
        return found

    def _add_datacenter(self, path: str) -> None:
        *folders, name = path.strip("/").split("/")
        _check_new("datacenter", name, self.datacenters)
        datacenter = self.datacenters[name] = Datacenter(self.world, name, self.world.root.subfolder(folders))
        for folder in self.world.estate["folders"]:
            datacenter.vm_folder.subfolder(filter(None, folder.split("/")))

    def _add_cluster(self, entry: Mapping[str, Any]) -> None:
        datacenter = self.datacenter(entry["datacenter"])
        _check_new("cluster", entry["name"], datacenter.host_folder.children)
        cluster = Cluster(datacenter, entry["name"])
        self.clusters.setdefault(cluster.name, cluster)
        cluster.drs_enabled = entry["drs"] != "disabled"
        cluster.drs_behavior = "manual" if entry["drs"] == "manual" else "fullyAutomated"
        for path in entry["pools"]:
            parent: Entity = cluster.root_pool
            for name in path.split("/"):
                parent = parent.children.get(name) or Pool(name, parent, cluster)

    def _add_host(self, entry: Mapping[str, Any]) -> None:
        _check_new("host", entry["name"], self.hosts)
        clusters: Mapping[str, Entity] = self.clusters
        if entry["datacenter"]:
            children = self.datacenter(entry["datacenter"]).host_folder.children
            clusters = {name: child for name, child in children.items() if isinstance(child, Cluster)}
        if entry["cluster"] == "" or (entry["cluster"] is None and not clusters):
            compute = ComputeResource(self.datacenter(entry["datacenter"]), entry["name"])
        else:
            compute = named("cluster", entry["cluster"], clusters)
        self.hosts[entry["name"]] = Host(entry["name"], compute, entry["state"])

    def present(self, entry: Mapping[str, Any]) -> None:
        """Offer LUNs to hosts, which see them after their next rescan."""
        for name in [*(entry["hosts"] or []), *entry["numbers"]]:
            named("host", name, self.hosts)
        hosts = None if entry["hosts"] is None else frozenset(entry["hosts"])
        fabric = self.world.fabric
        for offset in range(entry["count"]):
            lun_id = _lun_id(entry["id"], offset)
            size, partitions = size_bytes(entry["size"]), tuple(entry["partitions"])
            lun = Lun(lun_id, size, partitions, entry["state"], entry["role"], entry["model"], entry["multipathing"])
            usual = fabric[lun_id].number if lun_id in fabric else len(fabric) + 1
            number = usual if entry["number"] is None else entry["number"] + offset
            numbers = {host: _lun_number(value) + offset for host, value in entry["numbers"].items()}
            fabric[lun_id] = Presentation(lun, number, hosts, numbers)

    def _hosts_of(self, entry: Mapping[str, Any], datacenter: Datacenter) -> list[Host]:
        hosts = {name: host for name, host in self.hosts.items() if host.datacenter is datacenter}
        return [named("host", name, hosts) for name in (hosts if entry["hosts"] is None else entry["hosts"])]

    def _add_datastore(self, entry: Mapping[str, Any]) -> None:
        datacenter = self.datacenter(entry["datacenter"])
        _check_new("datastore", entry["name"], datacenter.datastores)
        parent = datacenter.datastore_folder
        if entry["pod"]:
            pod = parent.children.get(entry["pod"])
            parent = pod if isinstance(pod, Pod) else Pod(datacenter, entry["pod"])
        hosts = self._hosts_of(entry, datacenter)
        datastore = Datastore(parent, entry["name"], entry["type"], size_bytes(entry["size"]), hosts)
        if datastore.type == "vmfs":
            datastore.clustered_vmdk = entry["clustered_vmdk"] and self.world.at_least("7")
            datastore.extents = [lun_name(extent) for extent in entry["extents"] or ()] or [
                f"naa.6000d3100000000000000000ffff{self.world.count('extent'):04x}"
            ]
            for lun_id in datastore.extents:
                self._format(lun_id, datastore)

    def _format(self, lun_id: str, datastore: Datastore) -> None:
        fabric = self.world.fabric
        lun = Lun(lun_id, datastore.size_bytes // len(datastore.extents))
        offer = fabric.get(lun_id) or Presentation(lun, len(fabric) + 1, frozenset(h.name for h in datastore.hosts))
        fabric[lun_id] = replace(offer, lun=replace(offer.lun, partitions=("vmfs",)))

    def _add_network(self, entry: Mapping[str, Any]) -> None:
        datacenter = self.datacenter(entry["datacenter"])
        hosts = self._hosts_of(entry, datacenter)
        if entry["switch"]:
            switch = datacenter.network_folder.children.get(entry["switch"])
            Portgroup(
                switch if isinstance(switch, Switch) else Switch(datacenter, entry["switch"]), entry["name"], hosts
            )
        else:
            Network(datacenter, entry["name"], hosts)


def _check_new(what: str, name: str, existing: Mapping[str, Any]) -> None:
    if name in existing:
        raise EstateError(f"in vsphere: the {what} {name!r} is there twice")


def _lun_number(value: object) -> int:
    if not str(value).isdecimal():
        raise EstateError(f"in vsphere: {value!r} is not a LUN number")
    return int(str(value))


def _lun_id(first: str, offset: int) -> str:
    """A count of LUNs goes up from the first id, in hexadecimal."""
    if match := re.fullmatch(r"(naa|eui)\.([0-9a-f]{16}|[0-9a-f]{32})", lun_name(first)):
        return f"{match[1]}.{int(match[2], 16) + offset:0{len(match[2])}x}"
    if offset == 0 and first.startswith(("t10.", "mpx.")):
        return first
    raise EstateError(f"in vsphere: the LUN id {first!r} is not naa. or eui. with 16 or 32 hexadecimal digits")
