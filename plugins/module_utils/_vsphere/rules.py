"""vSphere's answers to the planner. Pure."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, CreateDisk, DiskChange, EditDisk, GrowDisk
from .._model.errors import Refused, unknown
from .._model.rules import Disruption, Guest, Rules
from .._model.slots import Slot
from .._model.spelling import plain
from .._model.state import Attachment, Disk, Sharing, Vm, World
from .._model.vm_changes import SetEntry, SetNic, SetVm
from .._model.wishes import DiskWish, State, VmWish
from .checks import check_changes
from .controllers import SetController, bus_of, needed_controllers, suitable_slots
from .facts import EAGER, FLAT, INDEPENDENT, OTHER, PHYSICAL_RDM, THICK, THIN, VIRTUAL_RDM
from .new_disks import new_disk
from .options import CREATION
from .records import PREFIX

_TYPES = {THIN: THIN, THICK: THICK, EAGER: EAGER, "lazyzeroedthick": THICK, "eagerzeroed": EAGER}
# vSphere drops these from the advanced settings without a word.
_OWN_OPTIONS = {
    "numvcpus": "cpus",
    "memsize": "memory",
    "cpuid.corespersocket": "cores_per_socket",
    "displayname": "name",
}
_READ_AT_POWER_ON = re.compile(r"disk\.enableuuid|ctkenabled|(scsi|nvme|sata|ide)\d.*", re.IGNORECASE)
_IOPS_AT_LEAST = 16


@dataclass(frozen=True)
class PinRecords(Change):
    """Write the records again, now that the disks' UUIDs are known."""

    action = "record"
    bookkeeping = True

    @property
    def target(self) -> str:
        return "disk names"

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, facts=replace(vm.facts, unpinned=False))


