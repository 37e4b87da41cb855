"""SOAP requests. One pass finds where each argument is, and pyVmomi decodes those that are asked for."""

from dataclasses import dataclass, field
from typing import Any
from xml.parsers.expat import ExpatError, ParserCreate

from pyVmomi import SoapAdapter, vmodl

_SOAP = "http://schemas.xmlsoap.org/soap/envelope/"


@dataclass
class _Part:
    """An element, from the first byte of its opening tag to the next tag that is not its own."""

    namespace: str
    name: str
    start: int
    stop: int = 0
    text: str = ""
    children: list["_Part"] = field(default_factory=list)


class _Outline:
    """A document's elements, down to the arguments of its call."""

    DEPTH = 4  # Envelope, Body, the call, an argument

    def __init__(self, document: bytes) -> None:
        self._open, self._depth = [_Part("", "", 0)], 0
        self._parser = parser = ParserCreate(namespace_separator=SoapAdapter.NS_SEP)
        parser.StartElementHandler, parser.EndElementHandler = self._enter, self._leave
        parser.CharacterDataHandler = self._read
        parser.Parse(document, True)
        self.root = self._open[0].children[0]

    def _enter(self, tag: str, attributes: object) -> None:
        self._depth += 1
        if self._depth <= self.DEPTH:
            self._end_last_child()
            namespace, _separator, name = tag.rpartition(SoapAdapter.NS_SEP)
            part = _Part(namespace, name, self._parser.CurrentByteIndex)
            self._open[-1].children.append(part)
            self._open.append(part)

    def _leave(self, tag: str) -> None:
        if self._depth <= self.DEPTH:
            self._end_last_child()
            self._open.pop()
        self._depth -= 1

    def _end_last_child(self) -> None:
        if siblings := self._open[-1].children:
            siblings[-1].stop = self._parser.CurrentByteIndex

    def _read(self, text: str) -> None:
        if self._depth < self.DEPTH:
            self._open[-1].text += text


class Envelope:
    def __init__(self, document: bytes) -> None:
        try:
            parts = {part.name: part.children for part in _Outline(document).root.children if part.namespace == _SOAP}
        except ExpatError as error:
            raise vmodl.fault.InvalidRequest(msg=f"Error parsing the SOAP request: {error}") from error
        if not parts.get("Body"):
            raise vmodl.fault.InvalidRequest(msg="The SOAP request has no body.")
        call = parts["Body"][0]
        self.namespace, self.method = call.namespace, call.name
        self.header_cookie = next((part.text for part in parts.get("Header", ()) if part.name == "vcSessionCookie"), "")
        self._document, self._arguments = document, call.children

    def argument(self, name: str, kind: Any, *, optional: bool = False) -> Any:
        found = b"".join(self._document[part.start : part.stop] for part in self._arguments if part.name == name)
        if not found and not optional:
            raise vmodl.fault.InvalidRequest(msg=f"Required parameter {name} is missing")
        if not found:
            return [] if issubclass(kind, list) else None
        try:
            return self._decoded(found, kind)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise vmodl.fault.InvalidRequest(msg=f"Error parsing parameter {name}: {error!r}") from error

    def _decoded(self, elements: bytes, kind: Any) -> Any:
        """The parser first reads the tags that enclose them, for the prefixes that values of xsi:type use."""
        parser, prefixes = (
            ParserCreate(namespace_separator=SoapAdapter.NS_SEP),
            SoapAdapter.ExpatDeserializerNSHandlers(),
        )
        parser.StartNamespaceDeclHandler = prefixes.StartNamespaceDeclHandler
        parser.EndNamespaceDeclHandler = prefixes.EndNamespaceDeclHandler
        parser.Parse(self._document[: self._arguments[0].start])
        decoder = SoapAdapter.SoapDeserializer()
        decoder.Deserialize(parser, kind, nsMap=prefixes.nsMap)
        parser.Parse(elements)
        return decoder.GetResult()
