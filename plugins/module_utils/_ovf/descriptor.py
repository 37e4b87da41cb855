"""What an OVF descriptor (DMTF DSP0243) offers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .._model.errors import Refused
from .names import choose
from .properties import Property


@dataclass(frozen=True)
class FileReference:
    id: str
    href: str  # as the descriptor spells it, and as a server will ask for it
    name: str  # the file in the package
    size_bytes: int | None
    gzip: bool
    chunk_bytes: int | None


@dataclass(frozen=True)
class DiskImage:
    id: str
    capacity_bytes: int | None  # None if the descriptor gives none, or leaves it to a property
    file_id: str | None  # None for a blank disk
    parent_id: str | None


@dataclass(frozen=True)
class Network:
    name: str
    description: str


@dataclass(frozen=True)
class DeploymentOption:
    id: str
    label: str
    description: str


@dataclass(frozen=True)
class AttachedDisk:
    image: DiskImage
    slot: str | None  # such as scsi0:0; None where the descriptor leaves the place to the platform


@dataclass(frozen=True)
class Hardware:
    """A system in one deployment option."""

    cpus: int | None
    memory_bytes: int | None
    disks: tuple[AttachedDisk, ...]
    networks: tuple[str, ...]  # one per adapter; empty for an adapter that is connected to nothing


@dataclass(frozen=True)
class Item:
    """A piece of virtual hardware, in the terms of CIM_ResourceAllocationSettingData."""

    options: frozenset[str]  # empty for every deployment option
    settings: Mapping[str, str]


@dataclass(frozen=True)
class System:
    id: str
    name: str
    guest: str
    hardware_versions: tuple[str, ...]
    transports: tuple[str, ...]
    items: tuple[Item, ...]
    properties: tuple[Property, ...]  # its own, and those of the collections around it
    file_ids: frozenset[str]  # of files that are no disks: ISO images and NVRAM
    start_order: tuple[int, ...]


@dataclass(frozen=True)
class Descriptor:
    text: str = field(repr=False)
    product: Mapping[str, str]
    files: tuple[FileReference, ...]
    disks: tuple[DiskImage, ...]
    networks: tuple[Network, ...]
    deployment_options: tuple[DeploymentOption, ...]
    default_deployment_option: str | None
    systems: tuple[System, ...]
    eulas: tuple[str, ...]
    is_collection: bool

    @property
    def properties(self) -> tuple[Property, ...]:
        """Each key once. A value for a key goes to every system that has it."""
        by_key: dict[str, Property] = {}
        for system in self.systems:
            for found in system.properties:
                by_key.setdefault(found.key, found)
        return tuple(by_key.values())

    def deployment_option(self, wanted: str | None) -> str | None:
        if wanted is None:
            return self.default_deployment_option
        return choose("deployment option", wanted, [option.id for option in self.deployment_options])

    def file(self, href: str) -> FileReference:
        for reference in self.files:
            if href in (reference.href, reference.name):
                return reference
        raise Refused(f"The server asks for the file {href!r}, which the descriptor does not list.")


def map_networks(wanted: Mapping[str, str], offered: list[str]) -> dict[str, str]:
    """The user's map, with the descriptor's own spelling of each network."""
    mapped: dict[str, str] = {}
    for typed, target in wanted.items():
        name = choose("network", typed, offered)
        if not isinstance(target, str | int) or isinstance(target, bool) or not str(target).strip():
            raise Refused(f"In networks, {name!r} needs the name of a network to connect to.")
        if mapped.setdefault(name, str(target)) != str(target):
            raise Refused(f"In networks, {name!r} is mapped twice. Keep one.")
    return mapped
