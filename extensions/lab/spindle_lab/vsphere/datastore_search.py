"""The datastore browser (API reference, HostDatastoreBrowser). It tells neither a mapping's LUN nor its mode."""

import posixpath
import re
from collections import defaultdict
from typing import Any

from pyVmomi import vim

from . import faults
from .datastores import DESCRIPTOR_BYTES, Datastore, DiskFile, locate
from .inventory import Browser
from .registry import Context, method
from .world import EPOCH


def _backing_type(file: DiskFile) -> Any:
    backings = vim.vm.device.VirtualDisk
    if file.other_backing:
        return type(file.other_backing)
    return backings.RawDiskMappingVer1BackingInfo if file.mapped else backings.FlatVer2BackingInfo


def _disk_info(file: DiskFile, query: Any) -> Any:
    wanted = query.filter
    if wanted and wanted.diskType and _backing_type(file) not in wanted.diskType:
        return None
    if wanted and wanted.thin not in (None, file.provisioning == "thin"):
        return None
    facts = {
        "diskType": _backing_type(file),
        "capacityKb": file.size_bytes // 1024,
        "hardwareVersion": 14,
        "thin": file.provisioning == "thin" and not file.mapped,
        "diskExtents": [file.datastore.path_of(file.extent_name)] if file.extent_name else [],
    }
    shown = {name: value for name, value in facts.items() if getattr(query.details, name, False)}
    return vim.host.DatastoreBrowser.VmDiskInfo(**shown)


def _entries(datastore: Datastore, name: str, queries: list[Any]) -> list[tuple[str, int, Any]]:
    """Name, size and FileInfo. A disk query shows a disk as one file; without it, descriptor and extent are two."""
    kinds, file = vim.host.DatastoreBrowser, datastore.disks.get(name)
    for query in queries:
        if file and isinstance(query, kinds.VmDiskQuery) and (info := _disk_info(file, query)):
            return [(name, file.size_bytes if file.mapped else file.used_bytes, info)]
        if isinstance(query, kinds.FolderQuery) and name in datastore.directories:
            return [(name, 0, kinds.FolderInfo())]
        if isinstance(query, kinds.VmConfigQuery) and name.endswith(".vmx"):
            return [(name, datastore.plain_files[name], kinds.VmConfigInfo())]
    if queries and not any(type(query) is kinds.Query for query in queries):
        return []
    if file is None:
        return [(name, datastore.plain_files.get(name, 0), kinds.FileInfo())]
    extent = [(file.extent_name, file.size_bytes, kinds.FileInfo())] if file.extent_name else []
    return [(name, DESCRIPTOR_BYTES, kinds.FileInfo()), *extent]


def _matches(name: str, patterns: list[str]) -> bool:
    expressions = (re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".") for pattern in patterns)
    return not patterns or any(re.fullmatch(expression, name) for expression in expressions)


def _results(datastore: Datastore, directory: str, names: list[str], spec: Any) -> Any:
    friendly = {uuid: name for name, uuid in datastore.namespaces.items()} if not directory else {}
    files = []
    entries = [entry for name in sorted(names) for entry in _entries(datastore, name, spec.query)]
    for name, size_bytes, info in entries:
        info.path, info.friendlyName = posixpath.basename(name), friendly.get(name)
        info.fileSize = size_bytes if spec.details and spec.details.fileSize else None
        info.modification = EPOCH if spec.details and spec.details.modification else None
        if _matches(info.path, spec.matchPattern):
            files.append(info)
    folder = datastore.path_of(f"{directory}/" if directory else "")
    return vim.host.DatastoreBrowser.SearchResults(datastore=datastore.ref, folderPath=folder, file=files)


def _search(browser: Browser, path: str, spec: Any, *, recursive: bool) -> list[Any]:
    datastore, top = locate(browser.datacenter, path)
    browser.world.require("Datastore.Browse", datastore)
    if top not in datastore.directories:
        raise faults.file_not_found(path)
    listing = defaultdict(list)
    below = datastore.below(top)
    for name in below:
        listing[posixpath.dirname(name)].append(name)
    directories = [top, *sorted(datastore.directories.intersection(below))] if recursive else [top]
    spec = spec or vim.host.DatastoreBrowser.SearchSpec()
    return [_results(datastore, directory, listing[directory], spec) for directory in directories]


@method("SearchDatastore_Task", write=False)
def search(context: Context, browser: Browser, datastore_path: str, search_spec: Any) -> Any:
    return _search(browser, datastore_path, search_spec, recursive=False)[0]


@method("SearchDatastoreSubFolders_Task", write=False)
def search_subfolders(context: Context, browser: Browser, datastore_path: str, search_spec: Any) -> Any:
    return vim.host.DatastoreBrowser.SearchResults.Array(_search(browser, datastore_path, search_spec, recursive=True))
