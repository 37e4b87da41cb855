"""From the API's replies to the model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from .._concurrency import each_at_once
from .._model.errors import Refused, listing
from .._model.records import decode_pending
from .._model.sizes import MIB
from .._model.state import BOOT, Attachment, Blueprint, Disk, Group, Holder, Nic, Power, Vm, World
from .._model.wishes import Request, State, VmWish
from . import records
from .blueprints import blueprint
from .catalog import Catalog
from .client import Json
from .facts import PlaceFacts, RegionFacts, ServerFacts
from .inventory import ATTACHED, ZONE, Inventory, fixed_address, group_called, holder_ids, server_busy, volume_busy
from .order import Place, behind_gaps, in_order
from .records import Claim
from .volumes import Volumes


class Unsettled(Exception):
    """A job is still running, or the services do not agree yet. Read again."""


@dataclass(frozen=True)
class Zones:
    stated: str | None  # the task's own, which limits a search
    default: str | None  # for a new server


class Reading:
    """One look at everything that a task is about."""

    def __init__(self, inventory: Inventory, catalog: Catalog, request: Request, zones: Zones) -> None:
        self._inventory = inventory
        self._catalog = catalog
        self._request = request
        self._zones = zones
        self._other_server = cache(inventory.server)
        self._servers = inventory.servers(request.vms)
        self._listed_ids = {server["id"] for server in self._servers.values()}
        if len(self._listed_ids) < len(self._servers):
            raise Refused("'vms' lists one server twice, by its name and by its id. Keep one entry.")
        for server in filter(server_busy, self._servers.values()):
            raise Unsettled(f"{server['name']} ({server.get('OS-EXT-STS:task_state') or server['status']})")
        ids = [server["id"] for server in self._servers.values()]
        self._devices = dict(zip(ids, each_at_once(inventory.block_devices, ids), strict=True))
        self._volumes = Volumes(inventory.volumes(), lambda server_id: bool(self._other_server(server_id)))
        self._groups = inventory.groups() if request.vms else []

    def world(self) -> World:
        found = self._found()
        vms = {wish.key: vm for wish in self._request.vms if (vm := self._vm(wish))}
        missing = (wish for wish in self._request.vms if wish.key not in vms and wish.may_create)
        blueprints = {wish.key: self._blueprint(wish) for wish in missing}
        used = [self._volumes.listed[each] for each in self._volumes.used]
        for volume in filter(volume_busy, used):
            raise Unsettled(f"volume {volume['name']} ({volume['status']})")
        outside = {volume["id"]: self._outside(holder_ids(volume)) for volume in used}
        facts = RegionFacts(
            outsider_groups={
                volume_id: {each["name"]: self._groups_of(each["id"]) for each in servers}
                for volume_id, servers in outside.items()
            },
        )
        outsiders = {key: tuple(self._holder(each, key) for each in servers) for key, servers in outside.items()}
        return World(vms, blueprints, found, outsiders, self._group(vms.values()), facts)

    def _found(self) -> dict[str, Disk]:
        zones = {wish.zone for wish in self._request.vms} or {self._zones.stated}
        ids = {source: self._volumes.meant(source, zones) for source in self._sources()}
        for wish in (disk for vm in self._request.vms for disk in vm.disks):
            if volume_id := ids.get(wish.source or ""):
                self._volumes.believe(volume_id, wish)
        return {source: self._disk(volume_id) for source, volume_id in ids.items() if volume_id}

    def _sources(self) -> list[str]:
        """An entry of `order` that is a name of its server's is not also looked up among all the project's volumes."""
        names = {
            claim.name.casefold()
            for wish in self._request.vms
            if wish.order and (server := self._servers.get(wish.key))
            for claim in self._volumes.claimed_by(server["id"], server["name"]).values()
            if claim.name
        }
        return [each for each in self._request.references if each.casefold() not in names]

    def _disk(self, volume_id: str) -> Disk:
        if disk := self._volumes.disk(volume_id):
            return disk
        raise Unsettled(f"volume {volume_id}, which EVS does not list")

    def _vm(self, wish: VmWish) -> Vm | None:
        if wish.key in self._request.foreseen:
            return self._request.foreseen[wish.key]
        server = self._servers.get(wish.key)
        if server is None:
            return self._remains(wish) if wish.state is State.ABSENT else None
        claims = self._volumes.claimed_by(server["id"], server["name"])
        attachments = self._attachments(server, claims)
        metadata = server.get("metadata") or {}
        vm = Vm(
            wish.key,
            server["name"],
            server["id"],
            Power.ON if server["status"] == "ACTIVE" else Power.OFF,
            uuid=server["id"],
            cpus=int(server["flavor"]["vcpus"]),
            memory_bytes=int(server["flavor"]["ram"]) * MIB,
            machine_type=server["flavor"]["id"],
            deletion_protection=records.PROTECTION_KEY in metadata,
            attachments=attachments,
            detached=self._detached(server["id"], claims, attachments),
            nics=self._nics(server, wish),
            groups=self._groups_of(server["id"]),
            pending=decode_pending(records.pending_text(metadata, server["name"]), server["id"], self._volumes.disk),
            ip_address=fixed_address(server) if server["status"] == "ACTIVE" else None,
            facts=_server_facts(server, attachments, self._devices[server["id"]] or {}),
        )
        if wish.state is State.ABSENT and (remains := self._remains(replace(wish, uuid=None, zone=vm.facts.zone))):
            vm = replace(vm, attachments=attachments + remains.attachments)  # of an earlier server of this name
        return _without_namesakes(vm, wish)

    def _attachments(self, server: Json, claims: dict[str, Claim]) -> tuple[Attachment, ...]:
        held = {each["id"]: each for each in server[ATTACHED]}
        devices = {each["volumeId"]: each for each in (self._devices[server["id"]] or {}).get("volumeAttachments", ())}
        if not set(held) == set(devices) == self._volumes.held_by(server["id"]):
            raise Unsettled(f"ECS and EVS to agree on the disks of {server['name']}")
        disks = {volume_id: self._disk(volume_id) for volume_id in held}
        places = [self._place(server, disks[each], devices[each]) for each in held]
        behind = behind_gaps(places)
        attachments = []
        for place in in_order(places):
            disk, claim = disks[place.volume_id], claims.get(place.volume_id)
            recorded = claim.attachment(disk) if claim else Attachment(disk, sharing=disk.facts.sharing)
            flagged = str(held[disk.id].get("delete_on_termination")).lower() == "true"
            name, facts = BOOT if place.boot else recorded.name, PlaceFacts(disk.id in behind)
            attachments.append(replace(recorded, name=name, auto_delete=flagged or place.boot, facts=facts))
        return tuple(attachments)

    def _place(self, server: Json, disk: Disk, device: Json) -> Place:
        own = next(each for each in self._volumes.listed[disk.id]["attachments"] if each["server_id"] == server["id"])
        boot, attached_at = device.get("bootIndex") == 0, own.get("attached_at") or ""
        return Place(disk.id, boot, disk.facts.scsi, device["device"], device.get("pciAddress"), attached_at)

    def _detached(
        self, server_id: str | None, claims: dict[str, Claim], attached: Sequence[Attachment] = ()
    ) -> tuple[Attachment, ...]:
        """A volume that was to die with an earlier server of this name is not inherited."""
        held = {each.disk.id for each in attached}
        kept = {key: each for key, each in claims.items() if each.name and (each.owner == server_id or not each.dying)}
        return tuple(claim.attachment(self._disk(key)) for key, claim in kept.items() if key not in held)

    def _left_by(self, wish: VmWish, zone: str | None) -> dict[str, Claim]:
        claims = self._volumes.claimed_by(wish.uuid, wish.key)
        return {key: each for key, each in claims.items() if zone in (None, self._disk(key).facts.zone)}

    def _remains(self, wish: VmWish) -> Vm | None:
        """A server that an interrupted run has deleted still counts while volumes are left that must die with it."""
        dying = {
            key: claim
            for key, claim in self._left_by(wish, wish.zone).items()
            if claim.dying and not holder_ids(self._volumes.listed[key])
        }
        attachments = tuple(claim.attachment(self._disk(key)) for key, claim in dying.items())
        if not attachments:
            return None
        facts = ServerFacts(attachments[0].disk.facts.zone, status="DELETED")
        return Vm(wish.key, wish.key, None, Power.OFF, attachments=attachments, facts=facts)

    def _blueprint(self, wish: VmWish) -> Blueprint:
        if name := wish.creation.get("server_group"):
            group_called(self._groups, name)
        new = blueprint(self._catalog, wish, self._zones.default)
        earlier = self._servers.get(wish.key, {}).get("id")  # foreseen as deleted
        claims = self._left_by(replace(wish, uuid=earlier), new.vm.facts.zone)
        held = self._volumes.held_by(earlier)
        kept = {key: each for key, each in claims.items() if not (key in held and each.auto_delete)}
        return replace(new, vm=_without_namesakes(replace(new.vm, detached=self._detached(None, kept)), wish))

    def _nics(self, server: Json, wish: VmWish) -> tuple[Nic, ...]:
        """The API does not promise their order, so those that the task states come first, as it spells them."""
        if not wish.networks:
            return ()
        unmatched, stated = self._inventory.subnet_ids(server["id"]), []
        for nic in wish.networks:
            subnet_id = self._catalog.subnet(str(nic.network))["id"]
            if subnet_id in unmatched:
                unmatched.remove(subnet_id)
                stated.append(Nic(nic.network))
        names = {each["id"]: each["name"] for each in self._catalog.subnets()}
        return (*stated, *(Nic(names.get(each, each)) for each in unmatched))

    def _groups_of(self, server_id: str) -> frozenset[str]:
        return frozenset(group["name"] for group in self._groups if server_id in group["members"])

    def _outside(self, server_ids: Iterable[str]) -> list[Json]:
        """One that cannot be read, such as a bare metal server, counts all the same."""
        others = (each for each in server_ids if each not in self._listed_ids)
        return [self._other_server(each) or {"id": each, "name": each, "status": "UNKNOWN"} for each in others]

    def _holder(self, server: Json, volume_id: str) -> Holder:
        return Holder(server["name"], server["status"] == "ACTIVE", self._disk(volume_id).facts.sharing)

    def _group(self, vms: Iterable[Vm]) -> Group | None:
        if not self._request.group:
            return None
        name = self._request.group.name
        if group := group_called(self._groups, name):
            return Group(name, tuple(each["name"] for each in self._outside(group["members"])), facts=group["id"])
        return Group(name) if any(name in vm.groups for vm in vms) else None  # an earlier task is foreseen to make it


def _server_facts(server: Json, attachments: Sequence[Attachment], devices: Json) -> ServerFacts:
    metadata = server.get("metadata") or {}
    facts = ServerFacts(
        server[ZONE],
        server["status"],
        prepaid=metadata.get("charging_mode") == "1",
        locked=bool(server.get("locked")),
        pending_keys=records.pending_keys(metadata),
    )
    if not (free := devices.get("attachableQuantity")):
        return facts
    scsi = sum(each.disk.facts.scsi for each in attachments)
    return replace(
        facts,
        most_vbd=len(attachments) - scsi + free["free_blk"],
        most_scsi=scsi + free["free_scsi"],
        most_disks=len(attachments) + free["free_disk"],
    )


def _without_namesakes(vm: Vm, wish: VmWish) -> Vm:
    """Runs on two controllers can each make "the" volume. Only a task that uses the name is stopped by that."""
    known = vm.attachments + vm.detached
    counts = Counter(each.name.casefold() for each in known if each.name)
    for name in (*(each.name for each in wish.disks if each.name), *wish.order):
        if counts[name.casefold()] > 1:
            ids = listing(each.disk.id for each in known if each.is_called(name))
            raise Refused(
                f"{vm.name} has {counts[name.casefold()]} volumes named '{name}': {ids}. "
                "Destroy or rename all but one, giving its id as 'source'."
            )
    return vm
