"""Signing a request with an access key, as the SDK's signer/signer.py defines it."""

import hashlib
import hmac
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

ALGORITHM = "SDK-HMAC-SHA256"


@dataclass(frozen=True)
class Keys:
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)
    security_token: str | None = field(default=None, repr=False)


def query_text(query: Mapping[str, object]) -> str:
    """In its canonical form, so that what is sent is what is signed."""
    return "&".join(f"{quote(name, safe='')}={quote(str(query[name]), safe='')}" for name in sorted(query))


def signed_headers(keys: Keys, method: str, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
    """The headers to send. The URL's query must come from `query_text`."""
    parts = urlsplit(url)
    sent = {"host": parts.netloc, "x-sdk-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())}
    sent |= {name.lower(): value for name, value in headers.items()}
    if keys.security_token:
        sent["x-security-token"] = keys.security_token
    names = sorted(sent)
    path = "/".join(quote(unquote(segment), safe="") for segment in parts.path.split("/"))
    block = "".join(f"{name}:{sent[name]}\n" for name in names)
    canonical = "\n".join((method, f"{path.rstrip('/')}/", parts.query, block, ";".join(names), _digest(body)))
    text = "\n".join((ALGORITHM, sent["x-sdk-date"], _digest(canonical.encode())))
    signature = hmac.new(keys.secret_key.encode(), text.encode(), "sha256").hexdigest()
    claim = f"{ALGORITHM} Access={keys.access_key}, SignedHeaders={';'.join(names)}, Signature={signature}"
    return {**sent, "Authorization": claim}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
