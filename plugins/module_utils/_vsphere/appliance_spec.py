"""Asking vSphere what a descriptor comes to in one place, which writes nothing; and the VM that it will make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyVmomi import vim

from .._model.errors import Refused, listing
from .._model.sizes import MIB
from .._model.state import Attachment, Blueprint, Nic, Power, Vm
from .._model.wishes import State, VmWish
from .._ovf.deployment import Appliance
from . import appliance_environment as environment
from .clones import NAME_LENGTH_AT_MOST
from .devices import read_devices
from .facts import Controller, Datastore, DiskFacts, VmFacts
from .faults import explained
from .inventory import Inventory
from .naming import escaped, file_safe
from .networks import find_network
from .placement import Placement, Placer
from .properties import by_full_key, edit_spec
from .records import with_defaults
from .vms import ENABLE_UUID, is_true

_PROVISIONING = {"thin": "thin", "thick": "thick", "eager_zeroed_thick": "eagerZeroedThick"}
_POLICIES = {
    "dhcp": "dhcpPolicy",
    "fixed": "fixedPolicy",
    "transient": "transientPolicy",
    "fixed_allocated": "fixedAllocatedPolicy",
}
_NEWEST_HARDWARE = 21  # what a server is assumed to choose when the package leaves it open


@dataclass(frozen=True)
class Import:
    placement: Placement
    parameters: Any  # CreateImportSpecParams
    spec: Any  # VirtualMachineImportSpec
    file_items: tuple[Any, ...]
    settings: dict[str, str]  # advanced settings to add
    warnings: tuple[str, ...]


def prepare_import(inventory: Inventory, placer: Placer, wish: VmWish, appliance: Appliance) -> Import:
    if len(wish.key) > NAME_LENGTH_AT_MOST:
        raise Refused(f"{wish.key}: a VM has at most {NAME_LENGTH_AT_MOST} characters in its name.")
    session, placement = inventory.session, _place(placer, wish, appliance)
    parameters = _parameters(inventory, placement, wish, appliance)
    datastore = session.reference(vim.Datastore, placement.datastore.moid)
    result = session.content.ovfManager.CreateImportSpec(appliance.text, placement.pool, datastore, parameters)
    if result.error:
        raise Refused(f"vSphere cannot import {appliance.source.label}. {' '.join(map(explained, result.error))}")
    warnings = [f"vSphere, on {appliance.source.label}: {explained(each)}" for each in result.warning or ()]
    config, settings = result.importSpec.configSpec, {}
    if appliance.system.properties and (session.standalone or not config.vAppConfig):
        settings = environment.settings_for(appliance.system.properties, appliance.values)
        if appliance.properties and "com.vmware.guestInfo" not in appliance.system.transports:
            warnings.append(f"This server can give {wish.name} its properties only as guestinfo, not on an ISO image.")
    elif config.vAppConfig:
        if appliance.lacking and wish.state is State.STARTED:  # UnconfiguredPropertyValue, but after the whole upload
            raise Refused(
                f"vCenter will not start {wish.name} without a value for {listing(appliance.lacking)}. "
                "Give it in 'properties', or set 'power_on: false'."
            )
        _set_values(config.vAppConfig.property, appliance.properties)
    return Import(placement, parameters, result.importSpec, tuple(result.fileItem or ()), settings, tuple(warnings))


def _set_values(specs: Sequence[Any], values: Mapping[str, str]) -> None:
    """A mapping cannot set a hidden property, and an empty value in one stands for the default."""
    imported = vim.vApp.VmConfigInfo(property=[each.info for each in specs])
    if lost := values.keys() - by_full_key(imported).keys():
        raise Refused(f"vSphere does not see the properties {listing(lost)} in this package.")
    edited = {each.info.key: each.info for each in edit_spec(imported, values).property}
    for each in specs:
        each.info = edited.get(each.info.key, each.info)


def _place(placer: Placer, wish: VmWish, appliance: Appliance) -> Placement:
    try:
        return placer.place(wish, list(appliance.networks.values()))
    except Refused as refusal:
        unmapped = [name for name, target in appliance.networks.items() if name == target]
        if not any(f"'{name}'" in str(refusal) for name in unmapped):
            raise
        raise Refused(f"{refusal} Map the package's networks in 'networks': {', '.join(unmapped)}.") from refusal


def _parameters(inventory: Inventory, placement: Placement, wish: VmWish, appliance: Appliance) -> Any:
    configurable = {one.key for one in appliance.system.properties if one.configurable}
    return vim.OvfManager.CreateImportSpecParams(
        entityName=escaped(wish.key),
        locale="",
        deploymentOption=appliance.record.option or "",
        hostSystem=inventory.session.reference(vim.HostSystem, placement.host.moid),
        networkMapping=[
            vim.OvfManager.NetworkMapping(name=name, network=find_network(inventory, placement.host, target))
            for name, target in appliance.networks.items()
        ],
        propertyMapping=[
            vim.KeyValue(key=key, value=value) for key, value in appliance.properties.items() if key in configurable
        ],
        diskProvisioning=_PROVISIONING[wish.creation.get("disk_provisioning", "thin")],
        ipAllocationPolicy=_POLICIES.get(wish.creation.get("ip_allocation_policy", "")),
        ipProtocol=wish.creation.get("ip_protocol"),
    )


def blueprint_of(wish: VmWish, appliance: Appliance, prepared: Import) -> Blueprint:
    config, datastore = prepared.spec.configSpec, prepared.placement.datastore
    devices = read_devices([each.device for each in config.deviceChange], {}, str)
    settings = {each.key.lower(): str(each.value) for each in config.extraConfig}
    settings.setdefault(ENABLE_UUID, "TRUE" if config.flags and config.flags.diskUuidEnabled else "")
    built_in = {name: Controller(name, "ide") for name in ("ide0", "ide1")}
    name, version = file_safe(wish.key), (config.version or "").rpartition("-")[2]
    disks = [_unmade(held, datastore, name, number) for number, held in enumerate(devices.attachments)]
    facts = VmFacts(
        host=prepared.placement.host.moid,
        home=datastore.file(name),
        hardware_version=int(version) if version.isdecimal() else _NEWEST_HARDWARE,
        controllers=tuple((built_in | {each.name: each for each in devices.controllers}).values()),
        other_devices=devices.others,
        cpu_hot_add=bool(config.cpuHotAddEnabled),
        memory_hot_add_bytes=0,
        has_snapshot=False,
        tracks_changes=bool(config.changeTrackingEnabled),
        shows_disk_uuids=is_true(settings[ENABLE_UUID]),
        template=False,
    )
    vm = Vm(
        key=wish.key,
        name=wish.key,
        id=None,
        power=Power.OFF,
        cpus=config.numCPUs or 1,
        cores_per_socket=config.numCoresPerSocket or 1,
        memory_bytes=config.memoryMB and config.memoryMB * MIB,
        attachments=with_defaults(disks, datastore.file(f"{name}/{name}.vmx"), wish.key, None),
        nics=tuple(Nic(appliance.networks.get(network)) for network in appliance.record.networks),
        advanced_settings={key: settings.get(key.lower(), "") for key in wish.advanced_settings or ()},
        facts=facts,
    )
    networks = "".join(f", {name} on {target}" for name, target in appliance.networks.items())
    return Blueprint(vm, f"from {appliance.source.label} {prepared.placement.summary}{networks}")


def _unmade(held: Attachment, datastore: Datastore, vm_name: str, number: int) -> Attachment:
    file = datastore.file(f"{vm_name}/{vm_name}{f'_{number}' if number else ''}.vmdk")
    provisioning = held.disk.type if datastore.type == "VMFS" else None
    disk = replace(held.disk, id=file.id, source=None, uuid=None, type=provisioning, facts=DiskFacts(file))
    return replace(held, disk=disk, mode=held.mode or "persistent")
