"""Versions and logins (go-vcloud-director, api_vcd.go and api_token.go)."""

import base64
import re
import secrets
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from lxml import etree
from lxml.builder import ElementMaker

from ..wire import Request, Response
from .faults import Fault

LOCKOUT_AFTER = 5
SYSTEM_USER = "administrator"
_VERSIONS = "http://www.vmware.com/vcloud/versions"


@dataclass
class Sessions:
    org: str
    user: str
    password: str
    api_token: str
    versions: list[str]
    failed_logins: int = 0
    open: dict[str, bool] = field(default_factory=dict)  # token: whether it is a system administrator's

    def expire(self) -> None:
        self.open.clear()

    def list_versions(self, request: Request) -> Response:
        make = ElementMaker(namespace=_VERSIONS, nsmap={None: _VERSIONS})
        entries = (make.VersionInfo(make.Version(version), deprecated="false") for version in self.versions)
        return Response(200, etree.tostring(make.SupportedVersions(*entries)), {"Content-Type": "text/xml"})

    def check_version(self, request: Request, media_type: str) -> None:
        accepted = re.fullmatch(rf"{re.escape(media_type)};\s*version=(.+)", request.headers.get("Accept", ""))
        if not accepted or accepted[1] not in self.versions:
            message = f"Invalid API version requested. Supported API versions are: [{', '.join(self.versions)}]"
            raise Fault(406, "NOT_ACCEPTABLE", f"The request has invalid accept header: {message}")

    def log_in(self, request: Request) -> Response:
        self.check_version(request, "application/json")
        system = request.path.endswith("/provider")
        given = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic "))
        login, _colon, password = given.partition(b":")
        expected = f"{SYSTEM_USER}@system" if system else f"{self.user}@{self.org}"
        right = login.lower() == expected.encode().lower() and password == self.password.encode()
        if not right or self.failed_logins >= LOCKOUT_AFTER:
            self.failed_logins += 1
            return Response(401)
        headers = {"X-VMWARE-VCLOUD-ACCESS-TOKEN": self._open(system)}
        return Response.json(200, {"org": {"name": "System" if system else self.org}}, headers)

    def exchange_token(self, request: Request) -> Response:
        system = request.path == "/oauth/provider/token"
        form = dict(parse_qsl(request.body.decode()))
        known_org = system or unquote(request.path).lower() == f"/oauth/tenant/{self.org}/token".lower()
        if not known_org or form != {"grant_type": "refresh_token", "refresh_token": self.api_token}:
            self.failed_logins += 1
            return Response.json(400, {"error": "invalid_grant", "error_description": "Invalid refresh token"})
        reply = {"access_token": self._open(system), "token_type": "Bearer", "expires_in": 3600, "refresh_token": None}
        return Response.json(200, reply)

    def _open(self, system: bool) -> str:
        token = secrets.token_urlsafe()
        self.open[token] = system
        return token


def bearer(request: Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")
