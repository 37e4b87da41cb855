"""Cloud Director's XML."""

import re
from typing import Any

from lxml import etree

from .._model.errors import Failed, Refused

NAMESPACES = {
    None: "http://www.vmware.com/vcloud/v1.5",
    "ovf": "http://schemas.dmtf.org/ovf/envelope/1",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"

Element = Any


def media(kind: str) -> str:
    return f"application/vnd.vmware.vcloud.{kind}+xml"


def qualified(name: str) -> str:
    prefix, _colon, local = name.rpartition(":")
    return f"{{{NAMESPACES[prefix or None]}}}{local}"


def parse(content: bytes) -> Element:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))


def node(tag: str, /, *content: object, **attributes: object) -> Element:
    """An element with children or a text. What is None is left out."""
    element = etree.Element(qualified(tag), nsmap=NAMESPACES)
    try:
        for name, value in attributes.items():
            if value is not None:
                element.set(qualified(name) if ":" in name else name, _text(value))
        for item in content:
            if etree.iselement(item):
                element.append(item)
            elif item is not None:
                element.text = _text(item)
    except ValueError as error:
        raise Refused(f"A value for {tag} holds a control character, which XML cannot carry. Remove it.") from error
    return element


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def child(element: Element, path: str) -> Element:
    return element.find(path, NAMESPACES)


def children(element: Element, path: str) -> list[Element]:
    return list(element.findall(path, NAMESPACES))


def text(element: Element, path: str, default: str = "") -> str:
    return str(element.findtext(path, default, NAMESPACES))


def put(parent: Element, new: Element, *before: str) -> None:
    """Replace the child of that name. The schema fixes the order, so a new one goes ahead of any of `before`."""
    old = parent.find(new.tag)
    later = [each for each in parent if each.tag in map(qualified, before)]
    if old is not None:
        parent.replace(old, new)
    elif later:
        later[0].addprevious(new)
    else:
        parent.append(new)


def drop(parent: Element, path: str) -> None:
    for each in children(parent, path):
        parent.remove(each)


def link(element: Element, rel: str, kind: str | None = None) -> str:
    """Cloud Director offers only the links that the login may follow."""
    for each in children(element, "Link"):
        if each.get("rel") == rel and (kind is None or each.get("type", "").lower() == media(kind).lower()):
            return str(each.get("href"))
    raise Failed(
        f"Cloud Director does not offer '{rel} {kind or ''}' on {element.get('name')} to this login. "
        "Ask for the rights that the guide to Cloud Director lists."
    )


def uuid_in(reference: str) -> str:
    """The id in an href or a URN. Hrefs of one entity can differ in host and path."""
    found = re.findall(UUID, reference.lower())
    return str(found[0]) if found else reference
