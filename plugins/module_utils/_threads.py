"""Keeps the threads of one task from colliding on an object, and from flooding a server with polls."""

import threading
import time

POLLS_PER_SECOND = 80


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
