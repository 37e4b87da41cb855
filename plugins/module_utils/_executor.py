"""Carries a task out: read, plan, apply the first wave, and again, until nothing is left to plan.

Every write so rests on a fresh read, the last read proves the result, and a rerun is the same loop.
"""

import random
import time
from collections import defaultdict, deque
from dataclasses import dataclass, replace

from ._concurrency import errors_of_each
from ._debts import Debts
from ._locks import Locks
from ._model.changes import Change
from ._model.errors import Busy, Conflict, Failed, Refused, SpindleError
from ._model.state import World
from ._model.wishes import Request
from ._plan.planner import differences
from ._plan.schedule import Plan, Wave, schedule
from ._provider import Provider

CONFLICTS_AT_MOST = 12
OUTAGE_LOCK = "nodes go down one at a time"

ChangeKey = tuple[str | None, str, str]


@dataclass(frozen=True)
class Planned:
    world: World
    plan: Plan


def read_and_plan(provider: Provider, request: Request, debts: Debts | None = None) -> Planned:
    world = provider.read(request)
    if debts:
        world = debts.added_to(world)
    found = differences(world, request, provider.rules)
    if found.changes and (closer := provider.inspect(world, found.changes)) is not world:
        world, found = closer, differences(closer, request, provider.rules)
    return Planned(world, schedule(world, request, provider.rules, found))


def locked_plan(provider: Provider, request: Request, locks: Locks) -> Planned:
    keys = [f"vm {wish.key}" for wish in request.vms]
    keys += [f"disk {reference}" for disk in request.disks for reference in disk.references]
    locks.take([*keys, *([f"group {request.group.name}"] if request.group else [])])
    planned = read_and_plan(provider, request)
    if planned.plan.disturbs_cluster:
        locks.take([OUTAGE_LOCK])
        provider.forget()
        return read_and_plan(provider, request)
    return planned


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
        self._debts = Debts()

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
        self._debts.note_start(world, wave)
        errors = errors_of_each(lambda step: self._provider.apply(world, step), wave, self._provider.parallel)
        for step, error in zip(wave, errors, strict=True):
            if error is None:
                # Reported as first planned, so that the result reads the same as that of a check run.
                self.applied += [self._planned_as(change) for change in step.changes]
                self._conflicts, self._progress_at = 0, time.monotonic()
            elif not isinstance(error, Conflict):
                self.failed.setdefault(step.changes[0].vm or step.changes[0].target, str(error))
                self._debts.note_failure(step)
        if failures := [error for error in errors if error and not isinstance(error, Conflict)]:
            more = f" {len(failures) - 1} more failed; see 'failed_vms'." if len(failures) > 1 else ""
            raise Failed(f"{failures[0]}{more}")
        return next((error for error in errors if isinstance(error, Conflict)), None)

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
        request = Request(tuple(wish.bare() for wish in self._request.vms if wish.key in self._debts.recorded))
        if not request.vms:
            return ""
        try:
            self._provider.forget()
            vms = self._provider.read(request).vms
            wishes = tuple(wish for wish in request.vms if wish.key in vms and self._debts.can_settle(vms[wish.key]))
            request = replace(request, vms=wishes, consent=self._request.consent)
            self._approved = False
            self._converge(read_and_plan(self._provider, request, self._debts), request)
        except SpindleError as error:
            return f" Whatever this run took down is left for the next run to restore: {error}"
        return ""

    def _await_addresses(self, world: World) -> World:
        wanting = (world.vms.get(wish.key) for wish in self._request.vms if wish.wait_for_ip_address)
        waiting = [vm for vm in wanting if vm and vm.running and not vm.ip_address]
        for error in errors_of_each(self._provider.await_address, waiting, self._provider.parallel):
            if error:
                raise error
        return self._provider.read(self._request) if waiting else world


def _key(change: Change) -> ChangeKey:
    return change.vm, change.action, change.target
