"""What the planner asks of a provider. Every answer is pure: it comes from the arguments alone."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar

from .changes import Change
from .disk_changes import GrowDisk
from .slots import Slot
from .state import Attachment, Disk, Vm, World
from .wishes import DiskWish, VmWish


class Disruption(Enum):
    NONE = auto()
    POWER_OFF = auto()  # the VM must be off
    DETACH = auto()  # only for growth by itself: the disk must be loose for a while
    POWER_OFF_AND_DETACH = auto()  # likewise, and the VM must be off to give it up


@dataclass(frozen=True)
class Guest:
    """The stable way to find a disk from inside its VM."""

    linux_path: str | None = None
    serial: str | None = None


class Rules(ABC):
    """Any method may raise Refused."""

    title: ClassVar[str]
    # Options that the platform lacks, by the field of VmWish or DiskWish or the key of VmWish.creation, each with
    # a sentence on the nearest thing that it can do.
    lacks: ClassVar[Mapping[str, str]] = {}
    creation_options: ClassVar[frozenset[str]]  # any other key of VmWish.creation is refused when a VM is created
    has_slots: ClassVar[bool] = False
    # Without slots: whether detaching and attaching again changes the order. If not, attached disks never move.
    reorders_by_attaching: ClassVar[bool] = False
    # Whether PowerOn can wait for the guest. If not, a node that the task has restarted may still be booting.
    sees_guest_boot: ClassVar[bool] = True
    joins_groups_one_by_one: ClassVar[bool] = True

    def accept(self, wish: VmWish) -> VmWish:
        """Before any read: put the wish in the provider's own spelling, and refuse what can never hold."""
        return wish

    @abstractmethod
    def new_disk(self, world: World, owners: Sequence[Vm], wish: DiskWish) -> Disk:
        """The disk to make for these VMs; or, with its `source` set, the one that an interrupted run made for them."""

    def is_bound(self, disk: Disk) -> bool:
        """Whether the disk is made and destroyed by the call that attaches and removes it."""
        return False

    def dies_by_habit(self, disk: Disk) -> bool:
        """The `auto_delete` of a new private disk."""
        return False

    def settle(
        self, world: World, vm: Vm, wanted: Attachment, wish: DiskWish, current: Attachment | None
    ) -> Attachment:
        """Complete an attachment with defaults and what its sharing needs. Return `current` if it serves already."""
        return wanted

    def type_holds(self, disk: Disk, stated: str) -> bool:
        return disk.type is None or disk.type.casefold() == stated.casefold()

    def grow(self, world: World, change: GrowDisk, wish: DiskWish) -> GrowDisk:
        """Amend a growth, such as to do it by itself."""
        return change

    def slots(self, vm: Vm, wish: VmWish, attachment: Attachment, bus: str | None) -> Iterable[Slot]:
        """The slots that would suit the attachment, best first, whether or not a disk is in them."""
        return ()

    def behind_gap(self, vm: Vm, attachment: Attachment) -> bool:
        """Without slots: whether a disk that is attached now could land before this one."""
        return False

    def supply(self, before: World, after: World, wish: VmWish, changes: Sequence[Change]) -> Sequence[Change]:
        """The last word on one VM and its changes: refuse them, or return the provider's own, which go first.

        `before` has the VM as read or as its blueprint; `after` lacks it if it is deleted.
        """
        return ()

    @abstractmethod
    def disruption(self, vm: Vm, change: Change) -> Disruption:
        """What the change needs of a VM that it concerns, were that VM running."""

    def obstructs(self, attachment: Attachment, change: Change) -> bool:
        """Whether the VM must give this disk up for a while to undergo the change."""
        return False

    def spares(self, attachment: Attachment) -> bool:
        """Whether deleting the VM is sure to leave this disk intact, without a detach first."""
        return False

    def guest(self, vm: Vm, attachment: Attachment) -> Guest:
        return Guest()

    def warnings(self, vm: Vm) -> Sequence[str]:
        return ()
