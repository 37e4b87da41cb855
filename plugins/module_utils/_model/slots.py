"""Where a disk sits, on platforms that let one choose."""

import re
from dataclasses import dataclass

from .errors import Refused

BUSES = ("scsi", "nvme", "sata", "ide")
_SLOT = re.compile(rf"({'|'.join(BUSES)})\(?(\d{{1,3}}):(\d{{1,3}})\)?")
_CONTROLLER = re.compile(rf"({'|'.join(BUSES)})(?:controller)?\(?(\d{{1,3}})\)?")


@dataclass(frozen=True)
class Slot:
    bus: str
    number: int
    unit: int

    @property
    def controller(self) -> str:
        return f"{self.bus}{self.number}"

    def __str__(self) -> str:
        return f"{self.controller}:{self.unit}"

    def __lt__(self, other: "Slot") -> bool:
        return (BUSES.index(self.bus), self.number, self.unit) < (BUSES.index(other.bus), other.number, other.unit)


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())


def looks_like_slot(text: str) -> bool:
    return bool(_SLOT.fullmatch(_squeezed(text)))


def parse_slot(text: str) -> Slot:
    match = _SLOT.fullmatch(_squeezed(text))
    if not match:
        raise Refused(f"'{text}' is not a slot. Write it like scsi1:0, nvme0:3, sata0:1 or ide0:0.")
    return Slot(match[1], int(match[2]), int(match[3]))


def parse_controller(text: str) -> str:
    match = _CONTROLLER.fullmatch(_squeezed(text))
    if not match:
        raise Refused(f"'{text}' is not a controller. Write it like scsi1, nvme0 or sata0.")
    return f"{match[1]}{int(match[2])}"
