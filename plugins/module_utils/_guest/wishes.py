"""What the user asks for, checked so that nothing in it can mean something else in a udev rule."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .serials import GuestError, normal_serial

WORD = r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,127}"


@dataclass(frozen=True)
class Wish:
    """A disk to find. Without a name it is only reported; a None elsewhere leaves that setting as it is."""

    name: str | None
    serial: str | None
    slot: str | None = None
    size_bytes: int | None = None
    directory: str | None = None
    owner: str | None = None
    group: str | None = None
    mode: str | None = None


def parse_wish(entry: dict[str, Any]) -> Wish:
    return Wish(
        name=checked_name(entry["name"]) if entry.get("name") is not None else None,
        serial=normal_serial(entry["serial"]) if entry.get("serial") else None,
        slot=entry.get("slot"),
        size_bytes=entry.get("size_bytes"),
        directory=_directory(entry["directory"]) if entry.get("directory") else None,
        owner=_account(entry.get("owner")),
        group=_account(entry.get("group")),
        mode=_mode(entry["mode"]) if entry.get("mode") is not None else None,
    )


def checked_name(text: str) -> str:
    name = text.strip()
    if not re.fullmatch(WORD, name) or re.search(r"-part\d+$", name):
        raise GuestError(
            f"{text!r} cannot name a device. Use up to 128 letters, digits and _.+- that start with a letter, "
            "digit or _ and do not end like a partition (-part1). guest_disks_names can give the disk another name."
        )
    return name


def _directory(text: str) -> str:
    directory = text.strip().rstrip("/")
    if not re.fullmatch(f"/dev(/{WORD}){{1,4}}", directory):
        raise GuestError(f"The directory {text!r} is not a plain path below /dev, such as /dev/oracleasm.")
    return directory


def _account(value: object) -> str | None:
    return None if value is None else str(value).strip() or None


def _mode(value: object) -> str:
    # YAML reads 0660 as 432, which cannot be told from a typed 432.
    if not isinstance(value, str) or not re.fullmatch(r"0?[0-7]{3}", value.strip()):
        raise GuestError(f'The mode {value!r} is not three octal digits in quotes, such as "0660".')
    return value.strip().zfill(4)
