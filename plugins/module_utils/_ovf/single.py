"""A descriptor of one system out of a package that holds a collection."""

from xml.etree.ElementTree import Element, register_namespace, tostring

from .descriptor import Descriptor, System
from .document import VMW, attribute, children, kind, parse
from .hardware import hardware, needed_files
from .parsing import Lineage, lineages, property_key

_CIM = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_"


def single_system(descriptor: Descriptor, system: System, option: str | None) -> str:
    """The system with the properties that it inherits, as its guest would see them in a collection.

    A descriptor without a collection is returned untouched.
    """
    if not descriptor.is_collection:
        return descriptor.text
    root = parse(descriptor.text)
    lineage = list(lineages(root))[descriptor.systems.index(system)]
    _inherit_properties(lineage, system, option)
    root[list(root).index(lineage[0])] = lineage[-1]
    for other in [child for child in root if kind(child).startswith("VirtualSystem") and child is not lineage[-1]]:
        root.remove(other)
    _drop_unused(root, descriptor, system, option)
    register_namespace("ovf", root.tag.partition("}")[0].lstrip("{") or "urn:none")
    register_namespace("vmw", VMW.strip("{}"))
    register_namespace("rasd", f"{_CIM}ResourceAllocationSettingData")
    register_namespace("vssd", f"{_CIM}VirtualSystemSettingData")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'


def _inherit_properties(lineage: Lineage, system: System, option: str | None) -> None:
    """A system may have one ProductSection for each class and instance, so those of its collections are merged in."""
    element = lineage[-1]
    defaults = {one.key: one.default_in(option) for one in system.properties if one.follows}
    sections: dict[tuple[str, str], Element] = {}
    seen: set[str] = set()
    for content in reversed(lineage):
        for section in list(children(content, "ProductSection")):
            for declared in list(children(section, "Property")):
                key = property_key(section, declared)
                if key in seen or (attribute(declared, "value") == f"${{{key}}}" and content is not lineage[0]):
                    section.remove(declared)
                    continue
                seen.add(key)
                if key in defaults:
                    declared.set(next(name for name in declared.attrib if name.endswith("value")), defaults[key])
            home = sections.setdefault((attribute(section, "class"), attribute(section, "instance")), section)
            if content is not element and home is section:
                element.append(section)
            elif content is not element:
                home.extend(child for child in section if kind(child) in ("Category", "Property"))


def _drop_unused(root: Element, descriptor: Descriptor, system: System, option: str | None) -> None:
    """What belongs to the other systems, or to other deployment options."""
    files = {reference.id for reference in needed_files(descriptor, system, option)}
    disks = {disk.image.id for disk in hardware(descriptor, system, option).disks}
    disks |= {disk.id for disk in descriptor.disks if disk.file_id in files}
    for section in children(root, "References"):
        section[:] = [file for file in section if attribute(file, "id") in files]
    for section in children(root, "DiskSection"):
        section[:] = [disk for disk in section if kind(disk) != "Disk" or attribute(disk, "diskId") in disks]
    for bundle in [bundle for bundle in children(root, "Strings") if attribute(bundle, "fileRef")]:
        root.remove(bundle)
    for section in children(root, "VirtualSystem", "VirtualHardwareSection"):
        section[:] = [item for item in section if _applies(item, option)]


def _applies(item: Element, option: str | None) -> bool:
    options = attribute(item, "configuration").split()
    return not options or option in options
