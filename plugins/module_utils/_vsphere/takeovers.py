"""A name is recorded on its VM, so the record stays when another VM takes the loose disk over by its source."""

from collections.abc import Sequence

from pyVmomi import vim

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, DestroyDisk
from .._model.errors import Refused
from .._model.state import Attachment, Vm, World
from . import records
from .facts import FLAT
from .naming import file_safe, is_our_file_name, unescaped
from .session import Session, follow
from .vms import settings_of


def check_takeovers(session: Session, world: World, changes: Sequence[Change]) -> None:
    """Refuse to attach or destroy a loose private disk by its name alone if it has been another VM's since."""
    by_source = {disk.id for disk in world.found.values()}
    for change in changes:
        vm = world.vms.get(change.vm or "")
        if vm and isinstance(change, (AttachDisk, DestroyDisk)) and change.disk.id not in by_source:
            for held in vm.detached:
                if held.disk.id == change.disk.id and held.disk.kind == FLAT and not held.shared:
                    _check(session, vm, held)


def _check(session: Session, vm: Vm, held: Attachment) -> None:
    file = held.disk.facts.file
    datastore = session.reference(vim.Datastore, file.datastore)
    paths = {vim.VirtualMachine: ("name", "config.instanceUuid", "config.extraConfig")}
    for other in session.retrieve([datastore], paths, follow(vim.Datastore, "vm")):
        name, owner = unescaped(other.get("name", "")), other.get("config.instanceUuid")
        made_it = is_our_file_name(file.name) and file.name.startswith(f"{file_safe(name)}_")  # so it came first
        if owner not in (None, vm.uuid) and not made_it and records.claims(settings_of(other), owner, name, held.disk):
            raise Refused(
                f"Disk {held.label} of {vm.name} is {file}, which {name} has taken over. "
                "If you mean that disk, give its 'source' too; for a new one, choose another name."
            )
