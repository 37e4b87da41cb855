"""Which VMs hold a disk. vSphere keeps no such list, so the VMs on the disk's datastore are searched."""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from xml.etree.ElementTree import Element

from pyVmomi import vim

from .._model.state import Attachment, Disk, Holder
from .devices import BUS_SHARING, DEVICES, MULTI_WRITER, RDM_BACKING, file_of, read_devices
from .facts import File
from .inventory import Inventory
from .luns import Luns
from .naming import unescaped
from .session import follow
from .skimming import descendants, wire_type


@dataclass(frozen=True)
class Holding:
    moid: str
    holder: Holder
    attachment: Attachment


@dataclass(frozen=True)
class _Glimpse:
    """Enough of a VM's devices to rule it out, as most can be, without reading them in full."""

    file_names: frozenset[str]
    maps_lun: bool
    set_to_share: bool


class Holders:
    def __init__(self, inventory: Inventory, luns: Luns) -> None:
        self._inventory, self._session, self._luns = inventory, inventory.session, luns
        self._searched: set[str] = set()
        self._glimpses: dict[str, _Glimpse] = {}
        self._lock = threading.Lock()
        self._holdings: dict[str, list[Holding]] = {}  # by each file's id, and by LUN
        self.disks_by_vm: dict[str, tuple[Attachment, ...]] = {}  # of those that were not ruled out

    def search_for(self, disks: Iterable[Disk]) -> None:
        wanted = list(disks)
        if any(each.lun for each in wanted):
            self.search_for_luns()
        self.search_for_files([each.facts.file for each in wanted])

    def search_for_files(self, files: Collection[File]) -> None:
        names = {each.name for each in files}
        self._search((each.datastore for each in files), lambda vm: not names.isdisjoint(vm.file_names))

    def search_for_luns(self) -> None:
        """A mapping file for a LUN can be on any VMFS datastore."""
        self._search(self._luns.vmfs_volumes, lambda vm: vm.maps_lun)

    def search_for_sharers(self, datastores: Iterable[str]) -> None:
        with self._lock:
            self._look_on(datastores)
            uses = Counter(name for vm in self._glimpses.values() for name in vm.file_names)
            self._read(lambda vm: vm.maps_lun or vm.set_to_share or any(uses[name] > 1 for name in vm.file_names))

    def of(self, key: str, leaving_out: Collection[str | None] = ()) -> list[Holding]:
        """The key is the id of a file, or the name of a LUN, that has been searched for."""
        return [each for each in self._holdings.get(key, ()) if each.moid not in leaving_out]

    def _search(self, datastores: Iterable[str], suspect: Callable[[_Glimpse], bool]) -> None:
        with self._lock:
            self._look_on(datastores)
            self._read(suspect)

    def _look_on(self, datastores: Iterable[str]) -> None:
        missing = set(datastores) - self._searched
        starts = self._session.references(vim.Datastore, missing)
        self._glimpses |= self._session.skim(starts, vim.VirtualMachine, DEVICES, _glimpse, follow(vim.Datastore, "vm"))
        self._searched |= missing

    def _read(self, suspect: Callable[[_Glimpse], bool]) -> None:
        moids = [moid for moid, vm in self._glimpses.items() if moid not in self.disks_by_vm and suspect(vm)]
        paths = {vim.VirtualMachine: ("name", "runtime.powerState", "runtime.host", DEVICES)}
        for vm in self._session.retrieve(self._session.references(vim.VirtualMachine, moids), paths):
            moid, running = vm["self"]._moId, vm["runtime.powerState"] == "poweredOn"
            lun_name = partial(self._luns.name_of, getattr(vm.get("runtime.host"), "_moId", None))
            self.disks_by_vm[moid] = read_devices(vm.get(DEVICES, ()), self._inventory.datastores, lun_name).attachments
            for held in self.disks_by_vm[moid]:
                holding = Holding(moid, Holder(unescaped(vm["name"]), running, held.sharing, held.slot), held)
                for key in filter(None, {held.disk.id, held.disk.lun, *held.disk.facts.chain}):
                    self._holdings.setdefault(key, []).append(holding)


def _glimpse(devices: Element) -> _Glimpse:
    disks = [each for each in devices if wire_type(each) == vim.vm.device.VirtualDisk._wsdlName]
    paths = (
        each.text or ""
        for disk in disks
        for name in ("fileName", "descriptorFileName", "deviceName")
        for each in descendants(disk, name)
    )
    return _Glimpse(
        file_names=frozenset(file_of(path, None, {}).name for path in paths),
        maps_lun=any(wire_type(each) == RDM_BACKING._wsdlName for each in descendants(devices, "backing")),
        set_to_share=any(each.text == MULTI_WRITER for each in descendants(devices, "sharing"))
        or any(each.text != BUS_SHARING["none"] for each in descendants(devices, "sharedBus")),
    )
