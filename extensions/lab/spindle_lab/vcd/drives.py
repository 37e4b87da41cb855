"""The rules for a VM's list of disks."""

from dataclasses import replace

from .faults import bad_request
from .markup import Element, child, children, number, text
from .state import BUS_OF_ADAPTER, Cloud, Drive, Profile, Vdc, Vm

_BUSES_AND_UNITS = {"scsi": (4, 16), "sata": (4, 30), "nvme": (4, 15), "ide": (2, 2)}


def profile_in(cloud: Cloud, vdc: Vdc, parent: Element) -> Profile | None:
    element = child(parent, "StorageProfile")
    if element is None:
        return None
    profile = cloud.at(Profile, element.get("href", ""))
    if profile.vdc is not vdc:
        raise bad_request(f"Storage policy {profile.name} does not belong to VDC {vdc.name}.")
    return profile


def check_layout(drives: list[Drive]) -> None:
    """Limits of the virtual hardware. That bus sharing takes a whole bus is vSphere's rule."""
    for drive in drives:
        buses, units = _BUSES_AND_UNITS[drive.kind]
        if not (0 <= drive.bus < buses and 0 <= drive.unit < units) or (drive.kind, drive.unit) == ("scsi", 7):
            raise bad_request(f"Invalid bus or unit number: {drive.slot}.")
        for other in drives:
            if other is drive or (other.kind, other.bus) != (drive.kind, drive.bus):
                continue
            if other.unit == drive.unit:
                raise bad_request(f"Two disks are at {drive.slot}.")
            if other.adapter != drive.adapter:
                raise bad_request(f"Bus {drive.bus} cannot have two adapter types.")
            if shares_bus(other) != shares_bus(drive):
                raise bad_request(f"Bus {drive.bus} cannot mix disks with and without controller sharing.")


def shares_bus(drive: Drive) -> bool:
    return drive.named is not None and drive.named.sharing_type == "ControllerSharing"


def check_hot_plug(vm: Vm, drive: Drive) -> None:
    """IDE needs the VM off (terraform-provider-vcd). For controller sharing that is unconfirmed."""
    if vm.power == "suspended" or (vm.power == "on" and (drive.kind == "ide" or shares_bus(drive))):
        raise bad_request(f"The VM must be powered off to add or remove the disk at {drive.slot}.")


def replaced_by(cloud: Cloud, vm: Vm, section: Element) -> list[Drive]:
    """The list that is sent replaces the old one: an omitted disk is destroyed (go-vcloud-director, vm.go)."""
    old = {drive.disk_id: drive for drive in vm.drives}
    drives = []
    for settings in children(section, "DiskSettings"):
        disk_id = text(settings, "DiskId")
        if disk_id and disk_id not in old:
            raise bad_request(f"The VM has no disk with id {disk_id}.")
        drives.append(_edited(cloud, vm, old.pop(disk_id, None), settings))
    for omitted in old.values():
        if omitted.named:
            raise bad_request(f"Named disk {omitted.named.name} can only be detached, not removed.")
        check_hot_plug(vm, omitted)
        _check_no_snapshot(vm)
    check_layout(drives)
    return drives


def _edited(cloud: Cloud, vm: Vm, old: Drive | None, settings: Element) -> Drive:
    adapter, size_mb = text(settings, "AdapterType"), number(text(settings, "SizeMb"))
    if adapter not in BUS_OF_ADAPTER or size_mb < 1:
        raise bad_request("Invalid adapter type or size.")
    wanted = Drive(adapter, number(text(settings, "BusNumber")), number(text(settings, "UnitNumber")), size_mb)
    wanted.iops = number(text(settings, "IopsAllocation/Reservation", "0"))
    if text(settings, "overrideVmDefault") == "true":
        wanted.profile = profile_in(cloud, vm.vdc, settings)
    if old is None:
        if child(settings, "Disk") is not None:
            raise bad_request("A named disk can only be added by attaching it.")
        check_hot_plug(vm, wanted)
        return replace(wanted, content=cloud.new_id())
    if old.named:
        if (wanted.slot, size_mb) != (old.slot, old.named.size_mb) or child(settings, "Disk") is None:
            raise bad_request(f"Named disk {old.named.name} cannot be modified through the VM.")
        return old
    _check_edit(vm, old, wanted)
    return replace(wanted, content=old.content, linked=old.linked)


def _check_edit(vm: Vm, old: Drive, wanted: Drive) -> None:
    if (wanted.slot, wanted.adapter) != (old.slot, old.adapter):
        if vm.power != "off":
            raise bad_request("The VM must be powered off to change a disk's bus or unit.")
        if any(drive.slot == wanted.slot and drive is not old for drive in vm.drives):
            raise bad_request(f"{wanted.slot} is in use.")  # whether one call can swap two disks is unconfirmed
    if wanted.size_mb < old.size_mb:
        raise bad_request("A disk cannot be made smaller.")
    if wanted.size_mb > old.size_mb:
        if old.linked:
            raise bad_request("Cannot resize a disk of a fast-provisioned VM. Consolidate it first.")
        _check_no_snapshot(vm)
        check_hot_plug(vm, old)


def _check_no_snapshot(vm: Vm) -> None:
    if vm.snapshot:
        raise bad_request("Hard disks cannot be modified while the VM has a snapshot.")
