"""What Cloud Director makes of an uploaded OVF descriptor (DMTF DSP0243).

No call of the API takes a deployment option, so the descriptor's default one applies.
"""

import re

from .faults import bad_request
from .markup import Element, children, number, parse, qualified
from .state import ADAPTER_OF_BUS_TYPE, Drive, Nic, Template, TemplateVm

_ADAPTERS = {sub_type.lower(): adapter for (_bus, sub_type), adapter in ADAPTER_OF_BUS_TYPE.items()}


def _attribute(element: Element, name: str, default: str = "") -> str:
    return str(element.get(qualified(f"ovf:{name}"), default))


def _setting(item: Element, name: str, default: str = "") -> str:
    return str(item.findtext(f"{{*}}{name}", default)).strip()


def _megabytes(quantity: str, units: str) -> int:
    power = re.search(r"2\s*\^\s*(\d+)", units)
    shift = int(power[1]) if power else {"megabytes": 20, "gigabytes": 30}.get(units.lower(), 0)
    return -(-(number(quantity) << shift) >> 20)


def read(body: bytes) -> Element:
    """VMware's own appliances leave the prefix off some attributes, so its importers must accept that."""
    envelope = parse(body)
    for element in envelope.iter(qualified("ovf:*")):
        for name in [name for name in element.attrib if "{" not in name]:
            element.set(qualified(f"ovf:{name}"), element.attrib.pop(name))
    return envelope


def file_sizes(envelope: Element) -> dict[str, int | None]:
    files = children(envelope, "ovf:References/ovf:File")
    return {_attribute(file, "href"): number(size) if (size := _attribute(file, "size")) else None for file in files}


def machines(envelope: Element, template: Template) -> list[TemplateVm]:
    options = children(envelope, "ovf:DeploymentOptionSection/ovf:Configuration")
    defaults = [option for option in options if _attribute(option, "default") in ("true", "1")] or options
    chosen = _attribute(defaults[0], "id") if options else ""
    capacities = {
        _attribute(disk, "diskId"): _megabytes(
            _attribute(disk, "capacity"), _attribute(disk, "capacityAllocationUnits")
        )
        for disk in children(envelope, "ovf:DiskSection/ovf:Disk")
    }
    systems = children(envelope, ".//ovf:VirtualSystem")
    if not systems:
        raise bad_request("The OVF descriptor has no virtual system.")
    return [_machine(system, template, chosen, capacities) for system in systems]


def _machine(system: Element, template: Template, option: str, capacities: dict[str, int]) -> TemplateVm:
    vm = TemplateVm(name=_attribute(system, "id"), template=template, computer_name="appliance")
    vm.product_sections = children(system, "ovf:ProductSection")
    items = {
        _setting(item, "InstanceID"): item
        for item in children(system, "ovf:VirtualHardwareSection/*")
        if option in _attribute(item, "configuration", option).split(" ") and not _attribute(item, "bound")
    }
    for item in items.values():
        match _setting(item, "ResourceType"):
            case "3":
                vm.cpus = number(_setting(item, "VirtualQuantity"))
                vm.cores = number(_setting(item, "CoresPerSocket", "1"))
            case "4":
                vm.memory_mb = _megabytes(_setting(item, "VirtualQuantity"), _setting(item, "AllocationUnits"))
            case "10":
                adapter = _setting(item, "ResourceSubType", "E1000").upper()
                network = _setting(item, "Connection") or "none"
                vm.nics.append(Nic(len(vm.nics), network, "DHCP", connected=True, adapter=adapter))
            case "17":
                vm.drives.append(_drive(item, items, capacities, len(vm.drives)))
    return vm


def _drive(item: Element, items: dict[str, Element], capacities: dict[str, int], position: int) -> Drive:
    controller, disk_id = items.get(_setting(item, "Parent")), _setting(item, "HostResource").rpartition("/")[2]
    if controller is None or disk_id not in capacities:
        raise bad_request(f"The OVF descriptor's disk {disk_id} has no controller or no capacity.")
    usual = {"5": "1", "6": "3"}.get(_setting(controller, "ResourceType"), "6")
    adapter = _ADAPTERS.get(_setting(controller, "ResourceSubType").lower(), usual)
    bus, unit = number(_setting(controller, "Address", "0")), number(_setting(item, "AddressOnParent", str(position)))
    return Drive(adapter, bus, unit, capacities[disk_id])
