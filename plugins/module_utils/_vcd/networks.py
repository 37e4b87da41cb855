"""Network adapters, and the networks that a vApp must have before its VMs can use them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from .._model.state import Nic
from .api import Api, Write
from .hardware import MODES, NO_NETWORK, connections
from .markup import Element, child, children, node, put, text
from .names import same, spelled

_AFTER_ADDRESS = ("IpType", "SecondaryIpAddress", "SecondaryIpType", "ExternalIpAddress", "IsConnected")


def completed(nic: Nic, known: Iterable[str]) -> Nic:
    """A wish with Cloud Director's defaults: an address from the network's pool."""
    network = spelled("network", nic.network or NO_NETWORK, [*known, NO_NETWORK])
    mode = "none" if network == NO_NETWORK else "pool" if nic.mode in (None, "none") else nic.mode
    return Nic(network, mode, nic.ip if mode == "static" else "", device_type=nic.device_type)


def as_stated(nics: tuple[Nic, ...], wishes: tuple[Nic, ...]) -> tuple[Nic, ...]:
    """A network that the task spells in another case is no difference."""
    stated = {position: str(wish.network) for position, wish in enumerate(wishes)}
    return tuple(
        replace(nic, network=stated[position]) if same(stated.get(position, ""), str(nic.network)) else nic
        for position, nic in enumerate(nics)
    )


def of_vapp(api: Api, vapp_href: str) -> tuple[str, ...]:
    return _names(api.read(f"{vapp_href}/networkConfigSection/"))


def _names(section: Element) -> tuple[str, ...]:
    return tuple(each.get("networkName") for each in children(section, "NetworkConfig"))


def connect_vapp(api: Api, vapp_href: str, nics: Iterable[Nic], available: Mapping[str, str]) -> None:
    """Add the VDC's networks that these adapters use, as direct connections."""
    wanted = {str(nic.network) for nic in nics} & set(available)

    def build() -> Write | None:
        section = api.session.get(f"{vapp_href}/networkConfigSection/")
        missing = sorted(wanted - set(_names(section)))
        for name in missing:
            parent = node("Configuration", node("ParentNetwork", href=available[name]), node("FenceMode", "bridged"))
            section.append(node("NetworkConfig", parent, networkName=name))
        return Write("PUT", f"{vapp_href}/networkConfigSection/", section, "networkConfigSection") if missing else None

    if wanted:
        api.write(f"connect the vApp to {', '.join(sorted(wanted))}", build)


def connection_section(document: Element, nics: Mapping[int, Nic]) -> Element:
    """The document's adapters, with those at these positions changed or added. The rest are echoed."""
    adapters = connections(document)
    for position, nic in sorted(nics.items()):
        if position >= len(adapters):
            index = max((int(text(each, "NetworkConnectionIndex")) + 1 for each in adapters), default=0)
            adapters.append(node("NetworkConnection", node("NetworkConnectionIndex", index)))
        _edit(adapters[position], nic)
    first = text(adapters[0], "NetworkConnectionIndex")
    primary = text(document, "NetworkConnectionSection/PrimaryNetworkConnectionIndex") or first
    heading = node("ovf:Info", "Network adapters"), node("PrimaryNetworkConnectionIndex", primary)
    return node("NetworkConnectionSection", *heading, *adapters)


def _edit(adapter: Element, nic: Nic) -> None:
    adapter.set("network", nic.network)
    put(adapter, node("IsConnected", nic.network != NO_NETWORK))
    put(adapter, node("IpAddressAllocationMode", MODES[str(nic.mode)]))
    if nic.ip:
        put(adapter, node("IpAddress", nic.ip), *_AFTER_ADDRESS)
    elif (address := child(adapter, "IpAddress")) is not None:
        adapter.remove(address)
    kind = nic.device_type or text(adapter, "NetworkAdapterType") or "vmxnet3"
    put(adapter, node("NetworkAdapterType", kind.upper()))
