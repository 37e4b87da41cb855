"""A provider whose missing VMs come out of packages. The planner and the executor see no difference."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .._model.changes import Change, Step
from .._model.errors import Conflict, Failed, Refused, listing
from .._model.state import Blueprint, Vm, World
from .._model.vm_changes import CreateVm, SetEntry, VmChange
from .._model.wishes import Request, State, VmWish
from .._provider import Provider
from .._waiting import polling
from .deployment import Appliance, Found, Record, Stage
from .importer import IMPORT_OPTIONS, Importer
from .properties import Property


@dataclass(frozen=True)
class Member:
    wish: VmWish
    offered: tuple[Property, ...]
    follows: Mapping[str, str]
    appliance: Appliance | None = None  # None if the VM was there when the task began
    rewrite_passwords: bool = False


@dataclass(frozen=True)
class FinishDeployment(VmChange):
    action = "record"
    bookkeeping = True

    @property
    def target(self) -> str:
        return "finished deployment"


class Deploying(Provider):
    def __init__(self, importer: Importer, members: Sequence[Member], timeout_seconds: float) -> None:
        self._importer, self._provider, self._timeout_seconds = importer, importer.provider, timeout_seconds
        self._members = {member.wish.key: member for member in members}
        self._appliances = {key: member.appliance for key, member in self._members.items() if member.appliance}
        self.rules, self.scope = self._provider.rules, self._provider.scope
        # The VMs of one package share its stream, and start in its order.
        in_order = any(len(each.record.systems) > 1 for each in self._appliances.values())
        self.parallel = 1 if in_order else self._provider.parallel
        self._wishes: dict[str, VmWish] = {}
        self._blueprints: dict[str, Blueprint] = {}
        self._passwords_written: set[str] = set()
        self._unstarted: dict[str, tuple[Vm, Record]] = {}
        self._notes: list[str] = []
        self._reading = threading.Lock()

    @property
    def request(self) -> Request:
        """The planner checks creation-only options against those of a clone, so it is not shown an import's own."""
        wishes = [member.wish for member in self._members.values()]
        cloning = ({name: value for name, value in e.creation.items() if name not in IMPORT_OPTIONS} for e in wishes)
        return Request(tuple(replace(wish, creation=each) for wish, each in zip(wishes, cloning, strict=True)))

    @property
    def warnings(self) -> list[str]:
        packages = (each.source.package for each in self._appliances.values())
        return [*self._notes, *(warning for package in packages if package for warning in package.warnings)]

    def read(self, request: Request) -> World:
        for wish in request.vms:  # kept as the provider's rules spell them
            self._wishes.setdefault(wish.key, replace(wish, creation=self._members[wish.key].wish.creation))
        world = self._provider.read(replace(request, vms=tuple(replace(wish, state=None) for wish in request.vms)))
        vms, blueprints = dict(world.vms), {}
        for wish in request.vms:
            vm = vms.get(wish.key)
            found = self._importer.inspect(vm) if vm and wish.key not in request.foreseen else None
            if vm and found and not found.unfinished:
                vms[wish.key] = self._with_properties(vm, found)
            elif (found or not vm) and wish.may_create and wish.key in self._appliances:
                blueprints[wish.key] = self._blueprint(self._wishes[wish.key], vms.pop(wish.key, None), found)
            elif found:
                del vms[wish.key]
        return replace(world, vms=vms, blueprints=blueprints)

    def _with_properties(self, vm: Vm, found: Found) -> Vm:
        """A password cannot be read, so it counts as set, unless the task is to write it and has not yet."""
        self._unstarted.pop(vm.key, None)
        if found.record and found.record.stage is Stage.IMPORTED:
            self._unstarted[vm.key] = vm, found.record
        stated = self._wishes[vm.key].properties or {}
        due = self._members[vm.key].rewrite_passwords and vm.key not in self._passwords_written
        passwords = {one.key: "" if due else stated.get(one.key, "") for one in found.properties if one.password}
        return replace(vm, properties={one.key: one.default for one in found.properties} | passwords)

    def _blueprint(self, wish: VmWish, leftover: Vm | None, found: Found | None) -> Blueprint:
        appliance = self._appliances[wish.key]
        if leftover and found:
            _check_replaceable(leftover, found)
        if wish.key not in self._blueprints:
            if lacking := wish.creation.keys() & set(IMPORT_OPTIONS) - self._importer.import_options:
                raise Refused(f"{self.rules.title} has no {listing(lacking)}. Leave that out.")
            if appliance.source.package:
                appliance.source.package.check(appliance.files)
            self._blueprints[wish.key] = self._importer.blueprint(wish, appliance)
            self._note_lacking(wish, appliance)
        blueprint = self._blueprints[wish.key]
        parts = (
            blueprint.summary,
            appliance.record.option and f"deployment option {appliance.record.option}",
            appliance.properties and f"with the properties {', '.join(appliance.properties)}",
            leftover and "in place of an unfinished import",
        )
        return Blueprint(replace(blueprint.vm, properties=appliance.values), ", ".join(str(p) for p in parts if p))

    def _note_lacking(self, wish: VmWish, appliance: Appliance) -> None:
        if lacking := appliance.lacking:
            self._notes.append(
                f"The package expects a value for {listing(lacking)}; {wish.name} may not start without."
            )
        if appliance.properties and not appliance.system.transports:
            self._notes.append(
                f"The package names no transport, so the guest of {wish.name} cannot read its properties."
            )

    def apply(self, world: World, step: Step) -> None:
        first = step.changes[0]
        if isinstance(first, CreateVm):
            self._create(self._wishes[first.vm])
        elif step.vm is None:
            self._provider.apply(world, step)
        else:
            self._importer.apply(world, step, self._wishes[step.vm])
            if any(isinstance(change, SetEntry) and change.table == "properties" for change in step.changes):
                self._passwords_written.add(step.vm)

    def _create(self, wish: VmWish) -> None:
        appliance = self._appliances[wish.key]
        self._clear_the_way(wish)
        self._importer.upload(wish, appliance)
        self._passwords_written.add(wish.key)
        vm = self._look_up(wish)
        if vm is None:
            raise Failed(f"The import of {wish.name} was completed, but the VM cannot be found. Look at its folder.")
        stage = Stage.IMPORTED if wish.state is State.STARTED else Stage.DEPLOYED
        self._importer.record(vm, replace(appliance.record, stage=stage))

    def _clear_the_way(self, wish: VmWish) -> None:
        """An import that holds the name may be alive, on another controller. It ends, or the platform ends it."""
        waited = False
        for _attempt in polling(f"an earlier import of {wish.name} to finish or time out", self._timeout_seconds):
            vm = self._look_up(wish)
            if vm is None:
                return
            found = self._importer.inspect(vm)
            if not found.unfinished:
                raise Conflict(f"{wish.name} was deployed by somebody else in the meantime.")
            if not (found.busy or waited):
                _check_replaceable(vm, found)
                self._importer.discard(vm)
                return
            if not waited:
                self._importer.hasten(vm)
            waited = True

    def _look_up(self, wish: VmWish) -> Vm | None:
        with self._reading:  # imports run side by side, but a provider reads in one thread at a time
            self._provider.forget()
            return self._provider.read(Request((wish.bare(),))).vms.get(wish.key)

    def finish(self, *, write: bool) -> list[Change]:
        """Note that the first start is done. From now on, only `power_on: true` starts these VMs."""
        for vm, record in self._unstarted.values() if write else ():
            self._importer.record(vm, replace(record, stage=Stage.DEPLOYED))
        return [FinishDeployment(key) for key in self._unstarted]

    def inspect(self, world: World, changes: Sequence[Change]) -> World:
        return self._provider.inspect(world, changes)

    def forget(self) -> None:
        self._provider.forget()

    def await_address(self, vm: Vm) -> None:
        self._provider.await_address(vm)

    def close(self) -> None:
        """The login is not ours."""


def _check_replaceable(vm: Vm, found: Found) -> None:
    imported = found.record.disk_count if found.record else None
    more_disks = imported is not None and len(vm.attachments) > imported
    if not found.busy and (found.used or vm.running or more_disks):
        raise Refused(
            f"The import of {vm.name} was never recorded as finished, but the VM has been started or changed since, so "
            "it may hold data. Manage it with spindle.virt.vm, or delete it and run this task again."
        )
