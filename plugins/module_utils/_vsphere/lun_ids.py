"""One LUN's id, as ESXi, Linux, Windows and the arrays print it."""

import re
from collections.abc import Iterable

from .._model.errors import Refused, listing

# 02, the device type, the LUN number and padding; the NAA; six characters of the model.
_VML = re.compile(r"(?:vml\.)?02[0-9a-f]{8}(6[0-9a-f]{31}|[1-5][0-9a-f]{15})[0-9a-f]{12}")
_DIRECTORY = re.compile(r"^(/vmfs/devices/disks/|/dev/disk/by-id/|/dev/mapper/)")
_PREFIX = re.compile(r"^(naa|eui|wwn|scsi|dm-uuid-mpath|nvme-eui)?[.-]?(0x)?")
_PURE = "624a9370"
_NETAPP = ("600a0980", "60a98000")


def name_in_uuid(lun_uuid: str) -> str | None:
    match = _VML.fullmatch(lun_uuid.lower())
    return f"naa.{match[1]}" if match else None


def spellings(text: str) -> set[str]:
    """Every canonical name, in lower case, that the text could stand for."""
    stated = _DIRECTORY.sub("", text.strip())
    lower = stated.lower()
    digits = re.sub(r"[\s:-]", "", _PREFIX.sub("", lower))
    names = {lower, name_in_uuid(lower) or lower}
    if re.fullmatch("[0-9a-f]+", digits):
        if len(digits) in (17, 33) and digits[0] in "23":  # Linux puts the kind of id in front
            names.add(f"{'naa' if digits[0] == '3' else 'eui'}.{digits[1:]}")
        elif len(digits) == 24:
            names.add(f"naa.{_PURE}{digits}")
        else:
            kinds = [lower[:3]] if lower[:3] in ("naa", "eui") else ["naa", "eui"]
            names |= {f"{kind}.{digits}" for kind in kinds}
    if len(stated) == 12 and stated.isascii():
        names |= {f"naa.{prefix}{stated.encode().hex()}" for prefix in _NETAPP}
    return names


def could_be_lun(text: str) -> bool:
    return any(re.fullmatch(r"(naa|eui)\.([0-9a-f]{16}){1,2}|(t10|vml|mpx)\..+", each) for each in spellings(text))


def canonical(text: str, known: Iterable[tuple[str, Iterable[str]]]) -> str | None:
    """Which of the known LUNs the text means. Each is a canonical name with its other ids."""
    wanted = spellings(text)
    names = {name for name, aliases in known if any(each.lower() in wanted for each in (name, *aliases))}
    if len(names) > 1:
        raise Refused(f"The LUN id '{text}' is ambiguous: {listing(names)}. Give one of these.")
    return next(iter(names), None)
