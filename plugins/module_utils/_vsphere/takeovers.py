"""A name is recorded on its VM, so the record stays when another VM takes the loose disk over by its source."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from pyVmomi import vim

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, DestroyDisk
from .._model.errors import Refused
from .._model.state import Attachment, Vm, World
from . import records
from .facts import FLAT
from .naming import unescaped
from .session import Session
from .skimming import text
from .vms import settings_of

_SETTINGS = "config.extraConfig"


def check_takeovers(session: Session, world: World, changes: Sequence[Change]) -> None:
    """Refuse to attach or destroy a loose private disk by its name alone if it has been another VM's since."""
    by_name = list(_loose_by_name(world, changes))
    if not by_name:
        return
    keys = {records.key_of(held.disk) for _vm, held in by_name}

    def names_one(settings: Element) -> bool:
        return any(text(each, "key").lower() in keys for each in settings)

    # A VM that has detached the disk need have nothing else on its datastore, so all are searched.
    moids = (moid for moid, found in session.skim_all(vim.VirtualMachine, _SETTINGS, names_one).items() if found)
    paths = {vim.VirtualMachine: ("name", "config.instanceUuid", _SETTINGS)}
    for other in session.retrieve(session.references(vim.VirtualMachine, moids), paths):
        name, owner = unescaped(other.get("name", "")), other.get("config.instanceUuid")
        for vm, held in by_name:
            if owner not in (None, vm.uuid) and records.took_over(settings_of(other), owner, name, held.disk):
                raise Refused(
                    f"Disk {held.label} of {vm.name} is {held.disk.facts.file}, which {name} has taken over. "
                    "If you mean that disk, give its 'source' too; for a new one, choose another name."
                )


def _loose_by_name(world: World, changes: Sequence[Change]) -> Iterator[tuple[Vm, Attachment]]:
    by_source = {disk.id for disk in world.found.values()}
    for change in changes:
        vm = world.vms.get(change.vm or "")
        if vm and isinstance(change, (AttachDisk, DestroyDisk)) and change.disk.id not in by_source:
            loose = (held for held in vm.detached if held.disk.id == change.disk.id)
            yield from ((vm, held) for held in loose if held.disk.kind == FLAT and not held.shared)
