"""Filters and long polls (API reference, PropertyCollector.WaitForUpdatesEx)."""

import time
from typing import Any

from pyVmomi import vim, vmodl

from . import faults, soap
from .collector import DEFAULT_PAGE, LARGEST_PAGE, Collector, Selection, collector_of, missing_xml, reference_xml
from .properties import check_readable, value_xml
from .registry import Context, method
from .sessions import SessionObject
from .world import Managed


class Filter(SessionObject):
    type_name = "vmodl.query.PropertyCollector.Filter"

    def __init__(self, collector: Collector, selection: Selection) -> None:
        super().__init__(collector.session)
        self.collector, self.selection = collector, selection
        self.reported: dict[Managed, dict[str, str]] = {}
        self.reported_missing: set[str] = set()
        collector.filters.append(self)

    def forget(self) -> None:
        super().forget()
        self.collector.filters = [other for other in self.collector.filters if other is not self]

    def updates(self, context: Context, limit: int) -> list[str]:
        """At most `limit` changes since the last report, as XML. They count as reported."""
        selection = self.selection.objects(report_missing=True)
        present = {selected.target: selected.paths for selected in selection if selected.target}
        updates = []
        for target in [target for target in self.reported if target not in present][:limit]:
            del self.reported[target]
            self.reported_missing.add(target.moid)
            updates.append(f"<objectSet><kind>leave</kind>{reference_xml('obj', target)}</objectSet>")
        for target, paths in present.items():
            if len(updates) < limit and (update := self._object_update(context, target, paths)):
                updates.append(update)
        for reference in [selected.missing_reference for selected in selection if selected.target is None]:
            if len(updates) < limit and reference._moId not in self.reported_missing:
                self.reported_missing.add(reference._moId)
                missing = vmodl.query.PropertyCollector.MissingObject(obj=reference, fault=faults.not_found(reference))
                updates.append(soap.element("missingSet", missing, type(missing), context.version))
        return updates

    def _object_update(self, context: Context, target: Managed, paths: tuple[str, ...]) -> str:
        values, unreadable = {}, ""
        for path in paths:
            try:
                check_readable(context, target, path)
                values[path] = value_xml(context, target, path)
            except vim.fault.NoPermission as fault:
                unreadable += missing_xml(context, path, fault)
        before = self.reported.get(target)
        if values == before:
            return ""
        self.reported[target] = values
        changes = "".join(
            f"<changeSet><name>{path}</name><op>assign</op>{value}</changeSet>"
            for path, value in values.items()
            if before is None or before.get(path) != value
        )
        kind = "enter" if before is None else "modify"
        return f"<objectSet><kind>{kind}</kind>{reference_xml('obj', target)}{changes}{unreadable}</objectSet>"


@method("CreatePropertyCollector")
def create_collector(context: Context, collector: Managed) -> Collector:
    return Collector(context.session)


@method("DestroyPropertyCollector")
def destroy_collector(context: Context, collector: Managed) -> None:
    if not isinstance(collector, Collector):
        raise faults.not_supported("The default collector cannot be destroyed.")
    for owned in [*collector.filters, collector]:
        owned.forget()
    cancel_wait(context, collector)


@method("CreateFilter")
def create_filter(context: Context, collector: Managed, spec: Any) -> Filter:
    selection = Selection(context, spec)
    selection.objects(report_missing=bool(spec.reportMissingObjectsInResults))
    context.world.lock.notify_all()
    return Filter(collector_of(context, collector), selection)


@method("DestroyPropertyFilter")
def destroy_filter(context: Context, target: Filter) -> None:
    target.forget()


@method("CancelWaitForUpdates")
def cancel_wait(context: Context, collector: Managed) -> None:
    collector_of(context, collector).cancellations += 1
    context.world.lock.notify_all()


@method("WaitForUpdates")
def wait_for_updates(context: Context, collector: Managed, version: str | None) -> soap.Xml:
    return wait_for_updates_ex(context, collector, version, None)


@method("WaitForUpdatesEx")
def wait_for_updates_ex(context: Context, target: Managed, version: str | None, options: Any) -> soap.Xml:
    collector = collector_of(context, target)
    seconds, limit = (options.maxWaitSeconds, options.maxObjectUpdates) if options else (None, None)
    if (seconds or 0) < 0 or (limit is not None and limit <= 0):
        raise faults.invalid_argument("options")
    lock = context.world.lock
    turn = object()
    collector.waiters.append(turn)
    lock.wait_for(lambda: collector.waiters[0] is turn)  # the waits on one collector take turns
    try:
        _resume(collector, version)
        return soap.Xml(_poll(context, collector, seconds, min(limit or DEFAULT_PAGE, LARGEST_PAGE)))
    finally:
        collector.waiters.remove(turn)
        if collector.waiters:
            lock.notify_all()


def _poll(context: Context, collector: Collector, seconds: int | None, limit: int) -> str:
    cancellations = collector.cancellations
    deadline = None if seconds is None else time.monotonic() + seconds
    while not (result := _update_set(context, collector, limit)):
        remaining = None if deadline is None else deadline - time.monotonic()
        if remaining is not None and remaining <= 0:
            break
        context.world.lock.wait(remaining)
        if context.session.cookie not in context.world.sessions:
            raise context.world.not_authenticated()
        if collector.cancellations != cancellations:
            raise faults.canceled()
    return result


def _resume(collector: Collector, version: str | None) -> None:
    if not version:
        for watched in collector.filters:
            watched.reported.clear()
            watched.reported_missing.clear()
    elif version != str(collector.version):  # as when somebody else has waited on this collector meanwhile
        raise vmodl.query.InvalidCollectorVersion(msg="The collector version is not valid.")


def _update_set(context: Context, collector: Collector, limit: int) -> str:
    filter_sets = ""
    for watched in collector.filters:
        if updates := watched.updates(context, limit):
            filter_sets += f"<filterSet>{reference_xml('filter', watched)}{''.join(updates)}</filterSet>"
            limit -= len(updates)
    if not filter_sets:
        return ""
    collector.version += 1
    truncated = "" if limit else "<truncated>true</truncated>"
    return f"<returnval><version>{collector.version}</version>{filter_sets}{truncated}</returnval>"
