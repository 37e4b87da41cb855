"""From the API's JSON to the model. Pure."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from .._model.errors import Refused, listing
from .._model.sizes import GIB
from .._model.state import BOOT, Attachment, Disk, Nic, Power, Sharing, Vm
from .._model.wishes import VmWish
from . import records
from .client import Json
from .facts import Device, DiskFacts, Machine, VmFacts, disk_facts
from .names import leaf, path_of

# TERMINATED means stopped, not deleted. REPAIRING counts as running, the reading that asks for consent.
_POWER = {"TERMINATED": Power.OFF, "STOPPED": Power.OFF, "SUSPENDED": Power.SUSPENDED}


def disk_from(item: Json) -> Disk:
    path, mode = path_of(item["selfLink"]), item.get("accessMode")
    facts = DiskFacts(
        path,
        labels=item.get("labels", {}),
        users=tuple(map(path_of, item.get("users", ()))),
        many_writers=item.get("multiWriter", False) or mode == "READ_WRITE_MANY",
        only_readers=mode == "READ_ONLY_MANY",
        iops=int(item["provisionedIops"]) if "provisionedIops" in item else None,
    )
    zones = frozenset(map(leaf, item.get("replicaZones", ())))
    kind = "regional" if zones else "zonal"
    return Disk(path, path, kind, int(item["sizeGb"]) * GIB, leaf(item["type"]), replica_zones=zones, facts=facts)


def metadata_of(instance: Json) -> dict[str, str]:
    return {item["key"]: item.get("value", "") for item in instance.get("metadata", {}).get("items", ())}


def attached(instance: Json) -> dict[str, Json]:
    """The instance's entries for its persistent disks, by the disk's path."""
    return {path_of(each["source"]): each for each in instance.get("disks", ()) if "source" in each}


def sharing_in(entry: Json, disk: Disk) -> Sharing:
    if entry.get("mode") == "READ_ONLY":
        return Sharing.READ_ONLY
    return records.sharing_of(disk) if disk_facts(disk).many_writers else Sharing.NONE


def _attachment(vm_path: str, entry: Json, disks: Mapping[str, Disk]) -> Attachment:
    device = Device(entry["deviceName"])
    if "source" not in entry:
        path = f"{vm_path}/{device.name}"
        size_bytes = int(entry["diskSizeGb"]) * GIB if "diskSizeGb" in entry else None
        return Attachment(
            Disk(path, path, "local_ssd", size_bytes, facts=DiskFacts(path)), auto_delete=True, facts=device
        )
    disk = disks[path_of(entry["source"])]
    name = BOOT if entry.get("boot") else records.recorded(disk, vm_path).name
    return Attachment(disk, name, None, sharing_in(entry, disk), entry.get("autoDelete", False), facts=device)


def with_detached(vm: Vm, vm_path: str, owned: Iterable[Disk]) -> Vm:
    """`owned` are the disks that carry a record for the VM."""
    loose = (records.recorded(disk, vm_path) for disk in owned if not vm.holding(disk))
    vm = replace(vm, detached=tuple(sorted(loose, key=lambda each: each.disk.id)))
    named = [each for each in (*vm.attachments, *vm.detached) if each.name]
    for name, count in Counter(str(each.name).casefold() for each in named).items():
        if count > 1:
            sources = listing(each.disk.source for each in named if each.is_called(name))
            raise Refused(
                f"{sources} are all recorded as the disk '{name}' of {vm.name}. "
                f"Remove the label {records.owner_key(vm_path)} from the copies."
            )
    return vm


def _nic(entry: Json, wish: Nic | None) -> Nic:
    """In the task's own spelling, if that means this interface's network or subnetwork."""
    paths = [path_of(entry[key]) for key in ("subnetwork", "network") if key in entry]
    stated = wish.network if wish else None
    meant = stated and any(f"/{path}".endswith(f"/{path_of(stated).lower()}") for path in paths)
    return Nic(stated if meant else leaf(paths[0]) if paths else None, ip=entry.get("networkIP"))


def vm_from(instance: Json, wish: VmWish, machine: Machine, disks: Mapping[str, Disk]) -> Vm:
    path, metadata = path_of(instance["selfLink"]), metadata_of(instance)
    power = _POWER.get(instance["status"], Power.ON)
    entries = sorted(instance.get("disks", ()), key=lambda each: (not each.get("boot"), each.get("index", 0)))
    wishes = dict(enumerate(wish.networks or ()))
    nics = tuple(_nic(each, wishes.get(index)) for index, each in enumerate(instance.get("networkInterfaces", ())))
    scheduling = instance.get("scheduling", {})
    return Vm(
        wish.key,
        instance["name"],
        instance["id"],
        power,
        cpus=machine.cpus,
        memory_bytes=machine.memory_bytes,
        machine_type=machine.name,
        deletion_protection=instance.get("deletionProtection", False),
        attachments=tuple(_attachment(path, entry, disks) for entry in entries),
        nics=nics,
        advanced_settings={key: metadata[key] for key in wish.advanced_settings or () if key in metadata},
        groups=frozenset(map(leaf, instance.get("resourcePolicies", ()))),
        pending=records.pending_from(metadata, instance["id"], disks.get),
        can_shut_down=not scheduling.get("skipGuestOsShutdown"),
        ip_address=nics[0].ip if nics and power is Power.ON else None,
        facts=VmFacts(path, scheduling.get("onHostMaintenance") != "TERMINATE"),
    )
