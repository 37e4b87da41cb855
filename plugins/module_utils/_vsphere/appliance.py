"""vSphere's side of ovf_deploy."""

import os
import socket
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from pyVmomi import vim, vmodl

from .._model.changes import Step
from .._model.errors import Refused
from .._model.state import Blueprint, Vm, World
from .._model.vm_changes import PowerOn, SetEntry
from .._model.wishes import VmWish
from .._ovf.deployment import Appliance, Found, Record, Source, Stage
from .._ovf.importer import Importer
from .._provider import Provider
from . import appliance_environment as environment
from .appliance_lease import import_package
from .appliance_library import ANNOTATION_PREFIX, Library
from .appliance_properties import offered_by
from .appliance_spec import Import, blueprint_of, prepare_import
from .faults import trying
from .naming import digest, unescaped
from .placement import Placer
from .properties import VAPP_CONFIG
from .provider import Vsphere
from .records import DISK_PREFIX, PREFIX
from .session import Properties
from .vms import settings_of, settings_spec

RECORD_KEY, IMPORTER_KEY = f"{PREFIX}appliance", f"{PREFIX}appliance.importer"
_RECORD_PATHS = ("config.extraConfig", "config.annotation")


def importer(provider: Provider, options: Mapping[str, Any]) -> Importer:
    return VsphereImporter(cast(Vsphere, provider), options)


