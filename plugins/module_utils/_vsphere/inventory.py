"""Datacenters, hosts, datastores and networks: read in bulk, once a task or for several items of a loop."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from pyVmomi import vim

from .facts import Datastore, Host
from .naming import only, unescaped
from .session import Collector, Properties, Session, follow

_PLACE = ("name", "parent")
_HOST = (
    *_PLACE,
    "datastore",
    "network",
    "runtime.connectionState",
    "runtime.inMaintenanceMode",
    "configManager.storageSystem",
)
_DATASTORE = (*_PLACE, "summary", "capability", "browser")


def _upward() -> Any:
    return follow(vim.ManagedEntity, "parent", repeat=True)


class _Known:
    def __init__(self) -> None:
        self.entities: dict[str, Properties] = {}  # at least the name and parent of each
        self.hosts: dict[str, Host] = {}
        self.datastores: dict[str, Datastore] = {}


class Inventory:
    def __init__(self, session: Session) -> None:
        self.session = session
        known = session.stub.unwritten.recall("inventory", _Known)
        self._entities, self.hosts, self.datastores = known.entities, known.hosts, known.datastores

    @cached_property
    def datacenters(self) -> list[Any]:
        """Only folders above datacenters are walked, so this costs the same however many VMs there are."""
        paths = {vim.Folder: _PLACE, vim.Datacenter: _PLACE}
        root = self.session.content.rootFolder
        found = self._keep(self.session.retrieve([root], paths, follow(vim.Folder, "childEntity", repeat=True)))
        return [each["self"] for each in found if isinstance(each["self"], vim.Datacenter)]

    def datacenter(self, name: str) -> Any:
        shown = self.path if "/" in name.strip("/") else self.name
        wanted = "/" + name.strip("/") if "/" in name.strip("/") else name.strip("/")
        return only("datacenter", wanted, self.datacenters, shown, self.path)

    def load(self, objects: Iterable[Any]) -> None:
        """Read these with their ancestors, and each host's datastores, in one request."""
        missing = {each._moId: each for each in objects if not self._knows(each)}
        paths = {vim.ManagedEntity: _PLACE, vim.HostSystem: _HOST, vim.Datastore: _DATASTORE}
        upward = _upward()
        to_datastores = follow(vim.HostSystem, "datastore", Collector.SelectionSpec(name=upward.name))
        found = self._keep(self.session.retrieve(missing.values(), paths, upward, to_datastores))
        for each in found:
            if isinstance(each["self"], vim.HostSystem):
                self.hosts[each["self"]._moId] = self._host(each)
            elif isinstance(each["self"], vim.Datastore):
                self.datastores[each["self"]._moId] = self._datastore(each)

    def _knows(self, entity: Any) -> bool:
        if isinstance(entity, (vim.HostSystem, vim.Datastore)):
            return entity._moId in self.hosts or entity._moId in self.datastores
        return entity._moId in self._entities

    def scan(self, kind: Any, paths: Sequence[str], datacenter: str | None) -> list[Properties]:
        """All objects of a type, in the named datacenter if there is one. They are not loaded."""
        return self.session.scan(kind, paths, self._container(datacenter))

    def every(self, kind: Any, datacenter: str | None) -> list[Any]:
        return [each["self"] for each in self.scan(kind, ["name"], datacenter)]

    def named(self, what: str, kind: Any, name: str, datacenter: str | None) -> Any:
        found = self.scan(kind, ["name"], datacenter)
        one = only(what, name, found, lambda each: unescaped(each["name"]), lambda each: self.path(each["self"]))
        return one["self"]

    def vm_names(self, datacenter: str | None) -> dict[str, str]:
        """By moid."""
        container = self._container(datacenter)
        return self.session.skim_all(vim.VirtualMachine, "name", lambda name: unescaped(name.text or ""), container)

    def _container(self, datacenter: str | None) -> Any:
        return self.datacenter(datacenter) if datacenter else None

    def datastores_of(self, host: str) -> dict[str, Datastore]:
        return {moid: self.datastores[moid] for moid in self.hosts[host].datastores if moid in self.datastores}

    def name(self, entity: Any) -> str:
        return unescaped(self._entity(entity).get("name", entity._moId))

    def path(self, entity: Any) -> str:
        """The inventory path, in vSphere's escaped form."""
        return "".join(f"/{each.get('name', '')}" for each in reversed(self._lineage(entity)) if each.get("parent"))

    def datacenter_of(self, entity: Any) -> str:
        above = (each["self"] for each in self._lineage(entity))
        return next((str(each._moId) for each in above if isinstance(each, vim.Datacenter)), "")

    def _entity(self, entity: Any) -> Properties:
        if entity._moId not in self._entities:
            self.load([entity])
        return self._entities.get(entity._moId, {"self": entity})

    def _lineage(self, entity: Any) -> list[Properties]:
        lineage = [self._entity(entity)]
        while parent := lineage[-1].get("parent"):
            lineage.append(self._entity(parent))
        return lineage

    def _keep(self, found: list[Properties]) -> list[Properties]:
        for each in found:
            self._entities.setdefault(each["self"]._moId, {}).update(each)
        return found

    def _host(self, host: Properties) -> Host:
        storage_system = host.get("configManager.storageSystem")
        return Host(
            moid=host["self"]._moId,
            name=host["name"],
            compute=host["parent"]._moId,
            clustered=isinstance(host["parent"], vim.ClusterComputeResource),
            datacenter=self.datacenter_of(host["self"]),
            usable=host.get("runtime.connectionState") == "connected" and not host.get("runtime.inMaintenanceMode"),
            datastores=tuple(each._moId for each in host.get("datastore", ())),
            networks=tuple(f"{each._wsdlName} {each._moId}" for each in host.get("network", ())),
            storage_system=storage_system._moId if storage_system else None,
        )

    def _datastore(self, datastore: Properties) -> Datastore:
        summary, capability, parent = datastore["summary"], datastore["capability"], datastore.get("parent")
        return Datastore(
            moid=datastore["self"]._moId,
            name=datastore["name"],
            type=summary.type.upper(),
            url=summary.url or "",
            datacenter=self.datacenter_of(datastore["self"]),
            browser=datastore["browser"]._moId,
            free_bytes=summary.freeSpace,
            usable=summary.accessible and summary.maintenanceMode in (None, "normal"),
            multi_host=bool(summary.multipleHostAccess),
            holds_rdms=bool(capability.rawDiskMappingsSupported),
            clustered_vmdks=bool(capability.clusteredVmdkSupported),
            plain_directories=capability.topLevelDirectoryCreateSupported is not False,
            cluster=self.name(parent) if isinstance(parent, vim.StoragePod) else None,
        )
