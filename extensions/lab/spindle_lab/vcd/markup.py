"""Builds replies, and holds requests to the vendor's schemas (vmware/vcd-api-schemas and the API reference)."""

import re
from typing import Any

from lxml import etree

from .faults import bad_request

VCLOUD = "http://www.vmware.com/vcloud/v1.5"
OVF = "http://schemas.dmtf.org/ovf/envelope/1"
XSI = "http://www.w3.org/2001/XMLSchema-instance"
NAMESPACES = {None: VCLOUD, "ovf": OVF, "xsi": XSI}
Element = Any

_SECTIONS = "(NetworkConfigSection|NetworkConnectionSection|GuestCustomizationSection|ovf:ProductSection)*"
_COMPOSE = "Description? InstantiationParams? SourcedItem* AllEULAsAccepted?"
# The children of each element, in order. The lab knows no others.
_CHILDREN = {
    "InstantiateVmTemplateParams": "Description? SourcedVmTemplateItem AllEULAsAccepted?",
    "SourcedVmTemplateItem": "Source VmGeneralParams? VmTemplateInstantiationParams? StorageProfile?",
    "SourcedItem": "Source VmGeneralParams? InstantiationParams? NetworkAssignment* StorageProfile?",
    "VmGeneralParams": "Name? Description? NeedsCustomization? RegenerateBiosUuid?",
    "InstantiationParams": _SECTIONS,
    "VmTemplateInstantiationParams": _SECTIONS,
    "ComposeVAppParams": _COMPOSE,
    "RecomposeVAppParams": f"{_COMPOSE} DeleteItem*",
    "Vm": "Description? (VmSpecSection|NetworkConnectionSection|GuestCustomizationSection)* StorageProfile?",
    "VmSpecSection": "ovf:Info OsType? Firmware? NumCpus? NumCoresPerSocket? CpuResourceMhz? MemoryResourceMb? "
    "MediaSection? DiskSection? HardwareVersion VmToolsVersion? VirtualCpuType? TimeSyncWithHost?",
    "MemoryResourceMb": "Configured Reservation? Limit? SharesLevel? Shares?",
    "DiskSection": "DiskSettings*",
    "DiskSettings": "DiskId? SizeMb UnitNumber BusNumber AdapterType ThinProvisioned Disk? StorageProfile? "
    "overrideVmDefault? IopsAllocation? VirtualQuantityUnit? VirtualQuantity? resizable? encrypted? shareable? "
    "sharingType?",
    "IopsAllocation": "Reservation Limit? SharesLevel? Shares?",
    "NetworkConnectionSection": "ovf:Info PrimaryNetworkConnectionIndex? NetworkConnection* Link*",
    "NetworkConnection": "NetworkConnectionIndex IpAddress? IpType? IsConnected MACAddress? IpAddressAllocationMode "
    "NetworkAdapterType?",
    "NetworkConfigSection": "ovf:Info Link* NetworkConfig*",
    "NetworkConfig": "Link* Description? Configuration IsDeployed?",
    "Configuration": "ParentNetwork FenceMode",
    "GuestCustomizationSection": "ovf:Info Enabled? ChangeSid? AdminPasswordEnabled? ComputerName? Link*",
    "ProductSectionList": "Link* ovf:ProductSection*",
    "ovf:ProductSection": "ovf:Info ovf:Product? ovf:Vendor? ovf:Version? ovf:FullVersion? ovf:ProductUrl? "
    "ovf:VendorUrl? ovf:AppUrl? ovf:Icon* (ovf:Category|ovf:Property)*",
    "ovf:Property": "ovf:Label? ovf:Description? ovf:Value*",
    "UndeployVAppParams": "UndeployPowerAction?",
    "DiskCreateParams": "Disk",
    "Disk": "Link* Description? StorageProfile? Owner?",
    "DiskAttachOrDetachParams": "Disk BusNumber? UnitNumber?",
    "Metadata": "Link* MetadataEntry*",
    "MetadataEntry": "Link* Domain? Key TypedValue",
    "TypedValue": "Value",
    "VmAffinityRule": "Link* Name IsEnabled IsMandatory Polarity VmReferences",
    "VmReferences": "VmReference*",
    "UploadVAppTemplateParams": "Description?",
}


def media(kind: str) -> str:
    return f"application/vnd.vmware.vcloud.{kind}+xml"


def qualified(name: str) -> str:
    prefix, _colon, local = name.rpartition(":")
    return f"{{{NAMESPACES[prefix or None]}}}{local}"


def node(tag: str, /, *content: object, **attributes: object) -> Element:
    """An element with children or a text. What is None is left out."""
    element = etree.Element(qualified(tag), nsmap=NAMESPACES)
    for name, value in attributes.items():
        if value is not None:
            element.set(qualified(name) if ":" in name else name, _text(value))
    for item in content:
        if etree.iselement(item):
            element.append(item)
        elif item is not None:
            element.text = _text(item)
    return element


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def child(element: Element, path: str) -> Element:
    return element.find(path, NAMESPACES)


def children(element: Element, path: str) -> list[Element]:
    return list(element.findall(path, NAMESPACES))


def text(element: Element, path: str, default: str = "") -> str:
    return str(element.findtext(path, default, NAMESPACES))


def number(value: str | None) -> int:
    if value is None or not re.fullmatch(r"-?\d+", value):
        raise bad_request(f"cvc-datatype-valid.1.2.1: '{value}' is not a valid value for 'integer'.")
    return int(value)


def parse(body: bytes) -> Element:
    try:
        return etree.fromstring(body, etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise bad_request(f"Bad request: {error}") from error


def request_document(body: bytes, root: str) -> Element:
    document = parse(body)
    if document.tag != qualified(root):
        raise bad_request(f"cvc-elt.1: expected {root}, found {document.tag}.")
    for element in document.iter():
        model = _CHILDREN.get(_name(element))
        found = "".join(f"<{_name(item)}>" for item in element)
        if model and not re.fullmatch(re.sub(r"[\w:]+", r"(?:<\g<0>>)", model).replace(" ", ""), found):
            raise bad_request(f"cvc-complex-type.2.4.a: {_name(element)} holds {found}, but takes: {model}.")
    return document


def _name(element: Element) -> str:
    return str(element.tag).replace(f"{{{VCLOUD}}}", "").replace(f"{{{OVF}}}", "ovf:")
