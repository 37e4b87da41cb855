"""The state of one server: its managed objects, its lock and its clock."""

from __future__ import annotations

import datetime
import re
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from pyVmomi import VmomiSupport, vim

from ..service import Site
from . import faults

if TYPE_CHECKING:
    from .inventory import Folder
    from .luns import Presentation
    from .machine import Vm
    from .sessions import Session

Kind = TypeVar("Kind", bound="Managed")

API_VERSIONS = {
    "6.7.3": "vim.version.version15",
    "7.0.3": "vim.version.v7_0_3_0",
    "8.0.2": "vim.version.v8_0_2_0",
    "8.0.3": "vim.version.v8_0_3_0",
    "9.0.0": "vim.version.v9_0_0_0",
}
_NEWEST_HARDWARE = {"6.7.3": 15, "7.0.3": 19, "8.0.2": 21, "8.0.3": 21, "9.0.0": 22}
EPOCH = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)


@cache
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])([A-Z])", r"_\1", name).lower()


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


class Managed:
    """A managed object. The method `get_foo_bar` gives its property `fooBar`."""

    type_name: str  # such as vim.Folder
    cached: ClassVar[frozenset[str]] = frozenset()  # properties that keep their value until `touch`
    views: ClassVar[dict[str, Callable[[Any], Any]]] = {}  # properties that other modules add, by name

    def __init__(self, world: World, moid: str, type_name: str | None = None) -> None:
        if type_name:
            self.type_name = type_name
        self.world = world
        self.moid = moid
        self.memo: dict[Any, Any] = {}
        self.busy_until = 0.0
        self.tasks: list[Any] = []
        world.objects[_key(self.type_name, moid)] = self

    @property
    def kind(self) -> Any:
        return _vmodl_type(self.type_name)

    @cached_property
    def ref(self) -> Any:
        return self.kind(self.moid)

    @property
    def exists(self) -> bool:
        return _key(self.type_name, self.moid) in self.world.objects

    def getter(self, name: str) -> Callable[[], Any] | None:
        if name in self.views:
            return partial(self.views[name], self)
        return getattr(self, f"get_{snake_case(name)}", None)

    def read(self, name: str) -> Any:
        if name in self.memo:
            return self.memo[name]
        getter = self.getter(name)
        if getter is None:
            raise faults.not_modelled(f"the property {self.type_name}.{name}")
        value = getter()
        if name in self.cached:
            self.memo[name] = value
        return value

    def touch(self) -> None:
        self.memo.clear()

    def check_available(self, method: str) -> None:
        """Raise a fault if the object cannot take this write now."""

    def forget(self) -> None:
        self.world.objects.pop(_key(self.type_name, self.moid), None)


@cache
def _vmodl_type(name: str) -> Any:
    return VmomiSupport.GetVmodlType(name)


def _key(type_name: str, moid: str) -> str:
    return f"pbm:{moid}" if type_name.startswith("pbm.") else moid  # both APIs have a ServiceInstance


def references(value: Any) -> Any:
    """`value` with the lab's objects replaced by references to them."""
    if isinstance(value, Managed):
        return value.ref
    if type(value) is list:
        return [references(item) for item in value]
    return value


class World:
    root: Folder
    content: Any  # vim.ServiceInstanceContent
    url: str

    def __init__(self, site: Site, estate: dict[str, Any]) -> None:
        self.site = site
        self.estate = estate
        self.standalone: bool = estate["standalone"]
        self.version = API_VERSIONS[estate["api_version"]]
        self.newest_hardware = _NEWEST_HARDWARE[estate["api_version"]]
        self.lock = threading.Condition()  # guards all state; notified after every change
        self.objects: dict[str, Managed] = {}
        self.sessions: dict[str, Session] = {}
        self.fabric: dict[str, Presentation] = {}  # the array's LUNs, by canonical name
        self.vms_by_uuid: dict[tuple[bool, str], list[Vm]] = {}  # keyed by (is an instance UUID, UUID)
        self.denied: set[str] = set()  # privileges that the user lacks
        self._counts: Counter[str] = Counter()
        self._pending = 0

    def count(self, series: str) -> int:
        self._counts[series] += 1
        return self._counts[series]

    def new_moid(self, prefix: str) -> str:
        return f"{prefix}{self.count(prefix)}"

    def new_uuid(self, seed: str) -> str:
        """Unique in this lab, and the same in every run whatever the order of concurrent tasks."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{seed}#{self.count(f'uuid {seed}')}"))

    def at_least(self, api_version: str) -> bool:
        return bool(self.estate["api_version"] >= api_version)

    def lookup(self, reference: Any) -> Managed | None:
        found = self.objects.get(_key(type(reference).__name__, reference._moId))
        return found if found and issubclass(found.kind, type(reference)) else None

    def get(self, reference: Any, kind: type[Kind]) -> Kind:
        found = self.lookup(reference)
        if found is None:
            raise faults.not_found(reference)
        if not isinstance(found, kind):
            raise faults.invalid_argument(reference._moId, f"A {found.type_name} is not expected here.")
        return found

    def every(self, kind: type[Kind]) -> Iterator[Kind]:
        return (found for found in list(self.objects.values()) if isinstance(found, kind))

    def not_authenticated(self) -> Any:
        message = "The session is not authenticated."
        return vim.fault.NotAuthenticated(msg=message, object=self.root.ref, privilegeId="System.View")

    def require(self, privilege: str | None, target: Managed) -> None:
        if privilege in self.denied:
            message = "Permission to perform this operation was denied."
            raise vim.fault.NoPermission(msg=message, object=target.ref, privilegeId=privilege)

    def later(self, seconds: float, work: Callable[[], None]) -> None:
        """Do `work` under the lock after a delay, or now if there is none. `settle` waits for it."""

        def run() -> None:
            with self.lock:
                try:
                    work()
                finally:
                    self._pending -= 1
                    self.lock.notify_all()

        self._pending += 1
        if seconds > 0:
            timer = threading.Timer(seconds, run)
            timer.daemon = True
            timer.start()
        else:
            run()

    def settle(self) -> None:
        with self.lock:
            self.lock.wait_for(lambda: not self._pending)
