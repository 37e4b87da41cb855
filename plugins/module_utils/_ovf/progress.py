"""How far an upload has come, for the user and for the platform."""

import time
from collections.abc import Callable, Iterator

from .package import Content

QUIET_SECONDS = 10


class Progress:
    def __init__(self, label: str, total_bytes: int, show: Callable[[str], None]) -> None:
        self._label, self._show = label, show
        self._total_bytes, self._sent_bytes = max(total_bytes, 1), 0
        self._started = self._shown = time.monotonic()

    @property
    def percent(self) -> int:
        """Short of 100, as the total may be an estimate."""
        return min(99, self._sent_bytes * 100 // self._total_bytes)

    def watching(self, content: Content) -> Content:
        self._total_bytes = max(self._total_bytes, self._sent_bytes + content.size_bytes)

        def pieces() -> Iterator[bytes]:
            for piece in content:
                yield piece
                self._count(len(piece))

        return Content(content.size_bytes, pieces)

    def _count(self, size_bytes: int) -> None:
        self._sent_bytes += size_bytes
        now = time.monotonic()
        if now - self._shown >= QUIET_SECONDS:
            self._shown = now
            sent, total = self._sent_bytes / 2**20, self._total_bytes / 2**20
            rate = sent / (now - self._started)
            self._show(f"{self._label}: {self.percent}% uploaded, {sent:.0f} of {total:.0f} MB at {rate:.1f} MB/s")
