"""vApp properties: from a descriptor, on a VM, and in its guest (API reference, vim.vApp.PropertyInfo)."""

import ipaddress
import re
from typing import Any
from weakref import WeakKeyDictionary
from xml.sax.saxutils import quoteattr

from pyVmomi import vim

from . import faults
from .machine import Vm
from .ovf_envelope import VMW, Node
from .registry import on_configure, on_power_off, on_power_on
from .soap import changed

ENVIRONMENT_KEY = "guestinfo.ovfEnv"
_NAMESPACE = "http://schemas.dmtf.org/ovf/environment/1"
_passwords: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # by PropertyInfo, whose own value reads back empty


def full_key(info: Any) -> str:
    return ".".join(filter(None, (info.classId, info.id, info.instanceId)))


def declared_properties(content: Node, option: str) -> list[Any]:
    pairs = [(section, node) for section in content.all("ProductSection") for node in section.all("Property")]
    return [
        vim.vApp.PropertyInfo(
            key=key,
            classId=section["class"],
            instanceId=section["instance"],
            id=node["key"],
            label=node.text("Label"),
            description=node.text("Description"),
            type=_type(node),
            userConfigurable=node["userConfigurable"] == "true",
            defaultValue=[node["value"], *(v["value"] for v in node.all("Value") if v.applies_to(option))][-1],
            value="",
        )
        for key, (section, node) in enumerate(pairs)
    ]


def _type(node: Node) -> str:
    kind, qualifiers = node["type"], node.element.get(_qualifiers_attribute(node), "")
    if own := node.element.get(f"{{{VMW}}}qualifiers"):  # a network protocol profile can supply these
        return "ip" if own.startswith("Ip") else "string"
    low, high = (re.search(rf"{end}(?:Len|Value)\((-?\d+)\)", qualifiers) for end in ("Min", "Max"))
    least, most = low[1] if low else "", high[1] if high else ""
    if sized := re.fullmatch(r"uint(\d+)", kind):
        least, most = least or "0", most or str((1 << int(sized[1])) - 1)
    bounds = f"({least}..{most})" if least or most else ""
    if choices := re.search(r"ValueMap\{(.*)\}", qualifiers):
        return f"string[{choices[1]}]"
    if kind == "boolean":
        return kind
    name = "int" if "int" in kind else "real" if "real" in kind else "string"
    return ("password" if node["password"] == "true" else name) + bounds


def _qualifiers_attribute(node: Node) -> str:
    return node.element.tag.removesuffix("Property") + "qualifiers"


def fits(kind: str, value: str) -> bool:
    bounds = re.search(r"\((-?\d*)\.\.(-?\d*)\)", kind)
    try:
        if kind == "ip":
            return not value or bool(ipaddress.ip_address(value))
        measure = int(value) if kind.startswith("int") else float(value) if kind.startswith("real") else len(value)
    except ValueError:
        return False
    if kind.startswith("string["):
        return not value or f'"{value}"' in kind
    if kind == "boolean":
        return value in ("True", "False", "")
    return not bounds or float(bounds[1] or "-inf") <= measure <= float(bounds[2] or "inf")


def _fault(kind: Any, info: Any, message: str) -> Any:
    return kind(msg=message, id=info.id, category=info.category or "", label=info.label or "", type=info.type, value="")


def _stored(info: Any) -> Any:
    if info.value and not fits(info.type or "string", info.value):
        raise _fault(vim.fault.InvalidPropertyValue, info, f"Invalid value specified for property {info.id}.")
    if info.value and not info.userConfigurable:  # as vcsim does; unconfirmed for a real server
        raise _fault(vim.fault.NotUserConfigurableProperty, info, f"Property {info.id} is not user-configurable.")
    if not (info.type or "").startswith("password"):
        return info
    blank = changed(info, value="")
    _passwords[blank] = info.value or ""
    return blank


@on_configure
def _configure(vm: Vm, spec: Any) -> None:
    fields, wanted = vm.settings.fields, spec.vAppConfig
    if vm.world.standalone or not (wanted or spec.vAppConfigRemoved):  # a host by itself keeps no properties
        return
    vm.require_off("vApp options change only while the VM is off.")  # unconfirmed
    vm.world.require("VApp.ApplicationConfig", vm)
    if spec.vAppConfigRemoved:
        fields.pop("vAppConfig", None)
        return
    config = fields.get("vAppConfig") or vim.vApp.VmConfigInfo(ipAssignment=vim.vApp.IPAssignmentInfo())
    infos = {info.key: info for info in config.property}
    for each in wanted.property:
        key = each.removeKey if each.operation == "remove" else each.info.key
        if (key in infos) == (each.operation == "add"):
            raise faults.invalid_argument("vAppConfig.property", f"Cannot {each.operation} the key {key}.")
        if each.operation == "remove":
            del infos[key]
        else:  # an edit replaces the whole entry, as in vcsim
            infos[key] = _stored(each.info)
    fields["vAppConfig"] = changed(
        config,
        property=list(infos.values()),
        ipAssignment=wanted.ipAssignment or config.ipAssignment,
        ovfEnvironmentTransport=list(filter(None, wanted.ovfEnvironmentTransport or config.ovfEnvironmentTransport)),
    )


def guest_values(vm: Vm) -> dict[str, str]:
    """What the guest gets from vCenter, passwords included."""
    infos = getattr(vm.settings.fields.get("vAppConfig"), "property", ())
    return {full_key(info): _passwords.get(info) or info.value or info.defaultValue or "" for info in infos}


@on_power_on
def _give_environment(vm: Vm) -> None:
    config, values = vm.settings.fields.get("vAppConfig"), guest_values(vm)
    for info in config.property if config else ():
        if info.userConfigurable and not values[full_key(info)] and not fits(info.type or "string", ""):
            message = f"Property '{info.id}' must be configured for the VM to power on."
            raise _fault(vim.fault.UnconfiguredPropertyValue, info, message)
    if config and "com.vmware.guestInfo" in config.ovfEnvironmentTransport:
        lines = "".join(f"<Property oe:key={quoteattr(k)} oe:value={quoteattr(v)}/>" for k, v in values.items())
        opening = f'<Environment xmlns="{_NAMESPACE}" xmlns:oe="{_NAMESPACE}">'
        vm.set_extra(ENVIRONMENT_KEY, f"{opening}<PropertySection>{lines}</PropertySection></Environment>")


@on_power_off
def _drop_environment(vm: Vm) -> None:
    """Also one that a client injected: whether that survives a power cycle is unconfirmed."""
    vm.set_extra(ENVIRONMENT_KEY, "")
