"""Cloud Director as a provider: hands each change to the code that carries it out."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import groupby
from typing import Any

from .._model.changes import Change, Step
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, DiskChange, EditDisk, GrowDisk
from .._model.errors import Refused
from .._model.group_changes import SetGroup
from .._model.state import Vm, World
from .._model.vm_changes import CreateVm, DeleteVm, PowerOff, PowerOn, Remember, SetEntry, SetNic, SetVm
from .._model.wishes import Request
from .._provider import Provider
from .._waiting import polling
from . import creation, deletion, groups, hardware, internal_disks, machines, named_writes, properties, reading
from .api import Api
from .client import Session
from .facts import Consolidate, Undeploy, is_internal, is_partly_off
from .markup import uuid_in
from .rules import VcdRules, is_remounted, is_slowed_by_others, needs_power_off

SLOW_STEPS_AT_ONCE = 8


def connect(options: Mapping[str, Any]) -> Provider:
    session = Session(options)
    try:
        session.log_in()
        return VcdProvider(Api(session, options), options.get("shutdown_timeout") or options["timeout"])
    except BaseException:
        session.close()
        raise


class VcdProvider(Provider):
    rules = VcdRules()
    parallel = 128  # steps mostly wait for their tasks; the session bounds the requests

    def __init__(self, api: Api, shutdown_seconds: float) -> None:
        self.api = api
        self.scope = f"vcd {uuid_in(api.vdc_href)}"
        self._shutdown_seconds = shutdown_seconds
        self._written: dict[str | None, dict[str, str]] = {}
        self._slow_steps = threading.Semaphore(SLOW_STEPS_AT_ONCE)

    def read(self, request: Request) -> World:
        world = reading.read(self.api, request)
        if not self._written:
            return world
        # A password may read back masked, so what this run has set counts as set.
        vms = {
            k: replace(vm, properties={**vm.properties, **self._written.get(vm.id, {})}) for k, vm in world.vms.items()
        }
        return replace(world, vms=vms)

    def _set_properties(self, vm: Vm, values: Mapping[str, str]) -> None:
        passwords = properties.set_values(self.api, vm.facts.href, vm.name, values)
        self._written.setdefault(vm.id, {}).update({key: values[key] for key in passwords})

    def forget(self) -> None:
        self.api.forget_all()

    def close(self) -> None:
        self.api.session.close()

    def await_address(self, vm: Vm) -> None:
        for _attempt in polling(f"an IP address of {vm.name}", self.api.timeout_seconds):
            if hardware.machine(vm.key, self.api.session.get(vm.facts.href)).ip_address:
                self.api.forget(vm.facts.href)
                return

    def apply(self, world: World, step: Step) -> None:
        try:
            with self._slow_steps if any(map(is_slowed_by_others, step.changes)) else nullcontext():
                if step.vm is None:
                    self._apply_alone(world, step.changes[0])
                else:
                    self._apply_to(world, world.vms[step.vm], step.changes)
        finally:
            self.api.forget(*_touched(world, step))

    def _apply_to(self, world: World, vm: Vm, changes: Sequence[Change]) -> None:
        with self.api.turn(vm.facts.vapp_href):
            if is_partly_off(vm) and any(needs_power_off(vm, change) for change in changes):
                machines.release(self.api, vm)
            for batch, members in groupby(changes, _batch):
                self._apply_batch(world, vm, batch, list(members))

    def _apply_alone(self, world: World, change: Change) -> None:
        match change:
            case CreateVm():
                creation.create(self.api, world.facts, change.blueprint.vm)
            case CreateDisk():
                named_writes.create(self.api, world, change)
            case GrowDisk():
                named_writes.update(self.api, change.disk, size_bytes=change.disk.size_bytes or 0)
            case DestroyDisk():
                named_writes.destroy(self.api, change.disk)
            case SetGroup():
                groups.apply(self.api, world, change)
            case _:
                raise Refused(f"Cloud Director cannot {change.action} {change.target}.")

    def _apply_batch(self, world: World, vm: Vm, batch: str, changes: Sequence[Any]) -> None:
        match batch:
            case "size":
                machines.resize(self.api, vm, changes)
            case "networks":
                machines.set_nics(self.api, world.facts, vm, changes)
            case "properties":
                self._set_properties(vm, {change.key: change.after for change in changes})
            case "internal disks":
                internal_disks.apply(self.api, world.facts, vm, changes)
            case "remounts":
                named_writes.remount(self.api, world, vm, changes)
            case _:
                for change in changes:
                    self._apply_single(world, vm, change)

    def _apply_single(self, world: World, vm: Vm, change: Change) -> None:
        api = self.api
        match change:
            case AttachDisk():
                named_writes.attach(api, world, vm, change.attachment)
            case DetachDisk():
                if change.attachment.name and all(each.disk.id != change.disk.id for each in vm.pending.parted):
                    named_writes.claim(api, world, vm, change.attachment, leaving=True)
                named_writes.detach(api, vm, change.attachment)
            case EditDisk():
                named_writes.claim(api, world, vm, change.attachment)
            case SetVm():
                machines.protect(api, vm, change.after)
            case Remember():
                machines.remember(api, vm, change.pending)
            case PowerOn():
                machines.power_on(api, vm)
                if change.restoring and vm.can_shut_down:
                    machines.await_guest(api, vm, api.timeout_seconds)
            case PowerOff():
                machines.power_off(api, vm, change.force, self._shutdown_seconds)
            case Undeploy():
                machines.release(api, vm)
            case Consolidate():
                machines.consolidate(api, vm)
            case DeleteVm():
                deletion.delete(api, vm, change)
            case _:
                raise Refused(f"Cloud Director cannot {change.action} {change.target}.")


def _batch(change: Change) -> str:
    """Neighbouring changes of one batch go out together."""
    if isinstance(change, DiskChange) and is_internal(change.disk):
        return "internal disks"
    if isinstance(change, EditDisk) and is_remounted(change):
        return "remounts"
    if isinstance(change, SetVm) and change.field != "deletion_protection":
        return "size"
    return "networks" if isinstance(change, SetNic) else "properties" if isinstance(change, SetEntry) else ""


def _touched(world: World, step: Step) -> list[str]:
    """What must be read again after a step, whether or not it went well."""
    topics = [world.vms[step.vm].facts.href] if step.vm else []
    for change in step.changes:
        if isinstance(change, DiskChange) and not is_internal(change.disk):
            topics += [change.disk.id, *(["disk"] if isinstance(change, (CreateDisk, DestroyDisk)) else [])]
        elif isinstance(change, (CreateVm, DeleteVm)):
            topics += ["vm", "vApp", "disk"]
    return topics
