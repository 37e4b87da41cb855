"""Writes to a VM's internal disks.

The list that is sent replaces the VM's, and a disk that it leaves out is destroyed. So each attempt edits the list that
was read just before it, and stops if a disk is not as the plan saw it.
"""

from collections.abc import Sequence

from .._model.disk_changes import CreateDisk, DestroyDisk, DiskChange, GrowDisk
from .._model.errors import Conflict
from .._model.records import encode
from .._model.sizes import MIB
from .._model.slots import Slot
from .._model.state import Attachment, Vm
from . import machines, records
from .api import Api
from .facts import VdcFacts
from .hardware import boot_rank, named_href, size_of, slot_of
from .markup import Element, child, children, drop, node, put

_AFTER_OVERRIDE = ("IopsAllocation", "VirtualQuantityUnit", "VirtualQuantity", "resizable", "encrypted", "shareable")


def apply(api: Api, vdc: VdcFacts, vm: Vm, changes: Sequence[DiskChange]) -> None:
    def section(document: Element) -> Element:
        spec = machines.modified_spec(document)
        if child(spec, "DiskSection") is None:
            put(spec, node("DiskSection"), "HardwareVersion")
        disks = child(spec, "DiskSection")
        listed = {slot_of(each): each for each in children(disks, "DiskSettings")}
        for change in changes:
            _check_as_planned(vm, change, listed.get(_slot(change.attachment)))
        for change in changes:
            if isinstance(change, CreateDisk):
                disks.append(_new(vdc, document, change.attachment))
            else:
                _edit(vdc, listed[_slot(change.attachment)], change)
        return spec

    _keep_boot_disk(api, vm, changes)
    machines.reconfigure(api, vm, "change the internal disks", section)


def _slot(held: Attachment) -> Slot:
    if held.slot is None:
        raise ValueError(f"{held.label} has no slot")
    return held.slot


def _keep_boot_disk(api: Api, vm: Vm, changes: Sequence[DiskChange]) -> None:
    """A new disk in a lower slot must not be taken for the boot disk from then on."""
    for boot in (_slot(each) for each in vm.attachments if each.boot):
        if any(change.takes and boot_rank(change.takes) < boot_rank(boot) for change in changes):
            records.store(api, vm.facts.href, vm.name, records.BOOT_SLOT, encode({"slot": str(boot)}))


def _check_as_planned(vm: Vm, change: DiskChange, settings: Element) -> None:
    seen = None if isinstance(change, CreateDisk) else vm.at(_slot(change.attachment))
    found = None if settings is None else (size_of(settings), named_href(settings))
    if found != (seen and (seen.disk.size_bytes, None)):
        raise Conflict(f"Slot {change.attachment.slot} of {vm.name} was changed by somebody else.")


def _new(vdc: VdcFacts, document: Element, held: Attachment) -> Element:
    profile = vdc.storage_profiles.get(held.storage_policy or "")
    return node(
        "DiskSettings",
        node("SizeMb", (held.disk.size_bytes or 0) // MIB),
        node("UnitNumber", _slot(held).unit),
        node("BusNumber", _slot(held).number),
        node("AdapterType", held.disk.facts.adapter.code),
        node("ThinProvisioned", True),  # required, though the VDC's setting wins
        node("StorageProfile", href=profile or child(document, "StorageProfile").get("href")),
        node("overrideVmDefault", bool(profile)),
    )


def _edit(vdc: VdcFacts, settings: Element, change: DiskChange) -> None:
    if isinstance(change, DestroyDisk):
        settings.getparent().remove(settings)
    elif isinstance(change, GrowDisk):
        put(settings, node("SizeMb", (change.disk.size_bytes or 0) // MIB))
        drop(settings, "VirtualQuantity")  # the old size, in other units
        drop(settings, "VirtualQuantityUnit")
    else:
        profile = vdc.storage_profiles[str(change.attachment.storage_policy)]
        put(settings, node("overrideVmDefault", True), *_AFTER_OVERRIDE)
        put(settings, node("StorageProfile", href=profile), "overrideVmDefault")
