"""The order of a server's volumes. The API lists them in no order, and a device letter is no promise."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase


@dataclass(frozen=True)
class Place:
    volume_id: str
    boot: bool
    scsi: bool
    device: str  # as read back, such as /dev/vdb
    pci_address: str | None
    attached_at: str  # in ISO format


def in_order(places: Sequence[Place]) -> list[Place]:
    """By PCI address, else by attach time. SCSI volumes share their controller's address."""
    by_pci = [each for each in places if not (each.scsi or each.boot)]
    if not all(each.pci_address for each in by_pci):
        by_pci = []
    # A volume counts as no older than those at lower addresses, which merges the two orders into one.
    times = {each: each.attached_at for each in places}
    latest = ""
    for each in sorted(by_pci, key=_pci):
        times[each] = latest = max(latest, each.attached_at)
    return sorted(places, key=lambda each: (not each.boot, times[each], _pci(each), _index(each)))


def behind_gaps(places: Sequence[Place]) -> set[str]:
    """The volumes that have a free place before them on their bus, which the next attach may fill."""
    behind = set()
    for scsi in (False, True):
        on_bus = sorted((each for each in places if each.scsi == scsi), key=_index)
        behind |= {each.volume_id for rank, each in enumerate(on_bus) if _index(each) > rank}
    return behind


def _pci(place: Place) -> str:
    return (place.pci_address or "").lower()


def _index(place: Place) -> int:
    """vda is 0, vdz 25 and vdaa 26."""
    number = 0
    for letter in place.device.rpartition("/")[2].partition("d")[2]:
        number = number * 26 + ascii_lowercase.find(letter) + 1
    return number - 1
