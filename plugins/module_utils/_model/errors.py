"""Errors that end a task. A message names the object, what was found and what to do."""

import difflib
from collections.abc import Iterable

LISTED_AT_MOST = 30


class SpindleError(Exception):
    """Becomes a task failure, at the entry point."""


class Refused(SpindleError):
    """The task asks for something unsafe, ambiguous or impossible."""


class Failed(SpindleError):
    """The platform could not be reached, or did not do what was asked."""


class Conflict(Failed):
    """Something changed since it was read, and the write did not happen: read and plan again."""


class Busy(Conflict):
    """Somebody else is at work on the object: wait, for as long as the task's timeout allows."""


def listing(names: Iterable[object]) -> str:
    """Candidates for a message."""
    ordered = sorted(map(str, names))
    more = f" and {len(ordered) - LISTED_AT_MOST} more" if len(ordered) > LISTED_AT_MOST else ""
    return ", ".join(ordered[:LISTED_AT_MOST]) + more or "none"


def unknown(what: str, name: str, known: Iterable[str]) -> Refused:
    names = list(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return Refused(f"There is no {what} '{name}'.{hint} Choose from: {listing(names)}.")


def root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
