"""Reading an OVF descriptor as the server does."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pyVmomi import vim

VMW = "http://www.vmware.com/schema/ovf"
_NAMESPACES = ("http://schemas.dmtf.org/ovf/envelope/1", "http://www.vmware.com/schema/ovf/1/envelope")
_WORDS = {"": 1, "byte": 1, "kilobytes": 1 << 10, "megabytes": 1 << 20, "gigabytes": 1 << 30, "megahertz": 10**6}


class Node:
    """An element, with the namespaces of its children and attributes left aside."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self.attributes = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        self.tag = element.tag.rpartition("}")[2]
        if self.tag in ("Section", "Content"):  # OVF 0.9
            self.tag = self["type"].rpartition(":")[2].removesuffix("_Type")
        self.children = [Node(child) for child in element]

    def __getitem__(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def all(self, *tags: str) -> list["Node"]:
        found = [child for child in self.children if child.tag.lower() == tags[0].lower()]
        return [deeper for child in found for deeper in child.all(*tags[1:])] if tags[1:] else found

    def text(self, *tags: str) -> str:
        return next(((node.element.text or "").strip() for node in self.all(*tags)), "")

    def applies_to(self, option: str) -> bool:
        return not self["configuration"] or option in self["configuration"].split()

    def contents(self) -> list["Node"]:
        return [child for child in self.children if child.tag in ("VirtualSystem", "VirtualSystemCollection")]

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def read_envelope(text: str) -> Node:
    try:
        if "<!DOCTYPE" in text:
            raise ElementTree.ParseError("a DOCTYPE is not allowed")
        root = ElementTree.fromstring(text.encode())
    except ElementTree.ParseError as error:
        raise vim.fault.OvfXmlFormat(msg=f"Could not parse the document: '{error}'", description=str(error)) from error
    namespace = root.tag.partition("}")[0].lstrip("{")
    if namespace not in _NAMESPACES:  # OVF 2 is taken to be unsupported (unconfirmed)
        raise vim.fault.OvfWrongNamespace(msg=f"Incorrect namespace '{namespace}' found.", namespaceName=namespace)
    envelope = Node(root)
    if len(envelope.contents()) != 1:
        raise missing("VirtualSystem")
    return envelope


def missing(name: str) -> Any:
    return vim.fault.OvfMissingElement(msg=f"Missing child element '{name}'.", name=name)


def chosen_option(envelope: Node, wanted: str) -> str:
    options = envelope.all("DeploymentOptionSection", "Configuration")
    if wanted and wanted not in (option["id"] for option in options):
        raise vim.fault.OvfInvalidPackage(msg=f"Deployment option '{wanted}' was not found.")
    defaults = [option for option in options if option["default"] == "true"] or options
    return wanted or (defaults[0]["id"] if defaults else "")


def amount(quantity: str, units: str, name: str) -> int:
    """In bytes or hertz (DSP0004, programmatic units)."""
    compact = units.replace(" ", "").lower()
    power = re.fullmatch(r"(?:byte|hertz)\*(2|10)\^(\d\d?)", compact)
    if not quantity.isdecimal() or not (power or compact in _WORDS):
        message = f"Invalid value '{quantity} {units}' for element '{name}'."
        raise vim.fault.OvfElementInvalidValue(msg=message, name=name, value=quantity)
    return int(int(quantity) * (int(power[1]) ** int(power[2]) if power else _WORDS[compact]))
