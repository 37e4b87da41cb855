"""Options about a VM's own hardware and settings."""

import ipaddress
from collections.abc import Mapping
from typing import Any

from .._model.errors import Refused
from .._model.sizes import parse_size
from .._model.state import Nic
from .arguments import Spec, check_count

NICS_AT_MOST = 32

HARDWARE: Spec = {
    "cpus": {"type": "int"},
    "cores_per_socket": {"type": "int"},
    "memory": {"type": "str"},
    "advanced_settings": {"type": "dict"},
    "deletion_protection": {"type": "bool"},
    "wait_for_ip_address": {"type": "bool", "default": False},
}
_NIC: Spec = {
    "name": {"type": "str", "aliases": ["network"], "required": True},
    "mode": {"type": "str", "choices": ["dhcp", "static", "pool"]},
    "ip": {"type": "str"},
    "netmask": {"type": "str"},
    "gateway": {"type": "str"},
    "dns_servers": {"type": "list", "elements": "str"},
    "device_type": {"type": "str", "choices": ["vmxnet3", "e1000e", "e1000"]},
}
NETWORKS: Spec = {"networks": {"type": "list", "elements": "dict", "options": _NIC}}


def hardware_wishes(options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a VmWish that HARDWARE states."""
    for option in ("cpus", "cores_per_socket"):
        if options[option] is not None and options[option] < 1:
            raise Refused(f"'{option}' must be 1 or more, not {options[option]}.")
    return {
        **{name: options[name] for name in ("cpus", "cores_per_socket", "deletion_protection", "wait_for_ip_address")},
        "memory_bytes": parse_size(options["memory"], "memory") if options["memory"] else None,
        "advanced_settings": text_table(options["advanced_settings"], "advanced_settings"),
    }


def text_table(table: Mapping[Any, Any] | None, option: str) -> dict[str, str] | None:
    """Keys and values as text. An empty value removes its key."""
    for key, value in (table or {}).items():
        if isinstance(value, (Mapping, list)):
            raise Refused(f"'{option}': the value of {key} must be text, a number or a boolean.")
    return {str(key).strip(): "" if value is None else str(value) for key, value in table.items()} if table else None


def nic_wishes(entries: list[Any] | None) -> tuple[Nic, ...] | None:
    check_count(entries or [], "networks", NICS_AT_MOST)
    return tuple(map(_nic, entries)) if entries else None


def _nic(entry: Mapping[str, Any]) -> Nic:
    where, ip, netmask = f"Network '{entry['name']}'", entry["ip"], entry["netmask"]
    if bool(ip) != ((entry["mode"] or ("static" if ip else "dhcp")) == "static"):
        raise Refused(f"{where}: 'mode: static' and 'ip' go together.")
    try:
        if ip and (netmask or "/" in ip):
            interface = ipaddress.IPv4Interface(f"{ip}/{netmask}" if netmask else ip)
            ip, netmask = str(interface.ip), str(interface.netmask)
        for address in filter(None, (ip, entry["gateway"], *(entry["dns_servers"] or ()))):
            ipaddress.ip_address(address)
    except ValueError as error:
        raise Refused(f"{where}: {error}.") from error
    dns_servers = tuple(filter(None, entry["dns_servers"] or ())) or None
    mode = "static" if ip else entry["mode"]
    return Nic(entry["name"], mode, ip, netmask, entry["gateway"], dns_servers, entry["device_type"])
