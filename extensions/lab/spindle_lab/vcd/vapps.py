"""Making VMs from templates, standalone or in a vApp (go-vcloud-director, vdc.go and vapp.go)."""

from copy import deepcopy
from dataclasses import replace

from . import drives, sections, tasks, vms
from .documents import network_config_section, vapp_document
from .faults import Fault, bad_request
from .markup import Element, child, children, text
from .routing import Context, route
from .state import Cloud, Network, Task, TemplateVm, Vapp, Vdc, Vm

CREATE = "vApp: Create / Reconfigure"


def copy_of(cloud: Cloud, source: TemplateVm, vapp: Vapp, name: str) -> Vm:
    """Metadata is copied too (API Programming Guide, Working with Object Metadata)."""
    linked = vapp.vdc.fast_provisioning
    return Vm(
        name=name,
        vapp=vapp,
        profile=cloud.default_profile(vapp.vdc),
        cpus=source.cpus,
        cores=source.cores,
        memory_mb=source.memory_mb,
        drives=[replace(drive, content=cloud.new_id(), linked=linked) for drive in source.drives],
        nics=[replace(nic, mac=sections.new_mac(cloud)) for nic in source.nics],
        product_sections=deepcopy(source.product_sections),
        computer_name=source.computer_name,
        hot_add=source.hot_add,
        tools=source.tools,
        metadata=dict(source.metadata),
    )


def _sourced(context: Context, vapp: Vapp, item: Element, name: str | None = None) -> Vm:
    cloud = context.cloud
    cloud.require(CREATE)
    source = cloud.at(TemplateVm, child(item, "Source").get("href", ""))
    if not source.template.ready:
        raise bad_request(f"Template {source.template.name} is not resolved.")
    if source.template.has_eula and text(context.body, "AllEULAsAccepted") != "true":
        raise bad_request("All EULAs must be accepted.")
    if context.body.get("powerOn", "false") != "false":
        raise bad_request("The lab does not power on while it instantiates.")
    vm = copy_of(cloud, source, vapp, name or text(item, "VmGeneralParams/Name", source.name))
    vm.ready, vm.description = False, text(item, "VmGeneralParams/Description")
    if len(vm.name) > 128 or len(vm.description) > 256:
        raise bad_request("A name has at most 128 characters, and a description 256.")  # unconfirmed
    vm.profile = drives.profile_in(cloud, vapp.vdc, item) or vm.profile
    for parameters in children(item, "InstantiationParams") + children(item, "VmTemplateInstantiationParams"):
        vars(vm).update(sections.changes(cloud, vm, parameters))
    for nic in vm.nics:
        if nic.network != "none":
            sections.reachable_network(cloud, vm, nic.network)
    return vm


@route("POST {}/action/instantiateVmTemplate", Vdc, "InstantiateVmTemplateParams", "instantiateVmTemplateParams")
def instantiate(context: Context, vdc: Vdc) -> Task:
    """The task's owner is a hidden vApp, not the VM. Nothing stops a second VM of the same name."""
    cloud, name = context.cloud, context.body.get("name", "")
    vapp = Vapp(name=f"{name}-{cloud.new_id()}", vdc=vdc, hidden=True)
    vm = cloud.add(_sourced(context, vapp, child(context.body, "SourcedVmTemplateItem"), name))
    return tasks.submit(cloud, "VDC_INSTANTIATE_VAPP", cloud.add(vapp), lambda: setattr(vm, "ready", True), vm)


@route("POST {}/action/composeVApp", Vdc, "ComposeVAppParams", "composeVAppParams")
def compose(context: Context, vdc: Vdc) -> Element:
    cloud, name = context.cloud, context.body.get("name", "")
    cloud.require(CREATE)
    if any(vapp.vdc is vdc and vapp.name.lower() == name.lower() for vapp in cloud.all(Vapp)):
        raise Fault(400, "DUPLICATE_NAME", f"The VCD entity {name} already exists.")
    if children(context.body, "SourcedItem"):
        raise bad_request("The lab composes only empty vApps.")
    vapp = Vapp(name=name, vdc=vdc, ready=False, description=text(context.body, "Description"))
    if (section := child(context.body, "InstantiationParams/NetworkConfigSection")) is not None:
        vapp.networks = _networks(cloud, vapp, section)
    tasks.submit(cloud, "VDC_COMPOSE_VAPP", cloud.add(vapp), lambda: setattr(vapp, "ready", True))
    return vapp_document(cloud, vapp)


@route("POST {}/action/recomposeVApp", Vapp, "RecomposeVAppParams", "recomposeVAppParams")
def recompose(context: Context, vapp: Vapp) -> Task:
    cloud = context.cloud
    if tasks.neighbours_busy(cloud, vapp):
        raise Fault(400, "BUSY_ENTITY", f"The entity {vapp.name} is busy completing an operation VAPP_DEPLOY.")
    added = [_sourced(context, vapp, item) for item in children(context.body, "SourcedItem")]
    deleted = [cloud.at(Vm, item.get("href", "")) for item in children(context.body, "DeleteItem")]
    names = [vm.name.lower() for vm in cloud.children(vapp) + added]
    if len(set(names)) < len(names):
        raise Fault(400, "DUPLICATE_NAME", f"vApp {vapp.name} already has a VM of that name.")
    for vm in deleted:
        vms.check_deletable(vm)

    def finish() -> None:
        vapp.description = text(context.body, "Description")
        for vm in added:
            vm.ready = True
        for vm in deleted:
            vms.remove(cloud, vm)

    return tasks.submit(cloud, "VDC_RECOMPOSE_VAPP", vapp, finish, *map(cloud.add, added), *deleted)


@route("GET {}", Vapp)
def read(context: Context, vapp: Vapp) -> Element:
    return vapp_document(context.cloud, vapp)


@route("GET {}/networkConfigSection", Vapp)
def read_networks(context: Context, vapp: Vapp) -> Element:
    return network_config_section(context.cloud, vapp)


@route("PUT {}/networkConfigSection", Vapp, "NetworkConfigSection", "networkConfigSection")
def replace_networks(context: Context, vapp: Vapp) -> Task:
    cloud = context.cloud
    networks = _networks(cloud, vapp, context.body)
    for nic in (nic for vm in cloud.children(vapp) for nic in vm.nics):
        if nic.network not in ("none", *networks):
            raise bad_request(f"Network {nic.network} is in use.")
    return tasks.submit(cloud, "VDC_UPDATE_VAPP_NETWORK", vapp, lambda: setattr(vapp, "networks", networks))


def _networks(cloud: Cloud, vapp: Vapp, section: Element) -> dict[str, Network]:
    networks = {}
    for config in children(section, "NetworkConfig"):
        parent = cloud.at(Network, child(config, "Configuration/ParentNetwork").get("href", ""))
        if parent.vdc is not vapp.vdc or text(config, "Configuration/FenceMode") != "bridged":
            raise bad_request("The lab knows only bridged connections to networks of the vApp's VDC.")
        networks[config.get("networkName")] = parent
    return networks
