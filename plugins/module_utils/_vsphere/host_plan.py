"""Which hosts to rescan, and which of their LUN settings to change. Pure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._model.changes import Change
from .._model.errors import Refused, listing, unknown
from .._model.spelling import plain
from .facts import Host, Lun
from .lun_ids import could_be_lun

# The names of each policy in ESXi's two multipathing plug-ins (HostMultipathInfoLogicalUnitPolicy).
NATIVE_POLICIES = {"round_robin": "VMW_PSP_RR", "most_recently_used": "VMW_PSP_MRU", "fixed": "VMW_PSP_FIXED"}
HPP_POLICIES = {"round_robin": "LB-RR", "fixed": "FIXED"}
_OUR_NAMES = {theirs: ours for names in (NATIVE_POLICIES, HPP_POLICIES) for ours, theirs in names.items()}


def parse_policy(text: str) -> str:
    def short(name: str) -> str:
        return plain(name).removeprefix("vmwpsp")

    known = {short(name): ours for theirs, ours in _OUR_NAMES.items() for name in (theirs, ours)}
    if short(text) not in known:
        raise unknown("path policy", text, NATIVE_POLICIES)
    return known[short(text)]


@dataclass(frozen=True)
class Paths:
    """One host's paths to one LUN."""

    id: str
    wire_policy: str
    count: int
    working: tuple[str, ...]  # the active ones first

    @property
    def policy(self) -> str:
        return _OUR_NAMES.get(self.wire_policy, self.wire_policy)

    @property
    def hpp(self) -> bool:
        return self.wire_policy == "FIXED" or self.wire_policy.startswith("LB-")


@dataclass(frozen=True)
class LunWish:
    lun: str
    perennially_reserved: bool | None = None
    path_policy: str | None = None


@dataclass(frozen=True)
class HostStorage:
    """What was read of the task's hosts."""

    hosts: Sequence[Host]
    luns: Mapping[str, Mapping[str, Lun]]  # by host and name
    paths: Mapping[tuple[str, str], Paths] = field(default_factory=dict)  # by host and the LUN's key

    def lacking(self, lun: str) -> list[Host]:
        return [host for host in self.hosts if lun not in self.luns[host.moid]]


@dataclass(frozen=True)
class HostChange(Change):
    host: Host


@dataclass(frozen=True)
class Rescan(HostChange):
    sought: tuple[str, ...]
    action = "rescan"

    @property
    def target(self) -> str:
        return self.host.name

    @property
    def detail(self) -> str:
        return f"look for {listing(self.sought)}" if self.sought else "all adapters"


@dataclass(frozen=True)
class LunChange(HostChange):
    lun: str
    after_rescan: bool

    @property
    def target(self) -> str:
        return f"{self.lun} on {self.host.name}"

    def _words(self, setting: str) -> str:
        return f"{setting}, if the rescan finds it" if self.after_rescan else setting


@dataclass(frozen=True)
class SetReservation(LunChange):
    reserved: bool
    action = "set_reservation"

    @property
    def detail(self) -> str:
        return self._words("perennially reserved" if self.reserved else "not perennially reserved")


@dataclass(frozen=True)
class SetPathPolicy(LunChange):
    before: str | None
    policy: str
    action = "set_path_policy"

    @property
    def detail(self) -> str:
        return self._words(f"{self.before} -> {self.policy}" if self.before else self.policy)


def with_names(wishes: Iterable[LunWish], names: Mapping[str, str | None]) -> list[LunWish]:
    """Each LUN under its canonical name. One that is not known yet stays as it was written."""
    named: dict[str, LunWish] = {}
    for wish in wishes:
        if not names[wish.lun] and not could_be_lun(wish.lun):
            raise Refused(f"'{wish.lun}' is not the id of a LUN. Write it like naa.6000d31000000000…; see lun_info.")
        name = names[wish.lun] or wish.lun
        if named.setdefault(name, replace(wish, lun=name)) != replace(wish, lun=name):
            raise Refused(f"Two entries of 'luns' mean {name}, with different settings. Keep one.")
    return list(named.values())


def plan_hosts(
    storage: HostStorage, wishes: Sequence[LunWish], rescan: bool | None, singled_out: frozenset[str]
) -> list[HostChange]:
    """Rescans come first."""
    sought: dict[Host, list[str]] = {host: [] for host in storage.hosts} if rescan else {}
    for wish in wishes if rescan is not False else ():
        if rescan or must_see(storage, wish, singled_out) or any(_settings(storage, wish)):
            for host in storage.lacking(wish.lun):
                sought.setdefault(host, []).append(wish.lun)
    rescans = [Rescan(None, host, tuple(sought[host])) for host in storage.hosts if host in sought]
    settings = [change for wish in wishes for change in _settings(storage, wish)]
    later = [
        change
        for wish in wishes
        for host in storage.hosts
        if wish.lun in sought.get(host, ())
        for change in _later(host, wish)
    ]
    return [*rescans, *settings, *later]


def must_see(storage: HostStorage, wish: LunWish, singled_out: frozenset[str]) -> list[Host]:
    """The hosts whose lack of the LUN fails the task.

    A LUN may be presented to only a part of a cluster. If that called for a rescan, no run would ever be the last.
    """
    lacking = storage.lacking(wish.lun)
    if singled_out:
        return [host for host in lacking if host.moid in singled_out]
    return lacking if len(lacking) == len(storage.hosts) or wish == LunWish(wish.lun) else []


def _settings(storage: HostStorage, wish: LunWish) -> Iterator[LunChange]:
    for host in storage.hosts:
        lun = storage.luns[host.moid].get(wish.lun)
        if lun is None:
            continue
        if wish.perennially_reserved not in (None, lun.perennially_reserved):
            if wish.perennially_reserved and lun.unusable:
                raise Refused(f"On {host.name}, the LUN {lun.name} {lun.unusable}, so it cannot be reserved.")
            yield SetReservation(None, host, lun.name, False, bool(wish.perennially_reserved))
        if wish.path_policy:
            yield from _policy(host, lun, storage.paths.get((host.moid, lun.key)), wish.path_policy)


def _policy(host: Host, lun: Lun, paths: Paths | None, policy: str) -> Iterator[LunChange]:
    if paths and paths.policy == policy:
        return
    if not paths or not paths.working:
        raise Refused(f"{host.name} has no working path to {lun.name}. Repair its paths first.")
    if paths.hpp and policy not in HPP_POLICIES:
        raise Refused(f"{host.name} reaches {lun.name} through HPP, which offers only {listing(HPP_POLICIES)}.")
    yield SetPathPolicy(None, host, lun.name, False, paths.policy, policy)


def _later(host: Host, wish: LunWish) -> Iterator[LunChange]:
    if wish.perennially_reserved is not None:
        yield SetReservation(None, host, wish.lun, True, wish.perennially_reserved)
    if wish.path_policy:
        yield SetPathPolicy(None, host, wish.lun, True, None, wish.path_policy)
