"""SOAP replies. pyVmomi encodes what is inside them."""

import copy
from io import StringIO
from typing import Any, TypeVar
from weakref import WeakKeyDictionary
from xml.sax.saxutils import escape

from pyVmomi import SoapAdapter, VmomiSupport

from .envelope import Envelope

Data = TypeVar("Data")

_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"'
    ' xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
    "<soapenv:Body>"
)
_CLOSING = "</soapenv:Body></soapenv:Envelope>"
_PREFIXES = {"http://www.w3.org/2001/XMLSchema": "xsd", "http://www.w3.org/2001/XMLSchema-instance": "xsi"}
_frozen_xml: WeakKeyDictionary[Any, dict[tuple[Any, ...], str]] = WeakKeyDictionary()


class Xml(str):
    """A result that is already encoded."""


def frozen(data: Data) -> Data:
    """Promise that a data object never changes again, so that it is encoded only once."""
    _frozen_xml.setdefault(data, {})
    return data


def changed(data: Data, **fields: Any) -> Data:
    """A copy of a data object with other values in some fields."""
    result = copy.copy(data)
    for name, value in fields.items():
        setattr(result, name, value)
    return result


class _Serializer(SoapAdapter.SoapSerializer):  # type: ignore[misc]
    writer: StringIO

    def __init__(self, version: str, namespace: str) -> None:
        super().__init__(StringIO(), version, _PREFIXES | {namespace: ""})
        self.outermostAttrs = None

    def _SerializeDataObject(self, val: Any, info: Any, attr: str, namespace: str) -> None:
        known = _frozen_xml.get(val) if not isinstance(val, Exception) else None
        if known is None:
            super()._SerializeDataObject(val, info, attr, namespace)
            return
        key = (self.version, info.name, info.type, attr)
        if key not in known:
            outer, self.writer = self.writer, StringIO()
            super()._SerializeDataObject(val, info, attr, namespace)
            known[key], self.writer = self.writer.getvalue(), outer
        self.writer.write(known[key])


def element(tag: str, value: Any, kind: Any, version: str) -> str:
    """`value` as the element `tag` of the declared type `kind`; `object` stands for xsd:anyType."""
    serializer = _Serializer(version, VmomiSupport.GetWsdlNamespace(version))
    serializer.Serialize(
        value, VmomiSupport.Object(name=tag, type=kind, version=version, flags=VmomiSupport.F_OPTIONAL)
    )
    return serializer.writer.getvalue()


def reply(envelope: Envelope, result: str) -> bytes:
    tag = f"{envelope.method}Response"
    return f'{_OPENING}<{tag} xmlns="{envelope.namespace}">{result}</{tag}>{_CLOSING}'.encode()


def fault_reply(fault: Any, version: str) -> bytes:
    namespace, name = VmomiSupport.GetQualifiedWsdlName(VmomiSupport.GetCompatibleType(type(fault), version))
    serializer = _Serializer(version, namespace)
    info = VmomiSupport.Object(name=f"{name}Fault", type=object, version=version, flags=0)
    serializer._SerializeDataObject(changed(fault, msg=None), info, f' xmlns="{namespace}"', namespace)
    return (
        f"{_OPENING}<soapenv:Fault><faultcode>ServerFaultCode</faultcode>"
        f"<faultstring>{escape(fault.msg or '')}</faultstring>"
        f"<detail>{serializer.writer.getvalue()}</detail></soapenv:Fault>{_CLOSING}"
    ).encode()