class VsphereImporter(Importer):
    provider: Vsphere
    import_options = frozenset({"disk_provisioning", "ip_allocation_policy", "ip_protocol"})

    def __init__(self, provider: Vsphere, options: Mapping[str, Any]) -> None:
        self.provider, self.warnings = provider, []
        self._session, self._options = provider.session, options
        self._imports: dict[str, Import] = {}

    def _reference(self, vm: Vm) -> Any:
        return self._session.reference(vim.VirtualMachine, str(vm.id))

    def inspect(self, vm: Vm) -> Found:
        with trying(f"read {vm.name}"):
            found = self._session.retrieve(
                [self._reference(vm)], {vim.VirtualMachine: (*_RECORD_PATHS, VAPP_CONFIG, "disabledMethod")}
            )
            if not found:  # its lease has just timed out
                return Found(None, (), busy=True)
            settings, text = settings_of(found[0]), _record_text(found[0])
            record = Record.decode(text, vm.name) if text else None
            importing = record is not None and record.stage is Stage.IMPORTING
            # A lease blocks both; nothing else that lasts does so to a VM that is off.
            blocked = not vm.running and {"PowerOnVM_Task", "Destroy_Task"} <= set(found[0].get("disabledMethod", ()))
            return Found(
                record,
                environment.stored(settings, vm.name) or offered_by(found[0].get(VAPP_CONFIG)),
                busy=blocked and (importing or record is None),
                used=importing and self._was_used(vm, settings),
            )

    def _was_used(self, vm: Vm, settings: Mapping[str, str]) -> bool:
        """A VM gets its log file when it first starts. Deleting it would also take any disk that was added."""
        files = self._session.retrieve([self._reference(vm)], {vim.VirtualMachine: ["layoutEx.file"]})
        started = any(file.type == "log" for each in files for file in each.get("layoutEx.file", ()))
        added = any(key.startswith(DISK_PREFIX) for key in settings) or not all(e.auto_delete for e in vm.attachments)
        return started or added or vm.facts.has_snapshot or vm.facts.template or vm.deletion_protection

    def names_from(self, wish: VmWish, prefix: str) -> Iterable[str]:
        with trying("list the VMs"):
            alike = self.provider.reader.lookup.starting_with(prefix, wish.datacenter)
            found = self._session.retrieve(alike, {vim.VirtualMachine: ("name", *_RECORD_PATHS)})
        records = ((unescaped(each["name"]), text) for each in found if (text := _record_text(each)))
        return [name for name, text in records if Record.decode(text, name).name == wish.name]

    def library_item(self, library: str | None, item: str) -> Source:
        if self._session.standalone:
            raise Refused("A standalone ESXi host has no content library. Give the package in 'src'.")
        with Library(self._options) as client:
            return client.source(library, item)

    def blueprint(self, wish: VmWish, appliance: Appliance) -> Blueprint:
        reader = self.provider.reader
        taken_hosts = [each.placement.host.moid for each in self._imports.values()]
        placer = Placer(reader.inventory, reader.lookup, taken_hosts, appliance.record.name)
        with trying(f"prepare the import of {wish.name}"):
            prepared = self._imports[wish.key] = prepare_import(reader.inventory, placer, wish, appliance)
        self.warnings += prepared.warnings
        return blueprint_of(wish, appliance, prepared)

    def upload(self, wish: VmWish, appliance: Appliance) -> None:
        prepared = self._imports[wish.key]
        with trying(f"import {wish.name}"):
            if appliance.source.package is None:
                with Library(self._options) as client:
                    client.deploy(self._session, wish, appliance, prepared, RECORD_KEY)
                return
            settings = {RECORD_KEY: appliance.record.encode(), IMPORTER_KEY: _this_controller()}
            import_package(self._session, self._options, prepared, appliance.source.package, settings)

    def hasten(self, vm: Vm) -> None:
        """This task holds the controller's lock on the VM, so an import that began on this controller is dead."""
        with suppress(vmodl.MethodFault):
            found = self._session.properties(self._reference(vm), "config.extraConfig", "recentTask")
            if settings_of(found).get(IMPORTER_KEY) != _this_controller():
                return
            for task in self._session.retrieve(found.get("recentTask", ()), {vim.Task: ["info"]}):
                if task["info"].state == "running" and task["info"].cancelable:
                    task["self"].CancelTask()

    def record(self, vm: Vm, record: Record) -> None:
        self._write(vm, {RECORD_KEY: record.encode(), IMPORTER_KEY: ""})

    def discard(self, vm: Vm) -> None:
        with trying(f"delete the unfinished import of {vm.name}"):
            self._session.wait(self._reference(vm).Destroy_Task())

    def apply(self, world: World, step: Step, wish: VmWish) -> None:
        """Where the server keeps no properties, we write the environment that vCenter would give the guest."""
        vm = world.vms[wish.key]
        edits = [each for each in step.changes if isinstance(each, SetEntry) and each.table == "properties"]
        starting = isinstance(step.changes[0], PowerOn)
        if not (edits or starting) or environment.PROPERTIES_KEY not in self._settings(vm):
            self.provider.apply(world, step)
            return
        if starting:
            self._inject(vm, wish, {})
        if others := tuple(each for each in step.changes if each not in edits):
            self.provider.apply(world, replace(step, changes=others))
        # Again after a start: sources disagree on whether the setting survives one.
        self._inject(vm, wish, {each.key: each.after for each in edits})

    def _inject(self, vm: Vm, wish: VmWish, values: Mapping[str, str]) -> None:
        settings = self._settings(vm)
        wanted = environment.updated(settings, vm.name, values, wish.properties or {})
        if writes := {key: text for key, text in wanted.items() if settings.get(key.lower()) != text}:
            self._write(vm, writes)

    def _settings(self, vm: Vm) -> dict[str, str]:
        with trying(f"read {vm.name}"):
            return settings_of(self._session.properties(self._reference(vm), "config.extraConfig"))

    def _write(self, vm: Vm, settings: Mapping[str, str]) -> None:
        with trying(f"change {vm.name}"):
            self._session.wait(self._reference(vm).ReconfigVM_Task(settings_spec(settings)))


def _record_text(properties: Properties) -> str:
    """A deployment from a library can set only the annotation, so the record starts out there."""
    annotation: str = properties.get("config.annotation") or ""
    in_annotation = annotation.removeprefix(ANNOTATION_PREFIX) if annotation.startswith(ANNOTATION_PREFIX) else ""
    return in_annotation or settings_of(properties).get(RECORD_KEY, "")


def _this_controller() -> str:
    return digest(f"{socket.gethostname()} {os.getuid()} {tempfile.gettempdir()}")[:16]
