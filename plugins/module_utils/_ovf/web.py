"""A package's files on a web server, with or without Range."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

import requests
import urllib3

from .._http import reaching, secured
from .._model.errors import Failed, Refused
from .blob import PIECE_BYTES, Absent, Blob


@dataclass(frozen=True)
class WebAccess:
    """For the package's server only. A provider's login never goes there."""

    username: str | None = None
    password: str | None = field(default=None, repr=False)
    validate_certs: bool = True
    ca_path: str | None = None
    timeout_seconds: float = 300


def public_url(url: str) -> str:
    """Without a login, or a query, which may hold a token."""
    return re.split(r"[?#]", re.sub(r"//[^/]*@", "//", url))[0]


@contextmanager
def open_session(url: str, access: WebAccess) -> Iterator[requests.Session]:
    with requests.Session() as session, _trusted(access.ca_path) as ca_path:
        session.hooks["response"].append(_check_redirect)
        session.auth = _login(url, access)  # requests drops it when a redirect leaves the host
        yield secured(session, {"validate_certs": access.validate_certs, "ca_path": ca_path}, access.timeout_seconds)


def _login(url: str, access: WebAccess) -> requests.auth.HTTPBasicAuth | None:
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:  # not quoted, as there is no telling which part of it is a password
        raise Refused("src is not a valid URL. Check its host and port; give a login in url_username and url_password.")
    username = access.username or unquote(parts.username or "")
    password = access.password or unquote(parts.password or "")
    return requests.auth.HTTPBasicAuth(username.encode(), password.encode()) if username else None


@contextmanager
def _trusted(ca_path: str | None) -> Iterator[str | None]:
    """The task's private CA is mostly the platform's, while the package comes from a vendor. Trust both."""
    if not ca_path or not Path(ca_path).is_file():
        yield ca_path
        return
    with tempfile.NamedTemporaryFile(suffix=".pem") as bundle:
        bundle.write(Path(requests.utils.DEFAULT_CA_BUNDLE_PATH).read_bytes() + b"\n" + Path(ca_path).read_bytes())
        bundle.flush()
        yield bundle.name


def _check_redirect(response: requests.Response, **_options: Any) -> None:
    if not response.is_redirect:
        return
    response.close()  # or requests would read a body of any size into memory
    target = urljoin(response.url, response.headers["Location"])
    if response.url.startswith("https:") and urlsplit(target).scheme != "https":
        raise Refused(f"{public_url(response.url)} redirects to {public_url(target)}, which is not HTTPS.")


class WebBlob(Blob):
    """Holds one response open, and asks again only to go back, to skip far, or to resume."""

    def __init__(self, url: str, session: requests.Session) -> None:
        self.label = public_url(url)
        self.file_name = unquote(self.label.rpartition("/")[2])
        self._url, self._session = url, session
        self._response: requests.Response | None = None
        first = self._request(0)
        self.seeks = first.status_code == 206
        self.size_bytes = _total_bytes(first)
        self._version = _version(first)

    def read_at(self, offset: int, limit: int) -> bytes:
        if self.size_bytes is not None:
            limit = min(limit, self.size_bytes - offset)
        if limit <= 0:
            return b""
        try:
            return self._read(offset, limit)
        except urllib3.exceptions.HTTPError:
            self.close()  # servers drop a connection that idled while the platform prepared the import
        try:
            return self._read(offset, limit)
        except urllib3.exceptions.HTTPError as error:
            raise Failed(f"The download of {self.label} broke off or stalled at byte {offset}.") from error

    def sibling(self, name: str) -> Blob:
        parts = urlsplit(self._url)
        path = f"{parts.path.rpartition('/')[0]}/{quote(name)}"
        return WebBlob(parts._replace(path=path).geturl(), self._session)

    def close(self) -> None:
        if self._response is not None:
            self._response.close()
            self._response = None

    def _read(self, offset: int, limit: int) -> bytes:
        response = self._response
        if response is None or offset < self._position or (self.seeks and offset > self._position + PIECE_BYTES):
            response = self._request(offset if self.seeks else 0)
            if (_version(response), _total_bytes(response)) != (self._version, self.size_bytes):
                raise Failed(f"{self.label} changed on the server while it was being read. Run the task again.")
        while self._position < offset:
            if not self._next(response, min(PIECE_BYTES, offset - self._position)):
                return b""
        data = self._next(response, limit)
        while len(data) < limit and (more := self._next(response, limit - len(data))):
            data += more
        return data

    def _next(self, response: requests.Response, limit: int) -> bytes:
        data: bytes = response.raw.read(limit, decode_content=False)
        self._observe(self._position, data)
        self._position += len(data)
        return data

    def _request(self, offset: int) -> requests.Response:
        self.close()
        response = self._response = self._get({"Range": f"bytes={offset}-", "Accept-Encoding": "identity"})
        status = response.status_code
        self._position: int = offset if status == 206 else 0
        if status not in (200, 206):
            self.close()
            advice = " Check url_username and url_password." if status in (401, 403) else ""
            # Object stores answer 403 for a missing file, unless the reader may list the bucket.
            raise (Absent if status in (403, 404, 410) else Failed)(f"{self.label} answered HTTP {status}.{advice}")
        if status == 206 and not response.headers.get("Content-Range", "").startswith(f"bytes {offset}-"):
            raise Refused(f"{self.label} answered with another range than the one that was asked for.")
        return response

    def _get(self, headers: dict[str, str]) -> requests.Response:
        with reaching(self._url):
            return self._session.get(self._url, headers=headers, stream=True)


def _total_bytes(response: requests.Response) -> int | None:
    header = "Content-Range" if response.status_code == 206 else "Content-Length"
    total = response.headers.get(header, "").rpartition("/")[2]
    return int(total) if re.fullmatch(r"[0-9]{1,20}", total) else None


def _version(response: requests.Response) -> str | None:
    # Mirrors behind one name agree on a file's date more often than on its ETag.
    return response.headers.get("Last-Modified") or response.headers.get("ETag")
