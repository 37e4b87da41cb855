"""The service account's JWT bearer flow (RFC 7523), as google-auth speaks it."""

import base64
import json
import time
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from ..wire import Response
from .errors import ApiError, Json, reply

AUDIENCE = "https://oauth2.googleapis.com/token"  # whatever the key's token_uri says
COMPUTE_SCOPES = {"https://www.googleapis.com/auth/compute", "https://www.googleapis.com/auth/cloud-platform"}


@cache
def _key() -> rsa.RSAPrivateKey:
    """One for the process: making an RSA key takes far longer than all the rest of a start."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _decode(segment: str) -> bytes:
    return base64.urlsafe_b64decode(segment + "==")


@dataclass
class Accounts:
    project: str
    scopes_by_token: dict[str, set[str]] = field(default_factory=dict)
    issued: int = 0

    @property
    def email(self) -> str:
        return f"lab@{self.project}.iam.gserviceaccount.com"

    def key_file(self, token_uri: str) -> Json:
        """Only the fields that AWX's credential writes."""
        private = _key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"type": "service_account", "project_id": self.project, "client_email": self.email}
        return {**account, "private_key": private.decode(), "token_uri": token_uri}

    def issue(self, scopes: set[str] = COMPUTE_SCOPES) -> str:
        self.issued += 1
        token = f"ya29.lab-token-{self.issued:06}"
        self.scopes_by_token[token] = scopes
        return token

    def expire_tokens(self) -> None:
        self.scopes_by_token.clear()

    def exchange(self, body: bytes) -> Response:
        form = dict(parse_qsl(body.decode(errors="replace")))
        if form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer":
            return reply({"error": "unsupported_grant_type", "error_description": "Invalid grant_type."}, 400)
        try:
            header, payload, signature = form.get("assertion", "").split(".")
            signed = f"{header}.{payload}".encode()
            _key().public_key().verify(_decode(signature), signed, padding.PKCS1v15(), hashes.SHA256())
        except (ValueError, InvalidSignature):
            return reply({"error": "invalid_grant", "error_description": "Invalid JWT Signature."}, 400)
        claims = json.loads(_decode(payload))
        if (claims.get("iss"), claims.get("aud")) != (self.email, AUDIENCE) or claims.get("exp", 0) < time.time():
            return reply({"error": "invalid_grant", "error_description": "Invalid grant: account not found"}, 400)
        if not claims.get("scope"):
            return reply({"error": "invalid_scope", "error_description": "Invalid OAuth scope provided."}, 400)
        token = self.issue(set(claims["scope"].split()))
        return reply({"access_token": token, "expires_in": 3599, "token_type": "Bearer"})

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        if scheme != "Bearer" or token not in self.scopes_by_token:
            raise ApiError(401, "authError", "Request had invalid authentication credentials.")
        if not self.scopes_by_token[token] & COMPUTE_SCOPES:
            raise ApiError(403, "insufficientPermissions", "Request had insufficient authentication scopes.")
