"""Carries a task out: read, plan, apply the first wave, and again, until nothing is left to plan.

Every write so rests on a fresh read, the last read proves the result, and a rerun is the same loop.
"""

import random
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

from ._locks import Locks
from ._model.changes import Change
from ._model.disk_changes import DetachDisk
from ._model.errors import Busy, Conflict, Failed, Refused, SpindleError
from ._model.state import Pending, Vm, World
from ._model.vm_changes import PowerOff, Remember
from ._model.wishes import Request
from ._plan.planner import differences
from ._plan.schedule import Plan, Wave, schedule
from ._provider import Provider

CONFLICTS_AT_MOST = 12
OUTAGE_LOCK = "nodes go down one at a time"

T = TypeVar("T")
ChangeKey = tuple[str | None, str, str]


@dataclass(frozen=True)
class Planned:
    world: World
    plan: Plan


def _with_debt(vm: Vm, debt: Pending) -> Vm:
    recorded = {each.disk.id for each in vm.pending.parted}
    loose = (each for each in debt.parted if each.disk.id not in recorded and not vm.holding(each.disk))
    power_on = vm.pending.power_on or (debt.power_on and not vm.running)
    return replace(vm, pending=replace(vm.pending, power_on=power_on, parted=(*vm.pending.parted, *loose)))


def read_and_plan(provider: Provider, request: Request, debts: Mapping[str, Pending] | None = None) -> Planned:
    """`debts` is what this run has taken down for a while, by VM: another run may have cleared the record of it."""
    world = provider.read(request)
    if debts:
        owing = {key: _with_debt(world.vms[key], debt) for key, debt in debts.items() if key in world.vms}
        world = replace(world, vms={**world.vms, **owing})
    found = differences(world, request, provider.rules)
    if found.changes and (closer := provider.inspect(world, found.changes)) is not world:
        world, found = closer, differences(closer, request, provider.rules)
    return Planned(world, schedule(world, request, provider.rules, found))


def locked_plan(provider: Provider, request: Request, locks: Locks) -> Planned:
    keys = [f"vm {wish.key}" for wish in request.vms]
    disks = [*request.loose, *(disk for wish in request.vms for disk in wish.disks)]
    keys += [f"disk {reference}" for disk in disks for reference in disk.references]
    locks.take([*keys, *([f"group {request.group.name}"] if request.group else [])])
    planned = read_and_plan(provider, request)
    if planned.plan.disturbs_cluster:
        locks.take([OUTAGE_LOCK])
        provider.forget()
        return read_and_plan(provider, request)
    return planned


def side_by_side(work: Callable[[T], None], items: Sequence[T], at_once: int) -> list[SpindleError | None]:
    """One failure does not stop the rest."""

    def attempt(item: T) -> SpindleError | None:
        try:
            work(item)
        except SpindleError as error:
            return error
        return None

    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(attempt, items))


