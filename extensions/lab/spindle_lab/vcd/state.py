"""What the simulated Cloud Director holds."""

import hashlib
import itertools
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from .faults import Fault, no_access

# AdapterType codes (terraform-provider-vcd, resource_vcd_vm_internal_disk.go).
BUS_OF_ADAPTER = {"1": "ide", "2": "scsi", "3": "scsi", "4": "scsi", "5": "scsi", "6": "sata", "7": "nvme"}
# A named disk's busType and busSubType use other codes (resource_vcd_independent_disk.go).
ADAPTER_OF_BUS_TYPE = {
    ("5", "ide"): "1",
    ("6", "buslogic"): "2",
    ("6", "lsilogic"): "3",
    ("6", "lsilogicsas"): "4",
    ("6", "VirtualSCSI"): "5",
    ("20", "vmware.sata.ahci"): "6",
    ("20", "vmware.nvme.controller"): "7",
}


@dataclass(eq=False, kw_only=True)
class Entity:
    KIND: ClassVar[str]  # in its URN
    PATH: ClassVar[str]  # its href, up to the id
    MEDIA: ClassVar[str]

    name: str
    id: str = ""
    description: str = ""
    ready: bool = True
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def urn(self) -> str:
        return f"urn:vcloud:{self.KIND}:{self.id}"


@dataclass(eq=False, kw_only=True)
class Org(Entity):
    KIND, PATH, MEDIA = "org", "org/", "org"


@dataclass(eq=False, kw_only=True)
class Vdc(Entity):
    KIND, PATH, MEDIA = "vdc", "vdc/", "vdc"
    fast_provisioning: bool = False


@dataclass(eq=False, kw_only=True)
class Profile(Entity):
    KIND, PATH, MEDIA = "vdcstorageProfile", "vdcStorageProfile/", "vdcStorageProfile"
    vdc: Vdc
    default: bool


@dataclass(eq=False, kw_only=True)
class Network(Entity):
    KIND, PATH, MEDIA = "network", "network/", "network"
    vdc: Vdc
    prefix: str  # of a /24, whose pool is .100 to .254


@dataclass(eq=False, kw_only=True)
class NamedDisk(Entity):
    KIND, PATH, MEDIA = "disk", "disk/", "disk"
    vdc: Vdc
    size_mb: int
    bus_type: tuple[str, str]
    sharing_type: str
    profile: Profile

    @property
    def uuid(self) -> str:
        """What the guest sees. It is not the disk's id."""
        return str(uuid.UUID("6000c29" + hashlib.sha256(self.id.encode()).hexdigest()[:25]))


@dataclass
class Drive:
    """An entry of a VM's DiskSection: an internal disk, or the place of a named one."""

    adapter: str
    bus: int
    unit: int
    size_mb: int = 0
    profile: Profile | None = None  # None follows the VM
    named: NamedDisk | None = None
    content: str = ""
    linked: bool = False
    iops: int = 0

    @property
    def kind(self) -> str:
        return BUS_OF_ADAPTER[self.adapter]

    @property
    def slot(self) -> str:
        return f"{self.kind}{self.bus}:{self.unit}"

    @property
    def disk_id(self) -> str:
        """Follows the slot, so it does not identify a disk that moved."""
        first, per_bus = {"scsi": (2000, 16), "ide": (3000, 2), "sata": (16000, 30), "nvme": (32000, 15)}[self.kind]
        return str(first + per_bus * self.bus + self.unit)


@dataclass
class Nic:
    index: int
    network: str = "none"
    mode: str = "NONE"
    address: str = ""
    connected: bool = False
    mac: str = ""
    adapter: str = "VMXNET3"


@dataclass(eq=False, kw_only=True)
class Machine(Entity):
    cpus: int = 1
    cores: int = 1
    memory_mb: int = 1024
    drives: list[Drive] = field(default_factory=list)
    nics: list[Nic] = field(default_factory=list)
    product_sections: list[Any] = field(default_factory=list)
    computer_name: str = ""
    customize: bool = False
    hot_add: bool = False
    tools: bool = True


