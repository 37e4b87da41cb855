"""What we keep in a VM's advanced settings: its disks' names and fates, its protection, and pending work."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._model.disk_changes import in_platform_order
from .._model.records import attachment_from, decode, encode, settings_of
from .._model.state import BOOT, Attachment, Disk, Vm
from .facts import FLAT, DiskFacts, File, split_id
from .naming import digest, file_safe, is_our_file_name, split_path

PREFIX = "spindle."
VM_KEY, PENDING_KEY, DISK_PREFIX = f"{PREFIX}vm", f"{PREFIX}pending", f"{PREFIX}disk."
ADDRESSES_KEY = f"{PREFIX}addresses"

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Named:
    attachments: tuple[Attachment, ...]
    detached: tuple[Attachment, ...]  # as recorded; their files may be gone
    unpinned: bool


def _own_record(settings: Mapping[str, str], key: str, owner: str, vm_name: str) -> Record:
    """Empty if there is none, or if it came with a clone."""
    record = decode(settings[key], f"{key} of {vm_name}") if settings.get(key) else {}
    return record if record.get("owner") == owner else {}


def vm_record(settings: Mapping[str, str], owner: str, vm_name: str) -> Record:
    return _own_record(settings, VM_KEY, owner, vm_name)


def given_addresses(settings: Mapping[str, str], vm_name: str) -> list[str | None]:
    """What guest customization gave each NIC. The VM's name is the owner, as it has no UUID before the clone call."""
    return list(_own_record(settings, ADDRESSES_KEY, vm_name, vm_name).get("addresses", ()))


def encode_addresses(vm_name: str, addresses: Sequence[str | None]) -> str:
    return encode({"owner": vm_name, "addresses": addresses})


def with_names(attachments: Sequence[Attachment], settings: Mapping[str, str], owner: str, vm_name: str) -> Named:
    """Match records to disks. Records of another owner came with a clone, and count for attached disks only."""
    records = _stored_disks(settings, vm_name).values()
    left = [each for each in records if each.get("owner") == owner or not each.get("detached")]
    matched: dict[int, Record] = {}
    for matches in _matchers(owner):
        for index, held in enumerate(attachments):
            record = None if index in matched else next((each for each in left if matches(each, held)), None)
            if record is not None:
                matched[index] = record
                left.remove(record)
    named = [_applied(matched[index], held) if index in matched else held for index, held in enumerate(attachments)]
    unpinned = any(
        record.get("name") != BOOT
        and (record.get("owner"), record.get("uuid")) != (owner, attachments[index].disk.uuid)
        for index, record in matched.items()
    )
    remembered = (each for each in left if each.get("owner") == owner and each.get("name") != BOOT)
    return Named(
        tuple(named), tuple(_detached(each) for each in remembered if "name" in each or "lun" in each), unpinned
    )


def _matchers(owner: str) -> list[Callable[[Record, Attachment], bool]]:
    """The surest first. A UUID survives migrations and reorders, but copies of a disk can share one."""

    def same_identity(record: Record, held: Attachment) -> bool:
        return (record.get("lun"), record.get("uuid")) == (held.disk.lun, held.disk.uuid) or (
            held.disk.lun is not None and record.get("lun") == held.disk.lun
        )

    def same_file(record: Record, held: Attachment) -> bool:
        return record.get("id") == held.disk.id and (same_identity(record, held) or "uuid" not in record)

    def moved(record: Record, held: Attachment) -> bool:
        known = held.disk.lun or (held.disk.uuid and not record.get("detached"))
        return bool(known) and same_identity(record, held)

    def made_by_us(record: Record, held: Attachment) -> bool:
        name = held.disk.facts.file.name  # for servers that choose the UUID, or the directory's name, themselves
        return is_our_file_name(name) and str(record.get("id")).endswith(f"/{name}") and not record.get("detached")

    def cloned(record: Record, held: Attachment) -> bool:
        large_enough = (held.disk.size_bytes or 0) >= record.get("size_bytes", 0)
        return record.get("owner") != owner and record.get("slot") == str(held.slot) and large_enough

    return [same_file, moved, made_by_us, cloned]


def _applied(record: Record, held: Attachment) -> Attachment:
    facts = replace(held.facts, recorded=True)
    return replace(held, name=record.get("name"), auto_delete=record.get("auto_delete", False), facts=facts)


