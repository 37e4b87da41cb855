"""NICs, on standard and distributed networks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pyVmomi import VmomiSupport, vim

from .._model.state import Nic
from .._model.wishes import VmWish
from .devices import DEVICES
from .facts import Host
from .inventory import Inventory
from .naming import only
from .session import Properties, Session

Card = vim.vm.device.VirtualEthernetCard
DeviceSpec = vim.vm.device.VirtualDeviceSpec
_CARDS = {
    "vmxnet3": vim.vm.device.VirtualVmxnet3,
    "e1000e": vim.vm.device.VirtualE1000e,
    "e1000": vim.vm.device.VirtualE1000,
}
GUEST_NICS = "guest.net"
_NEW_KEY = -4000


def cards(devices: Sequence[Any]) -> list[Any]:
    return sorted((each for each in devices if isinstance(each, Card)), key=lambda each: each.key)


def port_groups(devices: Sequence[Any], session: Session) -> list[Any]:
    """A distributed backing holds only the port group's key, which is its moid."""
    ports = (
        each.backing.port for each in cards(devices) if isinstance(each.backing, Card.DistributedVirtualPortBackingInfo)
    )
    return [
        session.reference(vim.dvs.DistributedVirtualPortgroup, port.portgroupKey) for port in ports if port.portgroupKey
    ]


def read_nics(devices: Sequence[Any], wish: VmWish, inventory: Inventory) -> tuple[Nic, ...]:
    stated = [each.network or "" for each in wish.networks or ()]
    nics = []
    for index, card in enumerate(cards(devices)):
        groups = port_groups([card], inventory.session)
        name = inventory.name(groups[0]) if groups else getattr(card.backing, "deviceName", None) or "unknown"
        if index < len(stated) and stated[index].casefold() == name.casefold():
            name = stated[index]
        kind = next((kind for kind, known in _CARDS.items() if isinstance(card, known)), card._wsdlName)
        nics.append(Nic(name, device_type=kind))
    return tuple(nics)


def with_addresses(
    nics: Sequence[Nic], wish: VmWish, properties: Properties, given: Sequence[str | None]
) -> tuple[Nic, ...]:
    """Unless the guest has the stated address, a NIC has the one given at creation, or else the guest's."""
    reported = {
        each.deviceConfigId: [ip for ip in each.ipAddress if "." in ip] for each in properties.get(GUEST_NICS, ())
    }
    completed = list(nics)
    for index, (card, stated) in enumerate(zip(cards(properties[DEVICES]), wish.networks or (), strict=False)):
        seen = reported.get(card.key, [])
        if stated.ip and stated.ip not in seen:
            known = (given[index] or "DHCP") if index < len(given) else next(iter(seen), None)
            completed[index] = replace(nics[index], ip=known)
    return tuple(completed)


def networks_of(inventory: Inventory, host: Host) -> list[Any]:
    kinds_and_ids = (each.split(" ", 1) for each in host.networks)
    networks = [inventory.session.reference(VmomiSupport.GuessWsdlType(kind), moid) for kind, moid in kinds_and_ids]
    inventory.load(networks)
    return networks


def find_network(inventory: Inventory, host: Host, name: str) -> Any:
    """Only among those that the host reaches: another cluster may have a namesake."""
    return only(f"network on {host.name} called", name, networks_of(inventory, host), inventory.name, inventory.path)


def nic_spec(inventory: Inventory, host: Host, devices: Sequence[Any], index: int, nic: Nic) -> Any:
    """Connect the NIC at this position to its network, or add it."""
    existing = cards(devices)[index : index + 1]
    if existing:
        card = type(existing[0])(**{name: value for name, value in vars(existing[0]).items() if value is not None})
    else:
        connectable = vim.vm.device.VirtualDevice.ConnectInfo(
            startConnected=True, allowGuestControl=True, connected=True
        )
        card = _CARDS[nic.device_type or "vmxnet3"](
            key=_NEW_KEY - index, addressType="generated", connectable=connectable
        )
    card.backing = _backing(inventory, find_network(inventory, host, str(nic.network)))
    card.externalId = None  # it belongs to the former network
    return DeviceSpec(operation="edit" if existing else "add", device=card)


def _backing(inventory: Inventory, network: Any) -> Any:
    session = inventory.session
    if isinstance(network, vim.dvs.DistributedVirtualPortgroup):
        group = session.properties(network, "key", "config.distributedVirtualSwitch")
        switch_uuid = session.properties(group["config.distributedVirtualSwitch"], "uuid")["uuid"]
        port = vim.dvs.PortConnection(portgroupKey=group["key"], switchUuid=switch_uuid)
        return Card.DistributedVirtualPortBackingInfo(port=port)
    return Card.NetworkBackingInfo(deviceName=inventory.name(network), network=network)
