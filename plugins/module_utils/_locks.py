"""Keeps forks on one machine from working on the same VM or disk at once."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ._waiting import polling


class Locks:
    """One byte of a shared, empty file stands for each key. The system frees them when a process dies."""

    def __init__(self, descriptor: int, scope: str, timeout_seconds: float) -> None:
        self._descriptor = descriptor
        self._scope = scope
        self._timeout_seconds = timeout_seconds
        self.held: set[str] = set()

    def take(self, keys: Iterable[str]) -> None:
        """All or none, so that two tasks that want the same keys cannot block each other halfway."""
        wanted = sorted(set(keys) - self.held)
        for _attempt in polling("another task on the same VMs or disks", self._timeout_seconds, 0.02, 0.5):
            taken = []
            with suppress(BlockingIOError, PermissionError):
                for key in wanted:
                    self._set(key, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    taken.append(key)
                self.held.update(wanted)
                return
            for key in taken:
                self._set(key, fcntl.LOCK_UN)

    def _set(self, key: str, operation: int) -> None:
        digest = hashlib.sha256(f"{self._scope} {key}".casefold().encode()).digest()
        fcntl.lockf(self._descriptor, operation, 1, int.from_bytes(digest[:7]))


@contextmanager
def locks(scope: str, timeout_seconds: float) -> Iterator[Locks]:
    path = os.path.join(tempfile.gettempdir(), f"spindle-virt-{os.getuid()}.lock")
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        yield Locks(descriptor, scope, timeout_seconds)
    finally:
        os.close(descriptor)
