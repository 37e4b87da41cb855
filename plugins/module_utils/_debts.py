"""What a run has taken down for a while, and so must bring back even if it fails."""

from dataclasses import replace

from ._model.changes import Step
from ._model.disk_changes import DetachDisk
from ._model.state import Pending, Vm, World
from ._model.vm_changes import PowerOff, Remember
from ._plan.schedule import Wave


class Debts:
    """The VMs carry a record of it too, but another run may clear that."""

    def __init__(self) -> None:
        self.recorded: set[str | None] = set()  # the keys of VMs that may carry a record of pending work
        self._maybe_stopping: set[str | None] = set()
        self._pending: dict[str, Pending] = {}

    def note_start(self, world: World, wave: Wave) -> None:
        self.recorded |= {key for key, vm in world.vms.items() if vm.pending}
        for key, change in ((step.vm, step.changes[0]) for step in wave if step.vm):
            if isinstance(change, (PowerOff, DetachDisk)):
                self._pending[key] = world.vms[key].pending
            elif isinstance(change, Remember):
                self.recorded.add(key)
                if key in self._pending:
                    self._pending[key] = change.pending

    def note_failure(self, step: Step) -> None:
        self.recorded.add(step.vm)  # a provider may record work of its own
        if isinstance(step.changes[0], PowerOff):
            self._maybe_stopping.add(step.vm)

    def can_settle(self, vm: Vm) -> bool:
        """A guest that may yet obey our shutdown keeps its record, so that the next run starts it."""
        return not (vm.running and vm.key in self._maybe_stopping)

    def added_to(self, world: World) -> World:
        owing = {key: _with_debt(world.vms[key], debt) for key, debt in self._pending.items() if key in world.vms}
        return replace(world, vms={**world.vms, **owing})


def _with_debt(vm: Vm, debt: Pending) -> Vm:
    recorded = {each.disk.id for each in vm.pending.parted}
    loose = (each for each in debt.parted if each.disk.id not in recorded and not vm.holding(each.disk))
    power_on = vm.pending.power_on or (debt.power_on and not vm.running)
    return replace(vm, pending=replace(vm.pending, power_on=power_on, parted=(*vm.pending.parted, *loose)))
