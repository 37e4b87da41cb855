"""A login to vCenter or ESXi: reading properties in bulk, and waiting by long poll."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from pyVmomi import vim, vmodl

from .._model.errors import Failed, Refused, SpindleError
from .._waiting import timed_out
from .faults import trying
from .transport import Stub, tls_context

PAGE_SIZE = 1000
READS_AT_ONCE = 16
LONG_POLL_SECONDS = 60

Collector = vmodl.query.PropertyCollector
Properties = dict[str, Any]  # by path, with the object itself under "self"
T = TypeVar("T")
R = TypeVar("R")


def follow(kind: Any, path: str, *onward: Any, repeat: bool = False) -> Any:
    """A traversal along one property, then along `onward`; with `repeat`, along itself too."""
    name = f"{kind.__name__}.{path}"
    again = [Collector.SelectionSpec(name=name)] if repeat else []
    return Collector.TraversalSpec(name=name, type=kind, path=path, skip=False, selectSet=[*again, *onward])


def each_at_once(read: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For reads that have no bulk form."""
    with ThreadPoolExecutor(READS_AT_ONCE) as pool:
        return list(pool.map(read, items))


class Session:
    def __init__(self, options: Mapping[str, Any]) -> None:
        for option, variable in (("hostname", "HOST"), ("username", "USER"), ("password", "PASSWORD")):
            if not options[option]:
                raise Refused(f"vSphere needs '{option}'. Give it to the task, or set VMWARE_{variable}.")
        self.options = options
        self.timeout_seconds: int = options["timeout"]
        self.context = tls_context(options)
        self.stub = Stub(options, self.context)
        self.stub.negotiate()
        self._login_lock = threading.Lock()
        with trying("open a session"):
            self.content = vim.ServiceInstance("ServiceInstance", self.stub).RetrieveContent()
            self._log_in()
        self.stub.log_in_again = self._log_in_again

    @property
    def standalone(self) -> bool:
        return bool(self.content.about.apiType == "HostAgent")

    def _log_in(self) -> None:
        try:
            self.content.sessionManager.Login(self.options["username"], self.options["password"])
        except vim.fault.InvalidLogin as fault:
            self.stub.log_in_again = None  # further tries could lock the account
            raise Failed(
                f"{self.stub.name} rejected the login of {self.options['username']}. Check the password."
            ) from fault

    def _log_in_again(self) -> None:
        expired = self.stub.cookie
        with self._login_lock:
            if self.stub.cookie == expired and self.stub.log_in_again:
                self._log_in()

    def close(self) -> None:
        with suppress(SpindleError, vmodl.MethodFault):
            self.content.sessionManager.Logout()
        self.stub.DropConnections()

    def reference(self, kind: Any, moid: str) -> Any:
        return kind(moid, self.stub)

    def retrieve(
        self, objects: Iterable[Any], paths: Mapping[Any, Sequence[str]], *traversals: Any
    ) -> list[Properties]:
        """Properties, by type, of these objects and of those that the traversals reach. Vanished ones are left out."""
        starts = [Collector.ObjectSpec(obj=each, skip=False, selectSet=list(traversals)) for each in objects]
        if not starts:
            return []
        spec = _filter(starts, paths)
        try:
            return list(self._pages(spec))
        except vim.fault.NotAuthenticated:  # it can arrive inside a successful reply
            self._log_in_again()
            return list(self._pages(spec))

    def _pages(self, spec: Any) -> Iterator[Properties]:
        collector = self.content.propertyCollector
        page = collector.RetrievePropertiesEx([spec], Collector.RetrieveOptions(maxObjects=PAGE_SIZE))
        while page:
            for each in page.objects:
                faults = [missing.fault for missing in each.missingSet]
                if any(isinstance(fault, vmodl.fault.ManagedObjectNotFound) for fault in faults):
                    continue
                # A hidden property must not pass for an empty one. Names and parents of hidden objects can be missed.
                for missing in each.missingSet:
                    if isinstance(missing.fault, vim.fault.NotAuthenticated) or missing.path not in ("name", "parent"):
                        raise missing.fault
                yield {"self": each.obj, **{entry.name: entry.val for entry in each.propSet}}
            page = collector.ContinueRetrievePropertiesEx(page.token) if page.token else None

    def properties(self, managed_object: Any, *paths: str) -> Properties:
        found = self.retrieve([managed_object], {type(managed_object): paths})
        if not found:
            raise vmodl.fault.ManagedObjectNotFound(obj=managed_object, msg=f"{managed_object._moId} no longer exists.")
        return found[0]

    def scan(self, kind: Any, paths: Sequence[str], container: Any = None) -> list[Properties]:
        """Every object of a type. The view goes with the session."""
        for _attempt in range(2):
            view = self.content.viewManager.CreateContainerView(container or self.content.rootFolder, [kind], True)
            cookie = self.stub.cookie
            found = self.retrieve([view], {kind: paths}, follow(vim.view.ContainerView, "view"))
            if self.stub.cookie == cookie:  # or else the view went with an expired login, and reads as empty
                return [each for each in found if isinstance(each["self"], kind)]
        raise Failed(f"The login to {self.stub.name} keeps expiring. It is safe to run the task again.")

    def wait(self, task: Any) -> Any:
        """A task's result. Its fault is raised."""
        paths = ("info.state", "info.error", "info.result")
        info = self.watch(task, paths, lambda now: now.get("info.state") in ("success", "error"), f"task {task._moId}")
        if info["info.state"] == "error":
            raise info["info.error"]
        return info.get("info.result")

    def watch(
        self,
        managed_object: Any,
        paths: Sequence[str],
        done: Callable[[Properties], object],
        what: str,
        timeout_seconds: float | None = None,
    ) -> Properties:
        """Return the object's properties once they satisfy `done`."""
        timeout_seconds = self.timeout_seconds if timeout_seconds is None else timeout_seconds
        deadline = time.monotonic() + timeout_seconds
        while time.monotonic() < deadline:
            cookie = self.stub.cookie
            try:
                if now := self._poll(managed_object, paths, done, deadline):
                    return now
            except vmodl.fault.ManagedObjectNotFound:
                if self.stub.cookie == cookie:  # or else the collector went with an expired login
                    raise
        raise timed_out(what, timeout_seconds)

    def _poll(
        self, managed_object: Any, paths: Sequence[str], done: Callable[[Properties], object], deadline: float
    ) -> Properties | None:
        # Waits on one collector are served one by one, so each has its own.
        collector = self.content.propertyCollector.CreatePropertyCollector()
        collector.CreateFilter(
            _filter([Collector.ObjectSpec(obj=managed_object)], {type(managed_object): paths}), False
        )
        now: Properties = {"self": managed_object}
        version = ""
        while (left := deadline - time.monotonic()) > 0:
            seconds = math.ceil(min(left, self.stub.read_seconds, LONG_POLL_SECONDS))
            if updates := collector.WaitForUpdatesEx(version, Collector.WaitOptions(maxWaitSeconds=seconds)):
                version = updates.version
                for update in (update for each in updates.filterSet for update in each.objectSet):
                    if update.kind == "leave":
                        raise vmodl.fault.ManagedObjectNotFound(obj=managed_object, msg="It vanished.")
                    now |= {change.name: change.val for change in update.changeSet}
                if done(now):
                    with suppress(SpindleError, vmodl.MethodFault):
                        collector.DestroyPropertyCollector()
                    return now
        return None


def _filter(starts: list[Any], paths: Mapping[Any, Sequence[str]]) -> Any:
    wanted = [Collector.PropertySpec(type=kind, pathSet=list(each)) for kind, each in paths.items()]
    return Collector.FilterSpec(objectSet=starts, propSet=wanted, reportMissingObjectsInResults=True)
