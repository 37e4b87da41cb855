"""What Compute Engine would refuse halfway through a task, found before its first write. Pure."""

from collections import Counter
from collections.abc import Sequence

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, EditDisk
from .._model.errors import Refused, listing
from .._model.group_changes import JoinGroup
from .._model.state import Attachment, Sharing, Vm, World
from .._model.vm_changes import SetEntry, SetNic, SetVm
from .disk_types import TYPES, WRITING, DiskType, default_type, is_hyperdisk, suits
from .facts import device_name, disk_facts, vm_facts, world_facts
from .names import leaf, scope_of
from .records import OWNERS_AT_MOST

METADATA_VALUE_BYTES_AT_MOST = 256 * 1024


def check_vm(after: World, vm: Vm, changes: Sequence[Change]) -> None:
    """`vm` is as the changes leave it."""
    for change in changes:
        match change:
            case AttachDisk():
                _check_attach(after, vm, change)
            case EditDisk():
                _check_edit(vm, change)
            case SetVm(field="machine_type"):
                for held in vm.attachments:
                    check_suits(vm, held)
            case SetEntry():
                check_metadata(vm.name, change.key, change.after)
            case SetNic():
                raise Refused(
                    f"{vm.name} would need {change.target} changed ({change.detail}), but on Compute Engine 'networks' "
                    "are set only at creation. Change it with gcloud, or leave 'networks' out."
                )
            case JoinGroup():
                _check_join(after, vm, change.name)
    if any(isinstance(change, (AttachDisk, SetVm)) for change in changes):
        _check_room(after, vm)


def check_metadata(vm_name: str, key: str, value: str) -> None:
    if len(value.encode()) > METADATA_VALUE_BYTES_AT_MOST:
        raise Refused(f"The metadata '{key}' of {vm_name} is larger than Compute Engine's limit of 256 KB.")


def check_suits(vm: Vm, held: Attachment) -> None:
    disk, machine_type = held.disk, str(vm.machine_type)
    regional, writing = bool(disk.replica_zones), held.sharing in WRITING
    if disk.type is None or suits(machine_type, disk.type, regional, writing):
        return
    other = default_type([machine_type], regional, writing)
    advice = f"a disk of type {other}" if suits(machine_type, other, regional, writing) else "an N4 or C3 machine type"
    kind = "multi-writer " * writing + "regional " * regional + disk.type
    raise Refused(f"{vm.name}, as {machine_type}, cannot hold the {kind} disk {held.label}. Use {advice}.")


def check_zone(vm: Vm, held: Attachment) -> None:
    zones = held.disk.replica_zones or {leaf(scope_of(disk_facts(held.disk).path))}
    if vm_facts(vm).zone not in zones:
        raise Refused(
            f"Disk {held.label} is in {listing(zones)}, but {vm.name} is in {vm_facts(vm).zone}. "
            "A disk reaches two zones only with 'replica_zones'."
        )


def _check_attach(after: World, vm: Vm, change: AttachDisk) -> None:
    held = change.attachment
    check_zone(vm, held)
    _check_sharing(after, held)
    check_suits(vm, held)
    if change.force and (not held.disk.replica_zones or held.shared):
        raise Refused(f"Only a regional disk with one writer can be attached by force. Detach {held.label} first.")
    if change.force and (listed := [each.name for each in after.holders(held.disk) if each.key not in (None, vm.key)]):
        raise Refused(f"{listing(listed)} is in this task, so give it {held.label} with 'state: absent', not by force.")


def _check_sharing(after: World, held: Attachment) -> None:
    disk, facts = held.disk, disk_facts(held.disk)
    where, kind = f"Disk {held.label} ({disk.type})", TYPES.get(str(disk.type), DiskType(0))
    writing, reading = held.sharing in WRITING, held.sharing is Sharing.READ_ONLY
    most = min(kind.writers if writing else kind.readers if reading else 1, OWNERS_AT_MOST)
    if not most:
        able = (name for name, each in TYPES.items() if (each.writers if writing else each.readers))
        raise Refused(f"{where} cannot be shared as '{held.sharing}'. These types can: {listing(able)}.")
    if writing != facts.many_writers and not is_hyperdisk(disk.type):
        made = "with" if facts.many_writers else "without"
        raise Refused(f"{where} was made {made} multi-writer mode, which cannot change. Add a new disk.")
    if writing != facts.many_writers and facts.users:
        raise Refused(f"{where} changes its sharing only while it is loose. Detach it from {listing(facts.users)}.")
    if is_hyperdisk(disk.type) and reading != facts.only_readers:
        advice = "Use 'sharing: read_only'" if facts.only_readers else "Set READ_ONLY_MANY with gcloud; it is for good"
        raise Refused(f"{where} has an access mode that does not allow sharing '{held.sharing}'. {advice}.")
    if held.shared and held.auto_delete:
        raise Refused(f"{where} is shared, so it outlives each of its VMs. Leave 'auto_delete' out.")
    if held.shared and len(holders := after.holders(disk)) > most:
        advice = " Use hyperdisk-balanced on N4 or C3 machines for up to 8." if writing and most < 8 else ""
        raise Refused(f"{where} can be shared by at most {most} VMs, not {len(holders)}.{advice}")


def _check_edit(vm: Vm, change: EditDisk) -> None:
    before, wanted = change.before.sharing, change.attachment.sharing
    if before != wanted and not (before in WRITING and wanted in WRITING):
        raise Refused(
            f"Disk {change.target} of {vm.name} has sharing '{before}', which cannot become '{wanted}' while it is "
            "attached. Detach it with 'state: absent', which keeps its data, then state it with the new sharing."
        )


def _check_room(after: World, vm: Vm) -> None:
    machine = world_facts(after).machines[vm.key]
    count = sum(held.disk.kind != "local_ssd" for held in vm.attachments)
    if count > machine.most_disks:
        raise Refused(f"{vm.name} would have {count} disks, but {machine.name} takes at most {machine.most_disks}.")
    for name, uses in Counter(map(device_name, vm.attachments)).items():
        if uses > 1:
            first, second = [held for held in vm.attachments if device_name(held) == name][:2]
            raise Refused(
                f"Disk {second.label} would get the device name '{name}', which {vm.name} has for "
                f"{first.disk.source or first.label}. If you mean that disk, give it as 'source'; "
                "if not, choose another name."
            )


def _check_join(after: World, vm: Vm, rule: str) -> None:
    spread = world_facts(after).spread
    if spread is None:
        return
    if others := vm.groups - {rule}:
        raise Refused(
            f"{vm.name} is under the rule {listing(others)}, and can have only one. Take it out of that first."
        )
    zone = vm_facts(vm).zone
    members = [vm_facts(each).zone for each in after.vms.values() if rule in each.groups]
    if (count := [*members, *spread.outsider_zones].count(zone)) > spread.domains:
        raise Refused(
            f"Rule '{rule}' keeps at most {spread.domains} VMs of a zone apart, not {count} in {zone}. "
            "Use two rules, or another zone."
        )
