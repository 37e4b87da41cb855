"""The inventory tree: entities, folders, datacenters and resource pools."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pyVmomi import vim

from . import faults
from .registry import Context, method
from .world import Managed, World

if TYPE_CHECKING:
    from .clusters import ComputeResource
    from .datastores import Datastore
    from .machine import Vm
    from .networks import Network

LONGEST_NAME = 80
_ESCAPES = str.maketrans({"%": "%25", "/": "%2f", "\\": "%5c"})


def escaped(name: str) -> str:
    return name.translate(_ESCAPES)


def unescaped(name: str) -> str:
    """Names travel with %, / and \\ escaped, in either case (API reference, ManagedEntity.name)."""
    return re.sub(r"%(25|2f|5c)", lambda match: chr(int(match[1], 16)), name, flags=re.IGNORECASE)


class Entity(Managed):
    def __init__(self, world: World, moid: str, name: str, parent: Entity | None) -> None:
        super().__init__(world, moid)
        self.name = name  # not escaped
        self.parent = parent
        self.children: dict[str, Entity] = {}
        if parent:
            parent.children[name] = self

    def contents(self) -> Iterable[Entity]:
        return self.children.values()

    def descendants(self) -> list[Entity]:
        found: list[Entity] = []
        for entity in self.contents():
            found.append(entity)
            found += entity.descendants()
        return found

    @property
    def datacenter(self) -> Datacenter:
        if self.parent is None:
            raise faults.invalid_argument("folder", f"{self.name} is in no datacenter.")
        return self.parent.datacenter

    @property
    def path(self) -> str:
        return f"{self.parent.path}/{escaped(self.name)}" if self.parent else ""

    def free_child_name(self, wire_name: str | None) -> str:
        """Names are unique per parent only, whatever their case."""
        name = unescaped(wire_name or "")
        if not name.strip() or len(name) > LONGEST_NAME:
            raise vim.fault.InvalidName(msg=f"'{name}' is invalid or exceeds the maximum length.", name=name)
        folded = name.casefold()
        for other in self.children.values():
            if other.name.casefold() == folded:
                raise vim.fault.DuplicateName(msg=f"The name '{name}' already exists.", name=name, object=other.ref)
        return name

    def move(self, parent: Entity, name: str) -> None:
        if self.parent:
            del self.parent.children[self.name]
        self.parent, self.name = parent, name
        parent.children[name] = self
        self.touch()

    def rename(self, wire_name: str) -> None:
        if self.parent and unescaped(wire_name) != self.name:
            self.move(self.parent, self.parent.free_child_name(wire_name))

    def forget(self) -> None:
        super().forget()
        if self.parent:
            self.parent.children.pop(self.name, None)

    def get_name(self) -> str:
        return escaped(self.name)

    def get_parent(self) -> Entity | None:
        return self.parent

    def get_recent_task(self) -> list[Any]:
        return self.tasks

    def get_overall_status(self) -> str:
        return "green"

    def _nothing(self) -> list[Any]:
        return []

    get_value = get_custom_value = get_available_field = get_tag = get_config_issue = _nothing
    get_permission = get_triggered_alarm_state = _nothing


class Folder(Entity):
    type_name = "vim.Folder"

    def __init__(self, world: World, moid: str, name: str, parent: Entity | None, holds: str) -> None:
        super().__init__(world, moid, name, parent)
        self.holds = holds  # such as VirtualMachine

    def subfolder(self, names: Iterable[str]) -> Folder:
        """The folder at a path below this one, made if need be."""
        folder = self
        for name in names:
            child = folder.children.get(name)
            if not isinstance(child, Folder):
                child = Folder(self.world, self.world.new_moid("group-v"), name, folder, self.holds)
            folder = child
        return folder

    def get_child_entity(self) -> list[Entity]:
        return list(self.children.values())

    def get_child_type(self) -> list[Any]:
        return [vim.Folder, getattr(vim, self.holds)]


class Datacenter(Entity):
    type_name = "vim.Datacenter"

    def __init__(self, world: World, name: str, parent: Folder) -> None:
        super().__init__(world, "ha-datacenter" if world.standalone else world.new_moid("datacenter-"), name, parent)
        self.vm_folder = self._folder("vm", "v", "VirtualMachine")
        self.host_folder = self._folder("host", "h", "ComputeResource")
        self.datastore_folder = self._folder("datastore", "s", "Datastore")
        self.network_folder = self._folder("network", "n", "Network")
        self.datastores: dict[str, Datastore] = {}
        self.networks: list[Network] = []
        self.browser = Browser(self)

    def _folder(self, name: str, letter: str, holds: str) -> Folder:
        moid = f"ha-folder-{name}" if self.world.standalone else self.world.new_moid(f"group-{letter}")
        return Folder(self.world, moid, name, self, holds)

    @property
    def datacenter(self) -> Datacenter:
        return self

    def get_vm_folder(self) -> Folder:
        return self.vm_folder

    def get_host_folder(self) -> Folder:
        return self.host_folder

    def get_datastore_folder(self) -> Folder:
        return self.datastore_folder

    def get_network_folder(self) -> Folder:
        return self.network_folder

    def get_datastore(self) -> list[Datastore]:
        return list(self.datastores.values())

    def get_network(self) -> list[Network]:
        return self.networks


class Browser(Managed):
    type_name = "vim.host.DatastoreBrowser"

    def __init__(self, datacenter: Datacenter) -> None:
        super().__init__(datacenter.world, f"datastoreBrowser-{datacenter.moid}")
        self.datacenter = datacenter


class Pool(Entity):
    type_name = "vim.ResourcePool"

    def __init__(self, name: str, parent: Entity, owner: ComputeResource) -> None:
        world = parent.world
        is_host_root = world.standalone and parent is owner
        super().__init__(world, "ha-root-pool" if is_host_root else world.new_moid("resgroup-"), name, parent)
        self.owner = owner
        self.vms: dict[Vm, None] = {}

    def contents(self) -> Iterable[Entity]:
        return [*self.children.values(), *self.vms]

    def get_owner(self) -> ComputeResource:
        return self.owner

    def get_resource_pool(self) -> list[Entity]:
        return list(self.children.values())

    def get_vm(self) -> list[Vm]:
        return list(self.vms)


@method("CreateFolder", write=True, vcenter_only=True)
def create_folder(context: Context, folder: Folder, name: str) -> Folder:
    return folder.subfolder([folder.free_child_name(name)])


@method("Rename_Task")
def rename(context: Context, entity: Entity, new_name: str) -> None:
    if not issubclass(entity.kind, vim.VirtualMachine | vim.Folder | vim.ResourcePool):
        raise faults.not_modelled(f"renaming a {entity.type_name}")
    entity.rename(new_name)
