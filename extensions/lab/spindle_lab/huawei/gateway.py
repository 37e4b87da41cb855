"""The API gateway: routes, signatures, permissions and idempotency tokens."""

import datetime
import hashlib
import hmac
import json
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NoReturn
from urllib.parse import quote, unquote, urlsplit

from ..wire import Call, Request, Response
from .errors import ApiError, illegal, reply
from .state import PROJECT_ID, Json, Region

AUTHORIZATION = re.compile(r"SDK-HMAC-SHA256 Access=(\S+), SignedHeaders=(\S+), Signature=([0-9a-f]{64})")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
CLOCK_SKEW = datetime.timedelta(minutes=15)


@dataclass(frozen=True)
class Route:
    """`handle` takes the region, the body (the query of a GET or DELETE), and the path's ids after the project's."""

    name: str  # the operation's name in the SDK
    request: str  # method and path
    permission: str
    handle: Callable[..., Json | None]
    job: bool = False
    takes_token: bool = False
    filters: Sequence[str] = ()

    def match(self, request: Request) -> re.Match[str] | None:
        pattern = re.escape(self.request).replace(r"\{project\}", "(?P<project>[^/]+)").replace(r"\{\}", "([^/]+)")
        return re.fullmatch(pattern, f"{request.method} {request.path}")


def signature(request: Request, secret_key: str, signed_names: str) -> str:
    """SDK signer/signer.py. A plus sign in the query stays a plus sign."""
    path = "/".join(quote(unquote(segment), safe="") for segment in request.path.split("/"))
    pairs = sorted(pair.partition("=")[::2] for pair in urlsplit(request.target).query.split("&") if pair)
    canonical = [
        request.method,
        path if path.endswith("/") else f"{path}/",
        "&".join("=".join(quote(unquote(part), safe="") for part in pair) for pair in pairs),
        "".join(f"{name}:{request.headers.get(name, '').strip()}\n" for name in signed_names.split(";")),
        signed_names,
        hashlib.sha256(request.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    text = f"SDK-HMAC-SHA256\n{request.headers['X-Sdk-Date']}\n{digest}"
    return hmac.new(secret_key.encode(), text.encode(), "sha256").hexdigest()


class Gateway:
    def __init__(self, region: Region) -> None:
        self.region = region
        self.lock = threading.RLock()
        self.rejected_logins = 0
        self._replies: dict[str, tuple[bytes, Json | None]] = {}

    def route(self, service: str, routes: Sequence[Route], request: Request) -> Call:
        for route in routes:
            if match := route.match(request):
                return self._call(service, route, match, request)
        unknown = ApiError(404, "APIGW.0101", "The API does not exist or has not been published in the environment")
        return Call(f"{request.method} {request.path}", request.method != "GET", unknown.response, unknown.response)

    def _call(self, service: str, route: Route, match: re.Match[str], request: Request) -> Call:
        def answer(act: Callable[[], Json | None]) -> Response:
            with self.lock:
                # With no task time, jobs run until the next read, so that writes sent side by side do overlap.
                if request.method == "GET" or self.region.jobs.task_seconds:
                    self.region.jobs.advance()
                try:
                    self._authenticate(request)
                    self._authorize(route, match)
                    return reply(act())
                except ApiError as error:
                    return error.response()

        return Call(
            route.name,
            request.method != "GET",
            lambda: answer(lambda: self._run_once(route, match, request)),
            lambda: answer(lambda: self._refuse(service, route)),
        )

    def _authenticate(self, request: Request) -> None:
        if reason := self._login_fault(request):
            self.rejected_logins += 1
            raise ApiError(401, "APIGW.0301", f"Incorrect IAM authentication information: {reason}")

    def _login_fault(self, request: Request) -> str | None:
        settings = self.region.settings
        claim = AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
        date = request.headers.get("X-Sdk-Date", "")
        if not claim or not re.fullmatch(r"\d{8}T\d{6}Z", date) or "x-sdk-date" not in claim[2].split(";"):
            return "x-auth-token not found"
        if claim[1] != settings["access_key"]:
            return f"Get secretKey failed,ak:{claim[1]},err:ak not exist"
        if abs(datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(date)) > CLOCK_SKEW:
            return "signature expired"
        if claim[3] != signature(request, settings["secret_key"], claim[2]):
            return "verify aksk signature fail"
        if request.headers.get("X-Security-Token") != settings["security_token"]:
            return "the security token is missing or has expired"
        return None

    def _authorize(self, route: Route, match: re.Match[str]) -> None:
        if match.groupdict().get("project", PROJECT_ID) != PROJECT_ID:
            raise ApiError(400, "Common.0018", "The project ID in the URL is different from that in the token.")
        if any(fnmatchcase(route.permission, denied) for denied in self.region.settings["denied"]):
            raise ApiError(403, "Common.0022", f"Policy doesn't allow {route.permission} to be performed.")

    def _run_once(self, route: Route, match: re.Match[str], request: Request) -> Json | None:
        """ECS API reference, "Idempotent Requests"."""
        token = request.headers.get("X-Client-Token") if route.takes_token else None
        if token is None:
            return self._run(route, match, request)
        if not UUID.fullmatch(token):
            raise ApiError(400, "Ecs.0123", "The format of X-Client-Token is incorrect.")
        if token not in self._replies:
            self._replies[token] = request.body, self._run(route, match, request)
        body, first = self._replies[token]
        if body != request.body:
            raise ApiError(400, "Ecs.0122", "X-Client-Token was used with other parameters.")
        return first

    def _run(self, route: Route, match: re.Match[str], request: Request) -> Json | None:
        for name in request.query.keys() - set(route.filters):
            raise illegal(f"the lab does not know the query parameter {name}")
        try:
            given = request.query if request.method in ("GET", "DELETE") else json.loads(request.body)
        except ValueError as error:
            raise illegal("not JSON") from error
        return route.handle(self.region, given, *map(unquote, match.groups()[1:]))

    def _refuse(self, service: str, route: Route) -> Json:
        """A write that has a job is accepted, and its job fails."""

        def fail() -> NoReturn:
            raise ApiError(400, "Common.0999", "The lab was told to refuse this write.")

        return self.region.jobs.start(service, route.name, fail) if route.job else fail()
