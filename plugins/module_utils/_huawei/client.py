"""Signed calls to Huawei Cloud's REST services: errors, throttling, pages and jobs."""

import json
import threading
import uuid
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from typing import Any

import requests

from .._concurrency import Pace
from .._http import reaching, retries, secured
from .._model.errors import Failed, Refused, listing
from .._waiting import polling
from . import login
from .errors import Rejected, Unanswered, from_job, from_reply
from .signing import query_text, signed_headers

Json = dict[str, Any]

READ_SECONDS = 60
PAGE_SIZE = 1000


@dataclass(frozen=True)
class Call:
    what: str  # completes "Huawei Cloud could not ..."
    service: str
    method: str
    path: str  # {project} stands for the project's id
    body: Json | None = None
    query: Mapping[str, object] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    # Most writes fail or do nothing the second time, or carry a token, so they can be sent again after a lost reply.
    repeatable: bool = True


def new_token() -> dict[str, str]:
    """The header that makes a repeated creation return the first one's result."""
    return {"X-Client-Token": str(uuid.uuid4())}


class Client:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._keys = login.keys(options)
        self.endpoints = login.endpoints(options)
        self.timeout_seconds: float = options["timeout"]
        read_seconds = min(READ_SECONDS, self.timeout_seconds)
        self._session = secured(requests.Session(), options, read_seconds, retries(("GET", "POST", "PUT", "DELETE")))
        self._session_for_once = secured(requests.Session(), options, read_seconds)
        self._pace = Pace()
        self._login = threading.Lock()
        self._logged_in = False
        self._rejected_login: Rejected | None = None
        self.project_id = ""
        self.project_id = self._project_id(options)

    def _project_id(self, options: Mapping[str, Any]) -> str:
        stated: str = (options["project_id"] or "").lower()
        if stated and not (stated.isascii() and stated.isalnum()):
            raise Refused(f"'project_id' is 32 letters and digits, not '{stated}'. A name goes in 'project'.")
        if stated and not options["project"]:
            return stated
        name = options["project"] or login.region(options)
        reply = self.send(Call(f"look up the project {name}", "iam", "GET", "/v3/projects", query={"name": name}))
        ids = [str(each["id"]) for each in reply.get("projects", ()) if each["name"] == name]
        if len(ids) != 1:
            raise Refused(f"Expected one project called {name}, found: {listing(ids)}. Check 'region' and 'project'.")
        if stated not in ("", ids[0]):
            raise Refused(f"The project {name} has the id {ids[0]}, but 'project_id' or its variable says {stated}.")
        return ids[0]

    def close(self) -> None:
        self._session.close()
        self._session_for_once.close()

    def send(self, call: Call) -> Json:
        """Repeated bad signatures lock a key, so the first call goes alone, and after a rejected login none goes."""
        with self._login:
            if self._rejected_login:
                raise self._rejected_login
            if not self._logged_in:
                body = self._send(call)
                self._logged_in = True
                return body
        return self._send(call)

    def _send(self, call: Call) -> Json:
        reply = self._reply(call)
        try:
            body = reply.json() if reply.content or call.method == "GET" else {}
        except ValueError:
            body = None
        if reply.status_code < 300 and isinstance(body, dict):
            return body
        error = from_reply(call.what, reply.status_code, body, secrets=astuple(self._keys))
        if reply.status_code == 401:
            self._rejected_login = error
        raise error

    def _reply(self, call: Call) -> requests.Response:
        attempts = polling(f"Huawei Cloud to stop throttling (HTTP 429) and {call.what}", self.timeout_seconds, 1)
        try:
            replies = (self._exchange(call) for _attempt in attempts)
            return next(reply for reply in replies if reply.status_code != 429)
        except Failed as error:
            raise Unanswered(str(error)) from error

    def _exchange(self, call: Call) -> requests.Response:
        url = self.endpoints[call.service] + call.path.replace("{project}", self.project_id)
        url += f"?{query_text(call.query)}" if call.query else ""
        body = b"" if call.body is None else json.dumps(call.body).encode()
        project = {"X-Project-Id": self.project_id} if self.project_id else {}
        headers = {"Content-Type": "application/json", **project, **call.headers}
        session = self._session if call.repeatable else self._session_for_once
        with reaching(url):
            signed = signed_headers(self._keys, call.method, url, headers, body)
            return session.request(call.method, url, data=body, headers=signed, allow_redirects=False)

    def get(self, what: str, service: str, path: str, **query: object) -> Json:
        return self.send(Call(what, service, "GET", path, query=query))

    def entries(self, what: str, service: str, path: str, key: str, **query: object) -> list[Json]:
        """A list that comes in one piece."""
        return list(_having(key, self.get(what, service, path, **query), what)[key])

    def get_if_present(self, what: str, service: str, path: str, key: str) -> Json | None:
        """The whole reply, which is sure to have `key`."""
        try:
            return _having(key, self.get(what, service, path), what)
        except Rejected as error:
            if error.not_found:
                return None
            raise

    def pages(self, service: str, path: str, key: str, **query: object) -> list[Json]:
        """By marker, because `offset` counts pages on ECS and items on EVS."""
        what = f"list {key.replace('_', ' ')}"
        items: dict[str, Json] = {}
        while True:
            reply = _having(key, self.get(what, service, path, limit=PAGE_SIZE, **query), what)
            page, known = reply[key], len(items)
            items |= {each["id"]: each for each in page}
            counted = "count" in reply and len(items) >= reply["count"] and len(page) < PAGE_SIZE
            if counted or len(items) == known:
                return list(items.values())
            query["marker"] = page[-1]["id"]

    def complete(self, call: Call, timeout_seconds: float | None = None) -> Json:
        """Send a write, and wait for its job if it has one."""
        reply = self.send(call)
        if "job_id" not in reply and not call.headers:  # one that carries a token makes something, always in a job
            return reply
        _having("job_id", reply, call.what)
        for _attempt in polling(f"the job to {call.what}", timeout_seconds or self.timeout_seconds, 0.1):
            job = self.get(
                f"tell whether it could {call.what}", call.service, f"/v1/{{project}}/jobs/{reply['job_id']}"
            )
            if _having("status", job, call.what)["status"] == "FAIL":
                raise from_job(call.what, job)
            if job["status"] == "SUCCESS":
                break
            self._pace.wait()
        return {**reply, "entities": job.get("entities") or {}}


def _having(key: str, reply: Json, what: str) -> Json:
    if key not in reply:
        raise from_reply(what, 200, None)
    return reply
