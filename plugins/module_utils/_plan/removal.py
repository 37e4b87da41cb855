"""Detaching and destroying disks, and deleting VMs."""

from collections.abc import Sequence
from dataclasses import replace

from .._model.disk_changes import DestroyDisk, DetachDisk
from .._model.errors import Refused, listing
from .._model.sizes import format_size
from .._model.state import Attachment, Disk, Vm
from .._model.vm_changes import DeleteVm
from .._model.wishes import DiskWish
from .draft import Draft
from .identity import identify


def plan_removals(draft: Draft, entries: Sequence[tuple[str | None, DiskWish]]) -> list[tuple[str, Disk]]:
    """Plan the absent entries, each with its VM's key. Return the disk that each meant, with that key."""
    meant = []
    removals: dict[str, list[tuple[str | None, Attachment]]] = {}
    doomed: set[str] = set()
    for key, wish in entries:
        vm = draft.vms[key] if key else None
        disk = identify(draft.world, [vm] if vm else [], wish)
        if disk is None:
            continue
        known = (*vm.attachments, *vm.detached) if vm else ()
        held = next((each for each in known if each.disk.same_as(disk)), Attachment(disk, name=wish.name))
        _check_removal(vm, held, wish)
        removals.setdefault(held.disk.id, []).append((key, held))
        meant += [(key, held.disk)] if key else []
        if wish.destroy:
            doomed.add(held.disk.id)
    for disk_id, holdings in removals.items():
        _remove(draft, holdings, destroy=disk_id in doomed)
    return meant


def _check_removal(vm: Vm | None, held: Attachment, wish: DiskWish) -> None:
    where = f"Disk {held.label}" + (f" of {vm.name}" if vm else "")
    if held.boot:
        raise Refused(f"{where} is the boot disk and cannot be removed. To delete the VM, use spindle.virt.vm.")
    if not wish.destroy:
        return
    size = format_size(held.disk.size_bytes)
    if not (wish.name or wish.references):
        if held.name:
            raise Refused(f"Slot {wish.slot} holds the named disk '{held.name}'. To destroy it, give that name.")
        if wish.size_bytes is None:
            raise Refused(f"{where} is {size}. To destroy it by its slot, give that size too, or give its source.")
    if wish.size_bytes not in (None, held.disk.size_bytes):
        raise Refused(f"{where} is {size}, not {format_size(wish.size_bytes)}, so it was not destroyed.")


def _remove(draft: Draft, holdings: list[tuple[str | None, Attachment]], destroy: bool) -> None:
    attached = [(key, held) for key, held in holdings if key and draft.vms[key].holding(held.disk)]
    with_last_holder = destroy and bool(attached) and draft.rules.is_bound(attached[-1][1].disk)
    # Otherwise not the last holder, who would be another one when the task is planned again after the detaching.
    last_key, last = (attached if with_last_holder else holdings)[-1]
    for key, held in attached[:-1] if with_last_holder else attached:
        draft.add(DetachDisk(key, held))
    if not destroy:
        return
    if others := draft.others(last.disk, last_key):
        raise Refused(
            f"Disk {last.label} cannot be destroyed while it is attached to {listing(each.name for each in others)}. "
            "Detach it there first, or list those VMs in 'vms'."
        )
    draft.add(DestroyDisk(last_key, last, attached=with_last_holder))


def plan_deletions(draft: Draft, keys: Sequence[str]) -> None:
    """A disk dies only if it is private and says so. Who else holds it is judged before any VM goes."""
    for change in [_deletion(draft, draft.vms[key]) for key in keys]:
        draft.add(change)


def _deletion(draft: Draft, vm: Vm) -> DeleteVm:
    if vm.deletion_protection:
        raise Refused(f"{vm.name} is protected against deletion. First set 'deletion_protection: false' on it.")
    for wish in draft.wishes[vm.key].disks:
        _check_fate(draft, vm, wish)
    dying = tuple(
        each for each in vm.attachments if each.auto_delete and not each.shared and not draft.others(each.disk, vm.key)
    )
    return DeleteVm(vm.key, vm.id, dying, kept=tuple(each for each in vm.attachments if each not in dying))


def _check_fate(draft: Draft, vm: Vm, wish: DiskWish) -> None:
    """A task that deletes a VM changes no flag, so it must not believe another one than is recorded."""
    disk = identify(draft.world, [vm], replace(wish, absent=True))
    held = vm.holding(disk) if disk else None
    if held and held.auto_delete != wish.auto_delete:
        raise Refused(
            f"Disk {held.label} of {vm.name} has 'auto_delete: {str(held.auto_delete).lower()}', but the task says "
            "otherwise. Change the flag with vm_disk first, then delete the VM."
        )
