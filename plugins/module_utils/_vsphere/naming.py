"""Names and datastore paths, as vSphere writes them and as people do."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from .._model.errors import Refused, listing, unknown
from .._model.spelling import matching

T = TypeVar("T")

_ESCAPES = {"%": "%25", "/": "%2f", "\\": "%5c"}
_PATH = re.compile(r"\[\s*(.+?)\s*\]\s*(.*)|/vmfs/volumes/([^/]+)/(.*)", re.DOTALL)
_OUR_FILE = re.compile(r".+_[0-9a-f]{8}\.vmdk")


def escaped(name: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in name)


def unescaped(name: str) -> str:
    return re.sub("%(25|2f|5c)", lambda match: chr(int(match[1], 16)), name, flags=re.IGNORECASE)


def only(what: str, name: str, candidates: Iterable[T], name_of: Callable[[T], str], shown: Callable[[T], str]) -> T:
    known = list(candidates)
    named = matching(name, known, name_of)
    if not named:
        raise unknown(what, name, set(map(name_of, known)))
    if len(named) > 1:
        raise Refused(
            f"'{name}' is ambiguous as a {what}: {listing(map(shown, named))}. Narrow it down, or rename one."
        )
    return named[0]


def split_path(text: str) -> tuple[str, str] | None:
    """The datastore's name and the path within it, or None if the text is no datastore path."""
    match = _PATH.fullmatch(text.strip())
    if not match:
        return None
    return match[1] or match[3], posixpath.normpath("/" + (match[2] or match[4] or "").lstrip("/")).lstrip("/")


def file_safe(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9.-]+", "-", text).strip(".-")[:40] or "disk"


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()


def disk_file_name(vm_name: str, label: str, *identity: object) -> str:
    """The same on a rerun, so that a file left by a failed call is found and not made again."""
    return f"{file_safe(vm_name)}_{file_safe(label)}_{digest(label.casefold(), *identity)[:8]}.vmdk"


def is_our_file_name(name: str) -> bool:
    return bool(_OUR_FILE.fullmatch(name))
