"""The sections of a VM that a request may carry. Each is checked, and gives the fields that it would set."""

import re
from copy import deepcopy
from typing import Any

from . import drives
from .faults import bad_request
from .markup import Element, child, children, number, qualified, text
from .state import Cloud, Machine, Network, Nic, Vm


def changes(cloud: Cloud, vm: Vm, parent: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    spec = child(parent, "VmSpecSection")
    if spec is not None and spec.get("Modified") == "true":  # otherwise ignored in silence (unconfirmed)
        fields |= _hardware(cloud, vm, spec)
    if (connections := child(parent, "NetworkConnectionSection")) is not None:
        fields["nics"] = _nics(cloud, vm, connections)
    if (customization := child(parent, "GuestCustomizationSection")) is not None:
        fields |= _customization(vm, customization)
    if products := children(parent, "ovf:ProductSection"):
        fields["product_sections"] = deepcopy(products)
    return fields


def _hardware(cloud: Cloud, vm: Vm, spec: Element) -> dict[str, Any]:
    """An omitted element returns to its default (API Programming Guide), except for DiskSection."""
    cpus, cores = number(text(spec, "NumCpus", "1")), number(text(spec, "NumCoresPerSocket", "1"))
    memory_mb = number(text(spec, "MemoryResourceMb/Configured", "1024"))
    if min(cpus, cores, memory_mb) < 1 or cpus % cores or memory_mb % 4:
        raise bad_request("CPUs must be a multiple of the cores per socket, and memory a multiple of 4 MB.")
    resized = (cpus, cores, memory_mb) != (vm.cpus, vm.cores, vm.memory_mb)
    grows_hot = vm.power == "on" and vm.hot_add and cores == vm.cores and cpus >= vm.cpus and memory_mb >= vm.memory_mb
    if resized and vm.power != "off" and not grows_hot:
        raise bad_request("The VM must be powered off and undeployed for this change of CPUs or memory.")
    fields: dict[str, Any] = {"cpus": cpus, "cores": cores, "memory_mb": memory_mb}
    if (section := child(spec, "DiskSection")) is not None:
        if resized:  # go-vcloud-director, ChangeMemory: unchanged disks count as edits and can fail the call
            raise bad_request("Disks cannot be edited together with CPUs or memory.")
        fields["drives"] = drives.replaced_by(cloud, vm, section)
    return fields


def _customization(vm: Vm, section: Element) -> dict[str, Any]:
    name = text(section, "ComputerName")
    if not re.fullmatch(r"(?!\d+$)[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?", name):
        raise bad_request(f"Invalid computer name '{name}'.")
    if vm.power != "off" and name != vm.computer_name:
        raise bad_request("The VM must be powered off to change its computer name.")  # unconfirmed
    return {"computer_name": name, "customize": text(section, "Enabled") == "true"}


def _nics(cloud: Cloud, vm: Vm, section: Element) -> list[Nic]:
    nics: list[Nic] = []
    for connection in children(section, "NetworkConnection"):
        nics.append(_nic(cloud, vm, connection, nics))
    indexes = [nic.index for nic in nics]
    if len(set(indexes)) < len(nics) or (
        nics and number(text(section, "PrimaryNetworkConnectionIndex")) not in indexes
    ):
        raise bad_request("Network connection indexes must be unique, and one must be the primary.")
    if vm.power != "off" and any(nic.index not in indexes for nic in vm.nics):
        raise bad_request("The VM must be powered off to remove a network adapter.")
    return sorted(nics, key=lambda nic: nic.index)


def _nic(cloud: Cloud, vm: Vm, connection: Element, earlier: list[Nic]) -> Nic:
    nic = Nic(
        index=number(text(connection, "NetworkConnectionIndex")),
        network=connection.get("network", ""),
        mode=text(connection, "IpAddressAllocationMode"),
        address=text(connection, "IpAddress"),
        connected=text(connection, "IsConnected") == "true",
        mac=text(connection, "MACAddress") or new_mac(cloud),
        adapter=text(connection, "NetworkAdapterType", "E1000E"),
    )
    if vm.ready and any(old.index == nic.index and old.adapter != nic.adapter for old in vm.nics):
        raise bad_request("The type of an existing network adapter cannot be changed.")
    if nic.mode not in ("POOL", "DHCP", "MANUAL", "NONE") or (nic.network == "none" and nic.mode != "NONE"):
        raise bad_request(f"Invalid IP address allocation mode {nic.mode}.")
    if nic.network != "none":
        others = [item for other in cloud.all(Vm) if other is not vm for item in other.nics]
        nic.address = _address(
            reachable_network(cloud, vm, nic.network), nic, {item.address for item in others + earlier}
        )
    return nic


def new_mac(cloud: Cloud) -> str:
    return "00:50:56:" + ":".join(re.findall("..", cloud.new_id()[:6]))


def reachable_network(cloud: Cloud, vm: Vm, name: str) -> Network:
    """A standalone VM reaches its VDC's networks, and a vApp's VM only those of the vApp."""
    of_vdc = {network.name: network for network in cloud.all(Network) if network.vdc is vm.vdc}
    network = (of_vdc if vm.vapp.hidden else vm.vapp.networks).get(name)
    if network is None:
        raise bad_request(f'The entity network "{name}" does not exist.')
    return network


def _address(network: Network, nic: Nic, taken: set[str]) -> str:
    if nic.mode == "MANUAL":
        if not nic.address.startswith(network.prefix) or nic.address in taken:
            raise bad_request(f"IP address {nic.address} is outside network {network.name} or already in use.")
        return nic.address
    if nic.mode != "POOL":
        return ""
    free = [address for host in range(100, 255) if (address := f"{network.prefix}{host}") not in taken]
    if not free:
        raise bad_request(f"The IP pool of network {network.name} is exhausted.")
    return nic.address if nic.address in free else free[0]


def properties(machine: Machine) -> dict[str, str]:
    """What the guest would read, by `class.key.instance`."""
    values = {}
    for section in machine.product_sections:
        for item in children(section, "ovf:Property"):
            parts = section.get(qualified("ovf:class")), item.get(qualified("ovf:key"))
            key = ".".join(filter(None, (*parts, section.get(qualified("ovf:instance")))))
            current = child(item, "ovf:Value")
            values[key] = (item if current is None else current).get(qualified("ovf:value"), "")
    return values
