"""Brings the LUNs of some hosts to the stated settings: read, plan, apply, read back."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from .._concurrency import errors_of_each
from .._model.errors import Failed, Refused, listing
from . import host_writes
from .facts import Host
from .faults import explained
from .holders import Holders
from .host_paths import read_paths
from .host_plan import (
    HostChange,
    HostStorage,
    LunChange,
    LunWish,
    Rescan,
    SetPathPolicy,
    SetReservation,
    must_see,
    plan_hosts,
    with_names,
)
from .inventory import Inventory
from .luns import Luns
from .survey_luns import canonical_names, read_partitions
from .survey_scope import Scope


class HostLuns:
    def __init__(self, inventory: Inventory, scope: Scope, wishes: Sequence[LunWish]) -> None:
        self._session = inventory.session
        self._scope = scope
        self._stated = wishes
        self._luns = Luns(inventory)
        self._holders = Holders(inventory, self._luns)
        self._storage = HostStorage(scope.hosts, self._luns.by_host)
        self._names: dict[str, str | None] = {}
        self._wishes: list[LunWish] = []
        self.applied: list[HostChange] = []
        self.attempted = False
        self._read(scope.hosts)

    def _read(self, hosts: Sequence[Host]) -> None:
        if not self._stated:
            return
        for host in hosts:
            self._luns.by_host.pop(host.moid, None)
        self._luns.load(host.moid for host in hosts)
        if any(wish.path_policy for wish in self._stated):
            self._storage = replace(self._storage, paths={**self._storage.paths, **read_paths(self._session, hosts)})
        self._names = canonical_names([wish.lun for wish in self._stated], self._luns)
        self._wishes = with_names(self._stated, self._names)

    def plan(self, rescan: bool | None) -> list[HostChange]:
        changes = plan_hosts(self._storage, self._wishes, rescan, self._scope.singled_out)
        self._protect_vmfs({each.lun for each in changes if isinstance(each, SetReservation) and each.reserved})
        if rescan is False:
            self._check_seen()
        return changes

    def _protect_vmfs(self, marked: set[str]) -> None:
        """A host no longer looks for a datastore on a perennially reserved LUN."""
        if marked:
            # Reading the partitions of a LUN that a cluster has reserved can stall.
            self._holders.search_for_luns()
            read_partitions(self._luns, self._scope.hosts, {lun for lun in marked if not self._holders.of(lun)})
        reserving = [wish.lun for wish in self._wishes if wish.perennially_reserved]
        in_use = self._luns.in_use() if reserving else {}
        for lun in reserving:
            if lun in in_use:
                raise Refused(f"The LUN {lun} {in_use[lun]}, so it must not be perennially reserved. Check the id.")

    def _check_seen(self) -> None:
        for wish in self._wishes:
            if hosts := must_see(self._storage, wish, self._scope.singled_out):
                step = "Check the id, and present the LUN there on the array"
                raise Refused(
                    f"The LUN {wish.lun} is not seen by {listing(host.name for host in hosts)}"
                    + (f", even after a rescan. {step}." if self.attempted else f". {step}; then rescan.")
                )

    def unseen(self) -> dict[str, list[Host]]:
        return {wish.lun: hosts for wish in self._wishes if (hosts := self._storage.lacking(wish.lun))}

    def apply(self, changes: Sequence[HostChange]) -> None:
        try:
            if rescans := [each for each in changes if isinstance(each, Rescan)]:
                # A rescan is no task: its reply takes as long as the work, which can be many minutes.
                self._session.stub.wait_for_replies(self._session.timeout_seconds)
                self._on_each_host(rescans, self._rescan)
                self.plan(rescan=False)  # what the rescans found is checked like the rest
            settings = [each for each in changes if isinstance(each, LunChange)]
            self._on_each_host([each for each in settings if self._is_seen(each)], self._set)
        finally:
            done = set(self.applied)
            self.applied = [each for each in changes if each in done]
        if left := plan_hosts(self._storage, self._wishes, False, self._scope.singled_out):
            raise Failed(
                f"vSphere accepted the change of {listing(each.target for each in left)}, but does not show it."
            )

    def _name(self, change: LunChange) -> str:
        """A LUN that no host saw is in the plan as it was written."""
        return self._names.get(change.lun) or change.lun

    def _is_seen(self, change: LunChange) -> bool:
        return self._name(change) in self._storage.luns[change.host.moid]

    def _on_each_host(self, changes: Sequence[HostChange], write: Callable[[Host, list[HostChange]], None]) -> None:
        by_host: dict[Host, list[HostChange]] = {}
        for change in changes:
            by_host.setdefault(change.host, []).append(change)
        if not by_host:
            return
        self.attempted = True
        if errors := list(filter(None, errors_of_each(lambda host: write(host, by_host[host]), by_host))):
            raise Failed(" ".join(map(str, errors)))
        self._read(list(by_host))

    def _rescan(self, host: Host, changes: list[HostChange]) -> None:
        host_writes.rescan(self._session, host)
        self.applied.extend(changes)

    def _set(self, host: Host, changes: list[HostChange]) -> None:
        for reserved in (True, False):
            if marks := [each for each in changes if isinstance(each, SetReservation) and each.reserved is reserved]:
                self._reserve(host, marks, reserved)
        for change in changes:
            if isinstance(change, SetPathPolicy):
                lun = self._storage.luns[host.moid][self._name(change)]
                host_writes.set_policy(self._session, host, lun, self._storage.paths[host.moid, lun.key], change.policy)
                self.applied.append(change)

    def _reserve(self, host: Host, changes: Sequence[SetReservation], reserved: bool) -> None:
        luns = {change: self._storage.luns[host.moid][self._name(change)] for change in changes}
        faults = host_writes.reserve(self._session, host, list(luns.values()), reserved)
        self.applied.extend([change for change, lun in luns.items() if lun.uuid not in faults])
        if failed := [f"{lun.name} ({explained(faults[lun.uuid])})" for lun in luns.values() if lun.uuid in faults]:
            raise Failed(f"{host.name} could not set the perennial reservation of {listing(failed)}.")
