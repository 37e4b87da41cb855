"""The XML of entities. Element names and order follow go-vcloud-director's types/v56."""

from copy import deepcopy

from . import tasks
from .faults import Fault
from .markup import Element, media, node
from .state import Cloud, Drive, Entity, Machine, NamedDisk, Nic, Task, Vapp, Vm

STATUS = {"on": 4, "off": 8, "halted": 8, "suspended": 3}


def reference(cloud: Cloud, tag: str, entity: Entity) -> Element:
    return node(tag, href=cloud.href(entity), id=entity.urn, name=entity.name, type=media(entity.MEDIA))


def links(rel: str, href: str, kind: str | None = None) -> list[Element]:
    """Typed links come in pairs; the JSON one is first, to catch a client that matches on rel alone."""
    types = [media(kind).replace("+xml", "+json"), media(kind)] if kind else [None]
    return [node("Link", rel=rel, href=href, type=media_type) for media_type in types]


def entity_document(
    cloud: Cloud, tag: str, entity: Entity, own_links: list[Element], *content: object, **attributes: object
) -> Element:
    shown = [task_document(cloud, task) for task in tasks.shown_on(cloud, entity)]
    return node(
        tag,
        *own_links,
        *links("down", f"{cloud.href(entity)}/metadata", "metadata"),
        node("Description", entity.description),
        node("Tasks", *shown) if shown else None,
        *content,
        **reference(cloud, tag, entity).attrib,
        **attributes,
    )


def error_document(fault: Fault) -> Element:
    message = f"[ 00000000-0000-4000-8000-000000000000 ] {fault.message}"
    return node("Error", majorErrorCode=fault.status, minorErrorCode=fault.code, message=message)


def task_document(cloud: Cloud, task: Task, just_accepted: bool = False) -> Element:
    return node(
        "Task",
        *links("task:cancel", f"{cloud.href(task)}/action/cancel"),
        reference(cloud, "Owner", task.owner),
        error_document(task.error) if task.error and not just_accepted else None,
        **{**reference(cloud, "Task", task).attrib, "name": "task"},
        status="queued" if just_accepted else task.status,
        operationName=task.name,
    )


def section(tag: str, *content: object, **attributes: object) -> Element:
    return node(tag, node("ovf:Info", tag), *content, **attributes)


def _disk_settings(cloud: Cloud, machine: Machine, drive: Drive) -> Element:
    named, in_use = drive.named, isinstance(machine, Vm)
    profile = named.profile if named else drive.profile or (machine.profile if isinstance(machine, Vm) else None)
    return node(
        "DiskSettings",
        node("DiskId", drive.disk_id),
        node("SizeMb", named.size_mb if named else drive.size_mb),
        node("UnitNumber", drive.unit),
        node("BusNumber", drive.bus),
        node("AdapterType", drive.adapter),
        node("ThinProvisioned", not named or named.sharing_type == "None"),
        reference(cloud, "Disk", named) if named else None,
        reference(cloud, "StorageProfile", profile) if profile else None,
        node("overrideVmDefault", bool(named or drive.profile)),
        node("IopsAllocation", node("Reservation", drive.iops)),
        node("VirtualQuantityUnit", "byte"),
        node("VirtualQuantity", (named.size_mb if named else drive.size_mb) << 20),
        node("resizable", in_use and not named and not drive.linked),
        node("shareable", bool(named and named.sharing_type != "None")),
        node("sharingType", named.sharing_type if named else "None"),
    )


def _spec_section(cloud: Cloud, machine: Machine) -> Element:
    return section(
        "VmSpecSection",
        node("OsType", "otherLinux64Guest"),
        node("NumCpus", machine.cpus),
        node("NumCoresPerSocket", machine.cores),
        node("MemoryResourceMb", node("Configured", machine.memory_mb), node("SharesLevel", "NORMAL")),
        # No order is promised, so the lab lists the newest first.
        node("DiskSection", *(_disk_settings(cloud, machine, drive) for drive in reversed(machine.drives))),
        node("HardwareVersion", "vmx-19"),
        node("VmToolsVersion", 12352 if machine.tools else 0),
        Modified=False,
    )


