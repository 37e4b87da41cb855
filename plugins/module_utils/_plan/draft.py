"""A plan in the making: its changes so far, and the VMs as those would leave them."""

from dataclasses import replace

from .._model.changes import Change
from .._model.rules import Rules
from .._model.state import Disk, Holder, Vm, World
from .._model.wishes import Request


class Draft:
    def __init__(self, world: World, request: Request, rules: Rules) -> None:
        self.world = world
        self.request = request
        self.rules = rules
        self.wishes = {wish.key: wish for wish in request.vms}
        self.vms: dict[str, Vm] = dict(world.vms)
        self._deleted_earlier = {key for key, vm in request.foreseen.items() if vm is None}
        self.changes: list[Change] = []
        self._holders: dict[str, dict[str, None]] = {}  # kept up as we go, so that a fleet is planned in linear time
        for key in self.vms:
            self._index(key)

    def add(self, change: Change) -> None:
        self.changes.append(change)
        change.enact(self.vms)
        if change.vm in self.vms:
            self._index(change.vm)

    def put(self, vm: Vm) -> None:
        """Assume a state without planning a change."""
        self.vms[vm.key] = vm
        self._index(vm.key)

    def holders(self, disk: Disk) -> list[Holder]:
        once_held = (self.vms[key] for key in self._holders.get(disk.data_key, ()) if key in self.vms)
        held = ((vm, vm.holding(disk)) for vm in once_held)
        listed = [Holder(vm.name, vm.running, each.sharing, each.slot, vm.key) for vm, each in held if each]
        outsiders = (each for each in self.world.outsiders.get(disk.id, ()) if each.name not in self._deleted_earlier)
        return [*listed, *outsiders]

    def others(self, disk: Disk, key: str | None) -> list[Holder]:
        return [holder for holder in self.holders(disk) if holder.key is None or holder.key != key]

    def now(self) -> World:
        return replace(self.world, vms=dict(self.vms))

    def _index(self, key: str) -> None:
        for each in self.vms[key].attachments:
            self._holders.setdefault(each.disk.data_key, {})[key] = None
