"""From a descriptor's bytes to what it offers. Reads OVF 0.9, 1.x and 2.x."""

import re
from collections.abc import Iterator, Sized
from dataclasses import replace
from itertools import islice
from xml.etree.ElementTree import Element

from .._model.errors import Refused
from . import limits
from .descriptor import DeploymentOption, Descriptor, DiskImage, FileReference, Item, Network, System
from .document import VMW, Wording, attribute, child_text, children, decode, flag, kind, parse, whole_number
from .hardware import in_bytes
from .names import confined_name
from .properties import Property

Lineage = tuple[Element, ...]  # the collections around a system, outermost first, then the system

_SETTINGS = {
    *("instanceid", "resourcetype", "resourcesubtype", "virtualquantity", "allocationunits"),
    *("hostresource", "parent", "address", "addressonparent", "connection"),
}
_FILE_PREFIX = "ovf:/file/"


def read_descriptor(raw: bytes) -> Descriptor:
    if len(raw) > limits.DESCRIPTOR_BYTES:
        raise Refused(f"The descriptor is larger than the limit of {limits.DESCRIPTOR_BYTES >> 20} MiB.")
    text = decode(raw)
    root = parse(text)
    wording = Wording(root)
    found = list(islice(lineages(root), limits.SYSTEMS + 1))
    if not found:
        raise Refused("The descriptor describes no virtual machine: it has no VirtualSystem.")
    options = list(children(root, "DeploymentOptionSection", "Configuration"))
    _limit("virtual machines", found, limits.SYSTEMS)
    _limit("deployment options", options, limits.DEPLOYMENT_OPTIONS)
    contents = list(dict.fromkeys(content for lineage in found for content in lineage))
    properties = _properties_by_content(contents, wording)
    default = next((option for option in options if flag(option, "default")), next(iter(options), None))
    licences = (licence for one in contents for licence in children(one, "EulaSection", "License"))
    descriptor = Descriptor(
        text=text,
        product=_product(contents, wording),
        files=tuple(map(_file, children(root, "References", "File"))),
        disks=tuple(map(_disk, children(root, "DiskSection", "Disk"))),
        networks=tuple(
            Network(attribute(network, "name"), wording.child(network, "Description"))
            for network in children(root, "NetworkSection", "Network")
        ),
        deployment_options=tuple(
            DeploymentOption(attribute(one, "id"), wording.child(one, "Label"), wording.child(one, "Description"))
            for one in options
        ),
        default_deployment_option=None if default is None else attribute(default, "id"),
        systems=tuple(_system(lineage, properties) for lineage in found),
        eulas=tuple(dict.fromkeys(map(wording.whole, licences))),
        is_collection=len(contents) > 1,
    )
    _check_counts(descriptor)
    _check_references(descriptor)
    return descriptor


def lineages(parent: Element, around: Lineage = ()) -> Iterator[Lineage]:
    for child in parent:
        if kind(child) == "VirtualSystem":
            yield (*around, child)
        elif kind(child) == "VirtualSystemCollection":
            yield from lineages(child, (*around, child))


def property_key(section: Element, element: Element) -> str:
    parts = attribute(section, "class"), attribute(element, "key"), attribute(section, "instance")
    return ".".join(filter(None, parts))


def _limit(what: str, found: Sized, limit: int) -> None:
    if len(found) > limit:
        raise Refused(f"The descriptor has more {what} than the limit of {limit}.")


def _check_counts(descriptor: Descriptor) -> None:
    _limit("files", descriptor.files, limits.MEMBERS)
    _limit("disks", descriptor.disks, limits.MEMBERS)
    _limit("hardware items", [item for one in descriptor.systems for item in one.items], limits.HARDWARE_ITEMS)
    for one in descriptor.properties:
        for default in (one.default, *one.option_defaults.values()):
            _limit(f"characters in the default of {one.key}", default, limits.DEFAULT_CHARACTERS)
    _limit("networks", descriptor.networks, limits.MEMBERS)


def _check_references(descriptor: Descriptor) -> None:
    files, disks = [file.id for file in descriptor.files], [disk.id for disk in descriptor.disks]
    for what, ids in (("files", files), ("disks", disks), ("systems", [system.id for system in descriptor.systems])):
        if repeated := next((one for one in ids if ids.count(one) > 1), None):
            raise Refused(f"The descriptor has two {what} with the id {repeated!r}.")
    used = {disk.file_id for disk in descriptor.disks}.union(*(system.file_ids for system in descriptor.systems))
    if missing := used - {None, *files}:
        raise Refused(f"The descriptor uses the file {missing.pop()!r}, which its References do not list.")
    if missing := {disk.parent_id for disk in descriptor.disks} - {None, *disks}:
        raise Refused(f"The descriptor uses the parent disk {missing.pop()!r}, which its DiskSection does not list.")


def _file(element: Element) -> FileReference:
    href, compression = attribute(element, "href"), attribute(element, "compression")
    if compression not in ("", "identity", "gzip"):
        raise Refused(f"The file {href!r} is compressed with {compression!r}. OVF allows only gzip.")
    return FileReference(
        id=attribute(element, "id"),
        href=href,
        name=confined_name(href),
        size_bytes=whole_number(attribute(element, "size"), f"the size of {href}"),
        gzip=compression == "gzip",
        chunk_bytes=whole_number(attribute(element, "chunkSize"), f"the chunk size of {href}") or None,
    )


