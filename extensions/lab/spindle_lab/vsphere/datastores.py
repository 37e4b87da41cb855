"""Datastores and the files on them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from pyVmomi import vim

from . import faults
from .inventory import Datacenter, Entity, Folder
from .luns import Device

if TYPE_CHECKING:
    from .hosts import Host
    from .machine import Vm

TIB = 1 << 40
LARGEST_FILE_BYTES, LARGEST_PHYSICAL_RDM_BYTES = 62 * TIB, 64 * TIB
DESCRIPTOR_BYTES, VMX_BYTES = 512, 2048
_SUMMARY_TYPES = {"vmfs": "VMFS", "nfs": "NFS", "vsan": "vsan", "vvol": "VVOL"}


@dataclass(eq=False)
class DiskFile:
    """A descriptor with its extent."""

    datastore: Datastore
    name: str  # the path inside the datastore
    size_bytes: int
    uuid: str
    content: str  # stands for the data
    provisioning: str = "thin"  # or lazy, eager
    mapped: Device | None = None  # the LUN, as the host that made the mapping saw it
    compatibility: str | None = None
    parent: DiskFile | None = None
    snapshot_delta: bool = False
    other_backing: Any = None  # the backing as it was sent, if it is neither flat nor a mapping

    @property
    def path(self) -> str:
        return self.datastore.path_of(self.name)

    @property
    def exists(self) -> bool:
        return self.datastore.disks.get(self.name) is self

    @property
    def physical(self) -> bool:
        return self.compatibility == "physicalMode"

    @property
    def extent_name(self) -> str | None:
        """KB 1026256 names the extents of mappings. On vSAN and vVols the data is an object, not a file."""
        if self.datastore.uses_namespaces:
            return None
        suffix = "sesparse" if self.parent else "rdmp" if self.physical else "rdm" if self.mapped else "flat"
        return f"{self.name.removesuffix('.vmdk')}-{suffix}.vmdk"

    @property
    def used_bytes(self) -> int:
        return 0 if self.mapped or self.provisioning == "thin" else self.size_bytes

    def chain(self) -> Iterator[DiskFile]:
        """This file, then its parents."""
        yield self
        if self.parent:
            yield from self.parent.chain()

    def holders(self) -> list[Vm]:
        return list(self.datastore.holders.get(self.name, ()))

    def check_unlocked(self, *, but_for: Vm | None = None) -> None:
        if any(vm.running and vm is not but_for for vm in self.holders()):
            raise faults.file_locked(self.path)

    def delete(self) -> None:
        if self.exists:
            self.datastore.used_bytes -= self.used_bytes
            del self.datastore.disks[self.name]
        for vm in self.holders():
            vm.touch()

    def reshape(self, size_bytes: int, provisioning: str) -> None:
        wanted = 0 if provisioning == "thin" else size_bytes
        self.datastore.claim(self.name, size_bytes, wanted - self.used_bytes)
        self.size_bytes, self.provisioning = size_bytes, provisioning
        for vm in self.holders():
            vm.touch()


class Datastore(Entity):
    type_name = "vim.Datastore"

    def __init__(self, parent: Folder, name: str, type: str, size_bytes: int, hosts: list[Host]) -> None:
        super().__init__(parent.world, parent.world.new_moid("datastore-"), name, parent)
        self.type = type  # vmfs, nfs, vsan or vvol
        self.size_bytes = size_bytes
        self.used_bytes = 0
        self.hosts = hosts
        self.uuid = self.world.new_uuid(self.path)
        self.extents: list[str] = []
        self.clustered_vmdk = False
        self.disks: dict[str, DiskFile] = {}
        self.plain_files: dict[str, int] = {}  # sizes of everything that is not a disk
        self.directories: set[str] = {""}
        self.namespaces: dict[str, str] = {}  # the UUID directory of each friendly name
        self.vms: dict[Vm, None] = {}
        self.holders: dict[str, dict[Vm, None]] = {}  # by disk file, also one that is gone
        self.datacenter.datastores[name] = self
        for host in hosts:
            host.datastores.append(self)

    @property
    def uses_namespaces(self) -> bool:
        return self.type in ("vsan", "vvol")

    @property
    def mount_point(self) -> str:
        return f"/vmfs/volumes/{f'{self.type}:' if self.uses_namespaces else ''}{self.uuid}"

    def path_of(self, name: str) -> str:
        return f"[{self.name}] {name}".rstrip()

    def canonical(self, name: str) -> str:
        top, slash, rest = name.partition("/")
        return self.namespaces.get(top, top) + slash + rest

    def has(self, name: str) -> bool:
        return name in self.disks or name in self.plain_files or name in self.directories

    def below(self, directory: str) -> list[str]:
        prefix = f"{directory}/" if directory else ""
        return [
            name for name in (*self.directories, *self.disks, *self.plain_files) if name and name.startswith(prefix)
        ]

    def make_top_directory(self, name: str) -> str:
        """Returns the directory's real name, which on vSAN and vVols is a UUID."""
        if self.uses_namespaces:
            self.namespaces[name] = self.world.new_uuid(self.path_of(name))
        self.directories.add(self.canonical(name))
        return self.canonical(name)

    def make_home(self, vm_name: str) -> str:
        """A new directory for a VM. What an earlier VM left behind makes it `name_1`."""
        stem = file_stem(vm_name)
        return self.make_top_directory(next(name for name in numbered(stem) if not self.has(self.canonical(name))))

    def remove_directory(self, directory: str) -> None:
        self.directories.discard(directory)
        self.namespaces = {name: uuid for name, uuid in self.namespaces.items() if uuid != directory}

    def free_disk_name(self, directory: str, stem: str) -> str:
        return next(name for candidate in numbered(stem) if not self.has(name := f"{directory}/{candidate}.vmdk"))

    def claim(self, name: str, size_bytes: int, more_bytes: int) -> None:
        path = self.path_of(name)
        if size_bytes > LARGEST_FILE_BYTES:
            message = f"File {path} is larger than the maximum size supported by datastore '{self.name}'"
            raise vim.fault.FileTooLarge(msg=message, file=path, datastore=self.name, fileSize=size_bytes)
        if more_bytes > self.size_bytes - self.used_bytes:
            message = f"Insufficient disk space on datastore '{self.name}'."
            raise vim.fault.NoDiskSpace(msg=message, file=path, datastore=self.name)
        self.used_bytes += more_bytes

    def store(self, file: DiskFile) -> DiskFile:
        directory = posixpath.dirname(file.name)
        if self.has(file.name):
            raise faults.file_exists(file.path)
        if not file.name.endswith(".vmdk"):
            raise faults.datastore_path(file.path)
        if directory not in self.directories or (self.uses_namespaces and not directory):
            raise faults.cannot_create(file.path)
        if self.type != "vmfs":  # the policy or the array decides (unconfirmed)
            file.provisioning = "thin"
        self.claim(file.name, 0 if file.mapped else file.size_bytes, file.used_bytes)
        self.disks[file.name] = file
        return file

    def new_disk(self, name: str, size_bytes: int, **traits: Any) -> DiskFile:
        unique = self.world.new_uuid(f"{self.path}/{name}")
        traits = {"uuid": f"6000C29{unique[7:]}", "content": f"data-{unique}"} | traits
        return self.store(DiskFile(self, name, size_bytes, **traits))

    def disk(self, name: str) -> DiskFile:
        if name not in self.disks:
            raise faults.file_not_found(self.path_of(name))
        return self.disks[name]

    def check_reachable(self, host: Host) -> None:
        if self not in host.datastores:
            message = f"Datastore '{self.name}' is not accessible from host '{host.name}'."
            raise vim.fault.InvalidDatastore(msg=message, datastore=self.ref, name=self.name)

    def mount_info(self) -> Any:
        return vim.host.MountInfo(path=self.mount_point, accessMode="readWrite", mounted=True, accessible=True)

    def volume(self) -> Any:
        common = {"type": _SUMMARY_TYPES[self.type], "name": self.name, "capacity": self.size_bytes}
        if self.type == "nfs":
            return vim.host.NasVolume(remoteHost="nas.example.com", remotePath=f"/{self.name}", **common)
        if self.type != "vmfs":
            return None
        extents = [vim.host.ScsiDisk.Partition(diskName=name, partition=1) for name in self.extents]
        return vim.host.VmfsVolume(
            blockSizeMb=1, majorVersion=6, version="6.82", uuid=self.uuid, extent=extents, local=False, **common
        )

    def _space(self) -> dict[str, Any]:
        url = f"ds://{self.mount_point}/"
        return {"name": self.get_name(), "url": url, "freeSpace": self.size_bytes - self.used_bytes}

    def get_summary(self) -> Any:
        return vim.Datastore.Summary(
            datastore=self.ref,
            capacity=self.size_bytes,
            accessible=True,
            multipleHostAccess=len(self.hosts) > 1,
            type=_SUMMARY_TYPES[self.type],
            maintenanceMode="normal",
            **self._space(),
        )

    def get_info(self) -> Any:
        common = self._space() | {"maxFileSize": LARGEST_FILE_BYTES, "maxVirtualDiskCapacity": LARGEST_FILE_BYTES}
        if self.type == "vmfs":
            limits = {"maxPhysicalRDMFileSize": LARGEST_PHYSICAL_RDM_BYTES, "maxVirtualRDMFileSize": LARGEST_FILE_BYTES}
            return vim.host.VmfsDatastoreInfo(vmfs=self.volume(), **limits, **common)
        if self.type == "nfs":
            return vim.host.NasDatastoreInfo(nas=self.volume(), **common)
        return vim.Datastore.Info(**common)

    def get_capability(self) -> Any:
        return vim.Datastore.Capability(
            directoryHierarchySupported=True,
            rawDiskMappingsSupported=self.type == "vmfs",
            perFileThinProvisioningSupported=True,
            topLevelDirectoryCreateSupported=not self.uses_namespaces,
            seSparseSupported=True,
            clusteredVmdkSupported=self.clustered_vmdk,
        )

    def get_host(self) -> list[Any]:
        return [vim.Datastore.HostMount(key=host.ref, mountInfo=self.mount_info()) for host in self.hosts]

    def get_vm(self) -> list[Vm]:
        return list(self.vms)

    def get_browser(self) -> Any:
        return self.datacenter.browser


def provisioning_of(backing: Any) -> str:
    return "thin" if backing.thinProvisioned else "eager" if backing.eagerlyScrub else "lazy"


def file_stem(vm_name: str) -> str:
    return re.sub(r"[/\\%]", "_", vm_name)


def numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}_{number}" for number in count(1))


def locate(datacenter: Datacenter, path: str) -> tuple[Datastore, str]:
    """The datastore of `[name] dir/file`, and the canonical path inside it."""
    match = re.fullmatch(r"\[(.+?)\] ?(.*)", path, re.DOTALL)
    if match is None or ".." in match[2].split("/"):
        raise faults.datastore_path(path)
    datastore = datacenter.datastores.get(match[1])
    if datastore is None:
        raise faults.datastore_path(path)
    return datastore, datastore.canonical("/".join(step for step in match[2].split("/") if step not in ("", ".")))
