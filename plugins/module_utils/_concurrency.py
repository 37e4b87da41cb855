"""Work that goes side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ._model.errors import SpindleError

READS_AT_ONCE = 16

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
