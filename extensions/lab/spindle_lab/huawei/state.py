"""What the simulated region holds."""

import datetime
import random
import uuid
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .errors import ApiError
from .jobs import Jobs

Json = dict[str, Any]
PROJECT_ID = "0123456789abcdef0123456789abcdef"


@dataclass
class Volume:
    id: str
    name: str
    size_gb: int
    type: str
    zone: str
    shared: bool = False
    bootable: bool = False
    metadata: dict[str, str] = field(default_factory=dict)
    busy: str | None = None  # the status while a job works on it
    ever_held_by: dict[str, None] = field(default_factory=dict)  # spares a search through all servers

    @property
    def scsi(self) -> bool:
        return self.metadata.get("hw:passthrough") == "true"

    @property
    def prepaid(self) -> bool:
        return "orderID" in self.metadata


@dataclass
class Attachment:
    volume: Volume
    position: int  # on its bus; decides the device letter and, for a VBD volume, the PCI address
    attached_at: datetime.datetime
    delete_on_termination: bool = False
    hidden_reads: int = 0

    @property
    def device(self) -> str:
        high, low = divmod(self.position, 26)
        return f"/dev/{'sd' if self.volume.scsi else 'vd'}{chr(96 + high) if high else ''}{chr(97 + low)}"


@dataclass
class Server:
    id: str
    name: str
    zone: str
    flavor: Json
    image: Json
    subnets: list[Json]
    status: str = "ACTIVE"
    task_state: str | None = None
    ignores_shutdown: bool = False
    locked: bool = False
    user_data: str | None = None
    key_name: str | None = None
    security_groups: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    attachments: list[Attachment] = field(default_factory=list)

    def attachment(self, volume_id: str) -> Attachment | None:
        return next((each for each in self.attachments if each.volume.id == volume_id), None)

    def require_idle(self, *statuses: str) -> None:
        if self.locked:
            raise ApiError(400, "Ecs.0605", f"The ECS {self.id} is locked.")
        if self.task_state or self.status not in (statuses or ("ACTIVE", "SHUTOFF")):
            state = self.task_state or self.status
            raise ApiError(400, "Ecs.0100", f"The ECS status does not meet requirements: {state}.")


@dataclass
class Group:
    id: str
    name: str
    members: list[str] = field(default_factory=list)


class Region:
    def __init__(self, settings: Json, task_seconds: float) -> None:
        self.settings = settings
        self.jobs = Jobs(task_seconds, random.Random(settings["seed"]))
        self.servers: dict[str, Server] = {}
        self.volumes: dict[str, Volume] = {}
        self.groups: dict[str, Group] = {}
        self._issued: Counter[str] = Counter()
        self._clock = datetime.datetime(2026, 1, 1)
        self.flavors = [{**each, "id": each["name"]} for each in settings["flavors"]]
        self.images = [{**each, "id": self.new_id("image", each["name"])} for each in settings["images"]]
        self.subnets = [
            {**each, "id": self.new_id("subnet", each["name"]), "vpc_id": stable_id(f"vpc/{each['vpc']}")}
            for each in settings["subnets"]
        ]
        self.security_groups = [
            {"name": name, "id": self.new_id("security group", name)} for name in settings["security_groups"]
        ]

    def new_id(self, kind: str, name: str) -> str:
        """Independent of the order in which differently named things are made."""
        key = f"{kind}/{name}"
        self._issued[key] += 1
        return stable_id(f"{key}/{self._issued[key]}")

    def server(self, server_id: str) -> Server:
        server = self.servers.get(server_id)
        if server is None or server.status == "DELETED":
            raise ApiError(404, "Ecs.0114", f"Instance[{server_id}] could not be found.")
        return server

    def volume(self, volume_id: str) -> Volume:
        if volume_id not in self.volumes:
            raise ApiError(404, "itemNotFound", f"Volume {volume_id} could not be found.")
        return self.volumes[volume_id]

    def holders(self, volume: Volume) -> list[tuple[Server, Attachment]]:
        servers = (self.servers[each] for each in volume.ever_held_by)
        return [(server, held) for server in servers if (held := server.attachment(volume.id))]

    def group_of(self, server: Server) -> Group | None:
        return next((group for group in self.groups.values() if server.id in group.members), None)

    def plug(self, server: Server, volume: Volume) -> Attachment:
        """The lowest free place on the bus is taken, whatever was asked for, so a gap is refilled (unconfirmed)."""
        taken = {each.position for each in server.attachments if each.volume.scsi == volume.scsi}
        self._clock += datetime.timedelta(seconds=1)
        attachment = Attachment(volume, min(set(range(len(taken) + 1)) - taken), self._clock)
        server.attachments.append(attachment)
        volume.ever_held_by[server.id] = None
        return attachment

    def install(self, server: Server, size_gb: int, volume_type: str) -> None:
        """Give a server its system disk."""
        name = f"{server.name}-volume-0000"
        volume = Volume(self.new_id("volume", name), name, size_gb, volume_type, server.zone, bootable=True)
        self.volumes[volume.id] = volume
        self.plug(server, volume).delete_on_termination = True

    def require_quota(self, extra_gb: int, code: str) -> None:
        if sum(volume.size_gb for volume in self.volumes.values()) + extra_gb > self.settings["quota_gb"]:
            raise ApiError(400, code, "Insufficient EVS disk capacity quota.")


def stable_id(key: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, key))


def find(items: list[Json], key: str, value: object, error: Exception) -> Json:
    for item in items:
        if item[key] == value:
            return item
    raise error
