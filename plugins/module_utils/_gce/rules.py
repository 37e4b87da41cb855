"""Compute Engine's answers to the planner."""

import re
from collections.abc import Sequence
from dataclasses import replace

from .._model.changes import Change
from .._model.disk_changes import GrowDisk
from .._model.errors import Refused, unknown
from .._model.group_changes import JoinGroup
from .._model.rules import Disruption, Guest, Rules
from .._model.sizes import GIB, format_size
from .._model.state import Attachment, Disk, Nic, Sharing, Vm, World
from .._model.vm_changes import SetVm
from .._model.wishes import DiskWish, VmWish
from . import new_disks, records, refusals
from .disk_types import LARGEST_GIB, TYPES, is_hyperdisk
from .facts import Device, device_name, disk_facts, vm_facts, world_facts
from .names import checked, fitted, leaf, region_of
from .options import CREATION

_BY_NAME = "Give 'name', and 'zone' if the name is used in several."
_BY_DEVICE_NAME = "A disk's 'name' becomes its device name, under /dev/disk/by-id/google-."
_BY_TYPE = "Choose a disk 'type', such as pd-ssd or hyperdisk-balanced."
_BY_SERIES = "The machine series decides between SCSI and NVMe."


def resizes(change: Change) -> bool:
    return isinstance(change, SetVm) and change.field in ("machine_type", "cpus", "memory_bytes")


class GceRules(Rules):
    title = "Compute Engine"
    creation_options = frozenset({"template", "user_data", *CREATION})
    sees_guest_boot = False
    lacks = {  # noqa: RUF012
        **dict.fromkeys(("uuid", "moid", "folder", "vapp"), _BY_NAME),
        **dict.fromkeys(("slot", "start_slot"), _BY_DEVICE_NAME),
        **dict.fromkeys(("datastore", "storage_policy", "iops_limit"), _BY_TYPE),
        **dict.fromkeys(("bus", "controllers"), _BY_SERIES),
        **dict.fromkeys(("lun", "raw", "compatibility_mode"), "Use a disk with 'sharing: reservations'."),
        "mode": "For a disk that cannot be written, use 'sharing: read_only'.",
        "cores_per_socket": "Choose a 'machine_type'.",
        "properties": "Put instance metadata in 'advanced_settings'.",
        "customization_spec": "Use 'user_data'.",
        "cluster": "Choose a 'zone'.",
    }

    def accept(self, wish: VmWish) -> VmWish:
        checked("a VM's name", str(wish.name))
        for nic in wish.networks or ():
            _check_nic(nic)
        for key in wish.advanced_settings or ():
            if not re.fullmatch(r"[\w-]{1,128}", key, re.ASCII) or key.startswith(records.PENDING):
                raise Refused(f"'{key}' cannot be a metadata key. Use letters, digits, hyphens and underscores.")
        return replace(
            wish,
            datacenter=None,
            zone=wish.zone and checked("a zone", leaf(wish.zone)),
            machine_type=wish.machine_type and checked("a machine type", leaf(wish.machine_type)),
            disks=tuple(map(_accepted_disk, wish.disks)),
        )

    def new_disk(self, world: World, owners: Sequence[Vm], wish: DiskWish) -> Disk:
        return new_disks.data_disk(world_facts(world).disks, owners, wish)

    def settle(
        self, world: World, vm: Vm, wanted: Attachment, wish: DiskWish, current: Attachment | None
    ) -> Attachment:
        if current:
            return wanted
        if wish.sharing is None and (disk_facts(wanted.disk).many_writers or disk_facts(wanted.disk).only_readers):
            wanted = replace(wanted, sharing=records.sharing_of(wanted.disk))
        return replace(wanted, facts=Device(fitted(wanted.name or leaf(disk_facts(wanted.disk).path))))

    def grow(self, world: World, change: GrowDisk, wish: DiskWish) -> GrowDisk:
        if disk_facts(change.disk).many_writers and not is_hyperdisk(change.disk.type):
            raise Refused(f"Disk {wish.label} is a multi-writer {change.disk.type}, which cannot grow. Add a disk.")
        if (change.disk.size_bytes or 0) > LARGEST_GIB * GIB:
            raise Refused(f"Disk {wish.label} cannot grow beyond {LARGEST_GIB} GB.")
        return replace(change, by_itself=True)

    def supply(self, before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> Sequence[Change]:
        if wish.key in after.vms:
            refusals.check_vm(after, after.vms[wish.key], changes)
        return ()

    def disruption(self, vm: Vm, change: Change) -> Disruption:
        # To reach its availability domain, a VM that cannot migrate live is stopped by the platform.
        stops_to_move = isinstance(change, JoinGroup) and not vm_facts(vm).migrates_live
        return Disruption.POWER_OFF if resizes(change) or stops_to_move else Disruption.NONE

    def obstructs(self, attachment: Attachment, change: Change) -> bool:
        """A VM cannot change its machine type while it holds a Hyperdisk in multi-writer mode."""
        return resizes(change) and disk_facts(attachment.disk).many_writers and is_hyperdisk(attachment.disk.type)

    def spares(self, attachment: Attachment) -> bool:
        return not attachment.auto_delete

    def guest(self, vm: Vm, attachment: Attachment) -> Guest:
        if attachment.disk.kind == "local_ssd":
            return Guest()
        return Guest(f"/dev/disk/by-id/google-{device_name(attachment)}", device_name(attachment))


def _check_nic(nic: Nic) -> None:
    for option in ("netmask", "gateway", "dns_servers", "device_type"):
        if getattr(nic, option):
            raise Refused(f"Compute Engine has no '{option}' for network {nic.network}. Give only 'name' and 'ip'.")
    if nic.mode == "pool":
        raise Refused(f"Compute Engine has no 'mode: pool' for network {nic.network}. Leave 'mode' out.")


def _accepted_disk(wish: DiskWish) -> DiskWish:
    if wish.name:
        records.encoded(wish.name)
    if wish.size_bytes and wish.size_bytes % GIB:
        raise Refused(
            f"Disk {wish.label} cannot be {format_size(wish.size_bytes)}: Compute Engine counts whole GB. "
            f"Use {wish.size_bytes // GIB + 1}GB."
        )
    kind = wish.type and leaf(wish.type).lower().replace("_", "-")
    if kind and kind not in TYPES:
        raise unknown("Compute Engine disk type", str(wish.type), TYPES)
    zones = wish.replica_zones and frozenset(checked("a zone", leaf(zone)) for zone in wish.replica_zones)
    if zones and (len(zones) != 2 or len(set(map(region_of, zones))) != 1):
        raise Refused(f"Disk {wish.label}: 'replica_zones' must be two zones of one region.")
    if wish.force_attach and wish.sharing not in (None, Sharing.NONE):
        raise Refused(f"Disk {wish.label}: 'force_attach' takes a disk from its holder, so it cannot be shared.")
    return replace(wish, type=kind, replica_zones=zones)