class VsphereRules(Rules):
    title = "vSphere"
    lacks: ClassVar[Mapping[str, str]] = {
        "machine_type": "Give 'cpus' and 'memory'.",
        "vapp": "Give the VM's 'name', 'folder' or 'moid'.",
        "replica_zones": "On vSAN, a 'storage_policy' decides where the copies are.",
        "force_attach": "Detach the disk from its holder, or share it.",
    }
    creation_options = frozenset({"template", "user_data", *CREATION})
    has_slots = True
    joins_groups_one_by_one = False

    def accept(self, wish: VmWish) -> VmWish:
        for key in wish.advanced_settings or ():
            if key.lower().startswith(PREFIX):
                raise Refused(f"Advanced settings that start with '{PREFIX}' hold this collection's records.")
            if key.lower() in _OWN_OPTIONS:
                raise Refused(f"vSphere ignores the advanced setting {key}. Use '{_OWN_OPTIONS[key.lower()]}'.")
        if any(each.mode == "pool" for each in wish.networks or ()):
            raise Refused("vSphere has no address pools. Give an 'ip', or use DHCP.")
        if any((each.netmask or each.gateway or each.dns_servers) and not each.ip for each in wish.networks or ()):
            raise Refused("On vSphere, a network's 'netmask', 'gateway' and 'dns_servers' need its 'ip'.")
        shared_buses = {each.name for each in wish.controllers or () if each.bus_sharing in ("physical", "virtual")}
        disks = tuple(_accepted(each, shared_buses) for each in wish.disks)
        return replace(wish, disks=disks, uuid=wish.uuid and wish.uuid.lower().strip("{}"))

    def new_disk(self, world: World, owners: Sequence[Vm], wish: DiskWish) -> Disk:
        return new_disk(world.facts, owners, wish)

    def is_bound(self, disk: Disk) -> bool:
        return True

    def dies_by_habit(self, disk: Disk) -> bool:
        return disk.kind == FLAT

    def type_holds(self, disk: Disk, stated: str) -> bool:
        if disk.kind != FLAT:
            return False
        thick_either_way = (disk.type, stated) == (EAGER, THICK) or (
            (disk.type, stated) == (THICK, EAGER) and not disk.facts.zeroing_known
        )
        return disk.type in (None, stated) or thick_either_way

    def settle(
        self, world: World, vm: Vm, wanted: Attachment, wish: DiskWish, current: Attachment | None
    ) -> Attachment:
        _check_kind(vm, wanted, wish)
        if current and current.facts and current.facts.multi_writer and wanted.sharing is Sharing.MULTI_WRITER:
            wanted = replace(wanted, sharing=current.sharing)  # both switches are on, which we warn of
        mode = wanted.mode or "persistent"
        if wanted.shared and not wish.mode and not (current and current.shared):
            mode = INDEPENDENT  # a snapshot of the VM, such as a backup's, then leaves the disk out
        no_mode = wanted.disk.kind == PHYSICAL_RDM or (current is not None and current.mode is None)
        limit = wanted.iops_limit if (wanted.iops_limit or 0) > 0 else None
        policy = wanted.storage_policy
        if current and (current.storage_policy or "").casefold() == (policy or "").casefold():
            policy = current.storage_policy
        return replace(wanted, mode=None if no_mode else mode, iops_limit=limit, storage_policy=policy)

    def grow(self, world: World, change: GrowDisk, wish: DiskWish) -> GrowDisk:
        disk, where = change.disk, f"Disk {change.target} of {change.vm}"
        if disk.kind in (PHYSICAL_RDM, VIRTUAL_RDM):
            raise Refused(f"{where} is a mapped LUN. Grow it on the array and rescan, and leave 'size' out.")
        if disk.facts.chain:
            raise Refused(
                f"{where} cannot grow while it is part of a snapshot or a linked clone. Remove the snapshots."
            )
        # A reconfigure leaves the new part lazy zeroed; only a call on the closed file keeps a disk eager.
        if change.by_itself or (EAGER in (disk.type, wish.type) and wish.type != THICK and disk.type):
            eager = (
                disk.type == THICK
                and not disk.facts.zeroing_known
                and (wish.type == EAGER or change.attachment.shared or wish.shared)
            )
            grown = replace(change.attachment, disk=replace(disk, type=EAGER if eager else disk.type))
            return replace(change, attachment=grown, by_itself=True)
        lazy = replace(disk, type=THICK) if disk.type == EAGER else disk
        return replace(change, attachment=replace(change.attachment, disk=lazy))

    def slots(self, vm: Vm, wish: VmWish, attachment: Attachment, bus: str | None) -> Iterable[Slot]:
        return suitable_slots(vm, wish, attachment, bus)

    def supply(self, before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> Sequence[Change]:
        vm = before.vms[wish.key]
        if vm.facts.template and (changes or wish.controllers or wish.state is State.STARTED):
            raise Refused(f"{vm.name} is a template, which cannot be changed. Convert it to a VM first.")
        check_changes(before, after, wish, changes)
        if wish.key not in after.vms:
            return ()
        placed = [
            change.attachment for change in changes if isinstance(change, DiskChange) and _needs_controller(change)
        ]
        controllers = needed_controllers(before, after, wish, placed)
        return [*controllers, *([PinRecords(wish.key)] if vm.facts.unpinned else [])]

    def disruption(self, vm: Vm, change: Change) -> Disruption:
        return Disruption.NONE if is_hot(vm, change) else Disruption.POWER_OFF

    def guest(self, vm: Vm, attachment: Attachment) -> Guest:
        disk, on_scsi = attachment.disk, attachment.slot is not None and attachment.slot.bus == "scsi"
        if disk.kind == PHYSICAL_RDM:
            kind, _dot, digits = (disk.lun or "").partition(".")
            paths = {"naa": f"/dev/disk/by-id/wwn-0x{digits}", "eui": f"/dev/disk/by-id/scsi-2{digits}"}
            return Guest(paths[kind], digits) if kind in paths else Guest()
        if not disk.uuid or (on_scsi and not vm.facts.shows_disk_uuids):
            return Guest()
        serial = disk.uuid.replace("-", "")
        return Guest(f"/dev/disk/by-id/wwn-0x{serial}" if on_scsi else None, serial)

    def warnings(self, vm: Vm) -> Sequence[str]:
        data_disks = [each for each in vm.attachments if not each.boot]
        warnings = []
        if not vm.facts.shows_disk_uuids and any(each.disk.kind != PHYSICAL_RDM for each in data_disks):
            warnings.append(
                "Guests cannot tell their virtual SCSI disks apart, and 'guest' is null, while the advanced setting "
                "disk.EnableUUID is off. Set it to true with spindle.virt.vm."
            )
        if any(each.sharing is Sharing.RESERVATIONS and each.facts and each.facts.multi_writer for each in data_disks):
            warnings.append(
                f"{vm.name} has a multi-writer disk on a shared bus. VMware advises using only one of the two."
            )
        return warnings


def _accepted(wish: DiskWish, shared_buses: set[str]) -> DiskWish:
    kind = wish.type and _TYPES.get(plain(wish.type))
    if wish.type and not kind:
        raise unknown("disk type on vSphere called", wish.type, (THIN, THICK, EAGER))
    if wish.sharing is Sharing.READ_ONLY:
        raise Refused("vSphere has no 'sharing: read_only'. Use 'multi_writer', and mount the disk read-only.")
    if wish.bus == "virtio":
        raise Refused("vSphere has no 'bus: virtio'. The nearest is 'scsi', on a paravirtual controller.")
    if 0 < (wish.iops_limit or 0) < _IOPS_AT_LEAST:
        raise Refused(f"'iops_limit' is {_IOPS_AT_LEAST} or more, or 0 for no limit.")
    on_shared_bus = wish.slot is not None and wish.slot.controller in shared_buses
    return replace(wish, type=kind, sharing=wish.sharing or (Sharing.RESERVATIONS if on_shared_bus else None))


def _check_kind(vm: Vm, wanted: Attachment, wish: DiskWish) -> None:
    kind, where = wanted.disk.kind, f"Disk {wish.label} of {vm.name}"
    mapped = kind in (PHYSICAL_RDM, VIRTUAL_RDM)
    if wish.raw and not mapped:
        raise Refused(f"{where} is not a mapping file ({wanted.disk.source}). Use vm_disk for it.")
    if wish.compatibility_mode and f"rdm_{wish.compatibility_mode}" != kind:
        raise Refused(
            f"{where} is mapped in {kind.removeprefix('rdm_')} mode by {wanted.disk.source}, and a mapping file's mode "
            "cannot change. Destroy the mapping on all its holders, which leaves the LUN's data, and map it again."
        )
    if kind == PHYSICAL_RDM and wish.mode not in (None, INDEPENDENT):
        raise Refused(f"{where} is a physical RDM, which is always {INDEPENDENT}. Leave 'mode' out.")
    if mapped and wish.auto_delete:
        raise Refused(f"{where} is a mapping file, which always outlives its VM. Leave 'auto_delete' out.")
    if kind == OTHER and (wish.mode or wish.shared):
        raise Refused(f"{where} has a backing whose mode and sharing we cannot set ({wanted.disk.facts.backing}).")
    if wish.bus and wanted.slot and wanted.slot.bus != wish.bus:
        raise Refused(f"{where} is at {wanted.slot}, not on the bus '{wish.bus}'. To move it, state a 'slot'.")


def _needs_controller(change: DiskChange) -> bool:
    return change.takes is not None or (isinstance(change, EditDisk) and change.alters("sharing"))


def is_hot(vm: Vm, change: Change) -> bool:
    clustered = any(each.sharing is Sharing.RESERVATIONS for each in vm.attachments)
    if isinstance(change, SetVm):
        if change.field == "cpus":
            return vm.facts.cpu_hot_add and change.after > change.before and not clustered
        if change.field == "memory_bytes":
            return bool(change.before < change.after <= vm.facts.memory_hot_add_bytes) and not clustered
        return change.field == "deletion_protection"
    if isinstance(change, SetEntry):
        return change.table == "advanced_settings" and not _READ_AT_POWER_ON.fullmatch(change.key)
    if isinstance(change, SetNic):
        return change.before is not None or not clustered
    if isinstance(change, SetController):
        # Adding one stuns the VM, which a shared disk does not allow.
        private = not change.for_shared_disks and change.after.bus_sharing == "none"
        plugs_in = change.before is None and bus_of(change.after.name) in ("scsi", "sata")
        return plugs_in and private and not any(each.shared for each in vm.attachments)
    return _is_hot_for_disk(change) if isinstance(change, DiskChange) else True


def _is_hot_for_disk(change: DiskChange) -> bool:
    slot = change.attachment.slot
    if isinstance(change, EditDisk):
        return not any(map(change.alters, ("slot", "mode", "sharing")))
    if isinstance(change, GrowDisk):
        return not change.by_itself and not (slot and slot.bus == "ide")
    if isinstance(change, (CreateDisk, AttachDisk)) or change.vacates:
        return slot is not None and slot.bus in ("scsi", "sata")
    return True
