"""What Cloud Director can do, and at what cost. Pure."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, CreateDisk, DiskChange, EditDisk, GrowDisk
from .._model.errors import Refused
from .._model.rules import Disruption, Guest, Rules
from .._model.slots import Slot
from .._model.state import Attachment, Disk, Power, Sharing, Vm, World
from .._model.vm_changes import CreateVm, PowerOff, SetVm
from .._model.wishes import DiskWish, State, VmWish
from . import layout, records, refusals
from .facts import INTERNAL, NAMED, Consolidate, DiskFacts, Undeploy, is_internal, is_partly_off
from .names import spelled
from .options import CREATION

_PLACEMENT = "Cloud Director places VMs itself: give 'vdc', and 'vapp' or 'storage_profile' if you like."
_NO_LUNS = "Use a named disk with 'sharing' instead."


class VcdRules(Rules):
    title = "Cloud Director"
    lacks = {  # noqa: RUF012
        "moid": "Give 'name' or 'uuid'.",
        "folder": "Group VMs with 'vapp'.",
        "machine_type": "Give 'cpus' and 'memory'.",
        "advanced_settings": "Set them in the template, or pass values to the guest in 'properties'.",
        "controllers": "A controller appears with the first disk on its bus: give the disk a 'slot' and 'sharing'.",
        "user_data": "Give cloud-init its data in 'properties', as 'user-data' in base64.",
        "customization_spec": "Give 'computer_name' and 'networks'.",
        "cluster": _PLACEMENT,
        "datastore": "Give a 'storage_profile'.",
        "type": "The VDC decides between thin and thick; give a 'storage_profile' for the class of storage.",
        "mode": "Named disks are independent of snapshots, and internal ones are not.",
        "iops_limit": "Give a 'storage_profile' that has the limit.",
        "replica_zones": "Give a 'storage_profile' that replicates.",
        "force_attach": "Detach the disk from its holder first.",
        "lun": _NO_LUNS,
        "raw": _NO_LUNS,
        "compatibility_mode": _NO_LUNS,
    }
    creation_options = frozenset({"template", *CREATION})
    has_slots = True
    joins_groups_one_by_one = False

    def accept(self, wish: VmWish) -> VmWish:
        refusals.check_wish(wish)
        return wish

    def new_disk(self, world: World, owners: Sequence[Vm], wish: DiskWish) -> Disk:
        if wish.shared and not wish.name:
            raise Refused(f"The shared disk at {wish.slot} needs a 'name': only named disks can be shared.")
        claims = {f"{number:012}": records.Claim(wish.name, bool(wish.auto_delete)) for number in range(len(owners))}
        refusals.check_holders(wish.label, len(owners))
        if len(records.as_description(records.encode_claims(claims))) > records.DESCRIPTION_AT_MOST:
            raise Refused(f"The disk name '{wish.name}' is too long to record. Shorten it, or write it in ASCII.")
        facts = DiskFacts(None, wish.sharing or Sharing.NONE)
        kind = NAMED if wish.name else INTERNAL
        return Disk(f"new {owners[0].key}/{wish.label}", None, kind, wish.size_bytes, facts=facts)

    def is_bound(self, disk: Disk) -> bool:
        return is_internal(disk)

    def dies_by_habit(self, disk: Disk) -> bool:
        return is_internal(disk)

    def settle(
        self, world: World, vm: Vm, wanted: Attachment, wish: DiskWish, current: Attachment | None
    ) -> Attachment:
        facts = wanted.disk.facts
        profile = wanted.storage_policy or facts.storage_profile
        if wish.storage_policy:
            profile = spelled("storage profile", wish.storage_policy, world.facts.storage_profiles)
        wanted = replace(wanted, sharing=facts.sharing, storage_policy=profile)
        refusals.check_attachment(world, vm, wanted, wish, current)
        if facts.adapter is None and wanted.slot and not wanted.disk.exists:
            facts = replace(facts, adapter=layout.adapter_for(vm, wanted, wanted.slot))
        return replace(wanted, disk=replace(wanted.disk, facts=facts))

    def grow(self, world: World, change: GrowDisk, wish: DiskWish) -> GrowDisk:
        return replace(change, by_itself=not is_internal(change.disk))

    def slots(self, vm: Vm, wish: VmWish, attachment: Attachment, bus: str | None) -> Iterable[Slot]:
        return layout.suitable(vm, wish, attachment, bus)

    def supply(self, before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> Sequence[Change]:
        vm = before.vms[wish.key]
        refusals.check_identities(vm, wish)
        refusals.check_changes(vm, after, changes)
        if vm.facts.owes_consolidation and wish.creation.get("consolidate_disks"):
            return [Consolidate(vm.key)]
        refusals.check_growth(vm, changes)
        return [Undeploy(vm.key)] if is_partly_off(vm) and wish.state is State.STOPPED else []

    def disruption(self, vm: Vm, change: Change) -> Disruption:
        if isinstance(change, GrowDisk) and change.by_itself:
            return Disruption.POWER_OFF_AND_DETACH
        return Disruption.POWER_OFF if needs_power_off(vm, change) else Disruption.NONE

    def guest(self, vm: Vm, attachment: Attachment) -> Guest:
        """As VMware's CSI driver for named disks finds them. An internal disk shows no UUID."""
        serial = (attachment.disk.uuid or "").replace("-", "").lower()
        on_scsi = attachment.slot is not None and attachment.slot.bus == "scsi"
        return Guest(f"/dev/disk/by-id/wwn-0x{serial}", serial) if serial and on_scsi else Guest()


def needs_power_off(vm: Vm, change: Change) -> bool:
    if isinstance(change, SetVm):
        hot_add = {"cpus": vm.facts.cpu_hot_add, "memory_bytes": vm.facts.memory_hot_add}.get(change.field)
        return change.field != "deletion_protection" and not (vm.running and hot_add and change.after > change.before)
    if isinstance(change, EditDisk):
        return is_remounted(change)
    if isinstance(change, DiskChange) and not change.alone:
        cold_bus = change.attachment.slot is not None and change.attachment.slot.bus in ("ide", "nvme")
        return cold_bus or change.attachment.sharing is Sharing.RESERVATIONS or vm.power is Power.SUSPENDED
    return isinstance(change, Consolidate)


def is_slowed_by_others(change: Change) -> bool:
    """Copying or zeroing a disk and shutting a guest down take longer side by side, and could miss their deadline."""
    if isinstance(change, EditDisk):
        return change.alters("storage_policy")
    if isinstance(change, AttachDisk):
        return bool(change.attachment.storage_policy != change.disk.facts.storage_profile)
    if isinstance(change, (CreateDisk, GrowDisk)):
        return change.attachment.shared  # a shared disk is thick
    return isinstance(change, (CreateVm, Consolidate, PowerOff))


def is_remounted(change: EditDisk) -> bool:
    """A named disk gets another slot or storage profile only by way of a detach."""
    return not is_internal(change.disk) and (change.alters("slot") or change.alters("storage_policy"))
