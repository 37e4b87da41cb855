"""Lists come in pages. An estate's `page_size` makes them shorter than the client asked for."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from .errors import illegal
from .state import Json, Region


class Identified(Protocol):
    id: str


Item = TypeVar("Item", bound=Identified)


def page(region: Region, items: Sequence[Item], query: Json, default: int, *, offset_in_pages: bool) -> list[Item]:
    """SDK ListServersDetailsRequest counts `offset` in pages from 1; ListVolumesRequest counts it in items."""
    limit, offset = str(query.get("limit", default)), query.get("offset", "0")
    if not (limit.isdecimal() and offset.isdecimal() and 0 < int(limit) <= 1000):
        raise illegal("limit or offset is out of range")
    size = min(int(limit), region.settings["page_size"])
    start = max(int(offset) - 1, 0) * size if offset_in_pages else int(offset)
    if "marker" in query:
        ids = [item.id for item in items]
        if query["marker"] not in ids:
            raise illegal("marker not found")
        start = ids.index(query["marker"]) + 1
    return list(items[start : start + size])