@dataclass(eq=False, kw_only=True)
class Catalog(Entity):
    KIND, PATH, MEDIA = "catalog", "catalog/", "catalog"


@dataclass
class Upload:
    size: int | None
    received: int = 0
    digest: Any = field(default_factory=hashlib.sha256)


@dataclass(eq=False, kw_only=True)
class Template(Entity):
    """A vApp template. Its catalog item has the same id."""

    KIND, PATH, MEDIA = "vapptemplate", "vAppTemplate/vappTemplate-", "vAppTemplate"
    catalog: Catalog
    vdc: Vdc
    failed: bool = False
    has_eula: bool = False
    files: dict[str, Upload] = field(default_factory=dict)


@dataclass(eq=False, kw_only=True)
class TemplateVm(Machine):
    KIND, PATH, MEDIA = "vm", "vAppTemplate/vm-", "vm"
    template: Template


@dataclass(eq=False, kw_only=True)
class Vapp(Entity):
    KIND, PATH, MEDIA = "vapp", "vApp/vapp-", "vApp"
    vdc: Vdc
    hidden: bool = False
    networks: dict[str, Network] = field(default_factory=dict)


@dataclass(eq=False, kw_only=True)
class Vm(Machine):
    KIND, PATH, MEDIA = "vm", "vApp/vm-", "vm"
    vapp: Vapp
    profile: Profile
    power: str = "off"  # or on, suspended, or halted: off but still deployed
    snapshot: bool = False
    ignores_shutdown: bool = False
    boots: int = 0
    guest_up_at: float = 0  # VMware Tools take as long to start as a task does
    first_boot_properties: dict[str, str] | None = None

    @property
    def vdc(self) -> Vdc:
        return self.vapp.vdc


@dataclass(eq=False, kw_only=True)
class Rule(Entity):
    KIND, PATH, MEDIA = "vmAffinityRule", "vdc/vmAffinityRule/", "vmaffinityrule"
    vdc: Vdc
    polarity: str = "Anti-Affinity"
    enabled: bool = True
    mandatory: bool = False
    vms: list[Vm] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Task(Entity):
    KIND, PATH, MEDIA = "task", "task/", "task"
    owner: Entity
    holds: tuple[Entity, ...]
    due: float
    effect: Callable[[], object]
    status: str = "running"
    error: Fault | None = None


T = TypeVar("T", bound=Entity)


@dataclass
class Cloud:
    task_seconds: float
    denied_rights: set[str]
    hosts: int
    public_url: str = ""
    running: list[Task] = field(default_factory=list)
    _entities: dict[type, dict[str, Any]] = field(default_factory=dict)
    _serials: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def new_id(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, str(next(self._serials))))

    def add(self, entity: T) -> T:
        entity.id = self.new_id()
        self._entities.setdefault(type(entity), {})[entity.id] = entity
        return entity

    def remove(self, entity: Entity) -> None:
        del self._entities[type(entity)][entity.id]

    def all(self, kind: type[T]) -> list[T]:
        return list(self._entities.get(kind, {}).values())

    def named(self, kind: type[T], name: str) -> T:
        """The first of that name, for estates and tests."""
        return next(entity for entity in self.all(kind) if entity.name == name)

    def get(self, kind: type[T], identifier: str) -> T:
        entity: T | None = self._entities.get(kind, {}).get(identifier)
        if entity is None:
            raise no_access()
        return entity

    def at(self, kind: type[T], href: str) -> T:
        return self.get(kind, href.rpartition(f"/api/{kind.PATH}")[2])

    def href(self, entity: Entity) -> str:
        return f"{self.public_url}/api/{entity.PATH}{entity.id}"

    def require(self, right: str) -> None:
        if right in self.denied_rights:
            raise no_access(right)

    def children(self, vapp: Vapp) -> list[Vm]:
        return [vm for vm in self.all(Vm) if vm.vapp is vapp]

    def holders(self, disk: NamedDisk) -> list[Vm]:
        return [vm for vm in self.all(Vm) if any(drive.named is disk for drive in vm.drives)]

    def default_profile(self, vdc: Vdc) -> Profile:
        return next(profile for profile in self.all(Profile) if profile.vdc is vdc and profile.default)
