"""The REST API: lists in pages, writes that are safe to send twice, and operations awaited to their real outcome."""

import re
import uuid
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import requests
from google.auth.transport.requests import AuthorizedSession, Request
from google.oauth2.credentials import Credentials as UserCredentials

from .._http import reaching, retries, secured
from .._model.errors import Busy, Conflict, Failed, Refused
from .._waiting import polling
from .login import log_in, logging_in
from .names import path_of

Json = dict[str, Any]

ENDPOINT = "https://compute.googleapis.com"
READ_SECONDS = 150  # an operation's `wait` holds its answer for up to two minutes
_TRY_LATER = {"rateLimitExceeded", "userRateLimitExceeded", "resourceNotReady"}  # they come as 403 and 400
_BUSY = {"RATE_LIMIT_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED", "RESOURCE_NOT_READY"}
_MOVED_ON = {
    *("notFound", "alreadyExists", "conditionNotMet", "resourceInUseByAnotherResource"),
    *("RESOURCE_NOT_FOUND", "RESOURCE_ALREADY_EXISTS", "CONDITION_NOT_MET", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"),
}
_ADVICE = {
    "authError": " The token was not accepted; it may have expired.",
    "forbidden": " Grant that permission to this account.",
    "QUOTA_EXCEEDED": " Raise the quota, or free some of it.",
    "ZONE_RESOURCE_POOL_EXHAUSTED": " Try again later, or choose another machine type.",
}


class Client:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.timeout_seconds: int = options["timeout"]
        self.endpoint = _endpoint(options["api_endpoint"] or ENDPOINT)
        read_seconds = min(self.timeout_seconds, READ_SECONDS)
        self._login_session = secured(requests.Session(), options, read_seconds)
        transport = Request(self._login_session)
        credentials, own_project = log_in(options, transport)
        self.project = _project(options["project"] or own_project)
        bare_token = isinstance(credentials, UserCredentials) and not credentials.refresh_token
        session = AuthorizedSession(credentials, auth_request=transport, max_refresh_attempts=int(not bare_token))
        # Every write carries a requestId, so every method may be sent again.
        self._session = secured(session, options, read_seconds, retries(("GET", "POST", "PATCH", "DELETE")))

    def close(self) -> None:
        self._session.close()
        self._login_session.close()

    def get(self, path: str, version: str = "v1") -> Json | None:
        """None for what does not exist."""
        try:
            return self._send(f"read {path}", "GET", path, version=version)
        except Conflict:
            return None

    def pages(self, path: str, expression: str | None = None, version: str = "v1") -> Iterator[Json]:
        page: Json = {"nextPageToken": None}
        while "nextPageToken" in page:
            query = {"filter": expression, "pageToken": page["nextPageToken"]}
            page = self._send(f"list {path}", "GET", path, query=query, version=version)
            yield page

    def write(
        self, what: str, path: str, body: Json | None = None, method: str = "POST", version: str = "v1", **query: object
    ) -> None:
        """HTTP 200 and DONE do not mean success: many refusals appear only inside the finished operation."""
        texts = {name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()}
        operation = self._send(what, method, path, body, {**texts, "requestId": str(uuid.uuid4())}, version)
        for _attempt in polling(f"Compute Engine to {what}", self.timeout_seconds, most_seconds=1):
            if operation["status"] != "DONE":
                operation = self._send(what, "POST", f"{path_of(operation['selfLink'])}/wait")
            if operation["status"] == "DONE":
                break
        if errors := operation.get("error", {}).get("errors"):
            raise _error(what, errors[0].get("code", ""), " ".join(each.get("message", "") for each in errors))

    def _send(
        self,
        what: str,
        method: str,
        path: str,
        body: Json | None = None,
        query: Json | None = None,
        version: str = "v1",
    ) -> Json:
        url = f"{self.endpoint}/compute/{version}/{quote(path, safe='/:')}"
        try_later = polling("Compute Engine's rate limit", self.timeout_seconds, 0.25, 20)
        next(try_later)
        while True:
            with reaching(url), logging_in():
                response = self._session.request(method, url, params=query, json=body, allow_redirects=False)
            answer = _parsed(response, what)
            if response.status_code == 200:
                return answer
            reason, message = _reason(answer["error"], response.status_code)
            if reason not in _TRY_LATER or response.status_code == 429:  # the session has retried a 429 already
                raise _error(what, reason, message)
            try:
                next(try_later)
            except Failed:
                raise _error(what, reason, f"{message} It was tried for {self.timeout_seconds} s.") from None


def _parsed(response: requests.Response, what: str) -> Json:
    try:
        answer = response.json()
    except ValueError:
        answer = None
    # Any other JSON would read as an empty list, and so as a VM that is gone.
    field, kind = ("kind", str) if response.status_code == 200 else ("error", dict)
    if not isinstance(answer, dict) or not isinstance(answer.get(field), kind):
        raise Failed(
            f"Could not {what}: the answer, HTTP {response.status_code}, is not Compute Engine's. "
            "Check 'api_endpoint' and any proxy, or run the task again later."
        )
    return answer


def _reason(error: Json, status: int) -> tuple[str, str]:
    reason = (error.get("errors") or [{}])[0].get("reason", f"HTTP {status}")
    return reason, error.get("message", "")


def _error(what: str, reason: str, message: str) -> Failed:
    detached_meanwhile = reason == "INVALID_USAGE" and message.startswith("No attached disk found")
    kind = Busy if reason in _BUSY else Conflict if reason in _MOVED_ON or detached_meanwhile else Failed
    return kind(f"Compute Engine could not {what}: {message.rstrip('.')} ({reason}).{_ADVICE.get(reason, '')}")


def _endpoint(text: str) -> str:
    match = re.fullmatch(r"(?:https://)?([\w.:\[\]-]+)(?:/compute(?:/v1|/beta)?)?/*", text, re.IGNORECASE)
    if not match:
        raise Refused(f"'api_endpoint' must be an HTTPS address with no login in it, such as {ENDPOINT}.")
    return f"https://{match[1].lower()}"


def _project(text: str | None) -> str:
    if not text:
        raise Refused("Say which Google Cloud project: give 'project' or set GCP_PROJECT.")
    # Not the number: links in answers carry the ID, and are compared with ours.
    if not re.fullmatch(r"(?:[a-z0-9.-]+:)?[a-z][a-z0-9-]*", text.lower()):
        raise Refused(f"'{text}' is not a project ID. Give the ID, such as my-project-123, not the name or number.")
    return text.lower()
