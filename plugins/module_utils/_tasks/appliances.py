"""From the options of `ovf_deploy` to a wish for each VM. The package is opened only if a VM is missing."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from .._model.errors import Refused, listing
from .._model.state import Nic, Vm
from .._model.wishes import Request, State, VmWish
from .._ovf.deploying import Member
from .._ovf.deployment import Appliance, Found, Record, Source, Stage
from .._ovf.descriptor import System, map_networks
from .._ovf.hardware import hardware
from .._ovf.importer import Importer
from .._ovf.names import folded
from .._ovf.properties import Property, resolve_properties
from .._plan.abilities import accepted
from .disk_options import storage_wishes
from .package_options import opened
from .selection import selected
from .task import Run
from .vm_options import hardware_wishes

Options = dict[str, Any]


class Survey:
    def __init__(self, run: Run, importer: Importer, sources: ExitStack, creation: Iterable[str]) -> None:
        self._run, self._importer, self._sources, self._creation = run, importer, sources, tuple(creation)
        self._seen: dict[tuple[str | None, ...], tuple[Vm, Found] | None] = {}

    def members(self, options: Options) -> list[Member]:
        """The VMs of one appliance, in start order."""
        stated = {name: options[name] for name in self._creation if options[name] is not None}
        wish = replace(selected(options), creation=stated, **hardware_wishes(options), **storage_wishes(options))
        earlier = self._earlier_record(wish)
        wishes = _wishes_for(wish, earlier.systems if earlier and wish.name == earlier.name else ())
        members = [_existing(each, options, *deployed) for each in wishes if (deployed := self._deployed(each))]
        if len(members) < len(wishes):
            members = self._from_source(wish, options, earlier)
        elif (seen := self._deployed(wish)) and not seen[1].record and (options["src"] or options["library_item"]):
            self._run.warnings.append(
                f"{seen[0].name} exists and is taken as the appliance; ovf_deploy did not deploy it."
            )
        return self._with_properties(members, options)

    def _look(self, wish: VmWish) -> tuple[Vm, Found] | None:
        place = wish.key, wish.folder, wish.datacenter, wish.vapp
        if place not in self._seen:
            provider, with_nics = self._importer.provider, replace(wish.bare(), networks=(Nic(None),))
            vm = provider.read(accepted(Request((with_nics,)), provider.rules)).vms.get(wish.key)
            self._seen[place] = (vm, self._importer.inspect(vm)) if vm else None
        return self._seen[place]

    def _deployed(self, wish: VmWish) -> tuple[Vm, Found] | None:
        seen = self._look(wish)
        return seen if seen and not seen[1].unfinished else None

    def _earlier_record(self, wish: VmWish) -> Record | None:
        """That of any VM out of a package of several, if this task deployed one."""
        if self._look(wish) or not wish.name:
            return None
        for name in self._importer.names_from(wish, f"{wish.name}-"):
            seen = self._deployed(replace(wish, name=name))
            if seen and (record := seen[1].record) and record.name == wish.name and len(record.systems) > 1:
                return record
        return None

    def _from_source(self, wish: VmWish, options: Options, earlier: Record | None) -> list[Member]:
        if not wish.name:
            raise Refused(f"There is no deployed VM '{wish.key}'. To deploy one, give its 'name'.")
        source = self._open(wish, options)
        systems = sorted(source.descriptor.systems, key=lambda system: system.start_order)
        ids = tuple(system.id for system in systems)
        if earlier and earlier.systems != ids:
            raise Refused(
                f"{wish.name} was deployed from a package with {listing(earlier.systems)}, not {listing(ids)}."
            )
        deployed_option = earlier.option if earlier else None
        option = source.descriptor.deployment_option(options["deployment_option"] or deployed_option)
        members = []
        for each, system in zip(_wishes_for(wish, ids), systems, strict=True):
            if not (deployed := self._deployed(each)):
                members.append(_new(each, options, source, system, _record(wish.name, source, system, ids, option)))
            elif deployed[1].record and deployed[1].record.name == wish.name:
                members.append(_existing(each, options, *deployed))
            else:
                raise Refused(f"The VM {each.name} exists, but is no part of {wish.name}. Choose another 'name'.")
        return members

    def _open(self, wish: VmWish, options: Options) -> Source:
        if bool(options["src"]) == bool(options["library_item"]):
            raise Refused(f"To deploy {wish.name}, give either 'src' or 'library_item'.")
        if options["src"]:
            package = self._sources.enter_context(opened(self._run, options))
            return Source(package.label, package.descriptor, package)
        if options["checksum"]:
            raise Refused("'checksum' is for 'src': the files of a library item do not pass through this machine.")
        return self._importer.library_item(options["library"], options["library_item"])

    def _with_properties(self, members: Sequence[Member], options: Options) -> list[Member]:
        """A key is checked against all the VMs of a package, and goes to each that has it."""
        offered = {one.key: one for member in reversed(members) for one in member.offered}
        hidden, always = options["enable_hidden_properties"], options["update_password"] == "always"
        stated = resolve_properties(options["properties"] or {}, list(offered.values()), hidden=hidden)
        secret = {key for key in stated if offered[key].secret}
        self._run.secrets.update(stated[key] for key in secret)
        return [replace(_given(member, stated, secret), rewrite_passwords=always) for member in members]


def _wishes_for(wish: VmWish, systems: Sequence[str]) -> list[VmWish]:
    return [replace(wish, name=f"{wish.name}-{system}") for system in systems] if len(systems) > 1 else [wish]


def _state(power_on: bool | None, first_start: bool) -> State:
    return State.STARTED if (first_start if power_on is None else power_on) else State.PRESENT


def _record(name: str, source: Source, system: System, systems: tuple[str, ...], option: str | None) -> Record:
    shape = hardware(source.descriptor, system, option)
    offered = dict.fromkeys([*(network.name for network in source.descriptor.networks), *filter(None, shape.networks)])
    follows = {one.key: one.follows for one in system.properties if one.follows}
    networks, disk_count = shape.networks, len(shape.disks)
    return Record(Stage.IMPORTING, name, system.id, systems, option, networks, tuple(offered), follows, disk_count)


def _new(wish: VmWish, options: Options, source: Source, system: System, record: Record) -> Member:
    """A network that is not mapped keeps the name that the package gives it, which the platform must then have."""
    mapped = map_networks(options["networks"] or {}, list(record.offered_networks))
    networks = {name: mapped.get(name, name) for name in record.networks if name}
    wish = replace(wish, state=_state(options["power_on"], True), networks=_nics(record.networks, networks))
    return Member(wish, system.properties, record.follows, Appliance(source, system, record, networks, {}))


def _existing(wish: VmWish, options: Options, vm: Vm, found: Found) -> Member:
    record = found.record
    if record:
        _check_option(vm, record, options["deployment_option"])
        mapped = map_networks(options["networks"] or {}, list(record.offered_networks))
        wish = replace(wish, networks=_nics(record.networks, mapped))
    else:
        _check_foreign(vm, options)
    first_start = record is not None and record.stage is Stage.IMPORTED
    wish = replace(wish, state=_state(options["power_on"], first_start))
    return Member(wish, found.properties, record.follows if record else {})


def _nics(adapters: Sequence[str], mapped: Mapping[str, str]) -> tuple[Nic, ...] | None:
    stated = [position for position, name in enumerate(adapters) if name in mapped]
    return tuple(Nic(mapped.get(name)) for name in adapters[: stated[-1] + 1]) if stated else None


def _given(member: Member, stated: Mapping[str, str], secret: set[str]) -> Member:
    def origin(one: Property) -> str:
        return one.key if one.key in stated else member.follows.get(one.key, one.key)

    origins = {one.key: origin(one) for one in member.offered if origin(one) in stated}
    values = {key: stated[source] for key, source in origins.items()}
    hushed = frozenset(key for key, source in origins.items() if source in secret)
    return replace(
        member,
        wish=replace(member.wish, properties=values or None, secret_keys=hushed),
        appliance=member.appliance and replace(member.appliance, properties=values),
    )


def _check_option(vm: Vm, record: Record, stated: str | None) -> None:
    if stated is not None and folded(stated) != folded(record.option or ""):
        was = f"with the deployment option '{record.option}'" if record.option else "without deployment options"
        raise Refused(
            f"{vm.name} was deployed {was}, and cannot become '{stated}': only an import can apply one. "
            "Set 'cpus', 'memory' and 'disks' instead, or deploy under another name."
        )


def _check_foreign(vm: Vm, options: Options) -> None:
    """Without a record, nothing tells the deployment option, or which adapter serves which network."""
    problem = f"{vm.name} exists, but ovf_deploy did not deploy it"
    if options["deployment_option"]:
        raise Refused(f"{problem}, so its deployment option is unknown. Leave that out, or choose another 'name'.")
    connected = {folded(nic.network or "") for nic in vm.nics}
    if lacking := [each for each in (options["networks"] or {}).values() if folded(str(each)) not in connected]:
        raise Refused(
            f"{problem}, and none of its adapters is on {listing(lacking)}. "
            "Change them with spindle.virt.vm, or choose another 'name'."
        )
