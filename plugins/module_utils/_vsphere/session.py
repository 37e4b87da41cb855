"""One task's use of a login: reading properties in bulk, and waiting by long poll."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, tostring

from pyVmomi import SoapAdapter, vim, vmodl

from .._model.errors import Failed, SpindleError
from .._waiting import timed_out
from .login import logged_in
from .skimming import children, text

PAGE_SIZE = 1000
HOSTS_A_PAGE = 16  # one host's LUN list can take megabytes
LONG_POLL_SECONDS = 60

Collector = vmodl.query.PropertyCollector
Properties = dict[str, Any]  # by path, with the object itself under "self"
Skimmed = tuple[str, Element]  # an object's moid, and one of its properties
Paths = Mapping[Any, Sequence[str]]  # by the type of object
T = TypeVar("T")


def follow(kind: Any, path: str, *onward: Any, repeat: bool = False) -> Any:
    """A traversal along one property, then along `onward`; with `repeat`, along itself too."""
    name = f"{kind.__name__}.{path}"
    again = [Collector.SelectionSpec(name=name)] if repeat else []
    return Collector.TraversalSpec(name=name, type=kind, path=path, skip=False, selectSet=[*again, *onward])


class Session:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        self.timeout_seconds: int = options["timeout"]
        self._login = logged_in(options)
        self.context, self.stub, self.content = self._login.context, self._login.stub, self._login.content
        self.recent_names = self._login.recent_names

    @property
    def standalone(self) -> bool:
        return bool(self.content.about.apiType == "HostAgent")

    def reference(self, kind: Any, moid: str) -> Any:
        return kind(moid, self.stub)

    def references(self, kind: Any, moids: Iterable[str]) -> list[Any]:
        return [self.reference(kind, moid) for moid in moids]

    def retrieve(self, objects: Iterable[Any], paths: Paths, *traversals: Any) -> list[Properties]:
        """Properties, by type, of these objects and of those that the traversals reach. Vanished ones are left out."""
        return self._collect(self._decoded, objects, paths, traversals)

    def skim(
        self, objects: Iterable[Any], kind: Any, path: str, pick: Callable[[Element], T], *traversals: Any
    ) -> dict[str, T]:
        """Likewise for long replies: what `pick` takes from the XML of one property, by moid, where it is set."""

        page_size = HOSTS_A_PAGE if kind is vim.HostSystem else PAGE_SIZE

        def picked(spec: Any) -> Iterator[tuple[str, T]]:
            return ((moid, pick(value)) for moid, value in self._skimmed(spec, page_size))

        return dict(self._collect(picked, objects, {kind: [path]}, traversals))

    def _collect(
        self, read: Callable[[Any], Iterable[T]], objects: Iterable[Any], paths: Paths, traversals: Sequence[Any]
    ) -> list[T]:
        starts = [Collector.ObjectSpec(obj=each, skip=False, selectSet=list(traversals)) for each in objects]
        if not starts:
            return []
        spec = _filter(starts, paths)
        try:
            return list(read(spec))
        except vim.fault.NotAuthenticated:  # it can arrive inside a successful reply
            self._login.renew()
            return list(read(spec))

    def _decoded(self, spec: Any) -> Iterator[Properties]:
        collector = self.content.propertyCollector
        page = collector.RetrievePropertiesEx([spec], Collector.RetrieveOptions(maxObjects=PAGE_SIZE))
        while page:
            for each in page.objects:
                if _is_readable(each.missingSet):
                    yield {"self": each.obj, **{entry.name: entry.val for entry in each.propSet}}
            page = collector.ContinueRetrievePropertiesEx(page.token) if page.token else None

    def _skimmed(self, spec: Any, page_size: int) -> Iterator[Skimmed]:
        invoke = partial(self.stub.invoke_for_xml, self.content.propertyCollector)
        reply = invoke("RetrievePropertiesEx", [spec], Collector.RetrieveOptions(maxObjects=page_size))
        while pages := children(reply, "returnval"):
            for each in children(pages[0], "objects"):
                if _is_readable(list(map(self._missing, children(each, "missingSet")))):
                    values = (value for entry in children(each, "propSet") for value in children(entry, "val"))
                    yield from ((text(each, "obj"), value) for value in values)
            if not (token := text(pages[0], "token")):
                return
            reply = invoke("ContinueRetrievePropertiesEx", token)

    def _missing(self, element: Element) -> Any:
        return SoapAdapter.Deserialize(tostring(element), Collector.MissingProperty, self.stub)

    def properties(self, managed_object: Any, *paths: str) -> Properties:
        found = self.retrieve([managed_object], {type(managed_object): paths})
        if not found:
            raise vmodl.fault.ManagedObjectNotFound(obj=managed_object, msg=f"{managed_object._moId} no longer exists.")
        return found[0]

    def scan(self, kind: Any, paths: Sequence[str], container: Any = None) -> list[Properties]:
        """Every object of a type."""
        found = self._through_view(kind, container, lambda view, down: self.retrieve([view], {kind: paths}, down))
        return [each for each in found if isinstance(each["self"], kind)]

    def skim_all(self, kind: Any, path: str, pick: Callable[[Element], T], container: Any = None) -> dict[str, T]:
        return self._through_view(kind, container, lambda view, down: self.skim([view], kind, path, pick, down))

    def _through_view(self, kind: Any, container: Any, read: Callable[[Any, Any], T]) -> T:
        for _attempt in range(2):
            view = self.content.viewManager.CreateContainerView(container or self.content.rootFolder, [kind], True)
            self._login.views.append(view)
            cookie = self.stub.cookie
            found = read(view, follow(vim.view.ContainerView, "view"))
            if self.stub.cookie == cookie:  # or else the view went with an expired login, and reads as empty
                return found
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


def _is_readable(missing_properties: Sequence[Any]) -> bool:
    """False for an object that has vanished."""
    if any(isinstance(each.fault, vmodl.fault.ManagedObjectNotFound) for each in missing_properties):
        return False
    # A hidden property must not pass for an empty one. Names and parents of hidden objects can be missed.
    for missing in missing_properties:
        if isinstance(missing.fault, vim.fault.NotAuthenticated) or missing.path not in ("name", "parent"):
            raise missing.fault
    return True


def _filter(starts: list[Any], paths: Paths) -> Any:
    wanted = [Collector.PropertySpec(type=kind, pathSet=list(each)) for kind, each in paths.items()]
    return Collector.FilterSpec(objectSet=starts, propSet=wanted, reportMissingObjectsInResults=True)
