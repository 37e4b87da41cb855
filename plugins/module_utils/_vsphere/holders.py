"""Which VMs hold a disk. vSphere keeps no such list, so the VMs on the disk's datastore are read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

from pyVmomi import vim

from .._model.state import Attachment, Disk, Holder
from .devices import read_devices
from .inventory import Inventory
from .luns import Luns
from .naming import unescaped
from .session import follow
from .vms import DEVICES


@dataclass(frozen=True)
class Holding:
    moid: str
    holder: Holder
    attachment: Attachment


class Holders:
    def __init__(self, inventory: Inventory, luns: Luns) -> None:
        self._inventory = inventory
        self._luns = luns
        self._searched: set[str] = set()
        self._read: set[str] = set()
        self._holdings: dict[str, list[Holding]] = {}  # by each file's id, and by LUN

    def search(self, datastores: Iterable[str]) -> None:
        session = self._inventory.session
        missing = [session.reference(vim.Datastore, moid) for moid in set(datastores) - self._searched]
        paths = {vim.VirtualMachine: ("name", "runtime.powerState", "runtime.host", DEVICES)}
        for vm in session.retrieve(missing, paths, follow(vim.Datastore, "vm")):
            if DEVICES not in vm or vm["self"]._moId in self._read:
                continue
            self._read.add(vm["self"]._moId)
            lun_name = partial(self._luns.name_of, getattr(vm.get("runtime.host"), "_moId", None))
            for held in read_devices(vm[DEVICES], self._inventory.datastores, lun_name).attachments:
                holder = Holder(unescaped(vm["name"]), vm["runtime.powerState"] == "poweredOn", held.sharing, held.slot)
                for key in filter(None, {held.disk.id, held.disk.lun, *held.disk.facts.chain}):
                    self._holdings.setdefault(key, []).append(Holding(vm["self"]._moId, holder, held))
        self._searched |= {each._moId for each in missing}

    def search_for(self, disks: Iterable[Disk]) -> None:
        """A second mapping file for a LUN can be on any VMFS datastore."""
        for_disks = list(disks)
        mapped = any(each.lun for each in for_disks)
        self.search([*(each.facts.file.datastore for each in for_disks), *(self._luns.vmfs_volumes if mapped else ())])

    def of(self, key: str, leaving_out: Collection[str | None] = ()) -> list[Holding]:
        """Among the VMs searched so far. The key is a file's id or a LUN's name."""
        return [each for each in self._holdings.get(key, ()) if each.moid not in leaving_out]
