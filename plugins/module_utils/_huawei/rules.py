"""What Huawei Cloud can do with a disk, and what it needs for that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from .._model.changes import Change
from .._model.disk_changes import EditDisk, GrowDisk
from .._model.errors import Refused, unknown
from .._model.group_changes import JoinGroup
from .._model.rules import Disruption, Guest, Rules
from .._model.sizes import GIB, format_size
from .._model.state import BOOT, Attachment, Disk, Sharing, Vm, World
from .._model.vm_changes import VmChange
from .._model.wishes import DiskWish, VmWish
from . import records
from .facts import KIND, VolumeFacts, canonical_id
from .options import CREATION
from .refusals import check_server, is_resize

DEFAULT_TYPE = "SSD"
LEAST_GB, MOST_GB, MOST_BOOT_GB = 10, 32768, 1024
_NEEDING_IOPS = ("GPSSD2", "ESSD2")
_BY_FLAVOR = "Choose a flavor with 'machine_type', such as s6.large.2."
_BY_ORDER = "New disks are attached in list order, and disk_order reorders them."
_BY_ZONE = "A server is placed by its 'zone'."
_BY_USER_DATA = "A new server takes 'user_data'."


@dataclass(frozen=True)
class Tidy(VmChange):
    """Remove what an interrupted run has left: pieces of a finished record, and the marks of a failed deletion."""

    action = "tidy"
    bookkeeping = True


def check_volume_type(volume_type: str, zone: str, on_sale: Collection[str]) -> None:
    usable = [each for each in on_sale if each not in _NEEDING_IOPS]
    if volume_type in _NEEDING_IOPS:
        raise Refused(f"A {volume_type} volume needs provisioned IOPS. Make it elsewhere, and attach it by 'source'.")
    if volume_type not in usable:
        raise unknown(f"disk type on sale in {zone}", volume_type, usable)


class HuaweiRules(Rules):
    title = "Huawei Cloud"
    reorders_by_attaching = True
    sees_guest_boot = False
    creation_options = frozenset(("template", "user_data", *CREATION))
    lacks: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("cpus", "cores_per_socket", "memory_bytes"), _BY_FLAVOR),
        **dict.fromkeys(("slot", "start_slot"), _BY_ORDER),
        **dict.fromkeys(("folder", "vapp", "cluster", "esxi_hostname", "resource_pool"), _BY_ZONE),
        **dict.fromkeys(("advanced_settings", "properties", "customization_spec"), _BY_USER_DATA),
        **dict.fromkeys(("datastore", "storage_policy", "iops_limit"), "Choose a disk 'type', such as SSD."),
        "moid": "Give the server's id as 'uuid'.",
        "controllers": "Set 'bus: scsi' on a disk to make it a SCSI volume.",
        "lun": "A shared SCSI volume ('sharing: reservations') is the nearest thing.",
        "mode": "Every volume is persistent.",
        "replica_zones": "A volume lives in its server's zone.",
        "force_attach": "Detach the volume from its server first.",
    }

    def accept(self, wish: VmWish) -> VmWish:
        for nic in wish.networks or ():
            if nic.mode not in (None, "dhcp") or any((nic.netmask, nic.gateway, nic.dns_servers, nic.device_type)):
                raise Refused(f"On Huawei Cloud the subnet sets a NIC's address. Give only the name {nic.network}.")
        for disk in wish.disks:
            _check_entry(disk)
        return replace(
            wish,
            uuid=wish.uuid and _uuid(wish.uuid),
            zone=wish.zone and wish.zone.lower(),
            machine_type=wish.machine_type and wish.machine_type.lower(),
        )

    def new_disk(self, world: World, owners: Sequence[Vm], wish: DiskWish) -> Disk:
        first = owners[0]
        if wish.size_bytes is not None and wish.size_bytes < LEAST_GB * GIB:
            size = format_size(wish.size_bytes)
            raise Refused(f"Disk {wish.label} is {size}, but Huawei Cloud's smallest volume is {LEAST_GB} GB.")
        volume_type = (wish.type or DEFAULT_TYPE).upper()
        if first.facts.zone in world.facts.volume_types:
            check_volume_type(volume_type, first.facts.zone, world.facts.volume_types[first.facts.zone])
        facts = VolumeFacts(
            f"{first.name}-{wish.name}",
            first.facts.zone,
            scsi=wish.bus == "scsi" or wish.sharing is Sharing.RESERVATIONS,
            multiattach=wish.shared,
            sharing=wish.sharing or Sharing.NONE,
        )
        return Disk(f"new {first.key}/{wish.name}", None, KIND, wish.size_bytes, volume_type, facts=facts)

    def settle(
        self, world: World, vm: Vm, wanted: Attachment, wish: DiskWish, current: Attachment | None
    ) -> Attachment:
        facts = wanted.disk.facts
        if facts.multiattach and wish.sharing is None and not wanted.shared:
            wanted = replace(wanted, sharing=facts.sharing)
        where = f"Disk {wish.name or wish.source or wanted.label} of {vm.name}"
        _check_fixed(where, wanted, wish)
        if wanted.auto_delete and not wanted.boot and (facts.prepaid or facts.multiattach):
            kind = "shared" if facts.multiattach else "prepaid"
            raise Refused(f"{where} is a {kind} volume, which cannot die with its server. Leave 'auto_delete' out.")
        if wanted.boot and not wanted.auto_delete:
            raise Refused(f"On Huawei Cloud the boot disk always dies with {vm.name}. Keep data on another disk.")
        if not records.fits(vm, wanted):
            raise Refused(f"{where}: the name does not fit in a volume's metadata. Choose a shorter one.")
        if current is None:
            _check_attachable(where, vm, facts)
        return wanted

    def grow(self, world: World, change: GrowDisk, wish: DiskWish) -> GrowDisk:
        if change.disk.facts.prepaid:
            raise Refused(f"Disk {wish.label} is prepaid, so growing it places an order. Grow it in the console.")
        if change.attachment.boot:
            _check_entry(replace(wish, name=BOOT))
        return replace(change, by_itself=True)

    def behind_gap(self, vm: Vm, attachment: Attachment) -> bool:
        return bool(attachment.facts and attachment.facts.behind_gap)

    def supply(self, before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> Sequence[Change]:
        check_server(before, after, wish, changes)
        vm = after.vms.get(wish.key)
        if vm is None:
            return ()
        marked = any(records.is_marked(vm, each) for each in vm.attachments + vm.detached)
        untidy = marked or (vm.facts.pending_keys and not vm.pending)
        return [*([Tidy(vm.key)] if untidy else []), *_forgotten_flags(vm, wish, changes)]

    def disruption(self, vm: Vm, change: Change) -> Disruption:
        if isinstance(change, JoinGroup) or is_resize(change):
            return Disruption.POWER_OFF
        if isinstance(change, GrowDisk) and change.disk.facts.multiattach:
            return Disruption.DETACH  # EVS.1065
        return Disruption.NONE

    def spares(self, attachment: Attachment) -> bool:
        """The delete call never sets `delete_volume`, and without that it only detaches an unflagged volume."""
        return not attachment.auto_delete

    def guest(self, vm: Vm, attachment: Attachment) -> Guest:
        """As Huawei's CSI driver finds a volume."""
        disk = attachment.disk
        if not disk.exists or (disk.facts.scsi and not disk.facts.wwn):
            return Guest()
        if disk.facts.scsi:
            return Guest(f"/dev/disk/by-id/scsi-3{disk.facts.wwn}", disk.facts.wwn)
        return Guest(f"/dev/disk/by-id/virtio-{disk.id[:20]}", disk.id[:20])

    def warnings(self, vm: Vm) -> Sequence[str]:
        if not vm.facts.healthy:
            return [f"{vm.name} has the status {vm.facts.status}, and is reported as stopped."]
        if vm.groups or not any(each.sharing is Sharing.RESERVATIONS for each in vm.attachments):
            return ()
        return [f"{vm.name} is in no anti-affinity group, so SCSI reservations may not tell it from another server."]


