"""What the rules need to know beyond the common model, and the changes that only Cloud Director has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from .._model.slots import Slot
from .._model.state import Disk, Power, Sharing, Vm
from .._model.vm_changes import VmChange

INTERNAL, NAMED = "internal", "named"
CONSOLIDATION_RIGHT = "vApp: VM Migrate, Force Undeploy, Relocate, Consolidate"
SHARING_TYPES = {Sharing.NONE: "None", Sharing.MULTI_WRITER: "DiskSharing", Sharing.RESERVATIONS: "ControllerSharing"}


@dataclass(frozen=True)
class Adapter:
    """A kind of controller. A VM's disk list and a named disk use different codes for it."""

    title: str
    bus: str
    code: str  # AdapterType
    bus_type: str
    sub_type: str


PARAVIRTUAL = Adapter("paravirtual", "scsi", "5", "6", "VirtualSCSI")
LSI_SAS = Adapter("LSI Logic SAS", "scsi", "4", "6", "lsilogicsas")
ADAPTERS = (
    PARAVIRTUAL,
    LSI_SAS,
    Adapter("LSI Logic parallel", "scsi", "3", "6", "lsilogic"),
    Adapter("BusLogic", "scsi", "2", "6", "buslogic"),
    Adapter("IDE", "ide", "1", "5", "ide"),
    Adapter("SATA", "sata", "6", "20", "vmware.sata.ahci"),
    Adapter("NVMe", "nvme", "7", "20", "vmware.nvme.controller"),
)


@dataclass(frozen=True)
class DiskFacts:
    adapter: Adapter | None  # None until a new disk has its slot
    sharing: Sharing = Sharing.NONE
    href: str = ""  # of a named disk that exists
    storage_profile: str | None = None  # of a named disk
    resizable: bool = True


@dataclass(frozen=True)
class Recipe:
    """How a VM that does not exist yet will be made."""

    source_href: str  # a VM inside a template
    vapp: str | None
    storage_profile: str | None
    computer_name: str
    customize: bool
    must_grow: bool  # the task enlarges one of the template's disks


@dataclass(frozen=True)
class VmFacts:
    href: str = ""
    vapp_href: str = ""
    deployed: bool = False
    cpu_hot_add: bool = False
    memory_hot_add: bool = False
    has_snapshot: bool = False
    media_slots: frozenset[Slot] = frozenset()  # CD drives
    vapp_networks: tuple[str, ...] = ()
    owes_consolidation: bool = False
    importing: bool = False
    recipe: Recipe | None = None


@dataclass(frozen=True)
class VdcFacts:
    """Hrefs by name."""

    storage_profiles: Mapping[str, str] = field(default_factory=dict)
    networks: Mapping[str, str] = field(default_factory=dict)


def is_internal(disk: Disk) -> bool:
    return disk.kind == INTERNAL


def is_partly_off(vm: Vm) -> bool:
    return vm.power is Power.OFF and bool(vm.facts.deployed)


@dataclass(frozen=True)
class Consolidate(VmChange):
    action = "consolidate"

    @property
    def detail(self) -> str:
        return "make a full copy of the template's disks"

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, facts=replace(vm.facts, owes_consolidation=False))


@dataclass(frozen=True)
class Undeploy(VmChange):
    action = "undeploy"

    @property
    def detail(self) -> str:
        return "it is partially powered off, and still holds its resources"

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, facts=replace(vm.facts, deployed=False))
