"""What a task asks for. None means "leave it as it is"."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from .slots import Slot
from .state import Nic, Sharing, Vm


class State(StrEnum):
    PRESENT = "present"
    STARTED = "started"
    STOPPED = "stopped"
    ABSENT = "absent"


@dataclass(frozen=True)
class DiskWish:
    name: str | None = None
    slot: Slot | None = None
    source: str | None = None
    lun: str | None = None
    raw: bool = False  # it must be a mapped LUN
    absent: bool = False
    destroy: bool = False
    size_bytes: int | None = None
    type: str | None = None
    datastore: str | None = None
    storage_policy: str | None = None
    mode: str | None = None
    sharing: Sharing | None = None
    auto_delete: bool | None = None
    replica_zones: frozenset[str] | None = None
    force_attach: bool | None = None
    iops_limit: int | None = None
    compatibility_mode: str | None = None
    bus: str | None = None  # how the guest reaches a disk that has no stated slot

    @property
    def references(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.source, self.lun)))

    @property
    def label(self) -> str:
        return self.name or self.lun or self.source or str(self.slot)

    @property
    def shared(self) -> bool:
        return self.sharing not in (None, Sharing.NONE)


@dataclass(frozen=True)
class ControllerWish:
    name: str
    type: str | None = None
    bus_sharing: str | None = None


@dataclass(frozen=True)
class VmWish:
    name: str | None = None
    uuid: str | None = None
    moid: str | None = None
    folder: str | None = None
    datacenter: str | None = None
    vapp: str | None = None
    zone: str | None = None
    state: State | None = None  # None: it must exist, and its power is left alone
    cpus: int | None = None
    cores_per_socket: int | None = None
    memory_bytes: int | None = None
    machine_type: str | None = None
    deletion_protection: bool | None = None
    networks: tuple[Nic, ...] | None = None
    advanced_settings: Mapping[str, str] | None = None
    properties: Mapping[str, str] | None = None
    secret_keys: frozenset[str] = frozenset()  # of those two, the keys whose values are never shown
    wait_for_ip_address: bool = False
    disks: tuple[DiskWish, ...] = ()
    controllers: tuple[ControllerWish, ...] | None = None
    order: tuple[str, ...] = ()
    start_slot: Slot | None = None
    creation: Mapping[str, Any] = field(default_factory=dict)  # creation-only options, which the planner skips

    @property
    def key(self) -> str:
        return str(self.name or self.uuid or self.moid)

    @property
    def may_create(self) -> bool:
        return self.state not in (None, State.ABSENT)

    def bare(self) -> "VmWish":
        """The same VM, with nothing asked of it."""
        return VmWish(self.name, self.uuid, self.moid, self.folder, self.datacenter, self.vapp, self.zone)


@dataclass(frozen=True)
class GroupWish:
    """The task's VMs are its members, but for those that are stated absent."""

    name: str
    absent: bool = False
    leaving: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Consent:
    power_off: bool = False
    cluster_outage: bool = False
    force: bool = False


@dataclass(frozen=True)
class Request:
    vms: tuple[VmWish, ...]
    loose: tuple[DiskWish, ...] = ()  # disks to destroy, in a task with no VM
    group: GroupWish | None = None
    consent: Consent = Consent()
    foreseen: Mapping[str, Vm | None] = field(default_factory=dict)  # in check mode: as earlier tasks would leave them

    @property
    def disks(self) -> list[DiskWish]:
        return [*self.loose, *(disk for vm in self.vms for disk in vm.disks)]

    @property
    def references(self) -> list[str]:
        """All text that may stand for an existing disk. An entry of `order` may be a disk's name instead."""
        stated = [reference for wish in self.disks for reference in wish.references]
        return list(dict.fromkeys([*stated, *(entry for vm in self.vms for entry in vm.order)]))
