"""What a clone's guest is told at its first start: its name, its addresses and its user data."""

import base64
import json
import re
from typing import Any

from pyVmomi import vim

from .._model.errors import Refused, unknown
from .._model.state import Nic
from .._model.wishes import VmWish
from .session import Session

Custom = vim.vm.customization
_GMT = 85  # in Microsoft's time zone index


def user_data_settings(wish: VmWish) -> dict[str, str]:
    """For cloud-init's VMware data source."""
    if "user_data" not in wish.creation:
        return {}
    metadata = json.dumps({"instance-id": wish.name, "local-hostname": _host_name(wish, 63)})
    settings: dict[str, str] = {}
    for key, text in (("userdata", wish.creation["user_data"].lstrip("\ufeff")), ("metadata", metadata)):
        settings |= {
            f"guestinfo.{key}": base64.b64encode(text.encode()).decode(),
            f"guestinfo.{key}.encoding": "base64",
        }
    return settings


def customization(session: Session, wish: VmWish, guest_id: str, nic_count: int) -> Any:
    """None unless the task names a spec or states an address."""
    name, nics = wish.creation.get("customization_spec"), wish.networks or ()
    if not name and not any(each.ip for each in nics):
        return None
    spec = _named(session, name) if name else _plain(wish, guest_id)
    if name and isinstance(spec.identity, Custom.LinuxPrep) == guest_id.startswith("win"):
        raise Refused(f"The customization spec '{name}' is not for the template's guest system, {guest_id}.")
    adapters = list(spec.nicSettingMap[:nic_count])
    for index in range(nic_count):
        nic = nics[index] if index < len(nics) else Nic(None)
        if nic.mode or index >= len(adapters):
            adapters[index : index + 1] = [_adapter(nic)]
    spec.nicSettingMap = adapters
    if servers := list(dict.fromkeys(server for each in nics for server in each.dns_servers or ())):
        spec.globalIPSettings.dnsServerList = servers
    return spec


def _named(session: Session, name: str) -> Any:
    manager = session.content.customizationSpecManager
    try:
        return manager.GetCustomizationSpec(name).spec
    except vim.fault.NotFound as fault:
        known = session.properties(manager, "info").get("info", ())
        raise unknown("customization spec", name, (each.name for each in known)) from fault


def _host_name(wish: VmWish, length: int) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "-", str(wish.name).partition(".")[0]).strip("-")
    if not 0 < len(name) <= length:
        raise Refused(
            f"'{wish.name}' gives no host name of 1 to {length} letters, digits and hyphens. "
            "Rename the VM, or give a 'customization_spec'."
        )
    return name


def _plain(wish: VmWish, guest_id: str) -> Any:
    if guest_id.startswith("win"):
        owner = {"fullName": "Administrator", "orgName": "Administrator", "productId": ""}
        identity = Custom.Sysprep(
            guiUnattended=Custom.GuiUnattended(timeZone=_GMT, autoLogon=False, autoLogonCount=0),
            userData=Custom.UserData(computerName=Custom.FixedName(name=_host_name(wish, 15)), **owner),
            identification=Custom.Identification(joinWorkgroup="WORKGROUP"),
        )
    else:
        domain = str(wish.name).partition(".")[2] or "localdomain"
        identity = Custom.LinuxPrep(hostName=Custom.FixedName(name=_host_name(wish, 63)), domain=domain)
    return Custom.Specification(identity=identity, globalIPSettings=Custom.GlobalIPSettings())


def _adapter(nic: Nic) -> Any:
    if not nic.ip:
        return Custom.AdapterMapping(adapter=Custom.IPSettings(ip=Custom.DhcpIpGenerator()))
    if not nic.netmask:
        raise Refused(f"The address {nic.ip} needs a 'netmask', or a prefix length as in {nic.ip}/24.")
    settings = Custom.IPSettings(ip=Custom.FixedIp(ipAddress=nic.ip), subnetMask=nic.netmask)
    settings.gateway, settings.dnsServerList = [nic.gateway] if nic.gateway else [], list(nic.dns_servers or ())
    return Custom.AdapterMapping(adapter=settings)
