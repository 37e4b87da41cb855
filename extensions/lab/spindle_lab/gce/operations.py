"""Writes finish later, one at a time for each resource. Time moves on whenever a request looks."""

import time
import uuid
from dataclasses import dataclass, field

from .asked import Work
from .errors import ApiError, Json, OperationError, invalid
from .render import link, present
from .state import Resource

QUEUE_DEPTH = 32  # CSI driver, pull request 847


@dataclass
class Operation(Resource):
    verb: str
    work: Work
    request_id: str | None
    due: float | None = None  # None until its turn comes
    done: bool = False
    error: OperationError | None = None

    def json(self, version: str) -> Json:
        error = self.error
        return present(
            kind="compute#operation",
            id=str(self.id),
            name=self.name,
            selfLink=link(self.path, version),
            operationType=self.verb,
            status="DONE" if self.done else "PENDING" if self.due is None else "RUNNING",
            progress=100 * self.done,
            targetId=str(self.work.target.id),
            targetLink=link(self.work.target.path, version),
            clientOperationId=self.request_id,
            error=error and {"errors": [{"code": error.code, "message": str(error)}]},
            httpErrorStatusCode=error and error.status,
            **{"zone" if "/zones/" in self.path else "region": link(self.scope, version)},
        )


@dataclass
class Operations:
    seconds: float
    by_path: dict[str, Operation] = field(default_factory=dict)
    _by_request: dict[tuple[str, str | None], Operation] = field(default_factory=dict)
    _queues: dict[str, list[Operation]] = field(default_factory=dict)

    def replay(self, call: str, request_id: str | None) -> Operation | None:
        """A resend returns the first operation, failed or not (observed). The id is a non-zero UUID (discovery)."""
        if request_id is None:
            return None
        try:
            usable = uuid.UUID(request_id).int != 0
        except ValueError:
            usable = False
        if not usable:
            raise invalid("requestId", request_id, "Must be a valid UUID.")
        return self._by_request.get((call, request_id))

    def check_room(self, path: str) -> None:
        if len(self._queues.get(path, ())) >= QUEUE_DEPTH:  # CSI driver, issue 1129
            raise ApiError(403, "rateLimitExceeded", "Too many pending operations on a resource.")

    def begin(self, call: str, verb: str, work: Work, request_id: str | None) -> Operation:
        count = len(self.by_path) + 1
        operation = Operation(f"{work.target.scope}/operations/operation-{count}", count, verb, work, request_id)
        self.by_path[operation.path] = self._by_request[call, request_id] = operation
        queue = self._queues.setdefault(work.target.path, [])
        # Unconfirmed: operations that wait have no defined order. Here the newest goes next.
        queue.insert(1, operation)
        if len(queue) == 1:
            operation.due = time.monotonic() + self.seconds
        return operation

    def next_due(self) -> float | None:
        return min((queue[0].due or 0 for queue in self._queues.values()), default=None)

    def advance(self) -> None:
        while (due := self.next_due()) is not None and due <= time.monotonic():
            target, queue = next(item for item in self._queues.items() if item[1][0].due == due)
            _finish(queue.pop(0))
            if queue:
                queue[0].due = due + self.seconds
            else:
                del self._queues[target]


def _finish(operation: Operation) -> None:
    operation.done = True
    try:
        operation.work.finish()
    except OperationError as error:
        operation.error = error
        operation.work.undo()
