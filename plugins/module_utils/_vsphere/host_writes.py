"""Rescans and LUN settings, on one host."""

from collections.abc import Sequence
from typing import Any

from pyVmomi import vim

from .facts import Host, Lun
from .faults import trying
from .host_plan import HPP_POLICIES, NATIVE_POLICIES, Paths
from .session import Session

Multipath = vim.host.MultipathInfo


def _storage_system(session: Session, host: Host) -> Any:
    return session.reference(vim.host.StorageSystem, str(host.storage_system))


def rescan(session: Session, host: Host) -> None:
    with trying(f"rescan {host.name}"):
        _storage_system(session, host).RescanAllHba()


def reserve(session: Session, host: Host, luns: Sequence[Lun], reserved: bool) -> dict[str, Any]:
    """The task succeeds even if single LUNs fail. Return their faults, by the LUN's uuid."""
    with trying(f"set the perennial reservations of {host.name}"):
        task = _storage_system(session, host).MarkPerenniallyReservedEx_Task([lun.uuid for lun in luns], reserved)
        return {each.key: each.fault for each in session.wait(task) or () if each.fault}


def set_policy(session: Session, host: Host, lun: Lun, paths: Paths, policy: str) -> None:
    system = _storage_system(session, host)
    with trying(f"set the path policy of {lun.name} on {host.name}"):
        if paths.hpp:
            path = paths.working[0] if policy == "fixed" else None  # or ESXi would pick any
            hpp = Multipath.HppLogicalUnitPolicy(policy=HPP_POLICIES[policy], path=path)
            system.UpdateHppMultipathLunPolicy(paths.id, hpp)
        elif policy == "fixed":
            fixed = Multipath.FixedLogicalUnitPolicy(policy=NATIVE_POLICIES[policy], prefer=paths.working[0])
            system.SetMultipathLunPolicy(paths.id, fixed)
        else:
            system.SetMultipathLunPolicy(paths.id, Multipath.LogicalUnitPolicy(policy=NATIVE_POLICIES[policy]))
