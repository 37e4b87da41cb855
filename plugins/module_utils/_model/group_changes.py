"""Changes to anti-affinity groups."""

from dataclasses import dataclass, replace

from .changes import Change
from .state import Vm


@dataclass(frozen=True)
class SetGroup(Change):
    """Create the group, or rewrite it. Its members outside the task stay."""

    name: str
    members: tuple[str, ...]  # empty where VMs join one by one
    action = "set_rule"

    @property
    def alone(self) -> bool:
        return True

    @property
    def target(self) -> str:
        return self.name

    @property
    def detail(self) -> str:
        return f"keep apart: {', '.join(self.members)}" if self.members else "keeps its members apart"

    def concerns(self, vms: dict[str, Vm]) -> list[str]:
        return list(vms)

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, groups=vm.groups | {self.name} if vm.key in self.members else vm.groups - {self.name})


@dataclass(frozen=True)
class DeleteGroup(SetGroup):
    action = "delete_rule"

    @property
    def detail(self) -> str:
        return "its members may share a host again"


@dataclass(frozen=True)
class JoinGroup(Change):
    name: str
    action = "join_rule"

    @property
    def target(self) -> str:
        return self.name

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, groups=vm.groups | {self.name})


@dataclass(frozen=True)
class LeaveGroup(Change):
    name: str
    action = "leave_rule"

    @property
    def target(self) -> str:
        return self.name

    def foresee(self, vm: Vm) -> Vm:
        return replace(vm, groups=vm.groups - {self.name})
