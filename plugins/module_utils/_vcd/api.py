"""Reads, queries and writes within one VDC."""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

from .._concurrency import Turns
from .._model.errors import Conflict, Failed, Refused
from .._waiting import polling
from .client import Session
from .errors import ApiError
from .markup import Element, children, qualified, uuid_in
from .names import Row, like, one, same
from .tasks import Tasks, running_on

PAGE_SIZE = 128  # the most that a server gives by default
SENDERS_AT_ONCE = 8  # fewer than the session's requests, so that a write follows the read that it was built from
_ADMIN_TYPES = {"vm": "adminVM"}

T = TypeVar("T")


@dataclass(frozen=True)
class Write:
    method: str
    href: str
    body: Element = None
    kind: str | None = None  # of the body, as in its media type


class Api:
    def __init__(self, session: Session, options: Mapping[str, Any]) -> None:
        self.session = session
        self.timeout_seconds: float = options["timeout"]
        self.org: str = options["org"]
        self.tasks = Tasks(session, self.timeout_seconds)
        self._cache: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        self._turns = Turns()
        self._senders = threading.Semaphore(SENDERS_AT_ONCE)
        self.vdc_href = self._find_vdc(options["vdc"])

    def _find_vdc(self, name: str | None) -> str:
        rows = [row for row in self.query("orgVdc", f"orgName=={like(self.org)}") if same(row["orgName"], self.org)]
        if not rows:
            raise Refused(f"This login sees no VDC in the organization '{self.org}'. Check 'org' and its rights.")
        return one("vdc", name, rows)["href"].replace("/api/admin/", "/api/")

    @property
    def vdc(self) -> Element:
        return self.read(self.vdc_href)

    def remembered(self, topic: str, key: str, fetch: Callable[[], T]) -> T:
        """`fetch()`, until the topic is forgotten: an entity's href, or a type of query."""
        entries = self._cache[uuid_in(topic)]
        if key not in entries:
            entries[key] = fetch()
        value: T = entries[key]
        return value

    def forget(self, *topics: str) -> None:
        for topic in topics:
            self._cache.pop(uuid_in(topic), None)

    def forget_all(self) -> None:
        self._cache.clear()

    def read(self, href: str) -> Element:
        """Possibly from the cache: never edit it, and never build a write from it."""
        return self.remembered(href, href, lambda: self.session.get(href))

    def query(self, kind: str, *conditions: str) -> list[Row]:
        """A system administrator sees a tenant's entities only through the administrative types."""
        name = _ADMIN_TYPES.get(kind, f"admin{kind[0].upper()}{kind[1:]}") if self.session.system else kind
        base = f"/api/query?type={name}&format=records&pageSize={PAGE_SIZE}&sortAsc=name"
        base += f"&filter={quote(';'.join(conditions), safe='=;*')}" if conditions else ""
        rows: list[Row] = []
        page = 0
        while True:
            result = self.session.get(f"{base}&page={(page := page + 1)}")
            found = [dict(each.attrib) for each in result if each.tag != qualified("Link")]
            rows += found
            if not found or len(rows) >= int(result.get("total")):
                return list({row["href"]: row for row in rows}.values())

    def turn(self, key: str) -> threading.RLock:
        """Take a vApp's turn before a disk's, never after."""
        return self._turns[uuid_in(key)]

    def idle(self, href: str) -> Element:
        """The entity, read afresh once no task is at work on it. After a lost reply, that task may be our own."""
        entity = self.session.get(href)
        waiting = polling(f"the task that is at work on {entity.get('name')}", self.timeout_seconds)
        next(waiting)
        while running_on(entity):
            next(waiting)
            entity = self.session.get(href)
        return entity

    def write(self, purpose: str, build: Callable[[], Write | None], task_seconds: float | None = None) -> Element:
        """Send a write and see its task through. A busy entity means: wait, build it anew from a fresh read, retry."""
        waiting_since, pause_seconds = time.monotonic(), 0.05
        while True:
            try:
                return self._carry_out(build, task_seconds or self.timeout_seconds)
            except ApiError as error:
                if error.code == "DUPLICATE_NAME":
                    raise Conflict(f"Could not {purpose}. {error}") from error
                if not error.busy or self.tasks.stalled(waiting_since):
                    waited = f" in {self.timeout_seconds:g} s" if error.busy else ""
                    raise type(error)(f"Could not {purpose}{waited}. {error}", error.status, error.code) from error
            time.sleep(random.uniform(0.5, 1.5) * pause_seconds)
            pause_seconds = min(pause_seconds * 1.5, 5)

    def _carry_out(self, build: Callable[[], Write | None], task_seconds: float) -> Element:
        with self._senders:
            if (write := build()) is None:
                return None
            reply = self.session.send(write.method, write.href, write.body, write.kind)
        if reply is None and write.method == "POST" and write.body is not None:
            raise Failed(f"{self.session.url} gave an empty answer to a write. It is safe to run the task again.")
        if reply is None or reply.tag == qualified("CatalogItem"):  # an upload's task ends only after its files
            return reply
        # Other replies are new entities, so no task under them is an old one.
        for task in [reply] if reply.tag == qualified("Task") else children(reply, "Tasks/Task"):
            self.tasks.see_through(task, task_seconds)
        return reply
