"""Every wait has a deadline."""

import time
from collections.abc import Iterator

from ._model.errors import Failed


def polling(what: str, timeout_seconds: float, first_seconds: float = 0.05, most_seconds: float = 5) -> Iterator[None]:
    """Yield at once, then after pauses of a tenth of the time waited so far, so that the lag stays in proportion."""
    started = time.monotonic()
    while True:
        yield
        waited = time.monotonic() - started
        if waited >= timeout_seconds:
            raise timed_out(what, timeout_seconds)
        time.sleep(min(max(first_seconds, waited / 10), most_seconds))


def timed_out(what: str, timeout_seconds: float) -> Failed:
    return Failed(f"Gave up waiting for {what} after {timeout_seconds:g} s. Look at it, or raise 'timeout'.")
