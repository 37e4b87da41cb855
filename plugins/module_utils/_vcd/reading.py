"""The world of one task."""

import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace

from .._concurrency import each_at_once
from .._model.disk_changes import in_platform_order
from .._model.records import decode, decode_pending
from .._model.slots import parse_slot
from .._model.state import Attachment, Disk, Holder, Power, Sharing, Vm, World
from .._model.wishes import Request, VmWish
from .._waiting import polling
from . import blueprints, groups, hardware, lookup, named_disks, networks, properties, records
from .api import Api
from .errors import ApiError
from .facts import VdcFacts, is_internal
from .markup import Element, children, link, uuid_in
from .refusals import namesakes

SPARE_DISK_SECONDS = 15
BULK_FROM = 10  # VMs in a task, from which one listing of the VDC replaces a query for each


def vdc_facts(api: Api) -> VdcFacts:
    def hrefs(path: str) -> dict[str, str]:
        return {each.get("name"): each.get("href") for each in children(api.vdc, path)}

    return VdcFacts(hrefs("VdcStorageProfiles/VdcStorageProfile"), hrefs("AvailableNetworks/Network"))


def read(api: Api, request: Request) -> World:
    """Looks again while another run may be deleting a disk, such as the spare one of two that were made at once."""
    deadline = time.monotonic() + min(SPARE_DISK_SECONDS, api.timeout_seconds)
    for _attempt in polling("a steady view", math.inf):
        world = _read_past_deletions(api, request)
        doubled = any(namesakes(world.vms[wish.key], wish) for wish in request.vms if wish.key in world.vms)
        if not doubled or time.monotonic() > deadline:
            break
        api.forget_all()
    return world


def _read_past_deletions(api: Api, request: Request) -> World:
    try:
        return _read(api, request)
    except ApiError as error:
        if error.status != 403:
            raise
    api.forget_all()
    return _read(api, request)


def _read(api: Api, request: Request) -> World:
    vdc, in_bulk = vdc_facts(api), len(request.vms) >= BULK_FROM
    named_disks.inventory(api)  # once, before the threads all want it
    if in_bulk:
        lookup.vm_href(api, request.vms[0], in_bulk)

    def one(wish: VmWish) -> Vm | None:
        if wish.key in request.foreseen:
            return request.foreseen[wish.key]
        document = lookup.vm_document(api, wish, in_bulk)
        return None if document is None else _vm(api, wish, document)

    vms = {vm.key: vm for vm in each_at_once(one, request.vms) if vm}
    missing = [wish for wish in request.vms if wish.key not in vms and wish.may_create]
    found = {each: disk for each in _references(request, vms) if (disk := named_disks.by_reference(api, each))}
    held = (each.disk for vm in vms.values() for each in (*vm.attachments, *vm.detached, *vm.pending.parted))
    world = World(
        vms,
        {wish.key: blueprints.from_template(api, vdc, wish) for wish in missing},
        found,
        _outsiders(api, [*held, *found.values()], vms, request.foreseen),
        facts=vdc,
    )
    return groups.with_group(api, world, request.group.name, request.foreseen) if request.group else world


def _references(request: Request, vms: Mapping[str, Vm]) -> list[str]:
    """In `order`, a VM's own name for a disk wins over the names in Cloud Director, which any tenant may repeat."""
    own = {entry for wish in request.vms for entry in wish.order if any(vm.called(entry) for vm in vms.values())}
    return [each for each in request.references if each not in own]


def _vm(api: Api, wish: VmWish, document: Element) -> Vm:
    href, vm_id, name = document.get("href"), document.get("id"), document.get("name")
    metadata = records.entries(api.read(f"{href}/metadata"))

    def record(key: str, field: str) -> str:
        return str(decode(metadata[key], f"{key} on VM {name}").get(field, "")) if key in metadata else ""

    boot = record(records.BOOT_SLOT, "slot")
    vm = hardware.machine(wish.key, document, parse_slot(boot) if boot else None)
    named = [named_disks.at(api, disk).held_by(vm_id, slot) for disk, slot in hardware.named_slots(document).items()]
    vapp_href, unfinished = link(document, "up", "vApp"), records.unfinished_creation(document)
    facts = replace(
        vm.facts,
        href=href,
        vapp_href=vapp_href,
        vapp_networks=networks.of_vapp(api, vapp_href) if wish.networks else (),
        owes_consolidation=bool(unfinished.get("consolidate")),
        importing=bool(unfinished.get("importing")),
    )
    return replace(
        vm,
        uuid=uuid_in(vm_id),
        deletion_protection=record(records.PROTECTION, "owner") == vm_id,
        attachments=in_platform_order([*vm.attachments, *named]),
        detached=_detached(api, vm_id, metadata, named),
        nics=networks.as_stated(vm.nics, wish.networks or ()),
        properties=properties.values(api.read(f"{href}/productSections/")) if wish.properties else {},
        pending=decode_pending(metadata.get(records.PENDING, ""), vm_id, lambda disk_id: _disk(api, disk_id)),
        facts=facts,
    )


def _disk(api: Api, disk_id: str) -> Disk | None:
    found = named_disks.by_id(api, disk_id)
    return found.disk if found else None


def _detached(api: Api, vm_id: str, metadata: Mapping[str, str], held: list[Attachment]) -> tuple[Attachment, ...]:
    adopted = [key.removeprefix(records.ADOPTED) for key in metadata if key.startswith(records.ADOPTED)]
    candidates = {*named_disks.made_for(api, vm_id), *adopted} - {uuid_in(each.disk.id) for each in held}
    claimed = (found.held_by(vm_id) for each in candidates if (found := named_disks.by_id(api, each)))
    return tuple(sorted((each for each in claimed if each.name), key=lambda each: (each.name, each.disk.id)))


def _outsiders(
    api: Api, disks: Iterable[Disk], vms: Mapping[str, Vm], foreseen: Mapping[str, Vm | None]
) -> dict[str, tuple[Holder, ...]]:
    """A private disk that one of the task's VMs holds can have no other holder, so it costs no read."""
    private = {each.disk.id for vm in vms.values() for each in vm.attachments if not each.shared}
    asked = {disk.id: disk for disk in disks if disk.exists and not is_internal(disk) and disk.id not in private}
    listed = {vm.uuid for vm in vms.values()}
    holders = each_at_once(lambda disk: tuple(_holders(api, disk, listed, foreseen)), asked.values())
    return dict(zip(asked, holders, strict=True))


def _holders(api: Api, disk: Disk, listed: set[str | None], foreseen: Mapping[str, Vm | None]) -> Iterable[Holder]:
    sharing: Sharing = disk.facts.sharing
    for href in api.remembered(disk.id, "holders", lambda: named_disks.holder_hrefs(api, disk.facts.href)):
        if uuid_in(href) in listed:
            continue
        document = api.read(href)
        name = document.get("name")
        if name in foreseen and not ((vm := foreseen[name]) and vm.holding(disk)):
            continue
        slots = {uuid_in(each): slot for each, slot in hardware.named_slots(document).items()}
        yield Holder(name, hardware.POWER.get(document.get("status")) is Power.ON, sharing, slots.get(uuid_in(disk.id)))
