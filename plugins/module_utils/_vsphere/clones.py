"""New VMs from templates: what one will be like, and the call that makes it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pyVmomi import vim

from .._model.errors import Refused
from .._model.sizes import MIB
from .._model.state import Attachment, Blueprint, Nic, Power, Vm
from .._model.wishes import VmWish
from . import records
from .checks import NICS_AT_MOST, check_cores, check_memory
from .customization import customization, user_data_settings
from .devices import DEVICES
from .facts import FLAT, DiskFacts
from .inventory import Inventory
from .lookup import Lookup
from .luns import Luns
from .naming import escaped, file_safe
from .networks import cards, nic_spec, read_nics
from .placement import Placement, Placer
from .session import Properties
from .vms import ENABLE_UUID, VM_PATHS, is_true, read_vm, settings_of, settings_spec

NAME_LENGTH_AT_MOST = 80


@dataclass(frozen=True)
class Creation:
    """A missing VM, checked and ready to be made."""

    blueprint: Blueprint
    make: Callable[[], Any]  # returns the new VM


class Clones:
    def __init__(self, inventory: Inventory, lookup: Lookup, luns: Luns) -> None:
        self._inventory, self._lookup, self._luns, self._session = inventory, lookup, luns, inventory.session
        self._templates: dict[tuple[str, str | None], Properties] = {}

    def prepare(self, wish: VmWish, placer: Placer) -> Creation:
        self._check(wish)
        source = self._template(wish.creation["template"], wish.datacenter)
        template = read_vm(wish, source, self._inventory, self._luns)
        if mapped := [each for each in template.attachments if each.disk.lun or each.shared]:
            raise Refused(f"{template.name} cannot be cloned: it has the shared or raw disk {mapped[0].label}.")
        networks = [str(each.network) for each in wish.networks or ()]
        placement = placer.place(wish, networks, near=(template.facts.host, template.facts.home.datastore))
        vm = _foreseen(wish, template, placement, _nics(wish, source, self._inventory))
        check_cores(vm)
        check_memory(vm)
        spec = self._spec(wish, source, template, vm, placement)

        def clone() -> Any:
            return self._session.wait(source["self"].CloneVM_Task(placement.folder, escaped(vm.name), spec))

        on_networks = f", networks {', '.join(networks)}" if networks else ""
        return Creation(Blueprint(vm, f"from {template.name} {placement.summary}{on_networks}"), clone)

    def _check(self, wish: VmWish) -> None:
        if wish.uuid or wish.moid:
            raise Refused(f"There is no VM {wish.uuid or wish.moid}. A new VM is given by its 'name' alone.")
        if "template" not in wish.creation:
            raise Refused(f"There is no VM '{wish.key}'. Check its name and folder, or give a 'template' to create it.")
        if self._session.standalone:
            raise Refused("A standalone ESXi host cannot clone. Connect to vCenter, or use ovf_deploy.")
        if len(wish.key) > NAME_LENGTH_AT_MOST or len(wish.networks or ()) > NICS_AT_MOST:
            raise Refused(
                f"{wish.key}: a VM has at most {NAME_LENGTH_AT_MOST} characters in its name, and {NICS_AT_MOST} NICs."
            )

    def _template(self, name: str, datacenter: str | None) -> Properties:
        if (name, datacenter) not in self._templates:
            folder, _slash, last = name.rpartition("/")
            wish = VmWish(last, folder=folder or None) if name.startswith("/") else VmWish(name)
            nearby = self._lookup.vm(replace(wish, datacenter=datacenter)) if datacenter and not wish.folder else None
            if (found := nearby or self._lookup.vm(wish)) is None:
                raise Refused(f"There is no template '{name}'. Give its name, or its path from the root.")
            source = self._session.properties(found, *VM_PATHS)
            if DEVICES not in source:
                raise Refused(f"The template '{name}' is inaccessible.")
            self._inventory.load([source["runtime.host"]])
            self._templates[name, datacenter] = source
        return self._templates[name, datacenter]

    def _spec(self, wish: VmWish, source: Properties, template: Vm, vm: Vm, placement: Placement) -> Any:
        session, inherited = self._session, settings_of(source)
        # A clone's disks may get new UUIDs, so its records must show today's slots.
        named = replace(
            template, attachments=tuple(each for each in template.attachments if each.facts.recorded), detached=()
        )
        settings = records.rewritten(inherited, records.disk_records(named))
        settings |= {key: "" for key in (records.VM_KEY, records.PENDING_KEY) if key in inherited}
        if wish.networks:
            settings[records.ADDRESSES_KEY] = records.encode_addresses(vm.name, [each.ip for each in wish.networks])
        config = settings_spec(settings | user_data_settings(wish) | dict(wish.advanced_settings or {}))
        config.numCPUs, config.numCoresPerSocket = wish.cpus, wish.cores_per_socket
        config.memoryMB = wish.memory_bytes and wish.memory_bytes // MIB
        config.deviceChange = [
            nic_spec(self._inventory, placement.host, source[DEVICES], index, nic)
            for index, nic in enumerate(wish.networks or ())
        ]
        location = vim.vm.RelocateSpec(
            pool=placement.pool,
            host=session.reference(vim.HostSystem, placement.host.moid),
            datastore=session.reference(vim.Datastore, placement.datastore.moid),
        )
        nic_count = max(len(cards(source[DEVICES])), len(wish.networks or ()))
        guest = customization(session, wish, source.get("config.guestId", ""), nic_count)
        return vim.vm.CloneSpec(location=location, template=False, powerOn=False, config=config, customization=guest)


def _nics(wish: VmWish, source: Properties, inventory: Inventory) -> tuple[Nic, ...]:
    inherited = read_nics(source[DEVICES], wish, inventory) if wish.networks else ()
    nics = list(inherited)
    for index, nic in enumerate(wish.networks or ()):
        kind = inherited[index].device_type if index < len(inherited) else nic.device_type or "vmxnet3"
        nics[index : index + 1] = [Nic(nic.network, device_type=kind)]
    return tuple(nics)


def _foreseen(wish: VmWish, template: Vm, placement: Placement, nics: tuple[Nic, ...]) -> Vm:
    home = placement.datastore.file(file_safe(wish.key))
    settings = dict(wish.advanced_settings or {})
    uuids = [is_true(value) for key, value in settings.items() if key.lower() == ENABLE_UUID]
    facts = replace(
        template.facts,
        host=placement.host.moid,
        home=home,
        has_snapshot=False,
        template=False,
        files_made=0,
        unpinned=False,
        shows_disk_uuids=uuids[0] if uuids else template.facts.shows_disk_uuids,
    )
    return Vm(
        key=wish.key,
        name=wish.key,
        id=None,
        power=Power.OFF,
        cpus=wish.cpus or template.cpus,
        cores_per_socket=wish.cores_per_socket or template.cores_per_socket,
        memory_bytes=wish.memory_bytes or template.memory_bytes,
        attachments=tuple(_copied(wish, each, placement) for each in template.attachments),
        nics=nics,
        advanced_settings=settings,
        facts=facts,
    )


def _copied(wish: VmWish, held: Attachment, placement: Placement) -> Attachment:
    file = placement.datastore.file(f"{wish.key}/copy of {held.slot}")
    provisioning = held.disk.type if placement.datastore.type == "VMFS" else None
    facts = DiskFacts(file, zeroing_known=held.disk.facts.zeroing_known)
    disk = replace(held.disk, id=file.id, source=None, uuid=None, type=provisioning, facts=facts)
    return replace(held, disk=disk, auto_delete=held.auto_delete if held.facts.recorded else disk.kind == FLAT)
