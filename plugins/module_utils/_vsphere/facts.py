"""What is particular to vSphere about hosts, datastores, VMs and disks. Pure data."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from .._model.slots import Slot
from .._model.state import Disk

FLAT, PHYSICAL_RDM, VIRTUAL_RDM, OTHER = "vmdk", "rdm_physical", "rdm_virtual", "other"
THIN, THICK, EAGER = "thin", "thick", "eagerzeroedthick"
INDEPENDENT = "independent_persistent"


@dataclass(frozen=True)
class File:
    datastore: str  # its moid: names repeat across datacenters, and can change
    datastore_name: str
    path: str

    @property
    def id(self) -> str:
        return f"{quote(self.datastore, safe='')}/{self.path}"  # a moid can hold slashes

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def directory(self) -> "File":
        return File(self.datastore, self.datastore_name, posixpath.dirname(self.path))

    def __str__(self) -> str:
        return f"[{self.datastore_name}] {self.path}".rstrip()


def split_id(file_id: str) -> tuple[str, str]:
    """The datastore's moid, and the path."""
    moid, _slash, path = file_id.partition("/")
    return unquote(moid), path


@dataclass(frozen=True)
class Datastore:
    moid: str
    name: str
    type: str  # in capitals: VMFS, VSAN, NFS, VVOL and so on
    url: str
    datacenter: str
    browser: str
    free_bytes: int
    usable: bool
    multi_host: bool
    holds_rdms: bool
    clustered_vmdks: bool
    plain_directories: bool  # False on vSAN and vVols, whose top directories are objects known by a UUID
    cluster: str | None  # the name of its datastore cluster

    def file(self, path: str) -> File:
        return File(self.moid, self.name, path)


@dataclass(frozen=True)
class Host:
    moid: str
    name: str
    compute: str  # its cluster, or the compute resource of a lone host
    clustered: bool
    datacenter: str
    usable: bool
    datastores: tuple[str, ...]
    networks: tuple[str, ...]
    storage_system: str | None


@dataclass(frozen=True)
class Lun:
    """A LUN as one host sees it."""

    name: str
    uuid: str
    device_path: str
    size_bytes: int
    unusable: str | None  # why it cannot be mapped, as the end of "the LUN ..."
    perennially_reserved: bool
    aliases: tuple[str, ...]
    display_name: str
    key: str


@dataclass(frozen=True)
class Controller:
    name: str
    type: str
    bus_sharing: str = "none"


@dataclass(frozen=True)
class DiskFacts:
    file: File
    chain: tuple[str, ...] = ()  # the ids of all files that it reads from, where it has parents
    backing: str | None = None  # the type of a backing that we do not know
    zeroing_known: bool = True
    lun_confirmed: bool = True  # False for a mapping file that no VM holds


def lacks_zeroing(disk: Disk) -> bool:
    """Whether it is known not to be eager zeroed, which sharing needs on VMFS."""
    return (
        disk.exists and disk.kind == FLAT and (disk.type == THIN or (disk.type == THICK and disk.facts.zeroing_known))
    )


@dataclass(frozen=True)
class HeldFacts:
    device_key: int
    multi_writer: bool
    recorded: bool = False


@dataclass(frozen=True)
class VmFacts:
    host: str
    home: File
    hardware_version: int
    controllers: tuple[Controller, ...]
    other_devices: frozenset[Slot]  # CD-ROMs and the like take slots too
    cpu_hot_add: bool
    memory_hot_add_bytes: int  # how far it can grow while running
    has_snapshot: bool
    tracks_changes: bool
    shows_disk_uuids: bool
    template: bool
    files_made: int = 0  # part of each new file's name, so that it never meets an old one
    unpinned: bool = False  # this run left a record that does not yet name its disk by UUID

    def controller(self, name: str) -> Controller | None:
        return next((each for each in self.controllers if each.name == name), None)


@dataclass(frozen=True)
class Estate:
    """The surroundings of a task's VMs."""

    hosts: Mapping[str, Host]
    datastores: Mapping[str, Datastore]
    lun_names: Mapping[str, str] = field(default_factory=dict)  # canonical, by the task's spelling
    luns: Mapping[str, Mapping[str, Lun]] = field(default_factory=dict)  # by host, where the task maps a LUN
    in_use: Mapping[str, str] = field(default_factory=dict)  # what a LUN holds, as the end of "the LUN ..."
    leftovers: Mapping[str, Disk] = field(default_factory=dict)  # files that exist already, by the id planned for them
