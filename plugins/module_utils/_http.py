"""HTTP for the REST providers and for downloads: verified TLS, a deadline on every request, and retries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from ._model.errors import Failed, root_cause
from ._tls import untrusted

CONNECT_SECONDS = 30
POOL_SIZE = 128
PASSING_STATUSES = (429, 500, 502, 503, 504)

SessionT = TypeVar("SessionT", bound=requests.Session)


def retries(methods: tuple[str, ...] = ("GET", "HEAD")) -> Retry:
    """Repeat these methods after a lost reply or a passing error. List only what is safe to send twice."""
    return Retry(
        total=6,
        connect=2,
        read=2,
        other=0,
        redirect=False,
        allowed_methods=methods,
        status_forcelist=PASSING_STATUSES,
        backoff_factor=0.25,
        backoff_jitter=0.25,
        raise_on_status=False,
    )


class _Adapter(HTTPAdapter):
    def __init__(self, verify: bool | str, read_seconds: float, retry: Retry) -> None:
        super().__init__(pool_maxsize=POOL_SIZE, max_retries=retry)
        self._verify = verify
        self._timeout = (min(CONNECT_SECONDS, read_seconds), read_seconds)

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        # requests lets REQUESTS_CA_BUNDLE override a session's setting; it may only stand in for the default store.
        verify = (kwargs.get("verify") or True) if self._verify is True else self._verify
        return super().send(request, *args, **{**kwargs, "verify": verify, "timeout": self._timeout})


def secured(session: SessionT, options: Mapping[str, Any], read_seconds: float, retry: Retry | None = None) -> SessionT:
    """Apply the task's `validate_certs` and `ca_path`, the timeout and the retries to every request of the session."""
    verify = bool(options["validate_certs"]) and (options.get("ca_path") or True)
    adapter = _Adapter(verify, read_seconds, retry or retries())
    session.mount("https://", adapter)
    session.mount("http://", adapter)
    session.auth = session.auth or (lambda request: request)  # or ~/.netrc would replace our Authorization header
    return session


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Turn a transport error into one clear message. It names the host alone, as a URL can hold a secret."""
    host = urlsplit(url).hostname or url
    try:
        yield
    except requests.exceptions.SSLError as error:
        raise untrusted(host, root_cause(error)) from error
    except requests.RequestException as error:
        raise Failed(f"No answer from {host}: {root_cause(error)}. It is safe to run the task again.") from error
