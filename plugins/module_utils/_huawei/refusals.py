"""What the platform would refuse halfway, or accept and get wrong, found before the first write."""

from collections.abc import Sequence
from typing import TypeGuard

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, EditDisk
from .._model.errors import Refused, listing, unknown
from .._model.group_changes import JoinGroup
from .._model.state import Attachment, Sharing, Vm, World
from .._model.vm_changes import DeleteVm, SetNic, SetVm
from .._model.wishes import State, VmWish

HOLDERS_AT_MOST = 16


def is_resize(change: Change) -> TypeGuard[SetVm]:
    return isinstance(change, SetVm) and change.field == "machine_type"


def check_server(before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> None:
    vm = before.vms[wish.key]
    asked = changes or wish.state in (State.STARTED, State.STOPPED)
    if asked and not vm.facts.healthy and wish.state is not State.ABSENT:
        raise Refused(f"{vm.name} has the status {vm.facts.status}. Repair it in the console, or delete it.")
    for change in changes:
        _check_state(vm, change)
        _check_change(before, vm, change)
        if isinstance(change, AttachDisk) or (isinstance(change, EditDisk) and change.alters("sharing")):
            _check_holders(after, change.attachment)
    if changes and wish.key in after.vms:
        _check_room(after.vms[wish.key])


def check_destroyable(held: Attachment) -> None:
    if held.disk.facts.prepaid:
        raise Refused(f"Disk {held.label} is prepaid and cannot be destroyed. Unsubscribe from it in the console.")


def _check_state(vm: Vm, change: Change) -> None:
    if vm.facts.locked:
        raise Refused(f"{vm.name} is locked, by an administrator or another service. Unlock it first.")
    if vm.facts.prepaid and (isinstance(change, DeleteVm) or is_resize(change)):
        raise Refused(f"{vm.name} is prepaid, so resizing or deleting it is an order. Do that in the console.")


def _check_change(world: World, vm: Vm, change: Change) -> None:
    targets = world.facts.resize_targets.get(vm.key)
    if is_resize(change) and targets is not None and change.after not in targets:
        raise unknown(f"machine type, among those that {vm.name} can change to,", change.after, targets)
    if isinstance(change, SetNic):
        subnets = listing(each.network for each in vm.nics)
        raise Refused(f"{vm.name} is on {subnets}. On Huawei Cloud NICs are set at creation; use the console.")
    if isinstance(change, JoinGroup) and vm.groups:
        raise Refused(f"{vm.name} is in the server group {listing(vm.groups)}, and can be in only one. Take it out.")


def _check_holders(world: World, held: Attachment) -> None:
    holders = world.holders(held.disk)
    if len(holders) > HOLDERS_AT_MOST:
        raise Refused(f"Disk {held.label} would have {len(holders)} servers; a volume takes {HOLDERS_AT_MOST}.")
    if held.sharing is not Sharing.RESERVATIONS or len(holders) < 2:
        return
    groups = [world.vms[each.key].groups for each in holders if each.key]
    groups += world.facts.outsider_groups.get(held.disk.id, {}).values()
    if not frozenset.intersection(*groups):
        raise Refused(
            f"Reservations on disk {held.label} cannot tell apart servers that share a host, so "
            f"{listing(each.name for each in holders)} must be in one anti-affinity group. "
            "Run spindle.virt.vm_anti_affinity first, or give new servers a 'server_group'."
        )


def _check_room(vm: Vm) -> None:
    scsi = sum(each.disk.facts.scsi for each in vm.attachments)
    for what, count, most in (
        ("disks", len(vm.attachments), vm.facts.most_disks),
        ("VBD disks", len(vm.attachments) - scsi, vm.facts.most_vbd),
        ("SCSI disks", scsi, vm.facts.most_scsi),
    ):
        if count > most:
            advice = " Give some 'bus: scsi'." if what == "VBD disks" else ""
            raise Refused(f"{vm.name} would have {count} {what}, counting its boot disk, but takes {most}.{advice}")
