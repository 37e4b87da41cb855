"""vSphere as a provider: it reads through a Reader, and carries steps out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyVmomi import vim, vmodl

from .._model.changes import Change, Step
from .._model.disk_changes import DestroyDisk, DiskChange, GrowDisk
from .._model.errors import Refused
from .._model.group_changes import SetGroup
from .._model.state import Vm, World
from .._model.vm_changes import CreateVm, DeleteVm, PowerOff, PowerOn
from .._model.wishes import Request
from .._provider import Provider
from .facts import EAGER
from .faults import trying
from .groups import write_group
from .mappings import reconfigure
from .power import power_off, power_on
from .reading import Reader
from .rules import VsphereRules
from .session import Session


def connect(options: Mapping[str, Any]) -> Provider:
    return Vsphere(Session(options))


class Vsphere(Provider):
    rules = VsphereRules()
    parallel = 100  # vCenter runs about 640 operations at once, for all its users

    def __init__(self, session: Session) -> None:
        self.session = session
        self.scope = f"vsphere {session.stub.host}"
        exact_plan = session.options["check_mode"] or session.options.get("expected_plan_id")
        self.reader = Reader(session, probes_new_files=bool(exact_plan))
        self._written: set[str | None] = set()

    def read(self, request: Request) -> World:
        with trying("read the task's VMs and disks"):
            world = self.reader.read(request)
        # A run with nothing to change sends no write, so records are pinned only on VMs that it has written to.
        untouched = (vm for vm in world.vms.values() if vm.facts.unpinned and vm.key not in self._written)
        left_alone = {vm.key: replace(vm, facts=replace(vm.facts, unpinned=False)) for vm in untouched}
        return replace(world, vms={**world.vms, **left_alone})

    def inspect(self, world: World, changes: Sequence[Change]) -> World:
        with trying("read what the changes depend on"):
            return self.reader.inspect(world, changes)

    def forget(self) -> None:
        self.reader.lookup.distrust_loop()
        self.session.stub.unwritten.clear()
        self.reader = Reader(self.session, probes_new_files=True)

    def apply(self, world: World, step: Step) -> None:
        change = step.changes[0]
        key = str(change.vm)
        reference = self.reader.references.get(key)
        what = f"{change.action.replace('_', ' ')} {change.target}" if change.alone else "change"
        with trying(f"{what} {key if change.vm else ''}".replace("vm vm", "VM").strip()):
            match change:
                case CreateVm():
                    self.reader.references[key] = self.reader.creations[key].make()
                    self._written.add(key)
                case PowerOn():
                    power_on(self.session, reference, world.vms[key], change)
                case PowerOff():
                    power_off(self.session, reference, world.vms[key], change)
                case DeleteVm():
                    self._delete(reference, world.vms[key], change)
                case SetGroup():
                    write_group(self.reader.inventory, world, change)
                case GrowDisk(by_itself=True):
                    self._extend(world, change)
                case DestroyDisk(attached=False):
                    file = change.disk.facts.file
                    manager = self.session.content.virtualDiskManager
                    self.session.wait(manager.DeleteVirtualDisk_Task(str(file), self.reader.files.datacenter(file)))
                case _:
                    self._reconfigure(world, step)
        for each in step.changes:
            if isinstance(each, DiskChange):
                self.reader.files.changed(each.disk.facts.file)

    def _reconfigure(self, world: World, step: Step) -> None:
        self._written.add(step.vm)
        reconfigure(self.reader, world, step)

    def _delete(self, reference: Any, vm: Vm, change: DeleteVm) -> None:
        # Destroy_Task takes every attached disk with it, and has no changeVersion. This is the last look.
        dying = {each.disk.id for each in change.dying}
        if spared := [each.label for each in vm.attachments if each.disk.id not in dying]:
            raise Refused(f"{vm.name} still holds {spared[0]}, which must outlive it, so it was not deleted.")
        self.session.wait(reference.Destroy_Task())

    def _extend(self, world: World, change: GrowDisk) -> None:
        disk, files = change.disk, self.reader.files
        file = disk.facts.file
        on_datastore = files.describe([file]).get(file)
        # An interrupted run may have grown the file already, while its holders still show the old size.
        if on_datastore is None or on_datastore.size_bytes != disk.size_bytes:
            manager, size_kb = self.session.content.virtualDiskManager, (disk.size_bytes or 0) // 1024
            self.session.wait(
                manager.ExtendVirtualDisk_Task(str(file), files.datacenter(file), size_kb, disk.type == EAGER)
            )
        for holder in world.holders(disk):
            self.reader.references[str(holder.key)].Reload()

    def await_deletions(self, vms: Sequence[Vm]) -> bool:
        references = self.session.references(vim.VirtualMachine, (str(vm.id) for vm in vms))
        with trying("look for deletions under way"):
            found = self.session.retrieve(references, {vim.VirtualMachine: ["recentTask"]})
            recent = (task for vm in found for task in vm.get("recentTask", ()))
            tasks = self.session.retrieve(recent, {vim.Task: ["info.descriptionId"]})
        deletions = [each["self"] for each in tasks if each["info.descriptionId"].lower() == "virtualmachine.destroy"]
        for task in deletions:
            with suppress(vmodl.MethodFault):  # the VM then stays, and the next read shows it
                self.session.wait(task)
        return bool(deletions) or len(found) < len(vms)

    def await_address(self, vm: Vm) -> None:
        reference, path = self.reader.references[vm.key], "guest.ipAddress"
        with trying(f"wait for {vm.name}"):
            self.session.watch(reference, [path], lambda now: now.get(path), f"{vm.name} to report an address")

    def close(self) -> None:
        """The login belongs to the loop."""
