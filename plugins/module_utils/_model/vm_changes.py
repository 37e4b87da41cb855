"""Changes to a VM as a whole."""

from dataclasses import dataclass, fields, replace
from typing import Any

from .changes import Change, transition
from .sizes import format_size
from .state import Attachment, Blueprint, Nic, Pending, Power, Vm


@dataclass(frozen=True)
class VmChange(Change):
    vm: str

    @property
    def target(self) -> str:
        return "vm"


@dataclass(frozen=True)
class CreateVm(VmChange):
    blueprint: Blueprint
    stated: tuple[str, ...]  # what else it is born with, so that approving the plan covers that too
    action = "create_vm"

    @property
    def alone(self) -> bool:
        return True

    @property
    def detail(self) -> str:
        vm = self.blueprint.vm
        shape = [vm.machine_type, vm.cpus and f"{vm.cpus} CPUs", vm.memory_bytes and format_size(vm.memory_bytes)]
        return ", ".join(str(part) for part in (self.blueprint.summary, *shape, *self.stated) if part)

    def enact(self, vms: dict[str, Vm]) -> None:
        vms[self.vm] = self.blueprint.vm


@dataclass(frozen=True)
class DeleteVm(VmChange):
    id: str | None  # so that an approval does not pass to a namesake
    dying: tuple[Attachment, ...]  # must be gone afterwards
    kept: tuple[Attachment, ...]  # must survive; detached by now unless the provider's rules spare them
    action = "delete_vm"
    destructive = True

    @property
    def detail(self) -> str:
        dying = ", ".join(f"{each.label} ({format_size(each.disk.size_bytes)})" for each in self.dying)
        kept = ", ".join(each.label for each in self.kept)
        return f"{self.id}: destroys {dying or 'no disk'}; keeps {kept or 'no disk'}"

    def enact(self, vms: dict[str, Vm]) -> None:
        del vms[self.vm]


@dataclass(frozen=True)
class SetVm(VmChange):
    field: str  # cpus, cores_per_socket, memory_bytes, machine_type or deletion_protection
    before: Any
    after: Any
    action = "set"

    @property
    def target(self) -> str:
        return self.field.removesuffix("_bytes")

    @property
    def detail(self) -> str:
        values = (self.before, self.after)
        return transition(*(map(format_size, values) if self.field == "memory_bytes" else values))

    def foresee(self, vm: Vm) -> Vm:
        if self.field == "machine_type":
            return replace(vm, machine_type=self.after, cpus=None, memory_bytes=None)
        return replace(vm, **{self.field: self.after})


@dataclass(frozen=True)
class SetEntry(VmChange):
    table: str  # advanced_settings or properties
    key: str
    before: str
    after: str
    secret: bool
    action = "set"

    @property
    def target(self) -> str:
        return self.key

    @property
    def detail(self) -> str:
        return "a new secret value" if self.secret else f"'{self.before}' -> '{self.after}'"

    def foresee(self, vm: Vm) -> Vm:
        table: dict[str, Any] = {self.table: {**getattr(vm, self.table), self.key: self.after}}
        return replace(vm, **table)


@dataclass(frozen=True)
class SetNic(VmChange):
    index: int
    before: Nic | None  # None adds one
    after: Nic
    action = "set"

    @property
    def target(self) -> str:
        return f"nic{self.index}"

    @property
    def detail(self) -> str:
        pairs = ((f.name, getattr(self.before, f.name, None), getattr(self.after, f.name)) for f in fields(Nic))
        return ", ".join(f"{name} {transition(old, new)}" for name, old, new in pairs if old != new)

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, nics=(*vm.nics[: self.index], self.after, *vm.nics[self.index + 1 :]))


@dataclass(frozen=True)
class PowerOn(VmChange):
    restoring: bool = False  # after our own shutdown: wait for the guest, as the next node may go down next
    action = "power_on"

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, power=Power.ON)


@dataclass(frozen=True)
class PowerOff(VmChange):
    """Shut the guest down. With `force`, cut the power if that is impossible or takes too long."""

    force: bool
    reason: str = ""
    action = "power_off"
    destructive = True

    @property
    def detail(self) -> str:
        return ", ".join(filter(None, (self.reason, "by force if need be" if self.force else "gracefully")))

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, power=Power.OFF, ip_address=None)


@dataclass(frozen=True)
class Remember(VmChange):
    """Record the pending work on the VM, or clear the record when there is none."""

    pending: Pending
    action = "record"
    bookkeeping = True

    @property
    def target(self) -> str:
        return "pending work" if self.pending else "finished work"

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, pending=self.pending)
