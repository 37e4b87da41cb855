"""One login. pyvcloud's Client builds the requests; this adds deadlines, retries and errors that can be read."""

import logging
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import requests
from lxml import etree
from pyvcloud.vcd.client import BasicLoginCredentials, Client

from .._http import reaching, secured
from .._model.errors import Failed, Refused, listing
from .errors import ApiError, reply_error
from .markup import Element, media, parse

READ_SECONDS = 120
REQUESTS_AT_ONCE = 16
_SUPPORTED = re.compile(r"3[7-9]\.\d+")  # Cloud Director 10.4 to 10.6

T = TypeVar("T")


class _Http(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """A redirect could carry a token or a password to another host."""


class _Sdk(Client):  # type: ignore[misc]
    def __init__(self, url: str, version: str, http: requests.Session) -> None:
        self._http = http
        super().__init__(url, api_version=version)

    def _get_default_logger(self, **_settings: object) -> None:
        """The original creates a log file in the working directory."""
        self._logger = logging.Logger(__name__, logging.CRITICAL)

    def _do_request_prim(self, method: str, uri: str, session: requests.Session, **details: Any) -> requests.Response:
        """The original has no deadline, and loses the status of an error that is not XML."""
        details["extra_headers"] = {"Authorization": session.headers.get("Authorization")}
        if details.get("auth"):
            details["auth"] = tuple(part.encode() for part in details["auth"])  # requests would send Latin-1
        with reaching(uri):
            return checked(super()._do_request_prim(method, uri, self._http, **details))


def checked(response: requests.Response) -> requests.Response:
    if response.status_code >= 300 or "html" in response.headers.get("Content-Type", ""):
        raise reply_error(response)
    return response


class Session:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.url = _base_url(options["vcd_url"])
        self.org = options["vcd_sys_org"] or options["org"]
        if not options["org"]:
            raise Refused("Give the Cloud Director organization in 'org', or set VCD_ORG.")
        if not options["vcd_api_token"] and not (options["vcd_user"] and options["vcd_password"]):
            raise Refused(
                "Give 'vcd_user' and 'vcd_password', or 'vcd_api_token'; or set VCD_USER and VCD_PASSWORD, "
                "or VCD_API_TOKEN."
            )
        self.system: bool = self.org.lower() == "system"
        self._options = options
        self._http = secured(_Http(), options, min(READ_SECONDS, options["timeout"]))
        self._transfers = secured(_Http(), options, options.get("stall_timeout") or READ_SECONDS)
        self._lock = threading.Lock()
        self._requests = threading.Semaphore(REQUESTS_AT_ONCE)
        self._sdk = _Sdk(self.url, self._negotiate(), self._http)

    def _negotiate(self) -> str:
        """pyvcloud's own negotiation knows nothing above 36.0."""
        with reaching(self.url):
            reply = checked(self._http.get(f"{self.url}/api/versions"))
        offered: list[str] = []
        with suppress(etree.XMLSyntaxError):
            offered = [each.text or "" for each in parse(reply.content).iterfind("{*}VersionInfo/{*}Version")]
        if usable := list(filter(_SUPPORTED.fullmatch, offered)):
            return max(usable, key=lambda version: tuple(map(int, version.split("."))))
        raise Refused(
            f"{self.url} offers the API versions: {listing(offered)}. This release needs one from 37.0 to 39.x "
            "(Cloud Director 10.4 to 10.6). Check 'vcd_url'."
        )

    def log_in(self) -> None:
        """Repeated failures lock the account, so credentials that were turned down are never sent again."""
        user, token = self._options["vcd_user"], self._options["vcd_api_token"]
        rejected = self._options["loop"].rejected
        credentials = (self.url, self.org, user, token, self._options["vcd_password"])
        denied = Failed(
            f"Cloud Director refused the login to the organization {self.org} with "
            f"{'the API token' if token else f'the password of {user}'}. Check the credentials and 'org'. "
            "It was tried once, so as not to lock the account."
        )
        if credentials in rejected:
            raise denied
        try:
            if token:
                self._sdk.rehydrate_from_token(self._access_token(token), is_jwt_token=True)
            else:
                self._sdk.set_credentials(BasicLoginCredentials(user, self.org, self._options["vcd_password"]))
        except ApiError as error:
            if error.status not in (400, 401, 403):
                raise
            rejected.add(credentials)
            raise denied from error
        except (KeyError, ValueError, etree.XMLSyntaxError) as error:
            raise Failed(f"{self.url} did not answer the login as Cloud Director does. Check 'vcd_url'.") from error

    def _access_token(self, api_token: str) -> str:
        realm = "provider" if self.system else f"tenant/{quote(self.org, safe='')}"
        form = {"grant_type": "refresh_token", "refresh_token": api_token.strip()}
        with reaching(self.url):
            reply = self._http.post(f"{self.url}/oauth/{realm}/token", form, headers={"Accept": "application/json"})
        return str(checked(reply).json()["access_token"])

    def close(self) -> None:
        if self._sdk.get_access_token():
            accept = {"Accept": f"application/*+xml;version={self._sdk.get_api_version()}"}
            with suppress(requests.RequestException):
                self._http.delete(f"{self.url}/api/session", headers=self._bearer() | accept)
        self._http.close()
        self._transfers.close()

    def get(self, href: str) -> Element:
        document = self._request(lambda: self._sdk.get_resource(self._ours(href), objectify_results=False))
        return self._checked(document)

    def send(self, method: str, href: str, body: Element = None, kind: str | None = None) -> Element:
        details = {"contents": body, "media_type": kind and media(kind), "objectify_results": False}
        reply = self._request(lambda: self._sdk._do_request(method, self._ours(href), **details))
        return None if reply is None else self._checked(reply)

    def _checked(self, document: Element) -> Element:
        """A proxy's empty or foreign answer must not pass for a VM without records, or for an empty list."""
        if document is None or etree.QName(document).namespace is None:
            raise Failed(f"{self.url} did not answer as Cloud Director does. It is safe to run the task again.")
        return document

    def upload(self, href: str, data: bytes, headers: Mapping[str, str]) -> None:
        def attempt() -> None:
            with reaching(self.url):
                checked(self._transfers.put(self._ours(href), data, headers={**headers, **self._bearer()}))

        self._request(attempt)

    def _bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._sdk.get_access_token()}"}

    def _ours(self, href: str) -> str:
        """Hrefs carry the installation's public address. The token goes only to the address that the task gave."""
        return self.url + urlsplit(href)._replace(scheme="", netloc="").geturl()

    def _request(self, request: Callable[[], T]) -> T:
        try:
            with self._requests:
                return self._logged_in(request)
        except etree.XMLSyntaxError as error:
            raise Failed(f"{self.url} sent a reply that is not XML. It is safe to run the task again.") from error

    def _logged_in(self, request: Callable[[], T]) -> T:
        """A request that meets an expired login was not carried out, so it is safe to send again."""
        token = self._sdk.get_access_token()
        try:
            return request()
        except ApiError as error:
            if error.status != 401:
                raise
        with self._lock:
            if self._sdk.get_access_token() == token:
                self.log_in()
        return request()


def _base_url(given: str | None) -> str:
    if not given:
        raise Refused("Give the address of Cloud Director in 'vcd_url', or set VCD_URL.")
    found = re.fullmatch(r"(?:https://)?((?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)(?:/.*)?", given.strip().lower())
    if not found:
        raise Refused("'vcd_url' must look like https://vcd.example.com: with TLS, and without a user or password.")
    return f"https://{found[1].removesuffix(':443')}"
