"""Each host's paths to its LUNs. This is the largest part of a host's storage data, so it is read only on demand."""

from collections.abc import Iterable
from typing import Any

from pyVmomi import vim

from .facts import Host
from .host_plan import Paths
from .session import Session

_MULTIPATHING = "config.storageDevice.multipathInfo"


def read_paths(session: Session, hosts: Iterable[Host]) -> dict[tuple[str, str], Paths]:
    """By the host's moid and the LUN's key."""
    references = session.references(vim.HostSystem, (host.moid for host in hosts))
    found = session.retrieve(references, {vim.HostSystem: [_MULTIPATHING]})
    return {
        (host["self"]._moId, unit.lun): _paths(unit)
        for host in found
        if host.get(_MULTIPATHING)
        for unit in host[_MULTIPATHING].lun
    }


def _paths(unit: Any) -> Paths:
    working = [path for path in unit.path if path.pathState in ("active", "standby")]
    working.sort(key=lambda path: path.pathState != "active")
    return Paths(unit.id, unit.policy.policy, len(unit.path), tuple(path.name for path in working))
