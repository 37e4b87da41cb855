"""The existing disks that a task's text and records stand for, where its VMs do not hold them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pyVmomi import vim

from .._model.errors import Refused, listing
from .._model.state import Attachment, Disk, Vm
from .._model.wishes import Request
from .facts import FLAT, PHYSICAL_RDM, VIRTUAL_RDM, Datastore, File, split_id
from .files import Files
from .holders import Holders
from .inventory import Inventory
from .lun_ids import canonical, could_be_lun
from .luns import Luns
from .naming import is_our_file_name, only, split_path, unescaped
from .new_disks import mapping_file_on


class Sources:
    """For one read."""

    def __init__(self, inventory: Inventory, luns: Luns, files: Files, holders: Holders, vms: Mapping[str, Vm]) -> None:
        self._inventory, self._luns, self._files, self._holders = inventory, luns, files, holders
        self._vms = vms
        self._ours = {vm.id for vm in vms.values()}
        self._hosts = {vm.facts.host for vm in vms.values()}
        self._held: dict[str, Disk] = {}
        for disk in (each.disk for vm in vms.values() for each in vm.attachments):
            self._held |= dict.fromkeys(filter(None, (disk.id, disk.lun, *disk.facts.chain[:1])), disk)
        self.lun_names: dict[str, str] = {}
        self.loose: list[Disk] = []  # those found that no VM of the task holds

    def find(self, request: Request, datacenter: str | None) -> dict[str, Disk]:
        wishes = request.disks
        order = [entry for vm in request.vms for entry in vm.order]
        paths = {wish.source for wish in wishes if wish.source} | {entry for entry in order if split_path(entry)}
        unnamed = {
            e for vm in request.vms for e in vm.order if not (vm.key in self._vms and self._vms[vm.key].called(e))
        }
        luns = {wish.lun for wish in wishes if wish.lun} | set(filter(could_be_lun, unnamed - paths))
        files = {text: self._file(text, datacenter) for text in paths}
        described = self.describe(list(files.values()))
        found = {text: described[file] for text, file in files.items() if file in described} | self._mappings(luns)
        for wish in wishes:
            # Only attaching shows the LUN behind a loose mapping file. Until then, the task's word stands.
            disk, name = found.get(wish.source or ""), self.lun_names.get(wish.lun or "")
            if wish.source and wish.lun and name and disk and not disk.lun and not disk.facts.lun_confirmed:
                found[wish.source] = replace(disk, lun=name)
                if wish.lun not in found or not found[wish.lun].facts.lun_confirmed:
                    found[wish.lun] = found[wish.source]
        self.loose += [disk for disk in found.values() if disk.id not in self._held]
        return found

    def _reachable(self, datacenter: str | None = None) -> list[Datastore]:
        inventory = self._inventory
        if not self._vms:
            everywhere = inventory.every(vim.Datastore, datacenter)
            inventory.load(everywhere)
            return [inventory.datastores[each._moId] for each in everywhere]
        mounted = {moid: each for host in self._hosts for moid, each in inventory.datastores_of(host).items()}
        return [mounted[moid] for moid in sorted(mounted)]

    def _file(self, text: str, datacenter: str | None) -> File:
        parts = split_path(text)
        if not parts or not parts[1].lower().endswith(".vmdk"):
            raise Refused(f"'{text}' is not the path of a disk. Write it like '[datastore1] folder/disk.vmdk'.")
        reachable = self._reachable(datacenter)
        datastore = only(
            "datastore", unescaped(parts[0]), reachable, lambda each: unescaped(each.name), lambda each: each.moid
        )
        return self._files.real(datastore.file(parts[1]))

    def describe(self, files: Sequence[File]) -> dict[File, Disk]:
        """A VM that holds a file knows most about it; the datastore browser comes last."""
        described = {file: self._held[file.id] for file in files if file.id in self._held}
        others = [file for file in files if file not in described and file.datastore in self._inventory.datastores]
        self._holders.search_for_files(others)
        for file in others:
            for holding in self._holders.of(file.id, self._ours)[:1]:
                disk = holding.attachment.disk
                described[file] = disk if disk.id == file.id else replace(disk, id=file.id, source=str(file))
        browsed = self._files.describe(file for file in others if file not in described)
        return described | {file: self._with_lun(disk) for file, disk in browsed.items()}

    def by_id(self, disk_id: str) -> Disk | None:
        moid, path = split_id(disk_id)
        datastore = self._inventory.datastores.get(moid)
        return next(iter(self.describe([datastore.file(path)]).values()), None) if datastore else None

    def _with_lun(self, disk: Disk) -> Disk:
        if disk.kind not in (PHYSICAL_RDM, VIRTUAL_RDM):
            return disk
        recorded = (each.disk for vm in self._vms.values() for each in vm.detached if each.disk.id == disk.id)
        name = disk.facts.file.name.removesuffix(".vmdk")
        derived = (
            disk.facts.file.path == mapping_file_on(self._inventory.datastores[disk.facts.file.datastore], name).path
        )
        return replace(
            disk, lun=next((each.lun for each in recorded), name if derived and name[:4] in ("naa.", "eui.") else None)
        )

    def _mappings(self, texts: Iterable[str]) -> dict[str, Disk]:
        attached = [(disk.lun, ()) for disk in self._held.values() if disk.lun]
        for text in texts:
            if name := canonical(text, attached) or self._seen_by_hosts(text):
                self.lun_names[text] = name
        unheld = sorted({name for name in self.lun_names.values() if name not in self._held})
        elsewhere = self._mapped_elsewhere(unheld) if unheld else {}
        known = self._held | elsewhere
        return {text: known[name] for text, name in self.lun_names.items() if name in known}

    def _seen_by_hosts(self, text: str) -> str | None:
        self._luns.load(self._hosts)
        seen = ((lun.name, lun.aliases) for host in self._hosts for lun in self._luns.by_host[host].values())
        recorded = ((each.disk.lun, ()) for vm in self._vms.values() for each in vm.detached if each.disk.lun)
        return canonical(text, [*seen, *recorded])

    def _mapped_elsewhere(self, names: Sequence[str]) -> dict[str, Disk]:
        """The mapping file of each LUN: one that another VM holds, that a VM here once held, or at our own path."""
        self._holders.search_for_luns()
        mapped: dict[str, Disk] = {}
        for name in names:
            disks = {each.attachment.disk.id: each.attachment.disk for each in self._holders.of(name, self._ours)}
            if len(disks) > 1:
                raise Refused(
                    f"The LUN {name} has several mapping files: {listing(each.source for each in disks.values())}. "
                    "Make its holders use one of them first."
                )
            if disks:
                mapped[name] = next(iter(disks.values()))
        candidates = {file: name for name in names if name not in mapped for file in self._likely_files(name)}
        described = self._files.describe(candidates)
        for file, name in candidates.items():
            if file in described and not described[file].facts.lun_confirmed:
                mapped.setdefault(name, replace(described[file], lun=name))
        return mapped

    def _likely_files(self, lun: str) -> list[File]:
        recorded = [each.disk.facts.file for vm in self._vms.values() for each in vm.detached if each.disk.lun == lun]
        return [
            *recorded,
            *(mapping_file_on(each, lun) for each in self._reachable() if each.holds_rdms and each.usable),
        ]

    def confirmed(self, detached: Sequence[Attachment]) -> dict[str, Disk]:
        """The recorded disks that still exist, by id. Another file that has taken a recorded path does not count."""
        described = self.describe([each.disk.facts.file for each in detached])
        confirmed = {}
        for recorded in (each.disk for each in detached):
            disk = described.get(recorded.facts.file)
            if disk and disk.kind == FLAT and not disk.uuid:
                disk = self._with_uuid(disk)
            if disk and self._is_recorded_one(disk, recorded):
                confirmed[recorded.id] = disk
        self.loose += [disk for disk in confirmed.values() if disk.id not in self._held]
        return confirmed

    def _with_uuid(self, disk: Disk) -> Disk | None:
        try:
            return replace(disk, uuid=self._files.uuid(disk.facts.file))
        except vim.fault.FileNotFound:  # destroyed since it was found, as by the last task of a killed run
            return None

    @staticmethod
    def _is_recorded_one(disk: Disk, recorded: Disk) -> bool:
        if is_our_file_name(disk.facts.file.name):
            return True
        return disk.lun == recorded.lun and (disk.kind != FLAT or recorded.uuid in (None, disk.uuid))
