"""Puts changes in waves, with the power changes and records that make each wave a safe place to be interrupted.

Only the first wave of a plan is ever carried out; then the task is read and planned again. So every rule here
must lead from any state on the way to the rest of the same plan.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from .._model.changes import Change, Step
from .._model.disk_changes import AttachDisk, DestroyDisk, DetachDisk, GrowDisk
from .._model.errors import listing
from .._model.group_changes import DeleteGroup
from .._model.rules import Disruption, Rules
from .._model.state import Attachment, Pending, Power, Vm, World
from .._model.vm_changes import CreateVm, DeleteVm, PowerOn, Remember
from .._model.wishes import Request, State
from . import consent
from .batches import steps_of, tiers
from .draft import Draft
from .order import Reattach
from .planner import Differences

Wave = tuple[Step, ...]
_STOPPING = (Disruption.POWER_OFF, Disruption.POWER_OFF_AND_DETACH)


@dataclass(frozen=True)
class Plan:
    waves: tuple[Wave, ...]  # the steps of a wave go side by side
    foreseen: World
    disturbs_cluster: bool  # it stops a holder of a shared disk for a while

    @property
    def changes(self) -> list[Change]:
        return [change for wave in self.waves for step in wave for change in step.changes]


def schedule(world: World, request: Request, rules: Rules, differences: Differences) -> Plan:
    return _Schedule(Draft(world, request, rules), differences).plan()


class _Schedule:
    def __init__(self, draft: Draft, differences: Differences) -> None:
        self.draft = draft
        self.vms = draft.vms
        self.differences = differences
        self.waves: list[Wave] = []
        self.disturbs_cluster = False
        self.maybe_booting: set[str] = set()

    def plan(self) -> Plan:
        changes = self.differences.changes
        alone = [change for change in changes if change.alone]
        late = [change for change in alone if isinstance(change, (DestroyDisk, DeleteGroup))]
        self._each_alone(change for change in alone if isinstance(change, CreateVm))
        self._each_alone(c for c in alone if not isinstance(c, (CreateVm, GrowDisk, DestroyDisk, DeleteGroup)))
        self._stop_as_stated()
        self._grow([c for c in alone if isinstance(c, GrowDisk) and not _is_one_vms(c)])
        self._change_vms([c for c in changes if _is_one_vms(c) and not isinstance(c, DeleteVm)])
        self._delete([change for change in changes if isinstance(change, DeleteVm)])
        self._each_alone(late)
        self._finish()
        return Plan(tuple(self.waves), self.draft.now(), self.disturbs_cluster)

    def _wave(self, steps: Iterable[Step | None]) -> None:
        if wave := tuple(filter(None, steps)):
            self.waves.append(wave)
            for step in wave:
                for change in step.changes:
                    self.draft.add(change)

    def _each_alone(self, changes: Iterable[Change]) -> None:
        self._wave(Step(None if change.alone else change.vm, (change,)) for change in changes)

    def _side_by_side(self, sequences: Iterable[Sequence[Step]]) -> None:
        for steps in zip_longest(*sequences):
            self._wave(steps)

    def _remember(self, pendings: dict[str, Pending]) -> None:
        stale = (key for key, pending in pendings.items() if _essence(pending) != _essence(self.vms[key].pending))
        self._each_alone(Remember(key, pendings[key]) for key in stale)

    def _stated(self, state: State) -> list[str]:
        return [key for key in self.vms if self.draft.wishes[key].state is state]

    def _stop_as_stated(self) -> None:
        vms = [self.vms[key] for key in self._stated(State.STOPPED)]
        self._remember({vm.key: replace(vm.pending, power_on=False) for vm in vms})
        self._each_alone(consent.power_off(self.draft, vm) for vm in vms if vm.power is not Power.OFF)

    def _stop_for(self, key: str, change: Change) -> None:
        """Shut a VM down for a while. It is started again once its other changes are made."""
        vm = self.vms[key]
        if vm.power is Power.OFF:
            return
        reason = f"to {change.action.replace('_', ' ')} {change.target}"
        consent.check_downtime(self.draft, vm, f"must be off {reason}")
        meanwhile = f" while {listing(self.maybe_booting)} may still be booting" if self.maybe_booting else ""
        for held in vm.attachments:
            consent.check_outage(self.draft, vm, held, f"must be off {reason}{meanwhile}", self.maybe_booting)
        self.disturbs_cluster |= any(held.shared for held in vm.attachments)
        power_off = consent.power_off(self.draft, vm, reason)
        self._remember({key: replace(vm.pending, power_on=vm.running)})
        self._each_alone([power_off])

    def _part(self, partings: Mapping[str, Sequence[Attachment]], reason: str) -> None:
        """Detach disks for a while, having recorded how to attach them again."""
        pendings, steps = {}, []
        for key, attachments in partings.items():
            vm, moving = self.vms[key], {each.disk.id for each in attachments}
            earlier = (each for each in vm.pending.parted if each.disk.id not in moving)
            pendings[key] = replace(vm.pending, parted=(*earlier, *attachments))
            attached = [held for each in attachments if (held := vm.holding(each.disk))]
            for held in attached if vm.power is not Power.OFF else ():
                need = f"must give up disk {held.label} for a while {reason}"
                consent.check_downtime(self.draft, vm, need)
                consent.check_outage(self.draft, vm, held, need, also_leaving=partings)
            steps.append(steps_of(key, (DetachDisk(key, held) for held in attached)))
        self._remember(pendings)
        self._side_by_side(steps)

    def _grow(self, growths: Sequence[GrowDisk]) -> None:
        partings: dict[str, list[Attachment]] = {}
        for growth in growths:
            holders = (self.vms[key] for key in growth.holders)
            for key, held in [(vm.key, held) for vm in holders if (held := vm.holding(growth.disk))]:
                disruption = self.draft.rules.disruption(self.vms[key], growth)
                if disruption in _STOPPING:
                    self._stop_for(key, growth)
                if disruption in (Disruption.DETACH, Disruption.POWER_OFF_AND_DETACH):
                    partings.setdefault(key, []).append(held)
        self._part(partings, "to grow it")
        self._each_alone(growths)

    def _change_vms(self, changes: Sequence[Change]) -> None:
        """VMs that stay up go side by side; the others one at a time, first any that is down already."""
        work: dict[str, list[Change]] = {
            key: [] for key in self.vms if self.draft.wishes[key].state is not State.ABSENT
        }
        for change in changes:
            work.setdefault(str(change.vm), []).append(change)
        for tier in tiers(work):
            begun = dict.fromkeys(key for key in tier if _is_disturbed(self.vms[key]))
            disturbed = dict.fromkeys(key for key in tier if key not in begun and self._disturbs(key, work[key]))
            calm = [key for key in tier if key not in begun and key not in disturbed]
            for key in begun:
                self._change_with_downtime(key, work[key])
            self._remember({key: self._noting_order(key) for key in calm if work[key]})
            self._change(calm, work)
            for key in disturbed:
                self._change_with_downtime(key, work[key])

    def _noting_order(self, key: str) -> Pending:
        pending = self.vms[key].pending
        return replace(pending, order_start=self.differences.order_starts.get(key, pending.order_start))

    def _needing_power_off(self, key: str, changes: Sequence[Change]) -> Change | None:
        return next((change for change in changes if self._disruption(key, change) in _STOPPING), None)

    def _disruption(self, key: str, change: Change) -> Disruption:
        return Disruption.DETACH if isinstance(change, Reattach) else self.draft.rules.disruption(self.vms[key], change)

    def _disturbs(self, key: str, changes: Sequence[Change]) -> bool:
        disruptions = (self._disruption(key, change) for change in changes)
        return self.vms[key].power is not Power.OFF and any(each is not Disruption.NONE for each in disruptions)

    def _change(self, keys: Sequence[str], work: dict[str, list[Change]]) -> None:
        self._grow([c for key in keys for c in work[key] if isinstance(c, GrowDisk) and c.alone])
        reorders = {key: c.attachments for key in keys for c in work[key] if isinstance(c, Reattach)}
        self._part(reorders, "to change the order")
        self._part({key: held for key in keys if (held := self._obstacles(key, work[key]))}, "to change the VM")
        self._remember({key: _without_removed(self.vms[key].pending, work[key]) for key in keys})
        self._side_by_side([steps_of(key, self._returning(key, work[key])) for key in keys])
        self._remember({key: replace(self.vms[key].pending, parted=()) for key in keys})

    def _obstacles(self, key: str, changes: Sequence[Change]) -> list[Attachment]:
        obstructs = self.draft.rules.obstructs
        return [held for held in self.vms[key].attachments if any(obstructs(held, change) for change in changes)]

    def _returning(self, key: str, changes: Sequence[Change]) -> list[Change]:
        """The VM's parted disks come back after the changes that they obstruct, and before the others."""
        vm = self.vms[key]
        first = [c for c in changes if any(self.draft.rules.obstructs(each, c) for each in vm.pending.parted)]
        back = [AttachDisk(key, each) for each in vm.pending.parted if not vm.holding(each.disk)]
        done = [c for c in changes if isinstance(c, DetachDisk) and not vm.holding(c.disk)]
        return [*first, *back, *(c for c in changes if not (isinstance(c, Reattach) or c.alone or c in first + done))]

    def _change_with_downtime(self, key: str, changes: list[Change]) -> None:
        if cause := self._needing_power_off(key, changes):
            self._stop_for(key, cause)
        if changes:
            self._remember({key: self._noting_order(key)})
        self._change([key], {key: changes})
        vm = self.vms[key]
        if vm.pending.power_on and not vm.running:
            force = self.draft.request.consent.force  # its guest may have no agent to wait for
            self._each_alone([PowerOn(key, restoring=not force)])
            if force or not self.draft.rules.sees_guest_boot:
                self.maybe_booting.add(key)
        elif vm.pending.power_on and not vm.can_shut_down:  # an interrupted run has only just started it
            self.maybe_booting.add(key)
        self._remember({key: Pending(order_start=vm.pending.order_start)})

    def _delete(self, deletions: Sequence[DeleteVm]) -> None:
        vms = [self.vms[deletion.vm] for deletion in deletions]
        for vm in vms:
            if vm.power is not Power.OFF:
                consent.check_downtime(self.draft, vm, "would be deleted")
        stops = [consent.power_off(self.draft, vm, "to delete it") for vm in vms if vm.power is not Power.OFF]
        parted = {each.vm: tuple(e for e in each.kept if not self.draft.rules.spares(e)) for each in deletions}
        # A dying disk that an interrupted deletion has detached stays on record, or it would count as kept.
        dying = {held.disk.id for each in deletions for held in each.dying}
        doomed = {vm.key: [held for held in vm.pending.parted if held.disk.id in dying] for vm in vms}
        self._remember(
            {vm.key: Pending(vm.pending.power_on or vm.running, (*doomed[vm.key], *parted[vm.key])) for vm in vms}
        )
        self._each_alone(stops)
        self._part(parted, "to delete the VM")
        self._each_alone(deletions)

    def _finish(self) -> None:
        self._remember({key: Pending() for key in self.vms if self.draft.wishes[key].order})
        self._each_alone(PowerOn(key) for key in self._stated(State.STARTED) if not self.vms[key].running)


def _is_one_vms(change: Change) -> bool:
    """A private disk grows within its VM's own downtime, even where that takes a call by itself."""
    return not change.alone or (isinstance(change, GrowDisk) and change.holders == (change.vm,))


def _without_removed(pending: Pending, changes: Sequence[Change]) -> Pending:
    """A parted disk that the task removes leaves the record first, or each new plan would bring it back."""
    removed = {change.disk.id for change in changes if isinstance(change, (DetachDisk, DestroyDisk))}
    return replace(pending, parted=tuple(each for each in pending.parted if each.disk.id not in removed))


def _is_disturbed(vm: Vm) -> bool:
    return vm.pending.power_on or (vm.running and bool(vm.pending.parted))


def _essence(pending: Pending) -> object:
    """What the record says; the disks that it names may have grown since."""
    return pending.power_on, [each.disk.id for each in pending.parted], pending.order_start
