"""Changes to disks, and to how VMs hold them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from .changes import Change, transition
from .sizes import format_size
from .slots import Slot
from .state import Attachment, Disk, Vm

SETTINGS = ("name", "sharing", "mode", "auto_delete", "iops_limit", "storage_policy")


@dataclass(frozen=True)
class DiskChange(Change):
    attachment: Attachment  # as it is afterwards; for a removal, as it was

    @property
    def disk(self) -> Disk:
        return self.attachment.disk

    @property
    def target(self) -> str:
        return self.attachment.label

    @property
    def takes(self) -> Slot | None:
        return None

    @property
    def vacates(self) -> Slot | None:
        return None

    @property
    def detail(self) -> str:
        held, disk = self.attachment, self.disk
        size = format_size(disk.size_bytes) if disk.size_bytes else None
        settings = (held.shared and held.sharing, held.mode, held.auto_delete and "dies with the VM")
        limits = (held.storage_policy, (held.iops_limit or 0) > 0 and f"{held.iops_limit} IOPS")
        parts = (held.slot, size, disk.type, held.name and disk.lun, *settings, *limits, disk.source)
        return ", ".join(str(part) for part in parts if part)

    def _others(self, attachments: Iterable[Attachment]) -> list[Attachment]:
        return [each for each in attachments if each.disk.id != self.disk.id]


def in_platform_order(attachments: Iterable[Attachment]) -> tuple[Attachment, ...]:
    """The boot disk, then by slot; disks without one keep their order."""
    return tuple(sorted(attachments, key=lambda each: (not each.boot, (each.slot,) if each.slot else ())))


@dataclass(frozen=True)
class AttachDisk(DiskChange):
    force: bool = False  # take it from its other holder
    action = "attach"

    @property
    def takes(self) -> Slot | None:
        return self.attachment.slot

    @property
    def detail(self) -> str:
        return super().detail + (", by force" if self.force else "")

    def foresee(self, vm: Vm) -> Vm:
        attachments = in_platform_order([*vm.attachments, self.attachment])
        return replace(vm, attachments=attachments, detached=tuple(self._others(vm.detached)))


@dataclass(frozen=True)
class CreateDisk(DiskChange):
    """Make a disk, with the record of its name. Unless it is `attached` by the same call, an AttachDisk follows."""

    attached: bool
    owners: tuple[str, ...]  # the keys of all the VMs that it is for
    action = "create"

    @property
    def alone(self) -> bool:
        return not self.attached

    @property
    def takes(self) -> Slot | None:
        return self.attachment.slot if self.attached else None

    def foresee(self, vm: Vm) -> Vm:
        return AttachDisk(self.vm, self.attachment).foresee(vm) if self.attached else vm


@dataclass(frozen=True)
class EditDisk(DiskChange):
    """Change settings, the slot, or both."""

    before: Attachment
    action = "edit"

    @property
    def target(self) -> str:
        return self.before.label

    @property
    def takes(self) -> Slot | None:
        return self.attachment.slot if self.attachment.slot != self.before.slot else None

    @property
    def vacates(self) -> Slot | None:
        return self.before.slot if self.takes else None

    def alters(self, setting: str) -> bool:
        return bool(getattr(self.before, setting) != getattr(self.attachment, setting))

    @property
    def detail(self) -> str:
        altered = (setting for setting in ("slot", *SETTINGS) if self.alters(setting))
        return ", ".join(f"{e} {transition(getattr(self.before, e), getattr(self.attachment, e))}" for e in altered)

    def foresee(self, vm: Vm) -> Vm:
        held = (self.attachment if each.disk.id == self.disk.id else each for each in vm.attachments)
        return replace(vm, attachments=in_platform_order(held))


@dataclass(frozen=True)
class MoveDisk(EditDisk):
    """An edit that changes the slot."""

    action = "move"


@dataclass(frozen=True)
class GrowDisk(DiskChange):
    before_bytes: int
    by_itself: bool  # a call on the disk, for all its holders at once, and not on one VM
    holders: tuple[str, ...]  # their keys
    action = "grow"

    @property
    def alone(self) -> bool:
        return self.by_itself

    @property
    def detail(self) -> str:
        return f"{format_size(self.before_bytes)} -> {format_size(self.disk.size_bytes)}"

    def concerns(self, vms: dict[str, Vm]) -> list[str]:
        return list(self.holders)

    def foresee(self, vm: Vm) -> Vm:
        pending = replace(vm.pending, parted=self._grown(vm.pending.parted))
        return replace(vm, attachments=self._grown(vm.attachments), pending=pending)

    def _grown(self, attachments: Iterable[Attachment]) -> tuple[Attachment, ...]:
        return tuple(replace(each, disk=self.disk) if each.disk.id == self.disk.id else each for each in attachments)


@dataclass(frozen=True)
class DetachDisk(DiskChange):
    """The disk keeps its data and its name."""

    action = "detach"

    @property
    def vacates(self) -> Slot | None:
        return self.attachment.slot

    @property
    def detail(self) -> str:
        return ", ".join(str(part) for part in (self.attachment.slot, self.disk.source, "keeps its data") if part)

    def foresee(self, vm: Vm) -> Vm:
        detached = (*vm.detached, self.attachment) if self.attachment.name or self.disk.lun else vm.detached
        return replace(vm, attachments=tuple(self._others(vm.attachments)), detached=detached)


@dataclass(frozen=True)
class DestroyDisk(DiskChange):
    attached: bool  # removed from its last holder by the same call; otherwise loose by now
    action = "destroy"
    destructive = True

    @property
    def alone(self) -> bool:
        return not self.attached

    @property
    def target(self) -> str:
        """A loose disk has no slot, so the slot that it had must not name it."""
        return self.attachment.label if self.attached else replace(self.attachment, slot=None).label

    @property
    def vacates(self) -> Slot | None:
        return self.attachment.slot if self.attached else None

    @property
    def detail(self) -> str:
        lost = "the mapping only, not the LUN's data" if self.disk.lun else format_size(self.disk.size_bytes)
        return ", ".join(str(part) for part in (self.vacates, self.disk.source, lost) if part)

    def foresee(self, vm: Vm) -> Vm:
        attachments, detached = self._others(vm.attachments), self._others(vm.detached)
        return replace(vm, attachments=tuple(attachments), detached=tuple(detached))
