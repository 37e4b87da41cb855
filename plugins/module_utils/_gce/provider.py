"""Google Compute Engine, as the executor sees it."""

import threading
from collections.abc import Mapping
from typing import Any

from .._http import POOL_SIZE
from .._model.changes import Change, Step
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, EditDisk, GrowDisk
from .._model.errors import Failed
from .._model.group_changes import DeleteGroup, JoinGroup, LeaveGroup, SetGroup
from .._model.state import Vm, World
from .._model.vm_changes import CreateVm, DeleteVm, PowerOff, PowerOn, Remember, SetEntry, SetVm
from .._model.wishes import Request
from .._provider import Provider
from .client import Client
from .disk_writes import DiskWrites
from .facts import Spread, world_facts
from .names import leaf, scope_of
from .reading import Reader
from .rules import GceRules, resizes
from .vm_writes import VmWrites


def connect(options: Mapping[str, Any]) -> Provider:
    return Gce(Client(options), options["zone"])


class Gce(Provider):
    rules = GceRules()
    parallel = POOL_SIZE

    def __init__(self, client: Client, default_zone: str | None) -> None:
        self.scope = f"gce {client.endpoint} {client.project}"
        self._client = client
        self._reader = Reader(client, default_zone)
        self._disks = DiskWrites(client)
        self._vms = VmWrites(client)
        self._joining = threading.Lock()

    def read(self, request: Request) -> World:
        return self._reader.read(request)

    def apply(self, world: World, step: Step) -> None:
        """One call after another, each awaited: operations that queue on an instance end in no defined order."""
        if step.vm is None:
            self._apply_alone(world, step.changes[0])
            return
        vm = world.vms[step.vm]
        resize = next(filter(resizes, step.changes), None)  # one call sets the type, the CPUs and the memory
        for change in step.changes:
            if change is resize:
                self._vms.resize(vm, world_facts(world).machines[vm.key])
            elif not resizes(change):
                self._apply_to(world, vm, change)

    def _apply_alone(self, world: World, change: Change) -> None:
        match change:
            case CreateVm():
                self._vms.create(change.blueprint.vm, world_facts(world).recipes[change.vm])
            case CreateDisk():
                self._disks.create(world, change)
            case GrowDisk():
                self._disks.grow(change)
            case DestroyDisk():
                self._disks.destroy(change.disk)
            case DeleteGroup():
                self._client.write(f"delete the policy {change.name}", _spread(world).path, method="DELETE")
            case SetGroup():
                policy = _spread(world)
                body = {"name": leaf(policy.path), "groupPlacementPolicy": {"availabilityDomainCount": policy.domains}}
                self._client.write(
                    f"create the policy {change.name}", f"{scope_of(policy.path)}/resourcePolicies", body
                )
            case _:
                raise NotImplementedError(change.action)

    def _apply_to(self, world: World, vm: Vm, change: Change) -> None:
        match change:
            case AttachDisk():
                self._disks.attach(world, vm, change)
            case DetachDisk():
                self._disks.detach(vm, change.attachment)
            case EditDisk():
                self._disks.edit(vm, change)
            case PowerOn():
                self._vms.start(vm)
            case PowerOff():
                self._vms.stop(vm)
            case SetVm(field="deletion_protection"):
                self._vms.protect(vm, change.after)
            case SetEntry():
                self._vms.set_metadata(vm, {change.key: change.after})
            case Remember():
                self._vms.remember(change.foresee(vm))
            case JoinGroup():
                with self._joining:  # each goes to the emptiest domain, which two at once might both choose
                    self._vms.join(vm, _spread(world).path)
            case LeaveGroup():
                self._vms.leave(vm, _spread(world).path)
            case DeleteVm():
                for held in filter(lambda each: vm.holding(each.disk), change.kept):
                    self._disks.keep_record(vm, held)
                self._vms.delete(vm)
            case _:
                raise NotImplementedError(change.action)

    def await_address(self, vm: Vm) -> None:
        """An instance has its address from its creation on, so waiting would not help."""
        raise Failed(f"{vm.name} has no internal IPv4 address. Leave 'wait_for_ip_address' out.")

    def close(self) -> None:
        self._client.close()


def _spread(world: World) -> Spread:
    policy = world_facts(world).spread
    if policy is None:
        raise Failed("A rule needs a region. List at least one existing VM, or give a 'zone'.")
    return policy
