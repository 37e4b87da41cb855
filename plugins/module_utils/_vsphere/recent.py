"""What an item of a loop has just read, for the next items."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

FRESH_SECONDS = 5

T = TypeVar("T")


class Recent:
    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[float, Any]] = {}

    def recall(self, key: Hashable, read: Callable[[], T]) -> T:
        now = time.monotonic()
        if key not in self._entries or now > self._entries[key][0] + FRESH_SECONDS:
            self._entries[key] = now, read()
        return cast(T, self._entries[key][1])

    def clear(self) -> None:
        self._entries.clear()
