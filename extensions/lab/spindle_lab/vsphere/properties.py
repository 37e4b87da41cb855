"""Reading one property path of one object."""

from functools import cache
from typing import Any
from xml.sax.saxutils import escape

from pyVmomi import VmomiSupport, vmodl

from . import faults, soap
from .registry import Context
from .sessions import SessionObject
from .world import Managed, references

_ANONYMOUS = {("vim.ServiceInstance", "content"), ("vim.SessionManager", "currentSession")}


def visible(context: Context, reference: Any) -> Managed:
    found = context.world.lookup(reference)
    if found is None or (isinstance(found, SessionObject) and found.session is not context.login):
        raise faults.not_found(reference)
    return found


@cache
def declared_type(kind: Any, path: str, version: str) -> Any:
    """A path follows declared data types: not into arrays, references, or the fields of a subtype (unconfirmed)."""
    for depth, step in enumerate(path.split(".")):
        try:
            info = kind._GetPropertyInfo(step) if depth == 0 or issubclass(kind, VmomiSupport.DataObject) else None
        except AttributeError:
            info = None
        if info is None or not VmomiSupport.IsChildVersion(version, info.version):
            raise vmodl.query.InvalidProperty(msg=f"Invalid property: {path}", name=path)
        kind = info.type
    return kind


def check_readable(context: Context, target: Managed, path: str) -> None:
    if context.login and not context.world.denied:
        return
    name = path.partition(".")[0]
    if (target.type_name, name) not in _ANONYMOUS:
        if context.login is None:
            raise context.world.not_authenticated()
        context.world.require(getattr(target.kind._GetPropertyInfo(name), "privId", None) or "System.Read", target)


def value_at(context: Context, target: Managed, path: str) -> Any:
    name, *steps = path.split(".")
    if (target.type_name, name) == ("vim.SessionManager", "currentSession"):
        value = context.login.info if context.login else None
    else:
        value = target.read(name)
    for step in steps:
        value = None if value is None else getattr(value, step)
    return value


def value_xml(context: Context, target: Managed, path: str) -> str:
    """The element `val`, or nothing for an unset property."""
    key = (path, context.version)
    xml: str | None = target.memo.get(key)
    if xml is None:
        xml = _encoded(references(value_at(context, target, path)), target.kind, path, context.version)
        if path.partition(".")[0] in target.cached:
            target.memo[key] = xml
    return xml


def _encoded(value: Any, owner: Any, path: str, version: str) -> str:
    if value is None:
        return ""
    kind = declared_type(owner, path, version)
    if kind is str and path == "name":  # the one property that is read from whole inventories
        return f'<val xsi:type="xsd:string">{escape(value)}</val>'
    if issubclass(kind, list | VmomiSupport.Enum | int) and not isinstance(value, kind):
        value = kind(value)
    return soap.element("val", value, object, version)


def fetch(context: Context, reference: Any, name: str) -> str:
    """pyVmomi reads an attribute with this undocumented method (StubAdapterAccessorImpl.py)."""
    if context.login is None and (type(reference).__name__, name) not in _ANONYMOUS:
        raise context.world.not_authenticated()
    target = visible(context, reference)
    kind = declared_type(target.kind, name, context.version)
    check_readable(context, target, name)
    key = ("Fetch", name, context.version)
    xml: str | None = target.memo.get(key)
    if xml is None:
        xml = soap.element("returnval", references(value_at(context, target, name)), kind, context.version)
        if name in target.cached:
            target.memo[key] = xml
    return xml
