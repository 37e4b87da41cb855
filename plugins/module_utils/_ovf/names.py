"""File names inside a package, and the user's way of naming what a descriptor offers."""

import difflib
import posixpath
import re
from collections.abc import Collection
from urllib.parse import unquote

from .._model.errors import Refused


def member_name(written: str) -> str:
    """One spelling for the descriptor's URI references, the manifest's entries and the archive's names."""
    return posixpath.normpath(unquote(written))


def confined_name(href: str) -> str:
    """The file that a descriptor refers to, which must lie in the descriptor's directory or below."""
    name = member_name(href)
    if name == "." or ".." in unquote(href).split("/") or re.search(r"^/|^[A-Za-z][\w+.-]*:|[\\\x00-\x1f]", name):
        raise Refused(
            f"The descriptor refers to the file {href[:200]!r}, which is not inside the package. "
            "Only plain paths relative to the descriptor are read."
        )
    return name


def choose(kind: str, wanted: object, offered: Collection[str]) -> str:
    """The offered name that the user means: exact, or the only one that differs in letter case or outer spaces."""
    typed = str(wanted)
    if typed in offered:
        return typed
    alike = [name for name in offered if folded(name) == folded(typed)]
    if len(alike) != 1:
        raise unknown(kind, typed, offered)
    return alike[0]


def unknown(kind: str, typed: str, offered: Collection[str], nearest: str | None = None) -> Refused:
    if not offered:
        return Refused(f"The package has no {kind} {typed!r}, nor any other. Leave it out.")
    nearest = nearest or next(iter(difflib.get_close_matches(typed, offered, 1, 0.5)), None)
    hint = f" Did you mean {nearest!r}?" if nearest else ""
    return Refused(f"The package has no {kind} {typed!r}.{hint} It has: {', '.join(offered)}.")


def folded(name: str) -> str:
    return name.strip().casefold()
