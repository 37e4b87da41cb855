"""ovf_deploy on Cloud Director: upload to a temporary template, make the VM from it, and delete the template."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from lxml import etree

from .._model.errors import Failed, SpindleError
from .._model.slots import Slot, parse_slot
from .._model.state import Attachment, Blueprint, Nic, Power, Vm
from .._model.wishes import Request, VmWish
from .._ovf.deployment import Appliance, Found, Record, Stage
from .._ovf.importer import Importer
from .._ovf.parsing import read_descriptor
from .._ovf.properties import Property
from .._provider import Provider
from . import blueprints, creation, hardware, lookup, machines, properties, reading, records, uploading
from .facts import DiskFacts, VmFacts
from .markup import children, node
from .names import like, same
from .provider import VcdProvider


def importer(provider: Provider, options: Mapping[str, Any]) -> Importer:
    if not isinstance(provider, VcdProvider):
        raise TypeError(provider)
    return VcdImporter(provider, options["show_progress"])


class VcdImporter(Importer):
    import_options = frozenset()  # the VDC decides between thin and thick

    def __init__(self, provider: VcdProvider, show_progress: Callable[[str], None]) -> None:
        self.provider, self.warnings = provider, []
        self._api, self._show_progress = provider.api, show_progress

    def inspect(self, vm: Vm) -> Found:
        stored = records.fetch(self._api, vm.facts.href, records.DEPLOYMENT)
        record = Record.decode(stored, vm.name) if stored else None
        if record is None and vm.facts.importing:  # stopped before its record could be written
            record = Record(Stage.IMPORTING, vm.name, "", (), None, (), (), {})
        has_named_disks = any(each.name and not each.boot for each in (*vm.attachments, *vm.detached))
        return Found(record, self._properties(vm), used=vm.facts.deployed or has_named_disks or vm.deletion_protection)

    def _properties(self, vm: Vm) -> tuple[Property, ...]:
        """A VM's product sections are plain OVF, with each current value in the place of the default."""
        sections = children(self._api.session.get(f"{vm.facts.href}/productSections/"), "ovf:ProductSection")
        envelope = node("ovf:Envelope", node("ovf:VirtualSystem", *sections, **{"ovf:id": "vm"}))
        return read_descriptor(etree.tostring(envelope)).properties

    def names_from(self, wish: VmWish, prefix: str) -> Iterable[str]:
        rows = lookup.vm_rows(self._api, like(f"{prefix}*"))
        within = (row["name"] for row in rows if not wish.vapp or same(row["containerName"], wish.vapp))
        return [name for name in within if name.startswith(prefix)]

    def blueprint(self, wish: VmWish, appliance: Appliance) -> Blueprint:
        uploading.catalog_href(self._api, wish.creation.get("catalog"))
        shape = appliance.hardware
        # An appliance brings its own address settings, so it takes nothing from the network's pool.
        nics = tuple(Nic(appliance.networks.get(name), "dhcp") for name in shape.networks)
        vm = Vm(wish.key, wish.key, None, Power.OFF, shape.cpus, None, shape.memory_bytes, nics=nics, facts=VmFacts())
        vm = replace(vm, attachments=hardware.with_boot(_disks(wish.key, appliance)))
        vdc, origin = reading.vdc_facts(self._api), f"from {appliance.source.label}"
        return blueprints.blueprint(self._api, vdc, replace(wish, networks=nics), vm, origin, source="", windows=False)

    def upload(self, wish: VmWish, appliance: Appliance) -> None:
        api, planned = self._api, self.blueprint(wish, appliance).vm
        catalog = uploading.catalog_href(api, wish.creation.get("catalog"))
        # The same for every run that deploys this VM, so that a rerun finds what an interrupted one left.
        place = f"{self.provider.scope}/{wish.vapp or ''}/{wish.name}".casefold()
        template = f"spindle-virt-{hashlib.sha256(place.encode()).hexdigest()[:16]}"
        uploading.remove(api, catalog, template)
        try:
            source = uploading.upload(api, catalog, template, appliance, self._show_progress)
            _check_option(appliance, hardware.machine(wish.key, api.session.get(source)))
            recipe = replace(planned.facts.recipe, source_href=source)
            self._make(replace(planned, facts=replace(planned.facts, recipe=recipe, importing=True)), appliance)
            uploading.remove(api, catalog, template)
        except SpindleError as error:
            if left := self._clean_up(wish, catalog, template):
                raise Failed(f"{error}{left}") from error
            raise

    def _make(self, planned: Vm, appliance: Appliance) -> None:
        vm = creation.create(self._api, reading.vdc_facts(self._api), planned)
        self.record(vm, appliance.record)
        if not planned.facts.owes_consolidation:
            machines.finish_creation(self._api, vm)
        by_option = {one.key for one in appliance.system.properties if one.option_defaults}
        if values := {k: v for k, v in appliance.values.items() if k in appliance.properties or k in by_option}:
            properties.set_values(self._api, vm.facts.href, vm.name, values)

    def _clean_up(self, wish: VmWish, catalog: str, template: str) -> str:
        """Return a note if something is left."""
        try:
            self.provider.forget()
            vm = self.provider.read(Request((wish.bare(),))).vms.get(wish.key)
            if vm and (found := self.inspect(vm)).unfinished and not found.used:
                self.discard(vm)
            uploading.remove(self._api, catalog, template)
        except SpindleError as error:
            return f" What it left will be removed by the next run: {error}"
        return ""

    def record(self, vm: Vm, record: Record) -> None:
        records.store(self._api, vm.facts.href, vm.name, records.DEPLOYMENT, record.encode())

    def discard(self, vm: Vm) -> None:
        machines.delete(self._api, vm)
        self._api.forget("vm")


def _check_option(appliance: Appliance, imported: Vm) -> None:
    """That an import follows the descriptor's default option is unconfirmed, so the result is read back."""
    option, wanted = appliance.record.option, appliance.hardware
    alike = wanted.cpus in (None, imported.cpus) and wanted.memory_bytes in (None, imported.memory_bytes)
    if option and not (alike and len(wanted.disks) == len(imported.attachments)):
        raise Failed(
            f"Cloud Director did not apply the deployment option '{option}'. Use a package of that size alone."
        )


def _disks(key: str, appliance: Appliance) -> list[Attachment]:
    """Where the descriptor leaves a slot open, the lowest free one is a guess that the first read corrects."""
    stated = {each.slot for each in appliance.hardware.disks}
    free = (slot for unit in count() if str(slot := Slot("scsi", 0, unit)) not in stated and unit != 7)
    return [
        hardware.internal_disk(
            key, parse_slot(each.slot) if each.slot else next(free), each.image.capacity_bytes, DiskFacts(None), None
        )
        for each in appliance.hardware.disks
    ]
