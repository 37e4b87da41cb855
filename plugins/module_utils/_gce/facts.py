"""What Compute Engine's rules and writes need beyond the common model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .._model.state import Attachment, Disk, Vm, World
from .names import leaf, scope_of


@dataclass(frozen=True)
class DiskFacts:
    path: str  # also of a disk that is yet to be made
    labels: Mapping[str, str] = field(default_factory=dict)
    users: tuple[str, ...] = ()
    many_writers: bool = False
    only_readers: bool = False
    iops: int | None = None


@dataclass(frozen=True)
class Device:
    """The facts of an attachment."""

    name: str


@dataclass(frozen=True)
class VmFacts:
    path: str
    migrates_live: bool = True

    @property
    def zone(self) -> str:
        return leaf(scope_of(self.path))


@dataclass(frozen=True)
class Machine:
    name: str
    cpus: int
    memory_bytes: int
    most_disks: int


@dataclass(frozen=True)
class Recipe:
    """What a blueprint's VM is made from."""

    image: str | None  # None: it boots from an existing disk
    interfaces: tuple[Mapping[str, str], ...]
    metadata: Mapping[str, str] = field(repr=False)
    tags: tuple[str, ...]
    external_ip: bool
    service_account: str | None


@dataclass(frozen=True)
class Spread:
    """The placement policy that a task names, whether or not it exists."""

    path: str
    domains: int
    outsider_zones: tuple[str, ...] = ()


@dataclass(frozen=True)
class WorldFacts:
    disks: Mapping[str, Disk]  # by path: all that the task may touch, or whose name it may want
    machines: Mapping[str, Machine]  # by the VM's key: the type that it is to have
    recipes: Mapping[str, Recipe]
    spread: Spread | None


def disk_facts(disk: Disk) -> DiskFacts:
    facts: DiskFacts = disk.facts
    return facts


def vm_facts(vm: Vm) -> VmFacts:
    facts: VmFacts = vm.facts
    return facts


def world_facts(world: World) -> WorldFacts:
    facts: WorldFacts = world.facts
    return facts


def device_name(attachment: Attachment) -> str:
    device: Device = attachment.facts
    return device.name
