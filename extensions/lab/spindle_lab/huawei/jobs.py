"""Asynchronous jobs. A write is only accepted; it takes effect, or fails, when its job ends."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .errors import ApiError

SPREAD = 0.05  # jobs last up to this much longer than the task time, so they end in no fixed order


@dataclass
class Job:
    id: str
    service: str
    type: str
    entities: dict[str, str]
    due: float
    lot: float
    finish: Callable[[], None] = field(repr=False)
    status: str = "RUNNING"
    error: ApiError | None = None

    def view(self) -> dict[str, Any]:
        outcome = {
            "job_id": self.id,
            "job_type": self.type,
            "status": self.status,
            "error_code": self.error and self.error.code,
            "fail_reason": self.error and self.error.message,
            "entities": self.entities,
        }
        if self.service != "ecs":
            return outcome
        # ECS API reference, "Querying Task Execution Status". That only a sub-job has the reason is unconfirmed.
        nested = {"sub_jobs_total": 1, "sub_jobs": [outcome]}
        return {**outcome, "error_code": None, "fail_reason": None, "entities": nested}


class Jobs:
    def __init__(self, task_seconds: float, chance: random.Random) -> None:
        self.task_seconds = task_seconds
        self.chance = chance
        self.all: dict[str, Job] = {}
        self.running: list[Job] = []

    def start(self, service: str, job_type: str, finish: Callable[[], None], **entities: str) -> dict[str, Any]:
        lot = self.chance.random()
        due = time.monotonic() + self.task_seconds * (1 + SPREAD * lot)
        job = Job(f"{len(self.all) + 1:032x}", service, job_type, entities, due, lot, finish)
        self.all[job.id] = job
        self.running.append(job)
        return {"job_id": job.id}

    def advance(self) -> None:
        """End the jobs that are due, in seeded random order."""
        now = time.monotonic()
        for job in sorted((job for job in self.running if job.due <= now), key=lambda job: job.lot):
            self.running.remove(job)
            try:
                job.finish()
                job.status = "SUCCESS"
            except ApiError as error:
                job.status, job.error = "FAIL", error

    def seconds_left(self) -> float:
        return max([0, *(job.due - time.monotonic() for job in self.running)])
