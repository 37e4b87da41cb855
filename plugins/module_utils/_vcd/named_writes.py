"""Writes to named disks, and to their attachments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from .._model.disk_changes import CreateDisk, EditDisk
from .._model.errors import Conflict
from .._model.records import encode
from .._model.sizes import MIB
from .._model.state import Attachment, Disk, Vm, World
from . import machines, named_disks, records
from .api import Api, Write
from .blueprints import NAME_AT_MOST
from .errors import ApiError
from .facts import SHARING_TYPES
from .hardware import DISK_SETTINGS, named_slots, slot_of
from .markup import child, children, link, node, text, uuid_in
from .records import Claim


def create(api: Api, world: World, change: CreateDisk) -> None:
    held, owners = change.attachment, [world.vms[key] for key in change.owners]
    claims = {records.owner(str(vm.id)): Claim(held.name, held.auto_delete) for vm in owners}
    profile, adapter = world.facts.storage_profiles.get(held.storage_policy), held.disk.facts.adapter
    disk = node(
        "Disk",
        node("Description", records.as_description(records.encode_claims(claims))),
        node("StorageProfile", href=profile) if profile else None,
        name=f"{owners[0].name[: NAME_AT_MOST - len(held.label) - 1]}-{held.label}",
        sizeMb=(held.disk.size_bytes or 0) // MIB,
        busType=adapter.bus_type,
        busSubType=adapter.sub_type,
        sharingType=SHARING_TYPES[held.sharing],
    )
    write = Write("POST", link(api.vdc, "add", "diskCreateParams"), node("DiskCreateParams", disk), "diskCreateParams")
    made = api.write(
        f"create the {'shared ' if held.shared else ''}disk {held.label} of {owners[0].name}", lambda: write
    )
    # Nothing in Cloud Director stops two controllers from making the same disk. Whoever sees the other's gives way.
    if named_disks.claiming(api, held.label, set(claims)) - {uuid_in(made.get("href"))}:
        destroy(api, named_disks.at(api, made.get("href")).disk)
        raise Conflict(f"The disk {held.label} of {owners[0].name} was created by somebody else.")


def update(api: Api, disk: Disk, size_bytes: int = 0, profile_href: str | None = None) -> None:
    """Grow a loose disk, or move it to another storage profile."""

    def build() -> Write | None:
        document = api.idle(disk.facts.href)
        size_mb, profile = int(document.get("sizeMb")), child(document, "StorageProfile").get("href")
        if size_bytes // MIB <= size_mb and uuid_in(profile_href or profile) == uuid_in(profile):
            return None
        _check_loose(api, disk)
        content = (
            node("Description", text(document, "Description")),
            node("StorageProfile", href=profile_href or profile),
        )
        kept = {name: document.get(name) for name in ("name", "iops", "busType", "busSubType", "sharingType")}
        body = node("Disk", *content, sizeMb=max(size_mb, size_bytes // MIB), **kept)
        return Write("PUT", disk.facts.href, body, "disk")

    api.write(f"change the disk {disk.source}", build)


def destroy(api: Api, disk: Disk) -> None:
    def build() -> Write:
        _check_loose(api, disk)
        return Write("DELETE", disk.facts.href)

    with _unless_overtaken(api, disk):
        api.write(f"destroy the disk {disk.source}", build)


@contextmanager
def _unless_overtaken(api: Api, disk: Disk, vm: Vm | None = None) -> Iterator[None]:
    """An error is a conflict if somebody has meanwhile deleted the disk, or attached it (to `vm`, if one is given)."""
    try:
        yield
    except ApiError as error:
        if error.status not in (400, 403):
            raise
        api.forget("disk", disk.id)
        if named_disks.by_id(api, disk.id):
            holders = map(uuid_in, named_disks.holder_hrefs(api, disk.facts.href))
            if not any(vm is None or each == vm.uuid for each in holders):
                raise
        raise Conflict(f"The disk {disk.source} was changed by somebody else.") from error


def _check_loose(api: Api, disk: Disk) -> None:
    if named_disks.holder_hrefs(api, disk.facts.href):
        raise Conflict(f"The disk {disk.source} was attached by somebody else.")


def claim(api: Api, world: World, vm: Vm, held: Attachment, leaving: bool = False) -> None:
    """Record the VM's name and flag on the disk. The claims of others end, unless the disk stays theirs too."""
    href, owner = held.disk.facts.href, records.owner(str(vm.id))
    with api.turn(href):
        document = api.idle(href)
        claims = named_disks.claims_on(api, document)
        mine = Claim(held.name, held.auto_delete, held.slot if leaving else claims.get(owner, Claim(None)).slot)
        family = {records.owner(str(each.id)) for each in world.vms.values()}
        joining = held.shared and (family & set(claims) or named_disks.holder_hrefs(api, href))
        wanted = (claims if joining else {}) | ({owner: mine} if held.name or held.auto_delete else {})
        if held.name and owner not in text(document, "Description"):
            records.store(api, vm.facts.href, vm.name, records.ADOPTED + uuid_in(href), encode({}))
        if wanted != claims:
            records.store(api, href, f"the disk {held.label}", records.CLAIMS, records.encode_claims(wanted))


def attach(api: Api, world: World, vm: Vm, held: Attachment) -> None:
    disk, slot = held.disk, held.slot

    def build() -> Write | None:
        document = api.idle(vm.facts.href)
        if uuid_in(disk.id) in map(uuid_in, named_slots(document)):
            return None
        if slot is None or slot in map(slot_of, children(document, DISK_SETTINGS)):
            raise Conflict(f"Slot {slot} of {vm.name} was taken by somebody else.")
        place = node("Disk", href=disk.facts.href), node("BusNumber", slot.number), node("UnitNumber", slot.unit)
        body = node("DiskAttachOrDetachParams", *place)
        return Write("POST", f"{vm.facts.href}/disk/action/attach", body, "diskAttachOrDetachParams")

    with api.turn(disk.id), _unless_overtaken(api, disk, vm):
        if not held.shared:
            _check_loose(api, disk)
        if held.storage_policy != disk.facts.storage_profile:
            update(api, disk, profile_href=world.facts.storage_profiles.get(held.storage_policy))
        claim(api, world, vm, held)
        api.write(f"attach the disk {held.label} to {vm.name}", build)


def detach(api: Api, vm: Vm, held: Attachment) -> None:
    def build() -> Write | None:
        if uuid_in(held.disk.id) not in map(uuid_in, named_slots(api.idle(vm.facts.href))):
            return None
        body = node("DiskAttachOrDetachParams", node("Disk", href=held.disk.facts.href))
        return Write("POST", f"{vm.facts.href}/disk/action/detach", body, "diskAttachOrDetachParams")

    with api.turn(held.disk.id):
        api.write(f"detach the disk {held.label} from {vm.name}", build)


def note_parting(api: Api, vm: Vm, attachments: Sequence[Attachment]) -> None:
    """Record disks that are about to be loose for a moment, so that a rerun counts them as attached."""
    noted = {each.disk.id for each in attachments}
    earlier = (each for each in vm.pending.parted if each.disk.id not in noted)
    machines.remember(api, vm, replace(vm.pending, parted=(*attachments, *earlier)))


def remount(api: Api, world: World, vm: Vm, changes: Sequence[EditDisk]) -> None:
    note_parting(api, vm, [change.attachment for change in changes])
    for change in changes:
        detach(api, vm, change.before)
        attach(api, world, vm, change.attachment)
    machines.remember(api, vm, vm.pending)
