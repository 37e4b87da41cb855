"""Reads a task's world, and no more of it than the task needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyVmomi import vim

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DiskChange, EditDisk, GrowDisk
from .._model.errors import Refused
from .._model.records import decode_pending
from .._model.state import Attachment, Disk, Holder, Vm, World
from .._model.vm_changes import DeleteVm, SetNic
from .._model.wishes import Request, State, VmWish
from .._waiting import polling
from . import records
from .clones import Clones, Creation
from .controllers import SetController
from .devices import DEVICES
from .facts import Estate
from .files import Files
from .groups import read_group
from .holders import Holders
from .inventory import Inventory
from .lookup import Lookup
from .luns import Luns
from .networks import GUEST_NICS, find_network, port_groups
from .placement import Placer
from .policies import Policies
from .properties import VAPP_CONFIG
from .rules import is_hot
from .session import Properties, Session
from .snapshots import check_snapshots
from .sources import Sources
from .takeovers import check_takeovers
from .vms import VM_PATHS, read_vm, settings_of


class Reader:
    """Keeps all that it has read, but for the task's VMs themselves."""

    def __init__(self, session: Session, probes_new_files: bool) -> None:
        self._session = session
        self._probes_new_files = probes_new_files
        self.inventory = Inventory(session)
        self.lookup = Lookup(self.inventory)
        self.luns = Luns(self.inventory)
        self.files = Files(self.inventory)
        self.holders = Holders(self.inventory, self.luns)
        self.policies = Policies(session)
        self._clones = Clones(self.inventory, self.lookup, self.luns)
        self.references: dict[str, Any] = {}  # by key; None for a VM that does not exist
        self.properties: dict[str, Properties] = {}
        self.creations: dict[str, Creation] = {}

    def read(self, request: Request) -> World:
        vms = self._vms(request)
        self._prepare_creations(request, vms)
        blueprints = {key: each.blueprint for key, each in self.creations.items() if key not in vms}
        everyone = vms | {key: each.vm for key, each in blueprints.items()}
        sources = Sources(self.inventory, self.luns, self.files, self.holders, everyone)
        found = sources.find(request, self._session.options["datacenter"])
        vms = self._with_loose_disks(request, vms, sources)
        group = None
        if request.group:
            group, vms = read_group(self.inventory, request.group, vms)
        estate = Estate(self.inventory.hosts, self.inventory.datastores, sources.lun_names, dict(self.luns.by_host))
        return World(vms, blueprints, found, self._outsiders(vms, sources.loose), group, estate)

    def _vms(self, request: Request) -> dict[str, Vm]:
        wishes = [wish for wish in request.vms if wish.key not in request.foreseen]
        self._fetch(wishes)
        foreseen = {wish.key: vm for wish in request.vms if (vm := request.foreseen.get(wish.key))}
        hosts = self._session.references(vim.HostSystem, (vm.facts.host for vm in foreseen.values()))
        hosts += [each["runtime.host"] for each in self.properties.values()]
        networked = (self.properties[wish.key] for wish in wishes if wish.networks and wish.key in self.properties)
        self.inventory.load(
            [*hosts, *(group for each in networked for group in port_groups(each[DEVICES], self._session))]
        )
        vms = {wish.key: self._vm(wish) for wish in wishes if wish.key in self.properties} | foreseen
        if len({vm.id for vm in vms.values() if vm.id}) < sum(1 for vm in vms.values() if vm.id):
            raise Refused("'vms' lists one VM twice, in different ways. List each VM once.")
        with_policy = (wish.key for wish in request.vms if any(disk.storage_policy for disk in wish.disks))
        if asked := [vms[key] for key in with_policy if key in vms and key not in foreseen]:
            vms |= {vm.key: vm for vm in self.policies.with_policies(asked)}
        return {wish.key: vms[wish.key] for wish in request.vms if wish.key in vms}

    def _fetch(self, wishes: Sequence[VmWish]) -> None:
        self.references |= self.lookup.vms([wish for wish in wishes if wish.key not in self.references])
        paths: tuple[str, ...] = (*VM_PATHS, VAPP_CONFIG) if any(wish.properties for wish in wishes) else VM_PATHS
        paths += (GUEST_NICS,) if any(nic.ip for wish in wishes for nic in wish.networks or ()) else ()
        self.properties = self._configured({wish.key: self.references[wish.key] for wish in wishes}, paths)
        if len(self.properties) < len(wishes) and self.lookup.distrust_loop():
            self.references.clear()
            self._fetch(wishes)

    def _configured(self, references: Mapping[str, Any], paths: Sequence[str]) -> dict[str, Properties]:
        """A VM that is still being cloned has no configuration yet."""
        for _attempt in polling("a VM that is being created", self._session.timeout_seconds, first_seconds=0.2):
            found = self._session.retrieve(filter(None, references.values()), {vim.VirtualMachine: paths})
            for vm in found:
                if vm.get("runtime.connectionState", "connected") != "connected":
                    raise Refused(f"{vm['name']} is {vm['runtime.connectionState']}. Repair it in vSphere first.")
            if all(DEVICES in vm for vm in found):
                break
        by_moid = {vm["self"]._moId: vm for vm in found}
        return {key: by_moid[each._moId] for key, each in references.items() if each and each._moId in by_moid}

    def _vm(self, wish: VmWish) -> Vm:
        vm = read_vm(wish, self.properties[wish.key], self.inventory, self.luns)
        if wish.uuid or wish.moid:
            if wish.name and wish.name != vm.name:
                raise Refused(f"The VM {wish.uuid or wish.moid} is called '{vm.name}', not '{wish.name}'.")
            if (wish.folder or wish.datacenter) and not self.lookup.is_within(self.references[wish.key], wish):
                raise Refused(f"The VM {wish.key} ({vm.name}) is not in {wish.folder or wish.datacenter}.")
        return vm

    def _prepare_creations(self, request: Request, vms: Mapping[str, Vm]) -> None:
        missing = [wish for wish in request.vms if wish.may_create and wish.key not in vms]
        self.creations = {wish.key: self.creations[wish.key] for wish in missing if wish.key in self.creations}
        if missing:
            placer = Placer(self.inventory, self.lookup, (vm.facts.host for vm in vms.values()), request.vms[0].key)
            for wish in missing:
                self.creations[wish.key] = self.creations.get(wish.key) or self._clones.prepare(wish, placer)

    def _with_loose_disks(self, request: Request, vms: dict[str, Vm], sources: Sources) -> dict[str, Vm]:
        """Look for the detached disks that the task has a use for, and read each VM's pending work."""
        pending = {key: settings_of(each).get(records.PENDING_KEY, "") for key, each in self.properties.items()}
        names = {entry.casefold() for wish in request.vms for entry in wish.order}
        names |= {disk.name.casefold() for disk in request.disks if disk.name and (disk.destroy or not disk.absent)}
        all_of = {wish.key for wish in request.vms if wish.state is State.ABSENT or pending.get(wish.key)}
        wanted = [
            each
            for key, vm in vms.items()
            for each in vm.detached
            if key in all_of or (each.name or "").casefold() in names
        ]
        confirmed, asked = sources.confirmed(wanted), {each.disk.id for each in wanted}

        def checked(held: Attachment) -> Attachment | None:
            disk = confirmed.get(held.disk.id, None if held.disk.id in asked else held.disk)
            return replace(held, disk=disk) if disk else None

        for key, vm in vms.items():
            if vm.detached:
                vms[key] = vm = replace(vm, detached=tuple(filter(None, map(checked, vm.detached))))
            if pending.get(key):
                vms[key] = replace(vm, pending=decode_pending(pending[key], str(vm.uuid), sources.by_id))
        return vms

    def _outsiders(self, vms: Mapping[str, Vm], disks: Iterable[Disk]) -> dict[str, tuple[Holder, ...]]:
        existing = [disk for disk in disks if disk.exists]
        self.holders.search_for(existing)
        ours = {vm.id for vm in vms.values()} | {each._moId for each in self.references.values() if each}
        return {disk.id: tuple(each.holder for each in self.holders.of(disk.data_key, ours)) for disk in existing}

    def inspect(self, world: World, changes: Sequence[Change]) -> World:
        everyone = {key: each.vm for key, each in world.blueprints.items()} | dict(world.vms)
        self._check_names(everyone, changes)
        check_snapshots(self.inventory, world, changes)
        check_takeovers(self._session, world, changes)
        outsiders = self._outsiders(world.vms, _disks_at_stake(world, changes))
        estate = replace(self._with_luns(world.facts, everyone, changes), leftovers=self._leftovers(changes))
        if not any(outsiders.values()) and estate == world.facts:
            return world
        return replace(world, outsiders={**world.outsiders, **outsiders}, facts=estate)

    def _check_names(self, vms: Mapping[str, Vm], changes: Sequence[Change]) -> None:
        for change in changes:
            if isinstance(change, SetNic):
                find_network(self.inventory, self.inventory.hosts[vms[change.vm].facts.host], str(change.after.network))
            elif isinstance(change, DiskChange) and change.attachment.storage_policy:
                self.policies.spec(change.attachment.storage_policy)

    def _with_luns(self, estate: Estate, vms: Mapping[str, Vm], changes: Sequence[Change]) -> Estate:
        mappings = [each for each in changes if isinstance(each, (CreateDisk, AttachDisk)) and each.disk.lun]
        if not mappings:
            return estate
        self.luns.load(vm.facts.host for vm in vms.values())
        new: dict[str, list[str]] = {}
        for change in mappings:
            if isinstance(change, CreateDisk) or not change.disk.facts.lun_confirmed:
                new.setdefault(vms[str(change.vm)].facts.host, []).append(str(change.disk.lun))
        for host, names in new.items():
            self.luns.read_partitions(host, names)
        return replace(estate, luns=dict(self.luns.by_host), in_use=self.luns.in_use())

    def _leftovers(self, changes: Sequence[Change]) -> dict[str, Disk]:
        """Listing a directory takes a task, so an ordinary run waits until vSphere says that a file exists."""
        planned = (each.disk.facts.file for each in changes if isinstance(each, CreateDisk) and not each.disk.lun)
        return {file.id: disk for file, disk in self.files.describe(planned if self._probes_new_files else ()).items()}


def _disks_at_stake(world: World, changes: Sequence[Change]) -> list[Disk]:
    """The disks whose other holders could alter the plan."""
    disks = []
    for change in changes:
        if isinstance(change, DeleteVm):
            disks += [each.disk for each in change.dying]
        elif (
            isinstance(change, (DestroyDisk, AttachDisk))
            or (isinstance(change, GrowDisk) and change.alone)
            or (isinstance(change, EditDisk) and (change.attachment.shared or change.before.shared))
        ):
            disks.append(change.disk)
        vm = world.vms.get(change.vm or "")
        if vm and ((vm.running and not is_hot(vm, change)) or (isinstance(change, SetController) and change.before)):
            disks += [each.disk for each in vm.attachments if each.shared]
    return disks
