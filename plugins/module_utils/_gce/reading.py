"""The world of one task."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from .._model.errors import Refused
from .._model.state import Disk, Holder, Vm, World
from .._model.wishes import Request, VmWish
from . import records, spread
from .blueprints import blueprint
from .catalog import Catalog
from .client import Client, Json
from .facts import Machine, WorldFacts, disk_facts, vm_facts
from .inventory import Inventory
from .names import leaf, scope_of
from .survey import Survey, Surveyor
from .translation import attached, disk_from, sharing_in, vm_from, with_detached


class Reader:
    def __init__(self, client: Client, default_zone: str | None) -> None:
        self._client = client
        self._catalog = Catalog(client)
        self._surveyor = Surveyor(client, default_zone)

    def read(self, request: Request) -> World:
        survey = self._surveyor.survey(request)
        disks = {path: disk_from(item) for path, item in survey.disks.items()}
        found = {reference: disks[path] for reference, path in survey.meant.items()}
        owned = _by_owner(disks.values())
        vms = {wish.key: vm for wish in request.vms if (vm := self._vm(wish, request, survey, disks, owned))}
        machines, blueprints, recipes = {}, {}, {}
        for wish in (each for each in request.vms if each.key in vms or each.may_create):
            if not (path := survey.paths.get(wish.key)):
                raise Refused(f"There is no VM '{wish.key}'. To create it, give a 'zone' or set GCP_ZONE.")
            machine = machines[wish.key] = self._wanted_machine(wish, path, vms.get(wish.key))
            if wish.key not in vms:
                made, recipes[wish.key] = blueprint(self._catalog, wish, path, machine, disks, found)
                blueprints[wish.key] = replace(made, vm=with_detached(made.vm, path, owned[records.owner_key(path)]))
        group, policy = None, None
        if request.group:
            vms = {key: spread.with_rules(self._catalog, vm, request.group.name) for key, vm in vms.items()}
            group, policy = spread.read(self._client, request.group.name, survey.paths)
        everyone = [*vms.values(), *(each.vm for each in blueprints.values())]
        outsiders = self._outsiders(request, survey, _concerned(everyone, found.values(), disks), found)
        return World(vms, blueprints, found, outsiders, group, WorldFacts(disks, machines, recipes, policy))

    def _vm(
        self, wish: VmWish, request: Request, survey: Survey, disks: Mapping[str, Disk], owned: Mapping[str, list[Disk]]
    ) -> Vm | None:
        if wish.key in request.foreseen or wish.key not in survey.instances:
            return request.foreseen.get(wish.key)
        instance, path = survey.instances[wish.key], survey.paths[wish.key]
        machine = self._catalog.machine(scope_of(path), leaf(instance["machineType"]))
        return with_detached(vm_from(instance, wish, machine, disks), path, owned[records.owner_key(path)])

    def _wanted_machine(self, wish: VmWish, path: str, vm: Vm | None) -> Machine:
        current = self._catalog.machine(scope_of(path), str(vm.machine_type)) if vm else None
        return self._catalog.wanted_machine(scope_of(path), wish, current)

    def _outsiders(
        self, request: Request, survey: Survey, disks: list[Disk], found: Mapping[str, Disk]
    ) -> dict[str, tuple[Holder, ...]]:
        """In check mode, a VM that an earlier task foresaw stands in for the real one here too."""
        foreseen = [vm for key, vm in request.foreseen.items() if vm and key not in survey.paths]
        listed = {*survey.paths.values(), *(vm_facts(vm).path for vm in foreseen)}
        deleted = {key.lower() for key, vm in request.foreseen.items() if vm is None}
        users = {
            disk.id: [path for path in disk_facts(disk).users if path not in listed and leaf(path) not in deleted]
            for disk in disks
        }
        # Force is for when the holder's zone is down, so it must not depend on an answer from there.
        forcing = (each.source for wish in request.vms for each in wish.disks if each.force_attach and each.source)
        forced = {found[source].id for source in forcing if source in found}
        instances = Inventory(self._client).instances(p for id_ in users.keys() - forced for p in users[id_])
        outsiders = {}
        for disk in disks:
            holders = [_holder(path, disk, instances) for path in users[disk.id]]
            holders += [Holder(vm.name, vm.running, held.sharing) for vm in foreseen if (held := vm.holding(disk))]
            outsiders[disk.id] = tuple(holders)
        return outsiders


def _by_owner(disks: Iterable[Disk]) -> dict[str, list[Disk]]:
    owned = defaultdict(list)
    for disk in disks:
        for key in records.owner_keys(disk_facts(disk).labels):
            owned[key].append(disk)
    return owned


def _concerned(vms: Iterable[Vm], found: Iterable[Disk], disks: Mapping[str, Disk]) -> list[Disk]:
    held = (each.disk for vm in vms for each in (*vm.attachments, *vm.detached, *vm.pending.parted))
    return [disks[path] for path in dict.fromkeys(disk.id for disk in (*held, *found)) if path in disks]


def _holder(path: str, disk: Disk, instances: Mapping[str, Json]) -> Holder:
    """One that was not read counts as a holder that cannot be relied on to keep a cluster up."""
    instance = instances.get(path)
    if instance is None:
        return Holder(leaf(path), False, sharing_in({}, disk))
    return Holder(leaf(path), instance["status"] == "RUNNING", sharing_in(attached(instance).get(disk.id, {}), disk))
