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
SERVICE_AUDIENCE = "https://compute.googleapis.com/"
COMPUTE_SCOPES = {"https://www.googleapis.com/auth/compute", "https://www.googleapis.com/auth/cloud-platform"}


@cache
def _key() -> rsa.RSAPrivateKey:
    """One for the process: making an RSA key takes far longer than all the rest of a start."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _decode(segment: str) -> bytes:
    return base64.urlsafe_b64decode(segment + "==")


def _verified(jwt: str) -> Json:
    """The claims of a token that the lab's key signed and that has not expired; otherwise none."""
    try:
        header, payload, signature = jwt.split(".")
        _key().public_key().verify(
            _decode(signature), f"{header}.{payload}".encode(), padding.PKCS1v15(), hashes.SHA256()
        )
    except (ValueError, InvalidSignature):
        return {}
    claims: Json = json.loads(_decode(payload))
    return claims if claims.get("exp", 0) > time.time() else {}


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
        if not (claims := _verified(form.get("assertion", ""))):
            return reply({"error": "invalid_grant", "error_description": "Invalid JWT Signature."}, 400)
        if (claims.get("iss"), claims.get("aud")) != (self.email, AUDIENCE):
            return reply({"error": "invalid_grant", "error_description": "Invalid grant: account not found"}, 400)
        if not claims.get("scope"):
            return reply({"error": "invalid_scope", "error_description": "Invalid OAuth scope provided."}, 400)
        token = self.issue(set(claims["scope"].split()))
        return reply({"access_token": token, "expires_in": 3599, "token_type": "Bearer"})

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        scopes = self.scopes_by_token.get(token) or self._self_signed_scopes(token)
        if scheme != "Bearer" or not scopes:
            raise ApiError(401, "authError", "Request had invalid authentication credentials.")
        if not scopes & COMPUTE_SCOPES:
            raise ApiError(403, "insufficientPermissions", "Request had insufficient authentication scopes.")

    def _self_signed_scopes(self, token: str) -> set[str]:
        """Google's own client libraries skip the exchange and send a JWT that they signed (AIP-4111)."""
        claims = _verified(token)
        if not claims.get("iss") == claims.get("sub") == self.email:
            return set()
        return COMPUTE_SCOPES if claims.get("aud") == SERVICE_AUDIENCE else set(claims.get("scope", "").split())