def _connection(nic: Nic) -> Element:
    return node(
        "NetworkConnection",
        node("NetworkConnectionIndex", nic.index),
        node("IpAddress", nic.address) if nic.address else None,
        node("IsConnected", nic.connected),
        node("MACAddress", nic.mac) if nic.mac else None,
        node("IpAddressAllocationMode", nic.mode),
        node("NetworkAdapterType", nic.adapter),
        network=nic.network,
    )


def machine_sections(cloud: Cloud, machine: Machine) -> list[Element]:
    primary = node("PrimaryNetworkConnectionIndex", min(nic.index for nic in machine.nics)) if machine.nics else None
    customization = node("Enabled", machine.customize), node("ComputerName", machine.computer_name)
    return [
        section("NetworkConnectionSection", primary, *map(_connection, reversed(machine.nics))),
        section("GuestCustomizationSection", *customization),
        *deepcopy(machine.product_sections),
        _spec_section(cloud, machine),
    ]


def vm_document(cloud: Cloud, vm: Vm) -> Element:
    href = cloud.href(vm)
    own_links = [
        *links("up", cloud.href(vm.vapp), "vApp"),
        *links("down", f"{href}/productSections/", "productSections"),
        *(links("power:powerOn", f"{href}/power/action/powerOn") if vm.power != "on" else []),
        *(links("undeploy", f"{href}/action/undeploy", "undeployVAppParams") if vm.power != "off" else []),
    ]
    if not vm.ready:
        return entity_document(cloud, "Vm", vm, own_links, status=0, deployed=False)
    return entity_document(
        cloud,
        "Vm",
        vm,
        own_links,
        *machine_sections(cloud, vm),
        section("SnapshotSection", node("Snapshot", poweredOn=False) if vm.snapshot else None),
        node("VmCapabilities", node("MemoryHotAddEnabled", vm.hot_add), node("CpuHotAddEnabled", vm.hot_add)),
        reference(cloud, "StorageProfile", vm.profile),
        status=STATUS[vm.power],
        deployed=vm.power != "off",
    )


def network_config_section(cloud: Cloud, vapp: Vapp) -> Element:
    configs = [
        node(
            "NetworkConfig",
            node("Configuration", reference(cloud, "ParentNetwork", network), node("FenceMode", "bridged")),
            networkName=name,
        )
        for name, network in vapp.networks.items()
    ]
    return section("NetworkConfigSection", *configs, href=f"{cloud.href(vapp)}/networkConfigSection/")


def vapp_document(cloud: Cloud, vapp: Vapp) -> Element:
    vms = cloud.children(vapp)
    states = {STATUS[vm.power] for vm in vms} or {1}
    return entity_document(
        cloud,
        "VApp",
        vapp,
        links("up", cloud.href(vapp.vdc), "vdc"),
        network_config_section(cloud, vapp),
        node("autoNature", vapp.hidden),
        node("Children", *(vm_document(cloud, vm) for vm in vms)) if vms else None,
        status=0 if not vapp.ready else states.pop() if len(states) == 1 else 10,
        deployed=any(vm.power != "off" for vm in vms),
    )


def disk_attributes(disk: NamedDisk) -> dict[str, object]:
    bus_type, sub_type = disk.bus_type
    return {
        "sizeMb": disk.size_mb,
        "busType": bus_type,
        "busSubType": sub_type,
        "sharingType": disk.sharing_type,
        "uuid": disk.uuid if disk.ready else None,
    }


def disk_document(cloud: Cloud, disk: NamedDisk) -> Element:
    return entity_document(
        cloud,
        "Disk",
        disk,
        [*links("up", cloud.href(disk.vdc), "vdc"), *links("down", f"{cloud.href(disk)}/attachedVms", "vms")],
        reference(cloud, "StorageProfile", disk.profile),
        status=int(disk.ready),
        shareable=disk.sharing_type != "None",
        **disk_attributes(disk),
    )
