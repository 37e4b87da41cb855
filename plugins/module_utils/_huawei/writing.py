"""One write, carried through: past a lost reply, past somebody else's job, and until a read shows it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .._model.errors import Failed
from .._waiting import polling
from .client import Call, Client, Json
from .errors import Rejected
from .inventory import Inventory, server_busy, volume_busy

CLASHES_AT_MOST = 3
_CLASHES = ("Ecs.0100", "Ecs.0103", "EVS.2409")  # the server is busy; the volume is; a snapshot is being taken


@dataclass(frozen=True)
class Sighting:
    """The server and the volume of a write. One that is gone, or that the write is not about, is empty."""

    server: Json
    volume: Json

    @property
    def busy(self) -> bool:
        return bool((self.server and server_busy(self.server)) or (self.volume and volume_busy(self.volume)))


@dataclass(frozen=True)
class Write:
    call: Call
    shown: Callable[[Sighting], bool]
    server_id: str | None = None
    volume_id: str | None = None
    job_seconds: float | None = None


class Writer:
    def __init__(self, client: Client, inventory: Inventory) -> None:
        self.client = client
        self.inventory = inventory

    def carry_out(self, write: Write) -> None:
        """A call that was sent again fails if the first one worked, so an error counts only if nothing shows."""
        clashes = 0
        for _attempt in self._polling(f"a turn to {write.call.what}"):
            try:
                self.client.complete(write.call, write.job_seconds)
                break
            except Rejected as error:
                if error.denied:
                    raise
                seen, waited = self._once_idle(write)
                if write.shown(seen):
                    return
                if write.server_id and not seen.server:
                    raise Failed(f"{error} The server no longer exists.") from error
                clashes += not waited
                if not waited and (error.code not in _CLASHES or clashes > CLASHES_AT_MOST):
                    raise
        for _attempt in self._polling(f"the result of the job to {write.call.what}"):
            seen = self._look(write)
            if write.shown(seen):
                return
            if write.server_id and not seen.server:
                raise Failed(f"The server was deleted during the job to {write.call.what}.")

    def _once_idle(self, write: Write) -> tuple[Sighting, bool]:
        for looks, _attempt in enumerate(self._polling(f"another job to end, to {write.call.what}")):
            seen, waited = self._look(write), looks > 0
            if not seen.busy:
                break
        return seen, waited

    def _look(self, write: Write) -> Sighting:
        server = self.inventory.server(write.server_id) if write.server_id else None
        volume = self.inventory.volume(write.volume_id) if write.volume_id else None
        return Sighting(server or {}, volume or {})

    def _polling(self, what: str) -> Iterator[None]:
        return polling(what, self.client.timeout_seconds)
