"""A descriptor's bytes as text and as a tree, within limits, and reading that tree by local names."""

import json
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from .._model.errors import Refused
from . import limits

VMW = "{http://www.vmware.com/schema/ovf}"
_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_FEED_CHARACTERS = 1 << 16
_NAMES = {"class", "instance", "key", "id", "diskId", "href", "name", "type"}
_LISTS = {"configuration", "qualifiers", "transport"}


def decode(raw: bytes) -> str:
    """The text, by its byte order mark or else its declaration, which then says UTF-8 as the text will be sent."""
    encoding: str = json.detect_encoding(raw)
    declared = re.match(rb"""<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""", raw)
    if declared and encoding == "utf-8":
        encoding = declared[1].decode()
    try:
        text = raw.decode(encoding)
    except (ValueError, LookupError) as error:
        raise Refused(f"The descriptor is not {encoding} text ({error}). Save it as UTF-8.") from error
    return re.sub(r"\A\s*<\?xml\s[^>]*>", '<?xml version="1.0" encoding="UTF-8"?>', text)


def parse(text: str) -> Element:
    builder = _LimitedBuilder()
    parser = DefusedXMLParser(target=builder, forbid_dtd=True)
    try:
        for start in range(0, len(text), _FEED_CHARACTERS):
            parser.feed(text[start : start + _FEED_CHARACTERS])
            builder.note_input(_FEED_CHARACTERS)
        root: Element = parser.close()
    except DefusedXmlException as error:
        raise Refused("The descriptor has a DOCTYPE or entities, which OVF does not allow.") from error
    except (ParseError, UnicodeError) as error:
        raise Refused(f"The descriptor is not well-formed XML: {error}.") from error
    if kind(root) != "Envelope":
        raise Refused(f"This is no OVF descriptor: its root element is <{kind(root)[:80]}>, not <Envelope>.")
    return root


class _LimitedBuilder(TreeBuilder):
    _depth = _nodes = _undigested = 0

    def note_input(self, characters: int) -> None:
        """The parser hands over a tag only when it is complete, which is too late for a huge one."""
        self._undigested += characters
        if self._undigested > limits.TAG_BYTES:
            raise Refused(f"The descriptor has a tag or comment over the limit of {limits.TAG_BYTES >> 20} MiB.")

    def start_ns(self, prefix: str, uri: str) -> None:
        if len(uri) > limits.NAMESPACE_CHARACTERS:  # every name in that namespace holds a copy
            raise Refused(f"The descriptor has a namespace over the limit of {limits.NAMESPACE_CHARACTERS} characters.")

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self._depth += 1
        self._nodes += 1 + _weight(attrs)
        self._undigested = 0
        if self._depth > limits.DESCRIPTOR_DEPTH:
            raise Refused(f"The descriptor nests deeper than the limit of {limits.DESCRIPTOR_DEPTH} elements.")
        if self._nodes > limits.DESCRIPTOR_NODES:
            raise Refused(f"The descriptor is over the limit of {limits.DESCRIPTOR_NODES} elements and attributes.")
        return super().start(tag, attrs)

    def data(self, data: str, /) -> None:
        self._undigested = 0
        super().data(data)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag)


def _weight(attributes: dict[str, str]) -> int:
    """Names are repeated in what we build, and lists are split, so both could multiply a small file."""
    if len(attributes) > limits.ATTRIBUTES:
        raise Refused(f"The descriptor has an element over the limit of {limits.ATTRIBUTES} attributes.")
    weight = len(attributes)
    for key, value in attributes.items():
        name = key.rpartition("}")[2]
        if name in _NAMES and len(value) > limits.NAME_CHARACTERS:
            raise Refused(f"The descriptor has a {name} over the limit of {limits.NAME_CHARACTERS} characters.")
        if name in _LISTS:
            weight += len(re.findall(r'[\s,"]', value))
    return weight


def kind(element: Element) -> str:
    """The local name. OVF 0.9 calls everything Section or Content, and gives the kind in xsi:type."""
    name = element.tag.rpartition("}")[2]
    if name in ("Section", "Content"):
        return element.get(_XSI_TYPE, name).rpartition(":")[2].removesuffix("_Type")
    return name


def children(parent: Element, *path: str) -> Iterator[Element]:
    for child in parent:
        if kind(child) == path[0]:
            yield from children(child, *path[1:]) if path[1:] else (child,)


def child_text(parent: Element, *path: str) -> str:
    return next((_text(child)[: limits.LABEL_CHARACTERS] for child in children(parent, *path)), "")


def attribute(element: Element, name: str, default: str = "") -> str:
    """An attribute in whichever namespace: the versions of OVF differ in that, and some tools write none."""
    return next((value for key, value in element.attrib.items() if key.rpartition("}")[2] == name), default)


def flag(element: Element, name: str) -> bool:
    return attribute(element, name).strip().lower() in ("true", "1")


def whole_number(text: str, what: str) -> int | None:
    if not text.strip():
        return None
    if not re.fullmatch(r"\s*\+?[0-9]{1,20}\s*", text):
        raise Refused(f"The descriptor gives {text[:40]!r} as {what}, which is not a whole number.")
    return int(text)


class Wording:
    """Texts for people, which a descriptor may keep in a bundle of messages in its own language."""

    def __init__(self, root: Element) -> None:
        languages = ("", attribute(root, "lang", "en-US"))
        own = [bundle for bundle in children(root, "Strings") if attribute(bundle, "lang") in languages]
        self._messages = {attribute(msg, "msgid"): _text(msg) for bundle in own for msg in children(bundle, "Msg")}

    def whole(self, element: Element) -> str:
        return _text(element) or self._messages.get(attribute(element, "msgid"), "")

    def of(self, element: Element) -> str:
        return self.whole(element)[: limits.LABEL_CHARACTERS]

    def child(self, parent: Element, name: str) -> str:
        return next((self.of(child) for child in children(parent, name)), "")


def _text(element: Element) -> str:
    return (element.text or "").strip()
