"""The property collector's retrieval, and container views (API reference, PropertyCollector and ViewManager)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyVmomi import VmomiSupport, vim, vmodl

from . import faults, soap
from .inventory import Entity
from .properties import check_readable, declared_type, value_at, value_xml, visible
from .registry import Context, method
from .sessions import Session, SessionObject
from .world import Managed

DEFAULT_PAGE, LARGEST_PAGE = 100, 1000


@dataclass(frozen=True)
class Selected:
    """An object that a filter reached. `target` is None if the filter started from one that does not exist."""

    target: Managed | None
    paths: tuple[str, ...]
    missing_reference: Any = None
    report_missing: bool = False


class Collector(SessionObject):
    type_name = "vmodl.query.PropertyCollector"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pages: dict[str, tuple[list[Selected], int]] = {}
        self.filters: list[Any] = []
        self.version = 0
        self.cancellations = 0
        self.waiters: list[object] = []


class ContainerView(SessionObject):
    type_name = "vim.view.ContainerView"

    def __init__(self, session: Session, container: Entity, kinds: tuple[Any, ...], recursive: bool) -> None:
        super().__init__(session)
        self.container, self.kinds, self.recursive = container, kinds, recursive

    def get_view(self) -> list[Entity]:
        inside = dict.fromkeys(self.container.descendants() if self.recursive else self.container.contents())
        return [entity for entity in inside if not self.kinds or issubclass(entity.kind, self.kinds)]


def collector_of(context: Context, target: Managed) -> Collector:
    """Everybody who uses one login shares its instance of the default collector."""
    if isinstance(target, Collector):
        return target
    session = context.session
    if not isinstance(session.shared_collector, Collector):
        session.shared_collector = Collector(session)
    return session.shared_collector


def reference_xml(tag: str, target: Managed) -> str:
    return f'<{tag} type="{target.kind._wsdlName}">{target.moid}</{tag}>'


class Selection:
    """What one PropertyFilterSpec reaches."""

    def __init__(self, context: Context, spec: Any) -> None:
        self.context, self.spec = context, spec
        self.named: dict[str, Any] = {}
        self.paths_by_type: dict[str, tuple[str, ...] | None] = {}
        if not spec.propSet or not spec.objectSet:
            raise faults.invalid_argument("specSet")
        for wanted in spec.propSet:
            for path in wanted.pathSet:
                declared_type(wanted.type, path, context.version)
        for start in spec.objectSet:
            self._learn(start.selectSet)

    def _learn(self, selections: list[Any]) -> None:
        for selection in selections:
            if isinstance(selection, vmodl.query.PropertyCollector.TraversalSpec):
                declared_type(selection.type, selection.path, self.context.version)
                if selection.name:
                    self.named[selection.name] = selection
                self._learn(selection.selectSet)

    def objects(self, *, report_missing: bool) -> list[Selected]:
        reached: dict[Managed, None] = {}
        missing = []
        followed: set[tuple[Managed, int]] = set()
        for start in self.spec.objectSet:
            try:
                target = visible(self.context, start.obj)
            except vmodl.fault.ManagedObjectNotFound:
                if not report_missing:
                    raise
                paths = [path for wanted in self._wanted(type(start.obj)) for path in wanted.pathSet]
                missing.append(Selected(None, tuple(paths), start.obj, True))
                continue
            if not start.skip:
                reached[target] = None
            self._walk(target, start.selectSet, reached, followed)
        found = ((target, self._paths(target)) for target in reached)
        return [Selected(target, paths, None, report_missing) for target, paths in found if paths is not None] + missing

    def _walk(
        self, origin: Managed, selections: list[Any], reached: dict[Managed, None], followed: set[tuple[Managed, int]]
    ) -> None:
        for selection in selections:
            step = selection if hasattr(selection, "path") else self.named.get(selection.name)
            if step is None:
                raise faults.invalid_argument("selectSet", f"No TraversalSpec is named {selection.name}.")
            if not issubclass(origin.kind, step.type) or (origin, id(step)) in followed:
                continue
            followed.add((origin, id(step)))
            check_readable(self.context, origin, step.path)
            for target in self._targets(value_at(self.context, origin, step.path)):
                if not step.skip:
                    reached[target] = None
                self._walk(target, step.selectSet, reached, followed)

    def _targets(self, value: Any) -> Iterator[Managed]:
        for item in value if isinstance(value, list) else [value]:
            target = self.context.world.lookup(item) if isinstance(item, VmomiSupport.ManagedObject) else item
            if isinstance(target, Managed):
                yield target

    def _wanted(self, kind: Any) -> list[Any]:
        return [wanted for wanted in self.spec.propSet if issubclass(kind, wanted.type)]

    def _paths(self, target: Managed) -> tuple[str, ...] | None:
        if target.type_name not in self.paths_by_type:
            specs = self._wanted(target.kind)
            paths = {path for wanted in specs for path in wanted.pathSet}
            for wanted in specs:
                if wanted.all:
                    paths |= {info.name for info in wanted.type._GetPropertyList() if target.getter(info.name)}
            self.paths_by_type[target.type_name] = tuple(sorted(paths)) if specs else None
        return self.paths_by_type[target.type_name]


def missing_xml(context: Context, path: str, fault: Any) -> str:
    missing = vmodl.query.PropertyCollector.MissingProperty(path=path, fault=fault)
    return soap.element("missingSet", missing, type(missing), context.version)


def _content_xml(context: Context, tag: str, selected: Selected) -> str:
    target = selected.target
    if target is None or not target.exists:
        reference = target.ref if target else selected.missing_reference
        if not selected.report_missing:
            raise faults.not_found(reference)
        gone = "".join(missing_xml(context, path, faults.not_found(reference)) for path in selected.paths or ("",))
        return f"<{tag}>{soap.element('obj', reference, type(reference), context.version)}{gone}</{tag}>"
    found, unreadable = [], []
    for path in selected.paths:
        try:
            check_readable(context, target, path)
        except vim.fault.NoPermission as fault:  # so a dead cookie gets HTTP 200 here (unconfirmed)
            unreadable.append(missing_xml(context, path, fault))
            continue
        if value := value_xml(context, target, path):
            found.append(f"<propSet><name>{path}</name>{value}</propSet>")
    return f"<{tag}>{reference_xml('obj', target)}{''.join(found)}{''.join(unreadable)}</{tag}>"


def _select(context: Context, specs: list[Any]) -> list[Selected]:
    if context.login is None and any(start.selectSet for spec in specs for start in spec.objectSet):
        raise context.world.not_authenticated()
    return [
        selected
        for spec in specs
        for selected in Selection(context, spec).objects(report_missing=bool(spec.reportMissingObjectsInResults))
    ]


def _page(context: Context, collector: Managed, remaining: list[Selected], size: int) -> soap.Xml:
    if not remaining:
        return soap.Xml()
    objects = "".join(_content_xml(context, "objects", selected) for selected in remaining[:size])
    token = ""
    if len(remaining) > size:
        name = str(context.world.count("page"))
        collector_of(context, collector).pages[name] = (remaining[size:], size)
        token = f"<token>{name}</token>"
    return soap.Xml(f"<returnval>{token}{objects}</returnval>")


@method("RetrievePropertiesEx", anonymous=True)
def retrieve_properties_ex(context: Context, collector: Managed, spec_set: list[Any], options: Any) -> soap.Xml:
    if options.maxObjects is not None and options.maxObjects <= 0:
        raise faults.invalid_argument("maxObjects")
    return _page(context, collector, _select(context, spec_set), min(options.maxObjects or DEFAULT_PAGE, LARGEST_PAGE))


@method("ContinueRetrievePropertiesEx")
def continue_retrieve(context: Context, collector: Managed, token: str) -> soap.Xml:
    pending = collector_of(context, collector).pages.pop(token, None)
    if pending is None:
        raise faults.invalid_argument("token")
    return _page(context, collector, *pending)


@method("CancelRetrievePropertiesEx")
def cancel_retrieve(context: Context, collector: Managed, token: str) -> None:
    if collector_of(context, collector).pages.pop(token, None) is None:
        raise faults.invalid_argument("token")


@method("RetrieveProperties", anonymous=True)
def retrieve_properties(context: Context, collector: Managed, spec_set: list[Any]) -> soap.Xml:
    return soap.Xml("".join(_content_xml(context, "returnval", selected) for selected in _select(context, spec_set)))


@method("CreateContainerView")
def create_container_view(
    context: Context, manager: Managed, container: Entity, type: list[Any], recursive: bool
) -> ContainerView:
    containers = (vim.Folder, vim.Datacenter, vim.ComputeResource, vim.ResourcePool, vim.HostSystem)
    if not issubclass(container.kind, containers):
        raise faults.invalid_argument("container")
    return ContainerView(context.session, container, tuple(type), recursive)


@method("DestroyView")
def destroy_view(context: Context, view: ContainerView) -> None:
    view.forget()
