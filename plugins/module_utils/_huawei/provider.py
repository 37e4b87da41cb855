"""Huawei Cloud: ECS servers and EVS volumes."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from .._model.changes import Change, Step
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, EditDisk, GrowDisk
from .._model.errors import Failed
from .._model.group_changes import DeleteGroup, JoinGroup, LeaveGroup, SetGroup
from .._model.state import Attachment, Disk, Vm, World
from .._model.vm_changes import CreateVm, DeleteVm, PowerOff, PowerOn, Remember, SetVm
from .._model.wishes import Request, VmWish
from .._provider import Provider
from .._waiting import polling, timed_out
from . import records
from .catalog import Catalog
from .client import Client
from .group_writes import GroupWrites
from .inventory import Inventory, fixed_address
from .reading import Reading, Unsettled, Zones
from .refusals import check_destroyable, is_resize
from .rules import HuaweiRules, Tidy
from .server_writes import ServerWrites
from .volume_writes import VolumeWrites
from .writing import Writer


def connect(options: Mapping[str, Any]) -> Provider:
    return Huawei(Client(options), options)


class Huawei(Provider):
    rules = HuaweiRules()
    parallel = 128  # steps mostly wait for their jobs, and the client paces the polling

    def __init__(self, client: Client, options: Mapping[str, Any]) -> None:
        self.scope = f"{client.endpoints['ecs']} {client.project_id}"
        self._client = client
        self._zones = Zones(*(options[name] and options[name].lower() for name in ("zone", "default_zone")))
        self._inventory = Inventory(client)
        self._catalog = Catalog(client)
        self._wishes: dict[str, VmWish] = {}
        writer = Writer(client, self._inventory)
        self._volumes = VolumeWrites(writer)
        self._groups = GroupWrites(writer)
        self._servers = ServerWrites(writer, self._volumes, options.get("shutdown_timeout") or client.timeout_seconds)

    def read(self, request: Request) -> World:
        """Jobs that are under way, such as an interrupted run's, are waited for."""
        self._wishes = {wish.key: wish for wish in request.vms}
        attempts = polling("Huawei Cloud", self._client.timeout_seconds, first_seconds=0.01)
        next(attempts)
        while True:
            try:
                return Reading(self._inventory, self._catalog, request, self._zones).world()
            except Unsettled as unsettled:
                try:
                    next(attempts)
                except Failed:
                    raise timed_out(str(unsettled), self._client.timeout_seconds) from unsettled

    def inspect(self, world: World, changes: Sequence[Change]) -> World:
        for change in changes:
            if isinstance(change, DestroyDisk):
                check_destroyable(change.attachment)
        zones = {change.disk.facts.zone for change in changes if isinstance(change, CreateDisk)}
        resized = [world.vms[each.vm] for each in changes if is_resize(each) and each.vm in world.vms]
        if not (zones or resized):
            return world
        volume_types = {zone: self._catalog.volume_types(zone) for zone in zones}
        resize_targets = {vm.key: self._catalog.resize_targets(vm.id) for vm in resized if vm.id}
        return replace(world, facts=replace(world.facts, volume_types=volume_types, resize_targets=resize_targets))

    def apply(self, world: World, step: Step) -> None:
        for change in step.changes:
            if step.vm is None:
                self._apply_alone(world, change)
            else:
                self._apply_to(world, world.vms[step.vm], change)

    def _apply_alone(self, world: World, change: Change) -> None:
        match change:
            case CreateVm():
                creation = self._wishes[change.vm].creation
                group_id = self._groups.ensure(creation["server_group"]) if "server_group" in creation else None
                self._servers.create(change.blueprint.vm, creation, group_id)
            case CreateDisk():
                self._volumes.create([world.vms[key] for key in change.owners], change.attachment)
            case GrowDisk():
                self._volumes.grow(change.disk)
            case DestroyDisk():
                self._volumes.destroy(change.disk)
            case DeleteGroup() if world.group:
                self._groups.delete(change.name, world.group.facts)
            case SetGroup():
                self._groups.ensure(change.name)
            case _:
                raise Failed(f"Huawei Cloud cannot {change.action} {change.target}.")

    def _apply_to(self, world: World, vm: Vm, change: Change) -> None:
        match change:
            case AttachDisk():
                for key in _former_claims(world, change.disk):
                    self._volumes.forget(change.disk, key)
                self._attach(vm, change.attachment)
            case DetachDisk():
                self._volumes.detach(vm, change.attachment)
            case EditDisk():
                self._volumes.edit(vm, change)
            case SetVm(field="machine_type"):
                self._servers.resize(vm, change.after)
            case SetVm(field="deletion_protection"):
                self._servers.protect(vm, change.after)
            case PowerOn():
                self._servers.start(vm)
            case PowerOff():
                self._servers.stop(vm, change.force)
            case DeleteVm():
                self._servers.delete(vm, change)
            case Remember():
                self._servers.remember(vm, change.pending)
            case Tidy():
                self._servers.tidy(vm)
            case JoinGroup() | LeaveGroup() if world.group:
                self._groups.set_member(vm, change.name, world.group.facts, isinstance(change, JoinGroup))
            case _:
                raise Failed(f"Huawei Cloud cannot {change.action} {change.target} on {vm.name}.")

    def _attach(self, vm: Vm, held: Attachment) -> None:
        """The flag is set by a second call. If a rerun would not know of it, it is recorded as pending meanwhile."""
        stated = any(
            each.auto_delete and each.name and held.is_called(each.name) for each in self._wishes[vm.key].disks
        )
        noted = any(each.disk.id == held.disk.id for each in vm.pending.parted)
        with self._servers.parting(vm, held) if held.auto_delete and not (stated or noted) else nullcontext():
            self._volumes.attach(vm, held)

    def await_address(self, vm: Vm) -> None:
        for _attempt in polling(f"an address of {vm.name}", self._client.timeout_seconds):
            if fixed_address(self._inventory.server(str(vm.id)) or {}):
                return

    def close(self) -> None:
        self._client.close()


def _former_claims(world: World, disk: Disk) -> list[str]:
    """Servers that attach a loose shared volume, which none of them knew, take it over from its former cluster."""
    if not disk.facts.multiattach or world.holders(disk):
        return []
    known = any(each.disk.id == disk.id for vm in world.vms.values() for each in vm.detached)
    own = {f"{records.PREFIX}.{vm.id}" for vm in world.vms.values()}
    return [] if known else [key for key in disk.facts.records if key not in own]
