"""One VM out of a package: what to import, and what is recorded on the VM so that later runs need no package."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum

from .._model import records
from .._model.errors import Refused
from .descriptor import Descriptor, FileReference, Hardware, System
from .hardware import hardware, needed_files
from .package import Package
from .properties import Property
from .single import single_system


class Stage(StrEnum):
    IMPORTING = "importing"  # written with the call that makes the VM: its disks may be partial
    IMPORTED = "imported"  # whole, but it has yet to be started for the first time
    DEPLOYED = "deployed"


@dataclass(frozen=True)
class Record:
    stage: Stage
    name: str  # the task's; a VM out of a package of several is called <name>-<system>
    system: str
    systems: tuple[str, ...]  # all of the package's, in start order
    option: str | None
    networks: tuple[str, ...]  # the package's name for the network of each adapter
    offered_networks: tuple[str, ...]
    follows: Mapping[str, str]  # Property.follows, by key
    disk_count: int | None = None  # as imported

    def encode(self) -> str:
        return records.encode(asdict(self))

    @classmethod
    def decode(cls, text: str, vm_name: str) -> "Record":
        where = f"of the deployment on VM {vm_name}"
        found = records.decode(text, where)
        try:
            return cls(
                stage=Stage(found["stage"]),
                name=found["name"],
                system=found["system"],
                systems=tuple(found["systems"]),
                option=found.get("option"),
                networks=tuple(found["networks"]),
                offered_networks=tuple(found["offered_networks"]),
                follows=dict(found["follows"]),
                disk_count=found.get("disk_count"),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise Refused(f"The record {where} is damaged. Correct it or remove it.") from error


@dataclass(frozen=True)
class Found:
    """What an importer knows of an existing VM."""

    record: Record | None  # None if something else made it
    properties: tuple[Property, ...]  # with each current value as `default`
    busy: bool = False  # an import still holds it
    used: bool = False  # it has run at some time; matters only at Stage.IMPORTING

    @property
    def unfinished(self) -> bool:
        return self.busy or (self.record is not None and self.record.stage is Stage.IMPORTING)


@dataclass(frozen=True)
class Source:
    label: str  # for the plan and for messages
    descriptor: Descriptor
    package: Package | None = None
    library_item: str | None = None  # the platform's id, if it holds the package itself


@dataclass(frozen=True)
class Appliance:
    """A checked request to import one system."""

    source: Source
    system: System
    record: Record
    networks: Mapping[str, str]  # from the package's name to the platform's, for every network that an adapter uses
    properties: Mapping[str, str] = field(repr=False)  # the stated values by full key, passwords and hidden ones too

    @property
    def hardware(self) -> Hardware:
        return hardware(self.source.descriptor, self.system, self.record.option)

    @property
    def files(self) -> list[FileReference]:
        return needed_files(self.source.descriptor, self.system, self.record.option)

    @property
    def text(self) -> str:
        """A descriptor of this system alone."""
        return single_system(self.source.descriptor, self.system, self.record.option)

    @property
    def lacking(self) -> list[str]:
        """The properties that need a value and have none."""
        required = (one.key for one in self.system.properties if one.required_in(self.record.option))
        return [key for key in required if key not in self.properties]

    @property
    def values(self) -> dict[str, str]:
        """Every property as the guest will see it."""
        return {one.key: one.default_in(self.record.option) for one in self.system.properties} | dict(self.properties)
