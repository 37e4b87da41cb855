"""Named disks (go-vcloud-director, disk.go; the Tenant Guide on sharing)."""

from . import drives, tasks
from .documents import disk_document, reference
from .faults import bad_request
from .markup import Element, child, node, number, text
from .routing import Context, route
from .state import ADAPTER_OF_BUS_TYPE, BUS_OF_ADAPTER, Cloud, Drive, NamedDisk, Task, Vdc, Vm

CREATE = "Organization vDC Named Disk: Create"
CREATE_SHARED = "Organization vDC Shared Named Disk: Create"
MOST_HOLDERS = 8


def _described(element: Element) -> tuple[str, str, int]:
    name, description, size_mb = element.get("name", ""), text(element, "Description"), number(element.get("sizeMb"))
    if not 0 < len(name) <= 128 or len(description) > 256 or size_mb < 1:  # the lengths are unconfirmed
        raise bad_request("A disk needs a size, a name of up to 128 characters and a description of up to 256.")
    return name, description, size_mb


@route("POST {}/disk", Vdc, "DiskCreateParams", "diskCreateParams")
def create(context: Context, vdc: Vdc) -> Element:
    """The reply is the disk, not a task. Names may repeat."""
    cloud, wanted = context.cloud, child(context.body, "Disk")
    bus_type = wanted.get("busType", "6"), wanted.get("busSubType", "lsilogic")
    sharing_type = wanted.get("sharingType", "None")
    if bus_type not in ADAPTER_OF_BUS_TYPE or sharing_type not in ("None", "DiskSharing", "ControllerSharing"):
        raise bad_request(f"Invalid bus type {bus_type} or sharing type {sharing_type}.")
    cloud.require(CREATE)
    if sharing_type != "None":
        cloud.require(CREATE_SHARED)
        if bus_type[0] != "6":
            raise bad_request("A shared disk must be a SCSI disk.")  # unconfirmed
    name, description, size_mb = _described(wanted)
    disk = NamedDisk(
        name=name,
        description=description,
        ready=False,
        vdc=vdc,
        size_mb=size_mb,
        bus_type=bus_type,
        sharing_type=sharing_type,
        profile=drives.profile_in(cloud, vdc, wanted) or cloud.default_profile(vdc),
    )
    tasks.submit(cloud, "VDC_CREATE_DISK", cloud.add(disk), lambda: setattr(disk, "ready", True))
    return disk_document(cloud, disk)


@route("GET {}", NamedDisk)
def read(context: Context, disk: NamedDisk) -> Element:
    return disk_document(context.cloud, disk)


@route("GET {}/attachedVms", NamedDisk)
def holders(context: Context, disk: NamedDisk) -> Element:
    return node("Vms", *(reference(context.cloud, "VmReference", vm) for vm in context.cloud.holders(disk)))


def _check_loose(cloud: Cloud, disk: NamedDisk) -> None:
    if cloud.holders(disk):
        raise bad_request(f"Disk {disk.name} is attached to a VM.")


@route("PUT {}", NamedDisk, "Disk", "disk")
def update(context: Context, disk: NamedDisk) -> Task:
    cloud = context.cloud
    _check_loose(cloud, disk)
    name, description, size_mb = _described(context.body)
    if size_mb < disk.size_mb or context.body.get("sharingType", disk.sharing_type) != disk.sharing_type:
        raise bad_request("A disk cannot be made smaller or change its sharing type.")
    profile = drives.profile_in(cloud, disk.vdc, context.body) or disk.profile
    fields = {"name": name, "description": description, "size_mb": size_mb, "profile": profile}
    return tasks.submit(cloud, "VDC_UPDATE_DISK", disk, lambda: vars(disk).update(fields))


@route("DELETE {}", NamedDisk)
def delete(context: Context, disk: NamedDisk) -> Task:
    _check_loose(context.cloud, disk)
    return tasks.submit(context.cloud, "VDC_DELETE_DISK", disk, lambda: context.cloud.remove(disk))


@route("POST {}/disk/action/attach", Vm, "DiskAttachOrDetachParams", "diskAttachOrDetachParams")
def attach(context: Context, vm: Vm) -> Task:
    cloud = context.cloud
    disk = cloud.at(NamedDisk, child(context.body, "Disk").get("href", ""))
    tasks.ensure_idle(cloud, disk)
    others = cloud.holders(disk)
    if disk.vdc is not vm.vdc or vm in others or len(others) >= (1 if disk.sharing_type == "None" else MOST_HOLDERS):
        raise bad_request(f"Disk {disk.name} is in another VDC, or already attached.")
    if vm.snapshot:
        raise bad_request("A named disk cannot be attached to a VM that has a snapshot.")  # unconfirmed
    drive = _place(vm, disk, context.body)
    drives.check_layout([*vm.drives, drive])
    drives.check_hot_plug(vm, drive)
    return tasks.submit(cloud, "VAPP_ATTACH_DISK", vm, lambda: vm.drives.append(drive), disk)


def _place(vm: Vm, disk: NamedDisk, parameters: Element) -> Drive:
    """The disk's own bus type decides the kind of controller, whatever the client had in mind."""
    adapter, bus = ADAPTER_OF_BUS_TYPE[disk.bus_type], number(text(parameters, "BusNumber", "0"))
    used = {7} | {drive.unit for drive in vm.drives if (drive.kind, drive.bus) == (BUS_OF_ADAPTER[adapter], bus)}
    free = min(set(range(32)) - used)
    return Drive(adapter, bus, number(text(parameters, "UnitNumber", str(free))), named=disk)


@route("POST {}/disk/action/detach", Vm, "DiskAttachOrDetachParams", "diskAttachOrDetachParams")
def detach(context: Context, vm: Vm) -> Task:
    disk = context.cloud.at(NamedDisk, child(context.body, "Disk").get("href", ""))
    drive = next((drive for drive in vm.drives if drive.named is disk), None)
    if drive is None:
        raise bad_request(f"Disk {disk.name} is not attached to VM {vm.name}.")
    drives.check_hot_plug(vm, drive)
    return tasks.submit(context.cloud, "VAPP_DETACH_DISK", vm, lambda: vm.drives.remove(drive), disk)
