"""Digests that a package's manifest, or the user, expects."""

import hashlib
import json
import re
from dataclasses import dataclass

from .._model.errors import Refused
from . import limits
from .names import member_name

ALGORITHMS = ("sha1", "sha256", "sha512")  # those of DSP0243, and the one that ovftool adds
_LINE = re.compile(r"([A-Za-z0-9-]{1,12}) *\((.+)\) *= *([0-9A-Fa-f]+)")


@dataclass(frozen=True)
class Digest:
    algorithm: str
    value: str

    def verify(self, found: str, what: str, expected_by: str) -> None:
        if found != self.value:
            raise Refused(
                f"{what} has the {self.algorithm} digest {found}, but {expected_by} says {self.value}. "
                "The package is damaged or was altered; get it again."
            )


def read_manifest(raw: bytes) -> dict[str, Digest]:
    if len(raw) > limits.MANIFEST_BYTES:
        raise Refused(f"The manifest is larger than the limit of {limits.MANIFEST_BYTES >> 20} MiB.")
    entries: dict[str, Digest] = {}
    for number, line in enumerate(raw.decode(json.detect_encoding(raw), "replace").splitlines(), 1):
        if not line.strip():
            continue
        match = _LINE.fullmatch(" ".join(line.split("\t")).strip()) if len(line) < 2048 else None
        digest = _digest(match[1], match[3], ALGORITHMS) if match else None
        if not match or not digest:
            raise Refused(f"Line {number} of the manifest is not `SHA256(file)= digest`, with SHA1, SHA256 or SHA512.")
        if entries.setdefault(member_name(match[2].strip()), digest) != digest:
            raise Refused(f"Line {number} of the manifest gives a second digest for {match[2]}.")
    return entries


def read_checksum(typed: str) -> Digest:
    """As in get_url: `sha256:<digest>`. A bare digest is known by its length."""
    algorithms = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
    algorithm, _colon, value = "".join(typed.split()).rpartition(":")
    for candidate in [algorithm] if algorithm else algorithms:
        if digest := _digest(candidate, value, algorithms):
            return digest
    raise Refused(f"checksum must be `sha256:<hexadecimal digest>`, with one of {', '.join(algorithms)}.")


def _digest(algorithm: str, value: str, allowed: tuple[str, ...]) -> Digest | None:
    # OpenSSL 3 prints SHA2-256.
    name = algorithm.lower().replace("sha2-", "sha").replace("-", "")
    if name in allowed and re.fullmatch(r"[0-9a-fA-F]+", value):
        length = hashlib.new(name, usedforsecurity=False).digest_size * 2
        return Digest(name, value.lower()) if len(value) == length else None
    return None
