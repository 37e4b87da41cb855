"""Credentials, as the google.cloud collection takes them. Nothing is looked for that the task does not name."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import google.auth
import requests
from google.auth import compute_engine, exceptions
from google.auth.credentials import Credentials
from google.auth.transport.requests import Request
from google.oauth2 import credentials as user_credentials
from google.oauth2 import service_account

from .._http import reaching
from .._model.errors import Failed, Refused

COMPUTE_SCOPE = "https://www.googleapis.com/auth/compute"


def log_in(options: Mapping[str, Any], transport: Request) -> tuple[Credentials, str | None]:
    """Credentials with a token, and the project that they belong to. A wrong key is so tried once, not per thread."""
    with logging_in():
        credentials, project = _credentials(options, transport)
        try:
            if not credentials.valid:
                credentials.refresh(transport)
        except TypeError as error:  # google-auth's reaction to HTTP 200 without JSON, as from a proxy's own page
            raise Failed("The login to Google failed: the answer holds no token. Check any proxy.") from error
    return credentials, project


@contextmanager
def logging_in() -> Iterator[None]:
    """Put this round any request that may fetch a token."""
    try:
        yield
    except exceptions.GoogleAuthError as error:
        cause = error.__cause__
        if isinstance(cause, requests.RequestException) and cause.request:
            with reaching(str(cause.request.url)):
                raise cause from cause.__context__
        reason = str(error.args[0] if error.args else error)
        if "<html" in reason.lower():
            reason = "it answered with an HTML page"
        raise Failed(
            f"The login to Google failed: {reason[:300].rstrip('.')}. Check the credentials and this machine's clock."
        ) from error


def _credentials(options: Mapping[str, Any], transport: Request) -> tuple[Credentials, str | None]:
    scopes = [scope.strip() for scope in options["scopes"] or [COMPUTE_SCOPE]]
    has_key = options["service_account_file"] or options["service_account_contents"]
    match options["auth_kind"] or ("accesstoken" if options["access_token"] and not has_key else "serviceaccount"):
        case "application":
            found: tuple[Credentials, str | None] = google.auth.default(scopes, transport)
            return found
        case "machineaccount":
            return compute_engine.Credentials(options["service_account_email"] or "default"), None
        case "accesstoken":
            return user_credentials.Credentials(_token(options["access_token"] or "")), None
        case _:
            credentials = _service_account(*_key(options), scopes)
            return credentials, credentials.project_id


def _token(text: str) -> str:
    token = text.strip().removeprefix("Bearer ")
    if not (token and token.isascii() and token.isprintable()):
        raise Refused("Give one access token in 'access_token' or GCP_ACCESS_TOKEN.")
    return token


def _key(options: Mapping[str, Any]) -> tuple[bytes, str]:
    """The key, and what to call it. The task's own file comes before contents from the environment."""
    path, contents = options["service_account_file"], options["service_account_contents"]
    if contents and not (path and contents == os.environ.get("GCP_SERVICE_ACCOUNT_CONTENTS", "").strip()):
        return contents.encode(), "'service_account_contents'"
    if not path:
        raise Refused(
            "Compute Engine needs a login. Give 'service_account_file' (GCP_SERVICE_ACCOUNT_FILE), "
            "'service_account_contents' or 'access_token', or set 'auth_kind' to application or machineaccount."
        )
    if "PRIVATE KEY" in path:
        raise Refused("'service_account_file' holds a key, not a path. Put it in 'service_account_contents'.")
    try:
        return Path(path).read_bytes(), path
    except OSError as error:
        raise Refused(f"'service_account_file' names {path}, which cannot be read: {error.strerror}.") from error


def _service_account(key: bytes, where: str, scopes: list[str]) -> Any:
    try:
        info = json.loads(key)
        credentials = service_account.Credentials.from_service_account_info(info, scopes=scopes)
    except (ValueError, TypeError, AttributeError):
        # The library's message could quote the key.
        raise Refused(
            f"{where} is not a service account's JSON key with client_email, token_uri and an intact private_key."
        ) from None
    if not str(info["token_uri"]).startswith("https://"):
        raise Refused(f"The token_uri in {where} must start with https://.")
    return credentials
