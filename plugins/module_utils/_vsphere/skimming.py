"""Picks a few values out of a reply's XML. For long lists that is several times faster than pyVmomi's objects."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

_VIM = "{urn:vim25}"
_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"


def children(element: Element, name: str) -> list[Element]:
    return element.findall(_VIM + name)


def descendants(element: Element, name: str) -> Iterator[Element]:
    return element.iter(_VIM + name)


def text(element: Element, name: str) -> str:
    """Of the first such child. Empty if there is none."""
    return element.findtext(_VIM + name) or ""


def flag(element: Element, name: str) -> bool:
    return text(element, name).lower() in ("true", "1")


def wire_type(element: Element) -> str:
    return element.get(_TYPE, "").rpartition(":")[2]
