"""What exists, or would exist. `facts` fields hold a provider's own frozen dataclass, which the core never opens."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from .slots import Slot

BOOT = "boot"


class Power(StrEnum):
    ON = "running"
    OFF = "stopped"
    SUSPENDED = "suspended"


class Sharing(StrEnum):
    NONE = "none"
    READ_ONLY = "read_only"
    MULTI_WRITER = "multi_writer"
    RESERVATIONS = "reservations"


@dataclass(frozen=True)
class Disk:
    """The storage itself, whoever holds it."""

    id: str  # equal for every holder; provisional while the disk does not exist
    source: str | None  # what a user writes to name it; None while the disk does not exist
    kind: str
    size_bytes: int | None
    type: str | None = None
    lun: str | None = None
    uuid: str | None = None
    replica_zones: frozenset[str] = frozenset()
    facts: Any = None

    @property
    def exists(self) -> bool:
        return self.source is not None

    @property
    def data_key(self) -> str:
        """Equal for two mapping files of one LUN. Linked clones differ in it, though they read from one base."""
        return self.lun or self.id

    def same_as(self, other: "Disk") -> bool:
        """Two ways to one LUN lead to the same data."""
        return self.id == other.id or (self.lun is not None and self.lun == other.lun)


@dataclass(frozen=True)
class Attachment:
    """A disk as one VM holds it."""

    disk: Disk
    name: str | None = None
    slot: Slot | None = None
    sharing: Sharing = Sharing.NONE
    auto_delete: bool = False
    mode: str | None = None
    iops_limit: int | None = None
    storage_policy: str | None = None
    facts: Any = None

    @property
    def boot(self) -> bool:
        return self.name == BOOT

    @property
    def shared(self) -> bool:
        return self.sharing is not Sharing.NONE

    @property
    def label(self) -> str:
        """The same before and after the disk is made."""
        return self.name or self.disk.lun or str(self.slot or self.disk.source)

    def is_called(self, name: str) -> bool:
        return self.name is not None and self.name.casefold() == name.casefold()


@dataclass(frozen=True)
class Pending:
    """What remains to be done if a run stops now. It is recorded on the VM first, and cleared last."""

    power_on: bool = False
    parted: tuple[Attachment, ...] = ()  # to attach again, in this order
    order_start: Slot | None = None  # where a reorder that has begun puts its first disk

    def __bool__(self) -> bool:
        return self != Pending()


@dataclass(frozen=True)
class Nic:
    """Also a wish for one, where None leaves a setting alone."""

    network: str | None
    mode: str | None = None  # dhcp, static or pool
    ip: str | None = None
    netmask: str | None = None
    gateway: str | None = None
    dns_servers: tuple[str, ...] | None = None
    device_type: str | None = None


@dataclass(frozen=True)
class Vm:
    key: str  # VmWish.key: how the task refers to it
    name: str
    id: str | None  # None while it does not exist
    power: Power
    cpus: int | None = None
    cores_per_socket: int | None = None
    memory_bytes: int | None = None
    machine_type: str | None = None
    deletion_protection: bool = False
    attachments: tuple[Attachment, ...] = ()  # in the platform's order, boot disk first
    detached: tuple[Attachment, ...] = ()  # existing disks that keep a name of this VM's without being attached
    nics: tuple[Nic, ...] = ()
    advanced_settings: Mapping[str, str] = field(default_factory=dict)  # under the keys as the task spells them
    properties: Mapping[str, str] = field(default_factory=dict)
    groups: frozenset[str] = frozenset()
    pending: Pending = Pending()
    can_shut_down: bool = True  # its guest can be asked to
    ip_address: str | None = None
    uuid: str | None = None
    facts: Any = None

    @property
    def running(self) -> bool:
        return self.power is Power.ON

    def holding(self, disk: Disk) -> Attachment | None:
        return next((each for each in self.attachments if each.disk.same_as(disk)), None)

    def at(self, slot: Slot) -> Attachment | None:
        return next((each for each in self.attachments if each.slot == slot), None)

    def called(self, name: str) -> Attachment | None:
        """The disk of that name, attached or not."""
        return next((each for each in self.attachments + self.detached if each.is_called(name)), None)


@dataclass(frozen=True)
class Holder:
    """A VM, as seen from a disk that it holds."""

    name: str
    running: bool
    sharing: Sharing
    slot: Slot | None = None
    key: str | None = None  # None for a VM outside the task


@dataclass(frozen=True)
class Group:
    """VMs that are kept on different hosts."""

    name: str
    outsiders: tuple[str, ...] = ()  # members outside the task
    enforced: bool = True
    facts: Any = None


@dataclass(frozen=True)
class Blueprint:
    """A missing VM as it would be just after its creation. The planner goes on from there."""

    vm: Vm
    summary: str  # for the plan, such as "from template linux on cluster1"; free of what the server chooses


@dataclass(frozen=True)
class World:
    """All that was read for one task."""

    vms: Mapping[str, Vm]  # those of the task that exist, by key
    blueprints: Mapping[str, Blueprint] = field(default_factory=dict)
    found: Mapping[str, Disk] = field(default_factory=dict)  # existing disks, by each of Request.references
    outsiders: Mapping[str, tuple[Holder, ...]] = field(default_factory=dict)  # by Disk.id
    group: Group | None = None  # the one that the task names, if it exists
    facts: Any = None

    def holders(self, disk: Disk) -> list[Holder]:
        return [*self._listed_holders.get(disk.data_key, ()), *self.outsiders.get(disk.id, ())]

    @cached_property
    def _listed_holders(self) -> dict[str, list[Holder]]:
        index: dict[str, list[Holder]] = {}
        for vm in self.vms.values():
            for each in vm.attachments:
                holder = Holder(vm.name, vm.running, each.sharing, each.slot, vm.key)
                index.setdefault(each.disk.data_key, []).append(holder)
        return index
