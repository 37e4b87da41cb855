"""What the provider knows beyond the shared model."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._model.state import Sharing

KIND = "evs"


def canonical_id(text: str) -> str | None:
    """A server's or volume's id, in any letter case and with or without dashes or braces."""
    try:
        return str(uuid.UUID(text))
    except ValueError:
        return None


@dataclass(frozen=True)
class VolumeFacts:
    name: str
    zone: str
    scsi: bool = False
    multiattach: bool = False
    sharing: Sharing = Sharing.NONE
    prepaid: bool = False
    status: str = "available"
    wwn: str | None = None
    records: Mapping[str, str] = field(default_factory=dict)  # our own metadata


@dataclass(frozen=True)
class PlaceFacts:
    """Where an attached volume sits."""

    behind_gap: bool


@dataclass(frozen=True)
class Recipe:
    """What a new server is made from."""

    image_id: str
    vpc_id: str
    subnet_ids: tuple[str, ...]
    security_group_ids: tuple[str, ...]


@dataclass(frozen=True)
class ServerFacts:
    zone: str
    status: str = "ACTIVE"
    prepaid: bool = False
    locked: bool = False
    most_vbd: int = 24
    most_scsi: int = 59
    most_disks: int = 60
    pending_keys: tuple[str, ...] = ()  # the metadata keys of the record of pending work
    recipe: Recipe | None = None

    @property
    def healthy(self) -> bool:
        return self.status in ("ACTIVE", "SHUTOFF")


@dataclass(frozen=True)
class RegionFacts:
    volume_types: Mapping[str, frozenset[str]] = field(default_factory=dict)  # on sale, by zone; once inspected
    resize_targets: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by VM key; once inspected
    outsider_groups: Mapping[str, Mapping[str, frozenset[str]]] = field(default_factory=dict)  # by volume, then name
