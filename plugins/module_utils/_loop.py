"""What the items of one loop share. A task without a loop is a loop of one."""

from collections.abc import Callable, Hashable
from typing import Protocol, TypeVar, cast


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)


class Loop:
    def __init__(self) -> None:
        self.rejected: set[Hashable] = set()  # credentials, which further tries could lock
        self._held: tuple[Hashable, Closable] | None = None

    def login(self, key: Hashable, log_in: Callable[[], C]) -> C:
        """The last item's, if its key is the same. Only one is kept, as a loop can visit hundreds of servers."""
        if self._held is None or self._held[0] != key:
            self.close()
            self._held = key, log_in()
        return cast(C, self._held[1])

    def close(self) -> None:
        held, self._held = self._held, None
        if held:
            held[1].close()