class Execution:
    def __init__(self, provider: Provider, request: Request, timeout_seconds: float, approved: bool) -> None:
        """With `approved`, nothing is done that the first plan does not list, even if the world changes."""
        self._provider = provider
        self._request = request
        self._timeout_seconds = timeout_seconds
        self._approved = approved
        self._expected: dict[ChangeKey, deque[Change]] = {}
        self._conflicts = 0
        self._progress_at = time.monotonic()
        self.applied: list[Change] = []
        self.failed: dict[str, str] = {}  # what went wrong, by the key of the VM
        self._owing: set[str | None] = set()  # VMs that may carry a record of pending work
        self._maybe_stopping: set[str | None] = set()
        self._debts: dict[str, Pending] = {}

    def run(self, planned: Planned) -> World:
        try:
            world = self._converge(planned, self._request)
        except SpindleError as error:
            raise type(error)(f"{error}{self._restore()}") from error
        return self._await_addresses(world)

    def _converge(self, planned: Planned, request: Request) -> World:
        self._expect(planned.plan)
        while planned.plan.waves:
            self._check_expected(planned.plan.waves[0])
            conflict = self._apply(planned.world, planned.plan.waves[0])
            if conflict:
                self._back_off(conflict)
            planned = read_and_plan(self._provider, request, self._debts)
            if conflict and not self._approved:
                self._expect(planned.plan)
        return planned.world

    def _expect(self, plan: Plan) -> None:
        self._expected = defaultdict(deque)
        for change in plan.changes:
            self._expected[_key(change)].append(change)

    def _check_expected(self, wave: Wave) -> None:
        for change in (change for step in wave for change in step.changes):
            if self._expected.get(_key(change)):
                continue
            what = f"{change.action} {change.target}" + (f" on {change.vm}" if change.vm else "")
            if _key(change) in self._expected:
                raise Failed(f"The platform accepted '{what}', but does not show it when read back: {change.detail}.")
            if self._approved and not change.bookkeeping:
                raise Refused(f"Something else changed during the run, and '{what}' is not in the approved plan.")
            self._expected[_key(change)].append(change)

    def _apply(self, world: World, wave: Wave) -> Conflict | None:
        self._owing |= {key for key, vm in world.vms.items() if vm.pending}
        self._owing |= {step.vm for step in wave if isinstance(step.changes[0], Remember)}
        self._note_debts(world, wave)
        errors = side_by_side(lambda step: self._provider.apply(world, step), wave, self._provider.parallel)
        for step, error in zip(wave, errors, strict=True):
            if error is None:
                # Reported as first planned, so that the result reads the same as that of a check run.
                self.applied += [self._planned_as(change) for change in step.changes]
                self._conflicts, self._progress_at = 0, time.monotonic()
            elif not isinstance(error, Conflict):
                self.failed.setdefault(step.changes[0].vm or step.changes[0].target, str(error))
                self._owing.add(step.vm)  # a provider may record work of its own
                if isinstance(step.changes[0], PowerOff):
                    self._maybe_stopping.add(step.vm)
        if failures := [error for error in errors if error and not isinstance(error, Conflict)]:
            more = f" {len(failures) - 1} more failed; see 'failed_vms'." if len(failures) > 1 else ""
            raise Failed(f"{failures[0]}{more}")
        return next((error for error in errors if isinstance(error, Conflict)), None)

    def _note_debts(self, world: World, wave: Wave) -> None:
        for key, change in ((step.vm, step.changes[0]) for step in wave if step.vm):
            if isinstance(change, (PowerOff, DetachDisk)):
                self._debts[key] = world.vms[key].pending
            elif isinstance(change, Remember) and key in self._debts:
                self._debts[key] = change.pending

    def _planned_as(self, change: Change) -> Change:
        queue = self._expected[_key(change)]
        return queue.popleft() if queue else change

    def _back_off(self, conflict: Conflict) -> None:
        self._conflicts += 1
        waited = time.monotonic() - self._progress_at
        if waited > self._timeout_seconds or (self._conflicts > CONFLICTS_AT_MOST and not isinstance(conflict, Busy)):
            raise Failed(f"{conflict} It was tried {self._conflicts} times. Run the task again later.")
        time.sleep(random.uniform(0.5, 1) * min(0.05 * 1.5**self._conflicts, 5))
        self._provider.forget()

    def _restore(self) -> str:
        """After an error, attach and start again whatever this run has taken down. Return a note if that fails."""
        request = Request(tuple(wish.bare() for wish in self._request.vms if wish.key in self._owing))
        if not request.vms:
            return ""
        try:
            self._provider.forget()
            vms = self._provider.read(request).vms
            # A guest that may yet obey our shutdown keeps its record, so that the next run starts it.
            settled = {key for key, vm in vms.items() if not (vm.running and key in self._maybe_stopping)}
            wishes = tuple(wish for wish in request.vms if wish.key in settled)
            request = replace(request, vms=wishes, consent=self._request.consent)
            self._approved = False
            self._converge(read_and_plan(self._provider, request, self._debts), request)
        except SpindleError as error:
            return f" Whatever this run took down is left for the next run to restore: {error}"
        return ""

    def _await_addresses(self, world: World) -> World:
        wanting = (world.vms.get(wish.key) for wish in self._request.vms if wish.wait_for_ip_address)
        waiting = [vm for vm in wanting if vm and vm.running and not vm.ip_address]
        for error in side_by_side(self._provider.await_address, waiting, self._provider.parallel):
            if error:
                raise error
        return self._provider.read(self._request) if waiting else world


def _key(change: Change) -> ChangeKey:
    return change.vm, change.action, change.target
