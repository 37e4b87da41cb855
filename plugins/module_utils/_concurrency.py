"""Work that goes side by side, without colliding on an object or flooding a server."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ._model.errors import SpindleError

READS_AT_ONCE = 16
POLLS_PER_SECOND = 80

T = TypeVar("T")
R = TypeVar("R")


def each_at_once(work: Callable[[T], R], items: Iterable[T], at_once: int = READS_AT_ONCE) -> list[R]:
    """The results, in the order of the items."""
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(work, items))


def errors_of_each(
    work: Callable[[T], None], items: Iterable[T], at_once: int = READS_AT_ONCE
) -> list[SpindleError | None]:
    """One failure does not stop the rest."""

    def attempt(item: T) -> SpindleError | None:
        try:
            work(item)
        except SpindleError as error:
            return error
        return None

    return each_at_once(attempt, items, at_once)


class Turns:
    """`with turns[key]:` makes our own threads queue for an object, rather than collide on it."""

    def __init__(self) -> None:
        self._locks: dict[str, threading.RLock] = {}

    def __getitem__(self, key: str) -> threading.RLock:
        return self._locks.setdefault(key, threading.RLock())


class Pace:
    """Where there is no long poll, this bounds the rate of all threads' polls together."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def wait(self) -> None:
        with self._lock:
            time.sleep(1 / POLLS_PER_SECOND)
