"""The steps of a plan. Each kind of change describes itself and foresees its own effect; providers may add kinds."""

from dataclasses import dataclass
from typing import ClassVar

from .state import Vm


@dataclass(frozen=True)
class Change:
    vm: str | None  # the VM's key

    action: ClassVar[str]
    destructive: ClassVar[bool] = False
    bookkeeping: ClassVar[bool] = False  # touches only our own records, so a plan with other changes does not show it

    @property
    def alone(self) -> bool:
        """Whether it is carried out by itself, and not among the changes to a VM."""
        return False

    @property
    def target(self) -> str:
        """What it is done to. With `vm` and `action`, this recognises the change when the task is planned again."""
        raise NotImplementedError

    @property
    def detail(self) -> str:
        return ""

    def concerns(self, vms: dict[str, Vm]) -> list[str]:
        """The keys of the VMs that it alters."""
        return [self.vm] if self.vm else []

    def foresee(self, vm: Vm) -> Vm:
        return vm

    def enact(self, vms: dict[str, Vm]) -> None:
        for key in self.concerns(vms):
            vms[key] = self.foresee(vms[key])


@dataclass(frozen=True)
class Step:
    """What a provider is given at once, right after a fresh read. It is one of:

    a change that is `alone` (`vm` is then None); one change of power, of pending work, or a deletion;
    or changes to one VM's hardware and settings, to carry out in one call or in this order.
    """

    vm: str | None
    changes: tuple[Change, ...]


def transition(before: object, after: object) -> str:
    """For a change's detail, with values as a playbook would write them."""
    words = (
        "unset" if each is None else str(each).lower() if isinstance(each, bool) else each for each in (before, after)
    )
    return " -> ".join(map(str, words))
