"""Sizes as people write them. Every unit is binary, as elsewhere in Ansible."""

import math
import re
from fractions import Fraction

from .errors import Refused

KIB, MIB, GIB, TIB, PIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40, 1 << 50
_UNITS = {"k": KIB, "m": MIB, "g": GIB, "t": TIB, "p": PIB}
_SIZE = re.compile(r"(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})\s*([kmgtp])(?:i?b|i)?", re.IGNORECASE | re.ASCII)


def parse_size(value: object, option: str) -> int:
    """Bytes, rounded up to a whole MiB: the finest step that every platform keeps."""
    match = _SIZE.fullmatch(" ".join(str(value).split()))
    if not match:
        raise Refused(f"{option}: '{value}' is not a size. Write a number and a unit, such as 100GB, 512 MiB or 1.5t.")
    size_bytes = Fraction(match[1]) * _UNITS[match[2].lower()]
    if not MIB <= size_bytes <= PIB:
        raise Refused(f"{option}: '{value}' is out of range. A size is between 1 MB and 1024 TB.")
    return math.ceil(size_bytes / MIB) * MIB


def format_size(size_bytes: int | None) -> str:
    if size_bytes is None:
        return "of unknown size"
    if size_bytes >= GIB and size_bytes * 4 % GIB == 0:
        return f"{size_bytes / GIB:.10g} GB"
    return f"{size_bytes / MIB:.12g} MB"
