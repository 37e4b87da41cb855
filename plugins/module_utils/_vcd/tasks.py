"""Waiting for Cloud Director's tasks.

An organization may limit how many run at once. Further ones are queued, and beyond that refused (API reference,
OrgOperationLimitsSettingsType), so a write may have to wait for the other writes of this run.
"""

import math
import time

from .._concurrency import Pace
from .._waiting import polling, timed_out
from .client import Session
from .errors import ApiError, TaskError, task_error
from .markup import Element, children

_UNFINISHED = ("queued", "preRunning", "running")


def running_on(entity: Element) -> list[Element]:
    return [task for task in children(entity, "Tasks/Task") if task.get("status") in _UNFINISHED]


class Tasks:
    def __init__(self, session: Session, timeout_seconds: float) -> None:
        self._session = session
        self._timeout_seconds = timeout_seconds
        self._pace = Pace()
        self._succeeded_at = -math.inf

    def stalled(self, waiting_since: float) -> bool:
        """Whether to give up waiting for a turn: not while our other tasks keep succeeding."""
        return time.monotonic() > max(waiting_since, self._succeeded_at) + self._timeout_seconds

    def see_through(self, task: Element, running_seconds: float) -> None:
        """Time in the queue does not count against `running_seconds`."""
        submitted_at = started_at = time.monotonic()
        for _attempt in polling("a task", math.inf):
            task = self._refreshed(task)
            status = task.get("status")
            if status == "success":
                self._succeeded_at = time.monotonic()
                return
            if status not in _UNFINISHED:
                raise task_error(task)
            if status == "queued":
                started_at = time.monotonic()
                if self.stalled(submitted_at):
                    raise ApiError(str(timed_out("its task to leave the queue", self._timeout_seconds)))
            elif time.monotonic() > started_at + running_seconds:
                raise TaskError(str(timed_out("its task", running_seconds)))
            self._pace.wait()

    def _refreshed(self, task: Element) -> Element:
        """A throttled poll must not pass for a write that was turned away, or that write would be sent twice."""
        try:
            return self._session.get(task.get("href")) if task.get("status") in _UNFINISHED else task
        except ApiError as error:
            if not error.busy:
                raise
            return task

    def cancel(self, href: str, operation: str = "") -> None:
        """Cancel the entity's running tasks whose name holds `operation`."""
        for task in running_on(self._session.get(href)):
            if operation in task.get("operationName", "").lower():
                self._session.send("POST", f"{task.get('href')}/action/cancel")
