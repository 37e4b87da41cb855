"""Disk files and directories on datastores, whether or not a VM holds them."""

import posixpath
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyVmomi import vim

from .._concurrency import each_at_once
from .._model.state import Disk
from .devices import FLAT_BACKING, RDM_BACKING, provisioning_on
from .facts import FLAT, OTHER, PHYSICAL_RDM, VIRTUAL_RDM, Datastore, DiskFacts, File
from .inventory import Inventory

Browser = vim.host.DatastoreBrowser


class Files:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._session = inventory.session
        self._listings: dict[File, dict[str, Any]] = {}
        self._top_directories: dict[File, str | None] = {}
        self._made: set[File] = set()
        self._lock = threading.Lock()

    def datacenter(self, file: File) -> Any:
        return self._session.reference(vim.Datacenter, self._datastore(file).datacenter)

    def _datastore(self, file: File) -> Datastore:
        return self._inventory.datastores[file.datastore]

    def changed(self, file: File) -> None:
        self._listings.pop(self.real(file).directory, None)

    def real(self, file: File) -> File:
        """The path as a VM would show it: on vSAN and vVols, with the UUID of its top directory."""
        top, _slash, rest = file.path.partition("/")
        known = file.datastore in self._inventory.datastores
        if not known or self._datastore(file).plain_directories or not rest:
            return file
        return replace(file, path=posixpath.join(self._top_directory(replace(file, path=top)) or top, rest))

    def _top_directory(self, top: File) -> str | None:
        if top not in self._top_directories:
            url = f"{self._datastore(top).url.rstrip('/')}/{top.path}"
            try:
                real = self._session.content.datastoreNamespaceManager.ConvertNamespacePathToUuidPath(
                    self.datacenter(top), url
                )
            except (vim.fault.InvalidDatastorePath, vim.fault.FileNotFound):
                real = None
            self._top_directories[top] = real and posixpath.basename(real.rstrip("/"))
        return self._top_directories[top]

    def make_directory_for(self, file: File) -> None:
        directory, content = file.directory, self._session.content
        with self._lock:
            if directory in self._made:
                return
            with suppress(vim.fault.FileAlreadyExists):
                if self._datastore(file).plain_directories:
                    content.fileManager.MakeDirectory(str(directory), self.datacenter(file), True)
                elif self._top_directory(directory) is None:
                    del self._top_directories[directory]
                    datastore = self._session.reference(vim.Datastore, file.datastore)
                    content.datastoreNamespaceManager.CreateDirectory(datastore, directory.path)
            self._made.add(directory)

    def describe(self, files: Iterable[File]) -> dict[File, Disk]:
        """Those that exist. Each directory is listed once, and all side by side."""
        real = {each: self.real(each) for each in files if each.datastore in self._inventory.datastores}
        unlisted = list({each.directory for each in real.values()} - self._listings.keys())
        self._listings |= zip(unlisted, each_at_once(self._list, unlisted), strict=True)
        infos = {asked: self._listings[file.directory].get(file.name) for asked, file in real.items()}
        return {asked: self._disk(real[asked], info) for asked, info in infos.items() if info}

    def _list(self, directory: File) -> dict[str, Any]:
        details = Browser.VmDiskQuery.Details(
            diskType=True, capacityKb=True, hardwareVersion=False, diskExtents=True, thin=True
        )
        flags = Browser.FileInfo.Details(fileType=True, fileSize=False, modification=False, fileOwner=False)
        spec = Browser.SearchSpec(query=[Browser.VmDiskQuery(details=details)], details=flags, matchPattern=["*.vmdk"])
        browser = self._session.reference(Browser, self._datastore(directory).browser)
        try:
            return {
                each.path: each for each in self._session.wait(browser.SearchDatastore_Task(str(directory), spec)).file
            }
        except vim.fault.FileNotFound:
            return {}

    def _disk(self, file: File, info: Any) -> Disk:
        backing = getattr(info, "diskType", None) or FLAT_BACKING
        size_bytes = int(getattr(info, "capacityKb", None) or 0) * 1024 or None
        facts = DiskFacts(file, zeroing_known=False)
        if issubclass(backing, RDM_BACKING):
            virtual = any(each.endswith("-rdm.vmdk") for each in info.diskExtents or ())
            kind = VIRTUAL_RDM if virtual else PHYSICAL_RDM
            return Disk(file.id, str(file), kind, size_bytes, facts=replace(facts, lun_confirmed=False))
        if issubclass(backing, FLAT_BACKING):
            provisioning = provisioning_on(self._datastore(file), getattr(info, "thin", None), None)
            return Disk(file.id, str(file), FLAT, size_bytes, provisioning, facts=facts)
        return Disk(file.id, str(file), OTHER, size_bytes, facts=replace(facts, backing=backing.__name__))

    def uuid(self, file: File) -> str:
        """In the form that a backing has."""
        spaced = self._session.content.virtualDiskManager.QueryVirtualDiskUuid(str(file), self.datacenter(file))
        digits = "".join(character for character in spaced if character.isalnum())
        return "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:])).lower()