def _disk(element: Element) -> DiskImage:
    disk_id, capacity = attribute(element, "diskId"), attribute(element, "capacity")
    units = attribute(element, "capacityAllocationUnits")
    return DiskImage(
        id=disk_id,
        capacity_bytes=None if capacity.startswith("${") else in_bytes(capacity, units, f"the size of disk {disk_id}"),
        file_id=attribute(element, "fileRef") or None,
        parent_id=attribute(element, "parentRef") or None,
    )


def _product(contents: list[Element], wording: Wording) -> dict[str, str]:
    sections = (section for content in contents for section in children(content, "ProductSection"))
    section = next((one for one in sections if wording.child(one, "Product")), Element("none"))
    tags = {"name": "Product", "vendor": "Vendor", "version": "Version", "full_version": "FullVersion"}
    return {key: wording.child(section, tag) for key, tag in tags.items()}


def _system(lineage: Lineage, properties: dict[Element, list[Property]]) -> System:
    element = lineage[-1]
    section = next(children(element, "VirtualHardwareSection"), Element("none"))
    items = tuple(
        _item(one) for one in section if kind(one).endswith("Item") and attribute(one, "bound") in ("", "normal")
    )
    used = [item.settings.get("hostresource", "") for item in items]
    used += [attribute(setting, "value") for setting in children(section, "ExtraConfig")]
    guest = next(children(element, "OperatingSystemSection"), Element("none"))
    return System(
        id=attribute(element, "id"),
        name=child_text(element, "Name") or attribute(element, "id"),
        guest=attribute(guest, "osType") or child_text(guest, "Description"),
        hardware_versions=tuple(child_text(section, "System", "VirtualSystemType").replace(",", " ").split()),
        transports=tuple(attribute(section, "transport").replace(",", " ").split()),
        items=items,
        properties=_inherited([properties[content] for content in lineage]),
        file_ids=frozenset(one.removeprefix(_FILE_PREFIX) for one in used if one.startswith(_FILE_PREFIX)),
        start_order=tuple(map(_start_order, lineage, lineage[1:])),
    )


def _item(element: Element) -> Item:
    settings = {kind(child).lower(): (child.text or "").strip() for child in element}
    options = attribute(element, "configuration").split()
    return Item(frozenset(options), {name: value for name, value in settings.items() if name in _SETTINGS})


def _start_order(collection: Element, content: Element) -> int:
    for item in children(collection, "StartupSection", "Item"):
        if attribute(item, "id") == attribute(content, "id"):
            return whole_number(attribute(item, "order"), "a start order") or 0
    return 0


def _inherited(levels: list[list[Property]]) -> tuple[Property, ...]:
    """An inner property hides an outer one of its key. A default of `${key}` follows that outer property."""
    visible: dict[str, Property] = {}
    for level in levels:
        outer = dict(visible)
        for own in level:
            reference = re.fullmatch(r"\$\{(.+)\}", own.default)
            leader = outer.get(reference[1]) if reference else None
            if leader is None:
                visible[own.key] = own
            elif leader.key != own.key:
                inherited = replace(own, default=leader.default, option_defaults=leader.option_defaults)
                visible[own.key] = replace(inherited, follows=leader.follows or leader.key)
    return tuple(visible.values())


def _properties_by_content(contents: list[Element], wording: Wording) -> dict[Element, list[Property]]:
    declared = [one for content in contents for one in children(content, "ProductSection", "Property")]
    _limit("properties", declared, limits.PROPERTIES)
    return {
        content: [one for section in children(content, "ProductSection") for one in _properties(section, wording)]
        for content in contents
    }


def _properties(section: Element, wording: Wording) -> Iterator[Property]:
    category = ""
    for element in section:
        if kind(element) == "Category":
            category = wording.of(element)
        elif kind(element) == "Property":
            yield _property(section, element, category, wording)


def _property(section: Element, element: Element, category: str, wording: Wording) -> Property:
    qualifiers = " ".join(value for name, value in element.attrib.items() if name.endswith("qualifiers"))
    bounds = {name: int(bound) for name, bound in re.findall(r"(Min|Max)(?:Len|Value)\((-?[0-9]{1,20})\)", qualifiers)}
    listed = qualifiers.partition("ValueMap{")[2].rpartition("}")[0]
    from_network = element.get(f"{VMW}qualifiers", "")  # vCenter can fill these in, so they may be left empty
    values = list(children(element, "Value"))
    general = [attribute(value, "value") for value in values if not attribute(value, "configuration")]
    return Property(
        key=property_key(section, element),
        short_key=attribute(element, "key"),
        type="ip" if re.search(r"\bIp\b", from_network) else attribute(element, "type").lower() or "string",
        default=general[-1] if general else attribute(element, "value"),
        option_defaults={
            option: attribute(value, "value")
            for value in values
            for option in attribute(value, "configuration").split()
        },
        configurable=flag(element, "userConfigurable"),
        password=flag(element, "password") or attribute(element, "type") == "password",
        minimum=None if from_network else bounds.get("Min"),
        maximum=bounds.get("Max"),
        choices=tuple(quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^",\s]+)', listed)),
        label=wording.child(element, "Label"),
        description=wording.child(element, "Description"),
        category=category,
    )
