"""SearchIndex. A miss and a missing privilege both give nothing (API reference, SearchIndex)."""

from .inventory import Datacenter, Entity, unescaped
from .machine import Vm
from .registry import Context, method
from .world import Managed


def _may_see(context: Context) -> bool:
    return "System.Read" not in context.world.denied


@method("FindByInventoryPath")
def find_by_inventory_path(context: Context, index: Managed, inventory_path: str) -> Entity | None:
    found: Entity | None = context.world.root
    for name in inventory_path.strip("/").split("/"):
        found = found.children.get(unescaped(name)) if found else None
    return found if _may_see(context) else None


@method("FindChild")
def find_child(context: Context, index: Managed, entity: Entity, name: str) -> Entity | None:
    name = unescaped(name)
    found = entity.children.get(name) or next((child for child in entity.contents() if child.name == name), None)
    return found if _may_see(context) else None


@method("FindAllByUuid")
def find_all_by_uuid(
    context: Context, index: Managed, datacenter: Datacenter | None, uuid: str, vm_search: bool, instance_uuid: bool
) -> list[Vm]:
    found = context.world.vms_by_uuid.get((bool(instance_uuid), uuid.lower()), [])
    return [vm for vm in found if datacenter in (None, vm.datacenter)] if vm_search and _may_see(context) else []


@method("FindByUuid")
def find_by_uuid(
    context: Context, index: Managed, datacenter: Datacenter | None, uuid: str, vm_search: bool, instance_uuid: bool
) -> Vm | None:
    return next(iter(find_all_by_uuid(context, index, datacenter, uuid, vm_search, instance_uuid)), None)
