"""Making a VM from a VM in a template: standalone, or in a vApp that is made if need be."""

from contextlib import suppress
from dataclasses import replace

from .._model.errors import Conflict, Failed
from .._model.records import encode
from .._model.state import Vm
from . import hardware, lookup, machines, networks, records, refusals
from .api import Api, Write
from .facts import Recipe, VdcFacts
from .markup import Element, child, children, drop, link, node, put, uuid_in


def create(api: Api, vdc: VdcFacts, blueprint: Vm) -> Vm:
    """What must still follow is noted in the description, as the call takes no metadata."""
    recipe: Recipe = blueprint.facts.recipe
    known = {*vdc.networks, *blueprint.facts.vapp_networks}
    blueprint = replace(blueprint, nics=tuple(networks.completed(nic, known) for nic in blueprint.nics))
    notes = {"consolidate": blueprint.facts.owes_consolidation or None, "importing": blueprint.facts.importing or None}
    description = records.as_description(encode(notes)) if any(notes.values()) else ""
    if recipe.vapp:
        with api.turn(f"vApp {recipe.vapp.casefold()}"):
            vapp_href = _add_to_vapp(api, vdc, blueprint, description)
    else:
        vapp_href = _make_standalone(api, vdc, blueprint, description)
    vm = _made(api, blueprint, vapp_href)
    if recipe.must_grow and not all(each.disk.facts.resizable for each in vm.attachments):
        machines.delete(api, vm)  # this login could not see beforehand that the VDC makes linked clones
        raise refusals.linked_clone(blueprint, "boot")
    return vm


def _made(api: Api, blueprint: Vm, vapp_href: str) -> Vm:
    for document in children(api.session.get(vapp_href), "Children/Vm"):
        if document.get("name") == blueprint.name:
            vm = hardware.machine(blueprint.key, api.idle(document.get("href")))
            facts = replace(vm.facts, href=document.get("href"), vapp_href=vapp_href)
            return replace(vm, uuid=uuid_in(str(vm.id)), facts=facts)
    raise Failed(f"Cloud Director reported that it made {blueprint.name}, but does not show it.")


def _make_standalone(api: Api, vdc: VdcFacts, vm: Vm, description: str) -> str:
    def build() -> Write:
        # Nothing in Cloud Director stops a second standalone VM of the same name.
        if lookup.exists(api, vm.name):
            raise Conflict(f"{vm.name} was created by somebody else.")
        item = node("SourcedVmTemplateItem", *_item(api, vdc, vm, description, "VmTemplateInstantiationParams"))
        content = node("Description", description), item, node("AllEULAsAccepted", True)
        body = node("InstantiateVmTemplateParams", *content, name=vm.name, powerOn=False)
        return Write("POST", link(api.vdc, "add", "instantiateVmTemplateParams"), body, "instantiateVmTemplateParams")

    task = api.write(f"create {vm.name}", build)
    return str(child(api.session.get(task.get("href")), "Owner").get("href"))  # a hidden vApp, not the VM


def _add_to_vapp(api: Api, vdc: VdcFacts, vm: Vm, description: str) -> str:
    href = _vapp(api, vm.facts.recipe.vapp)
    networks.connect_vapp(api, href, vm.nics, vdc.networks)

    def build() -> Write:
        item = node("SourcedItem", *_item(api, vdc, vm, description, "InstantiationParams"))
        return machines.recomposition(api.idle(href), item, node("AllEULAsAccepted", True))

    api.write(f"create {vm.name}", build)
    return href


def _vapp(api: Api, name: str) -> str:
    def build() -> Write | None:
        body = node("ComposeVAppParams", name=name, deploy=False, powerOn=False)
        compose = f"{api.vdc_href}/action/composeVApp"
        return None if lookup.vapp_href(api, name) else Write("POST", compose, body, "composeVAppParams")

    with suppress(Conflict):  # another fork was quicker
        api.write(f"create the vApp {name}", build)
    if href := lookup.vapp_href(api, name):
        return href
    raise Failed(f"The VDC has a vApp '{name}' that this login may not see. Have it shared, or choose another name.")


def _item(api: Api, vdc: VdcFacts, vm: Vm, description: str, sections_tag: str) -> list[Element]:
    recipe: Recipe = vm.facts.recipe
    source = api.session.get(recipe.source_href)
    for connection in hardware.connections(source):
        drop(connection, "MACAddress")  # or every copy would have the template's
    connections = networks.connection_section(source, dict(enumerate(vm.nics))) if vm.nics else None
    profile = recipe.storage_profile
    return [
        node("Source", href=recipe.source_href),
        node("VmGeneralParams", node("Name", vm.name), node("Description", description)),
        node(sections_tag, connections, _customization(source, recipe)),
        node("StorageProfile", href=vdc.storage_profiles[profile]) if profile else None,
    ]


def _customization(source: Element, recipe: Recipe) -> Element:
    """The template's own settings, since what a section leaves out returns to its default."""
    section = child(source, "GuestCustomizationSection")
    if section is None:
        section = node("GuestCustomizationSection", node("ovf:Info", "Guest customization"))
    for unwanted in ("Link", "VirtualMachineId"):
        drop(section, unwanted)
    put(section, node("ComputerName", recipe.computer_name))
    if recipe.customize:
        drop(section, "Enabled")
        child(section, "ovf:Info").addnext(node("Enabled", True))
    return section
