"""Starts and stops the simulations."""

import importlib
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .certificates import Authority
from .estate import PROVIDERS
from .service import Service, Site
from .wire import Wire


class MissingLibrary(Exception):
    """A provider cannot be simulated in this Python."""


@dataclass(frozen=True)
class Lab:
    site: Site
    services: Mapping[str, Service]

    @property
    def wire(self) -> Wire:
        return self.site.wire

    def environment(self) -> dict[str, str]:
        return {name: value for service in self.services.values() for name, value in service.environment().items()}


@contextmanager
def running(
    providers: Sequence[str] = PROVIDERS,
    estate: Mapping[str, Any] | None = None,
    *,
    wire: Wire | None = None,
    task_ms: int = 0,
    extra_vms: int = 0,
) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="spindle-lab-") as directory:
        site = Site(Path(directory), Authority(Path(directory)), wire or Wire(), task_ms / 1000, extra_vms)
        try:
            yield Lab(site, {name: _start(name, site, (estate or {}).get(name) or {}) for name in providers})
        finally:
            for server in site.servers:
                server.stop()


def _start(provider: str, site: Site, section: Mapping[str, Any]) -> Service:
    # Imported on demand, so that a user of one provider needs no other's library.
    try:
        simulation = importlib.import_module(f"{__package__}.{provider}")
    except ModuleNotFoundError as error:
        cure = "Install the collection's requirements.txt there, or leave that provider out."
        raise MissingLibrary(f"{sys.executable} lacks {error.name}, which {provider} needs. {cure}") from error
    service: Service = simulation.start(site, section)
    return service