def _detached(record: Record) -> Attachment:
    datastore, path = split_id(record["id"])
    file = File(datastore, (split_path(record["path"]) or ("", ""))[0], path)
    facts = DiskFacts(file, lun_confirmed=False)
    disk = Disk(
        file.id, str(file), record["kind"], record.get("size_bytes"), None, record.get("lun"), record.get("uuid")
    )
    return attachment_from(record, replace(disk, facts=facts))


def with_defaults(
    attachments: Sequence[Attachment], vmx: File, vm_name: str, boot_key: int | None
) -> tuple[Attachment, ...]:
    """Find the boot disk, and the fate of disks without a record: they die with the VM if they lie in its folders."""
    own_directories = {vmx.directory.path, vm_name}
    boot = None if any(each.boot for each in attachments) else _boot_disk(attachments, vmx, boot_key)
    completed = []
    for held in attachments:
        if not held.facts.recorded:
            at_home = held.disk.kind == FLAT and held.disk.facts.file.directory.path in own_directories
            held = replace(held, auto_delete=at_home and not held.shared, name=BOOT if held is boot else None)
        completed.append(held)
    return in_platform_order(completed)


def _boot_disk(attachments: Sequence[Attachment], vmx: File, boot_key: int | None) -> Attachment | None:
    """The one that the firmware is told to start from; else among the first of each bus, the one named after the VM."""
    unrecorded = [each for each in attachments if not each.facts.recorded]
    firsts = [each for each in unrecorded if each.slot and (each.slot.number, each.slot.unit) == (0, 0)]
    stated = [each for each in unrecorded if each.facts.device_key == boot_key]
    named_after_vm = [each for each in firsts if each.disk.facts.file.name == vmx.name.rpartition(".")[0] + ".vmdk"]
    private = [each for each in unrecorded if not each.shared and not each.disk.lun]
    return next(iter(stated or named_after_vm or firsts or private), None)


def disk_records(vm: Vm, touched: Iterable[str] = (), taken: Container[str] = ()) -> dict[str, str]:
    """Records for the disks that have one, a name, or a change. Any other disk stays none of our business.

    `taken` has the record keys of those that the VM has attached by their source.
    """
    ids = set(touched)
    attached = [
        each for each in vm.attachments if each.name or each.disk.id in ids or (each.facts and each.facts.recorded)
    ]
    by_key = {key_of(each.disk): each for each in (*attached, *vm.detached)}
    return {key: _disk_record(vm, held, key in taken) for key, held in by_key.items()}


def _disk_record(vm: Vm, held: Attachment, taken: bool) -> str:
    disk = held.disk
    identity = {"id": disk.id, "path": str(disk.facts.file), "uuid": disk.uuid, "lun": disk.lun, "kind": disk.kind}
    history = {"detached": held in vm.detached or None, "taken": taken or None}
    return encode({"owner": vm.uuid, **settings_of(held), **identity, "size_bytes": disk.size_bytes, **history})


def key_of(disk: Disk) -> str:
    return f"{DISK_PREFIX}{digest(disk.id)[:12]}"


def _stored_disks(settings: Mapping[str, str], vm_name: str) -> dict[str, Record]:
    texts = {key: text for key, text in settings.items() if key.startswith(DISK_PREFIX) and text}
    return {key: decode(text, f"{key} of {vm_name}") for key, text in texts.items()}


def taken_keys(settings: Mapping[str, str], vm_name: str) -> set[str]:
    return {key for key, record in _stored_disks(settings, vm_name).items() if record.get("taken")}


def took_over(settings: Mapping[str, str], owner: str, vm_name: str, disk: Disk) -> bool:
    """Whether the VM with these settings has a claim to the disk other than having made it, which came first."""
    record, file_name = _own_record(settings, key_of(disk), owner, vm_name), disk.facts.file.name
    made_it = is_our_file_name(file_name) and file_name.startswith(f"{file_safe(vm_name)}_")
    return bool(record) and (record.get("taken", False) or not made_it)


def encode_vm_record(vm: Vm, files_made: int) -> str:
    if not (vm.deletion_protection or files_made):
        return ""
    return encode({"owner": vm.uuid, "protected": vm.deletion_protection or None, "files_made": files_made or None})


def rewritten(settings: Mapping[str, str], records: Mapping[str, str]) -> dict[str, str]:
    """The writes that turn a VM's disk records into these. An empty value removes a key."""
    stale = {key: "" for key in settings if key.startswith(DISK_PREFIX)}
    return {key: text for key, text in (stale | dict(records)).items() if settings.get(key, "") != text}