def _uuid(text: str) -> str:
    if server_id := canonical_id(text):
        return server_id
    raise Refused(f"'{text}' is not a server's id. Give a UUID, or its name as 'name'.")


def _check_entry(wish: DiskWish) -> None:
    most_gb = MOST_BOOT_GB if wish.name == BOOT else MOST_GB
    if wish.size_bytes and (wish.size_bytes % GIB or wish.size_bytes > most_gb * GIB):
        size = format_size(wish.size_bytes)
        raise Refused(f"Disk {wish.label} cannot be {size}: Huawei Cloud takes whole GB, up to {most_gb} GB.")
    if wish.sharing is Sharing.READ_ONLY:
        raise Refused("Huawei Cloud has no 'read_only' sharing. Use 'multi_writer', and mount the disk read-only.")
    if wish.bus not in (None, "scsi", "virtio"):
        raise Refused(f"Huawei Cloud has no bus '{wish.bus}'. Use 'virtio' (a VBD volume) or 'scsi'.")
    if wish.bus == "virtio" and wish.sharing is Sharing.RESERVATIONS:
        raise Refused(f"Disk {wish.label}: reservations need a SCSI volume. Leave 'bus' out.")


def _check_fixed(where: str, wanted: Attachment, wish: DiskWish) -> None:
    """Whether a volume is shared, and its device type, are fixed when it is made."""
    facts, advice = wanted.disk.facts, "That is fixed at creation: add a new disk and copy the data."
    if wanted.shared != facts.multiattach:
        made_as = "shared" if facts.multiattach else "private"
        raise Refused(f"{where} is a {made_as} volume, so it cannot have 'sharing: {wanted.sharing}'. {advice}")
    if wanted.sharing is Sharing.RESERVATIONS and not facts.scsi:
        raise Refused(f"{where} is a VBD volume, and reservations need a SCSI volume. {advice}")
    if wish.bus and (wish.bus == "scsi") != facts.scsi:
        raise Refused(f"{where} is a {'SCSI' if facts.scsi else 'VBD'} volume, not on the bus '{wish.bus}'. {advice}")


def _check_attachable(where: str, vm: Vm, facts: VolumeFacts) -> None:
    if facts.zone != vm.facts.zone:
        raise Refused(f"{where} is in {facts.zone}, but the server is in {vm.facts.zone}. They must share a zone.")
    if facts.status not in ("available", "in-use"):
        raise Refused(f"{where} has the status '{facts.status}' and cannot be attached. Repair or destroy it.")


def _forgotten_flags(vm: Vm, wish: VmWish, changes: Sequence[Change]) -> list[Change]:
    """The flag takes a call of its own after the attach, and a reorder can be interrupted between the two."""
    if any(each.auto_delete is False for each in wish.disks):
        return []
    edited = {change.disk.id for change in changes if isinstance(change, EditDisk)}
    held = (vm.holding(each.disk) for each in vm.pending.parted if each.auto_delete and each.disk.id not in edited)
    return [EditDisk(vm.key, replace(each, auto_delete=True), each) for each in held if each and not each.auto_delete]
