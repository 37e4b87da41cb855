"""Finding things by name. Cloud Director ignores letter case in a search, but keeps it. Pure."""

import re
from collections.abc import Iterable, Mapping, Sequence

from .._model import spelling
from .._model.errors import Refused, listing, unknown

Row = Mapping[str, str]  # of a query's result


def like(name: str) -> str:
    """A filter value that finds at least this name. Servers differ on escaping, so a wildcard stands for the rest."""
    return re.sub(r"[^A-Za-z0-9_.-].*", "*", name, count=1, flags=re.DOTALL)


def same(name: str, other: str) -> bool:
    return name.casefold() == other.casefold()


def matching(name: str, rows: Iterable[Row]) -> list[Row]:
    return spelling.matching(name, rows, lambda row: row["name"])


def one(option: str, name: str | None, rows: Sequence[Row]) -> Row:
    """The row of that name; without a name, the only row."""
    found = matching(name, rows) if name else rows
    if name and not found:
        raise unknown(option.replace("_", " "), name, (row["name"] for row in rows))
    if len(found) != 1:
        raise Refused(f"Say which '{option}' is meant. The candidates: {listing(row['name'] for row in found)}.")
    return found[0]


def spelled(what: str, name: str, known: Iterable[str]) -> str:
    """Cloud Director's own spelling of a name."""
    names = list(known)
    found = spelling.matching(name, names, str)
    if name in found or len(found) == 1:
        return found[0]
    raise unknown(what, name, names)
