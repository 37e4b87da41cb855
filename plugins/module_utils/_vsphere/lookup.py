"""Finding VMs: directly where the task allows it, and never by guessing."""

from collections.abc import Sequence
from typing import Any

from pyVmomi import vim

from .._concurrency import each_at_once
from .._model.errors import Refused, listing
from .._model.wishes import VmWish
from .inventory import Inventory
from .naming import escaped, unescaped
from .recent import Recent

NameIndex = dict[str, list[tuple[str, str]]]  # names with their moids, by the name in lower case


class Lookup:
    def __init__(self, inventory: Inventory) -> None:
        self._session = inventory.session
        self._inventory = inventory
        self._names: dict[str | None, NameIndex] = {}
        self._recent = self._session.recent_names
        self._read_here: set[str | None] = set()

    def vms(self, wishes: Sequence[VmWish]) -> dict[str, Any]:
        """Each VM, or None, by its key."""
        for wish in wishes:  # fill the caches first, so that the threads do not each do it
            if wish.folder:
                self.folder_paths(wish.folder, wish.datacenter)
            elif not (wish.moid or wish.uuid):
                self._index(wish.datacenter)
        return dict(zip((wish.key for wish in wishes), each_at_once(self.vm, wishes), strict=True))

    def vm(self, wish: VmWish) -> Any:
        if wish.moid:
            return self._session.reference(vim.VirtualMachine, wish.moid)
        if wish.uuid:
            search = self._session.content.searchIndex.FindAllByUuid
            found = [vm for instance in (True, False) for vm in search(None, wish.uuid, True, instance)]
            if len(found) > 1 and (wish.folder or wish.datacenter):
                found = [vm for vm in found if self.is_within(vm, wish)]
        elif wish.folder:
            folders = self.folder_paths(wish.folder, wish.datacenter)
            found = self._at([f"{path}/{escaped(str(wish.name))}" for path in folders], vim.VirtualMachine)
        else:
            found = self._by_name(str(wish.name), wish.datacenter)
        distinct = list({vm._moId: vm for vm in found}.values())
        if len(distinct) > 1:
            paths = listing(f"{self._inventory.path(vm)} ({vm._moId})" for vm in distinct)
            raise Refused(f"'{wish.key}' is ambiguous: {paths}. Give its 'folder', 'datacenter' or 'moid'.")
        return distinct[0] if distinct else None

    def starting_with(self, prefix: str, datacenter: str | None) -> list[Any]:
        everyone = (each for alike in self._index(datacenter).values() for each in alike)
        moids = (moid for name, moid in everyone if name.startswith(prefix))
        return self._session.references(vim.VirtualMachine, moids)

    def is_within(self, vm: Any, wish: VmWish) -> bool:
        """A folder or datacenter limits a VM that is given by its id, too."""
        path = self._inventory.path(vm)
        if wish.folder:
            folders = self.folder_paths(wish.folder, wish.datacenter)
            return path.rpartition("/")[0].casefold() in map(str.casefold, folders)
        datacenter = self._inventory.datacenter(wish.datacenter) if wish.datacenter else None
        return datacenter is None or path.startswith(self._inventory.path(datacenter) + "/")

    def folder_paths(self, folder: str, datacenter: str | None) -> list[str]:
        """What a folder can mean. It is written from the root, the datacenter, or the datacenter's `vm` folder."""
        inventory = self._inventory
        parts = [escaped(unescaped(part.strip())) for part in folder.split("/") if part.strip()]
        roots = [inventory.path(each) for each in inventory.datacenters]
        allowed = [inventory.path(inventory.datacenter(datacenter))] if datacenter else roots
        absolute = {root: rest for root in roots if (rest := _below(root, parts)) is not None}
        if absolute and not absolute.keys() & set(allowed):
            raise Refused(f"The folder {folder} is not in the datacenter {datacenter}.")
        relative = parts[1:] if parts[:1] == ["vm"] else parts
        below = absolute or dict.fromkeys(roots, relative)
        return ["/".join((root, "vm", *below[root])) for root in allowed if root in below]

    def folder(self, folder: str, datacenter: str | None, within: str) -> Any:
        """The folder for a new VM, whose host is in the datacenter with the moid `within`."""
        root = self._inventory.path(self._session.reference(vim.Datacenter, within))
        paths = [path for path in self.folder_paths(folder, datacenter) if path.startswith(f"{root}/vm")]
        if not (found := self._at(paths, vim.Folder)):
            raise Refused(f"There is no VM folder {folder} in the datacenter {root}. Create it, or correct the path.")
        return found[0]

    def _at(self, paths: Sequence[str], kind: Any) -> list[Any]:
        found = map(self._session.content.searchIndex.FindByInventoryPath, paths)
        return [each for each in found if isinstance(each, kind)]

    def _index(self, datacenter: str | None) -> NameIndex:
        if datacenter not in self._names:
            self._names[datacenter] = self._recent.recall(datacenter, lambda: self._read_names(datacenter))
        return self._names[datacenter]

    def _read_names(self, datacenter: str | None) -> NameIndex:
        """The API cannot search by name, so all names are read, and nothing else."""
        self._read_here.add(datacenter)
        index: NameIndex = {}
        for moid, name in self._inventory.vm_names(datacenter).items():
            index.setdefault(name.casefold(), []).append((name, moid))
        return index

    def distrust_loop(self) -> bool:
        """Share no more names with other loop items, as VMs come and go. True if some were taken from one."""
        self._recent.clear()
        self._recent = Recent()
        recalled = not self._names.keys() <= self._read_here
        if recalled:
            self._names = {}
        return recalled

    def _by_name(self, name: str, datacenter: str | None) -> list[Any]:
        alike = self._index(datacenter).get(name.casefold(), [])
        exact = [self._session.reference(vim.VirtualMachine, moid) for each, moid in alike if each == name]
        if alike and not exact:
            raise Refused(
                f"There is no VM '{name}', but there is {listing({each for each, _moid in alike})}. Use that spelling."
            )
        return exact


def _below(root: str, parts: list[str]) -> list[str] | None:
    """The rest of a path that starts with this datacenter's `vm` folder."""
    full = root.casefold().split("/")[1:]
    for prefix in ([*full, "vm"], [full[-1], "vm"]):
        if [part.casefold() for part in parts[: len(prefix)]] == prefix:
            return parts[len(prefix) :]
    return None
