"""ParseDescriptor and CreateImportSpec. Both create nothing, and report problems in `error` (API reference)."""

from collections import defaultdict
from typing import Any

from pyVmomi import vim

from . import faults
from .datastores import Datastore
from .hosts import Host
from .inventory import Pool
from .networks import Network
from .ovf_envelope import Node, chosen_option, read_envelope
from .ovf_hardware import Translation
from .ovf_properties import declared_properties, fits, full_key
from .provisioning import choose_host
from .registry import Context, method, on_start
from .world import Managed, World

_PROVISIONING = ("thin", "thick", "flat", "eagerZeroedThick")


@on_start
def _publish(world: World) -> None:
    moid = "ha-ovf-manager" if world.standalone else "OvfManager"
    world.content.ovfManager = Managed(world, moid, "vim.OvfManager").ref


@method("ParseDescriptor")
def parse_descriptor(context: Context, manager: Managed, ovf_descriptor: str, pdp: Any) -> Any:
    kinds = vim.OvfManager
    try:
        envelope = read_envelope(ovf_descriptor)
        option = chosen_option(envelope, pdp.deploymentOption)
    except vim.fault.OvfFault as fault:
        return kinds.ParseDescriptorResult(error=[fault])
    (content,) = envelope.contents()
    return kinds.ParseDescriptorResult(
        eula=[node.text("License") for node in content.descendants() if node.tag == "EulaSection"],
        network=[
            kinds.NetworkInfo(name=node["name"], description=node.text("Description"))
            for node in envelope.all("NetworkSection", "Network")
        ],
        property=declared_properties(content, option),
        deploymentOption=[
            kinds.DeploymentOption(key=node["id"], label=node.text("Label"), description=node.text("Description"))
            for node in envelope.all("DeploymentOptionSection", "Configuration")
        ],
        defaultDeploymentOption=chosen_option(envelope, ""),
        defaultEntityName=content.text("Name") or content["id"],
        virtualApp=content.tag == "VirtualSystemCollection",
    )


@method("CreateImportSpec")
def create_import_spec(
    context: Context, manager: Managed, ovf_descriptor: str, resource_pool: Pool, datastore: Datastore, cisp: Any
) -> Any:
    return import_spec(ovf_descriptor, resource_pool, datastore, cisp)


def import_spec(descriptor: str, pool: Pool, datastore: Datastore, parameters: Any) -> Any:
    named = pool.world.get(parameters.hostSystem, Host) if parameters.hostSystem else None
    if parameters.diskProvisioning and parameters.diskProvisioning not in _PROVISIONING:
        raise faults.invalid_argument("cisp.diskProvisioning")
    host = choose_host(pool, named or next((h for h in pool.owner.hosts if h in datastore.hosts), None), datastore)
    try:
        envelope = read_envelope(descriptor)
        builder = _Builder(envelope, host, datastore, parameters)
        (content,) = envelope.contents()
        spec = builder.spec(content, parameters.entityName or content["id"])
    except vim.fault.OvfFault as fault:
        return vim.OvfManager.CreateImportSpecResult(error=[fault])
    return vim.OvfManager.CreateImportSpecResult(importSpec=spec, fileItem=builder.file_items, warning=builder.warnings)


class _Builder:
    def __init__(self, envelope: Node, host: Host, datastore: Datastore, parameters: Any) -> None:
        self._envelope, self._host, self._datastore, self._parameters = envelope, host, datastore, parameters
        self._option = chosen_option(envelope, parameters.deploymentOption)
        self._networks = self._mapped_networks()
        self.file_items: list[Any] = []
        self.warnings: list[Any] = []

    def _mapped_networks(self) -> dict[str, Network]:
        """A network that is not mapped is no error: the server picks one (govmomi, ovf/importer)."""
        host = self._host
        mapped = {each.name: host.world.get(each.network, Network) for each in self._parameters.networkMapping}
        if not host.networks:
            raise vim.fault.OvfNoHostNic(msg="Host did not have any virtual network defined.")
        if any(network not in host.networks for network in mapped.values()):
            raise vim.fault.OvfNetworkMappingNotSupported(
                msg="The provided network mapping between OVF networks and the system network "
                "is not supported by any host."
            )
        return defaultdict(lambda: host.networks[0], mapped)

    def spec(self, content: Node, name: str) -> Any:
        if content.tag == "VirtualSystemCollection":
            return vim.vApp.VAppImportSpec(
                name=name,
                vAppConfigSpec=vim.vApp.VAppConfigSpec(property=self._properties(content)),
                resourcePoolSpec=_default_pool_spec(),
                child=[self.spec(child, child.text("Name") or child["id"]) for child in content.contents()],
            )
        parameters = self._parameters
        translation = Translation(self._envelope, content, name, self._option, parameters.diskProvisioning or "thick")
        config = translation.run(self._networks, self._host.world.newest_hardware).config
        config.files = vim.vm.FileInfo(vmPathName=self._datastore.path_of(""))
        config.vAppConfig = vim.vApp.VmConfigSpec(
            property=self._properties(content),
            ovfEnvironmentTransport=content.all("VirtualHardwareSection")[0]["transport"].split(),
            ipAssignment=vim.vApp.IPAssignmentInfo(
                ipAllocationPolicy=parameters.ipAllocationPolicy or "fixedPolicy", ipProtocol=parameters.ipProtocol
            ),
        )
        self.file_items += translation.file_items
        self.warnings += translation.warnings
        return vim.vm.VmImportSpec(configSpec=config)

    def _properties(self, content: Node) -> list[Any]:
        """The value of an unknown key is just lost."""
        values = {each.key: each.value for each in self._parameters.propertyMapping}
        infos = declared_properties(content, self._option)
        for info in infos:
            info.value = values.get(full_key(info), "")
            if info.value and not fits(info.type, info.value):
                message = f"Invalid value '{info.value}' specified for property {info.id}."
                raise vim.fault.OvfPropertyValue(msg=message, type=info.type, value=info.value)
        return [vim.vApp.PropertySpec(operation="add", info=info) for info in infos]


def _default_pool_spec() -> Any:
    share = vim.ResourceAllocationInfo(reservation=0, limit=-1, expandableReservation=True)
    return vim.ResourceConfigSpec(cpuAllocation=share, memoryAllocation=share)
