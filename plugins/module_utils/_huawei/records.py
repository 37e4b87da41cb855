"""Our records in metadata, whose values hold 255 characters: names on volumes, pending work on servers."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from .._model import records
from .._model.errors import Refused
from .._model.state import Attachment, Disk, Sharing, Vm

PREFIX = "spindle.virt"
PENDING_PREFIX = f"{PREFIX}.pending."
PROTECTION_KEY = f"{PREFIX}.deletion_protection"
VALUE_LENGTH = 255
_PIECE_LENGTH = VALUE_LENGTH - len("99:")
_ANY_ID = "0" * 36


@dataclass(frozen=True)
class Claim:
    """One server's record on a volume."""

    owner: str  # the server's id
    vm: str  # its name, by which a server that is made again finds its kept disks
    name: str | None
    sharing: Sharing
    auto_delete: bool
    dying: bool  # the server's deletion has begun, and takes this volume with it

    def attachment(self, disk: Disk) -> Attachment:
        sharing = self.sharing if self.sharing is not Sharing.NONE else disk.facts.sharing
        return Attachment(disk, name=self.name, sharing=sharing, auto_delete=self.auto_delete)


def vm_tag(name: str) -> str:
    """Escaped Chinese characters would not fit."""
    return name if name.isascii() else hashlib.sha256(name.encode()).hexdigest()[:16]


def claims(metadata: Mapping[str, str], volume_id: str) -> list[Claim]:
    found = []
    for key, text in sorted(metadata.items()):
        where = f"{key} on volume {volume_id}"
        record = records.decode(text, where)
        try:
            sharing, flags = Sharing(record.get("sharing", Sharing.NONE)), ("auto_delete" in record, "dying" in record)
            found.append(Claim(record["owner"], record["vm"], record.get("name"), sharing, *flags))
        except (KeyError, ValueError) as error:
            raise Refused(f"The record {where} is damaged. Correct it or remove it.") from error
    return found


def claim_entry(vm: Vm, held: Attachment, dying: bool = False) -> dict[str, str]:
    """A private volume has one key, so that one write takes it over. A shared one has a key for each server."""
    owner = vm.id or _ANY_ID
    record = {"owner": owner, "vm": vm_tag(vm.name), **records.settings_of(held), "dying": dying or None}
    return {f"{PREFIX}.{owner}" if held.disk.facts.multiattach else PREFIX: records.encode(record)}


def is_marked(vm: Vm, held: Attachment) -> bool:
    """Whether an attempt to delete the server has marked this volume to die with it."""
    return any(each.dying and each.owner == vm.id for each in claims(held.disk.facts.records, held.disk.id))


def fits(vm: Vm, held: Attachment) -> bool:
    return all(len(text) <= VALUE_LENGTH for text in claim_entry(vm, held, dying=True).values())


def pending_entries(text: str) -> dict[str, str]:
    """Each piece starts with the number of pieces, so that leftovers of a longer record are never read."""
    pieces = [text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH)]
    return {f"{PENDING_PREFIX}{number}": f"{len(pieces)}:{piece}" for number, piece in enumerate(pieces)}


def pending_keys(metadata: Mapping[str, str]) -> tuple[str, ...]:
    """The first piece comes first: without it there is no record."""
    return tuple(sorted(key for key in metadata if key.startswith(PENDING_PREFIX)))


def pending_text(metadata: Mapping[str, str], server_name: str) -> str:
    try:
        count = int(metadata.get(f"{PENDING_PREFIX}0", "0").partition(":")[0])
        return "".join(metadata[f"{PENDING_PREFIX}{number}"].partition(":")[2] for number in range(count))
    except (KeyError, ValueError) as error:
        raise Refused(f"The record {PENDING_PREFIX}* on {server_name} is damaged. Correct it or remove it.") from error
