"""The contract between the lab and one provider's simulation, `spindle_lab.<provider>.start(site, section)`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from .certificates import Authority, Identity
from .server import Server
from .wire import Call, Request, Wire


@dataclass
class Site:
    """What the lab lends to a simulation."""

    directory: Path
    authority: Authority
    wire: Wire
    task_seconds: float
    extra_vms: int
    servers: list[Server] = field(default_factory=list)

    def listen(self, provider: str, route: Callable[[Request], Call], identity: Identity | None = None) -> Server:
        server = Server(
            identity or self.authority.issue(f"{provider}-{len(self.servers)}"),
            lambda request: self.wire.carry(provider, request, route(request)),
        )
        self.servers.append(server)
        return server


class Service(Protocol):
    def environment(self) -> dict[str, str]:
        """The provider's ordinary variables: address, login, CA, and default project, zone or VDC."""

    def snapshot(self) -> dict[str, Any]:
        """VMs, disks, records and rules as plain data, free of generated ids and times, to compare two runs."""

    def disk_contents(self) -> dict[str, str]:
        """Every disk that exists, by its `source`, with a token that stands for its data: unique, and never changed."""

    def open_sessions(self) -> int:
        """Logins that were not logged out."""

    def settle(self) -> None:
        """Return once no task is running."""
