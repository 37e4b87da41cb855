"""What the project holds. A resource's key is its path from `projects/` on."""

import base64
import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from .catalog import MachineType
from .errors import Json, invalid, not_found

Found = TypeVar("Found")


def leaf(path: str) -> str:
    return path.rpartition("/")[2]


def region_of(zone: str) -> str:
    return zone.rpartition("-")[0]


def find(resources: Mapping[str, Found], path: str) -> Found:
    if path not in resources:
        raise not_found(path)
    return resources[path]


@dataclass
class Resource:
    path: str
    id: int

    @property
    def name(self) -> str:
        return leaf(self.path)

    @property
    def scope(self) -> str:
        """`projects/p/zones/z`, `projects/p/regions/r` or `projects/p/global`."""
        return self.path.rsplit("/", 2)[0]


@dataclass
class Pairs:
    """Labels or metadata: replaced as a whole, by a caller who shows the current fingerprint (observed)."""

    values: dict[str, str] = field(default_factory=dict)
    version: int = 0

    @property
    def fingerprint(self) -> str:
        return base64.b64encode(self.version.to_bytes(8)).decode()

    def replace(self, values: dict[str, str]) -> None:
        self.values = values
        self.version += 1


@dataclass
class Image(Resource):
    size_gb: int
    family: str | None
    deprecated: bool


@dataclass
class Subnetwork(Resource):
    network: str


@dataclass
class Network(Resource):
    automatic: bool


@dataclass
class Policy(Resource):
    domains: int
    description: str = ""


@dataclass
class Disk(Resource):
    size_gb: int
    type: str
    labels: Pairs = field(default_factory=Pairs)
    description: str = ""
    status: str = "READY"
    image: str | None = None
    replica_zones: tuple[str, ...] = ()
    access_mode: str | None = None
    multi_writer: bool = False
    iops: int | None = None

    @property
    def zones(self) -> tuple[str, ...]:
        return self.replica_zones or (leaf(self.scope),)

    @property
    def many_writers(self) -> bool:
        return self.multi_writer or self.access_mode == "READ_WRITE_MANY"


@dataclass
class Attachment:
    disk: Disk | None  # None for a local SSD
    device_name: str
    auto_delete: bool = False
    mode: str = "READ_WRITE"
    boot: bool = False


@dataclass
class Interface:
    network: str
    subnetwork: str
    address: str
    external: bool = False


@dataclass
class Instance(Resource):
    machine: MachineType
    status: str = "RUNNING"
    attachments: list[Attachment] = field(default_factory=list)
    interfaces: list[Interface] = field(default_factory=list)
    labels: Pairs = field(default_factory=Pairs)
    metadata: Pairs = field(default_factory=Pairs)
    tags: tuple[str, ...] = ()
    service_accounts: list[Json] = field(default_factory=list)
    protected: bool = False
    on_host_maintenance: str = "MIGRATE"
    policy: Policy | None = None
    domain: int | None = None
    stops: int = 0  # for tests: how often it went down

    @property
    def zone(self) -> str:
        return leaf(self.scope)

    @property
    def disks(self) -> list[Disk]:
        return [attachment.disk for attachment in self.attachments if attachment.disk]

    def device(self, name: str) -> Attachment | None:
        return next((attachment for attachment in self.attachments if attachment.device_name == name), None)


@dataclass
class Cloud:
    project: str
    zones: list[str]
    page_size: int
    denied_permissions: list[str]
    exhausted_machine_types: list[str]
    disk_quota_gb: int | None
    images: dict[str, Image] = field(default_factory=dict)
    networks: dict[str, Network] = field(default_factory=dict)
    subnetworks: dict[str, Subnetwork] = field(default_factory=dict)
    instances: dict[str, Instance] = field(default_factory=dict)
    disks: dict[str, Disk] = field(default_factory=dict)
    policies: dict[str, Policy] = field(default_factory=dict)
    # Above 2**53, as real ids are, so that a client that reads them as floats goes wrong.
    ids: Iterator[int] = field(default_factory=lambda: itertools.count(7_000_000_000_000_000_001))

    def zone_path(self, zone: str) -> str:
        return f"projects/{self.project}/zones/{zone}"

    def region_path(self, zone: str) -> str:
        return f"projects/{self.project}/regions/{region_of(zone)}"

    def resolve(self, field_name: str, url: object, collection: str) -> str:
        """The path of a full or partial URL. A bare name is not one (discovery)."""
        shape = r"(?:https://[^/]+/compute/\w+/)?(projects/[^/]+/)?"
        shape += rf"((?:global|zones/[^/]+|regions/[^/]+)/{collection}/(?:family/)?[^/]+)"
        if not (match := re.fullmatch(shape, str(url))):
            raise invalid(field_name, url, "The URL is malformed.")
        return (match[1] or f"projects/{self.project}/") + match[2]

    def image(self, path: str) -> Image:
        """A family means its newest image that is not deprecated (discovery)."""
        scope, is_family, family = path.partition("/images/family/")
        if not is_family:
            return find(self.images, path)
        live = [i for i in self.images.values() if (i.scope, i.family) == (scope, family) and not i.deprecated]
        if not live:
            raise not_found(path)
        return live[-1]

    def holders(self, disk: Disk) -> list[tuple[Instance, Attachment]]:
        return [(vm, held) for vm in self.instances.values() for held in vm.attachments if held.disk is disk]

    def users(self) -> dict[str, list[str]]:
        """For every attached disk at once, the paths of its instances."""
        users: dict[str, list[str]] = {}
        for instance in self.instances.values():
            for disk in instance.disks:
                users.setdefault(disk.path, []).append(instance.path)
        return users

    def members(self, policy: Policy) -> list[Instance]:
        return [instance for instance in self.instances.values() if instance.policy is policy]
