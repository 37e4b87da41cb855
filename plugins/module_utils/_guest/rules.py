"""One udev rule file for each name. The file also records what it was made from."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass

from .serials import GuestError, multipath_uuids, udev_identity

RECORD_PREFIX = "# spindle.virt/1 "


@dataclass(frozen=True)
class Rule:
    """Owner and group are numbers because udev starts before a directory service can resolve names."""

    name: str
    serial: str
    directory: str
    uid: int | None = None
    gid: int | None = None
    mode: str | None = None

    @property
    def link(self) -> str:
        return f"{self.directory}/{self.name}"

    @property
    def sets_permissions(self) -> bool:
        return (self.uid, self.gid, self.mode) != (None, None, None)


def file_name(name: str) -> str:
    # Late, so that it follows the rules that read ids, and those of multipath and of Google's guest environment.
    return f"99-spindle-{name}.rules"


def render(rule: Rule) -> str:
    maps = multipath_uuids(rule.serial)
    map_partitions = [f"part*-{uuid}" for uuid in maps]
    link = rule.link[len("/dev/") :]
    permissions = {"OWNER": rule.uid, "GROUP": rule.gid, "MODE": rule.mode}
    lines = [
        "# Written by the role spindle.virt.guest_disks, which reads the next line and overwrites edits.",
        RECORD_PREFIX + json.dumps(asdict(rule)),
        'ACTION=="remove", GOTO="end"',
        'SUBSYSTEM!="block", GOTO="end"',
        # The priority is multipath's own. It lets a map take the name from a path that was seen before the map.
        f'{_any_of("DM_UUID", maps + map_partitions)}, OPTIONS+="link_priority=50", GOTO="name"',
        'ENV{DM_UUID}=="?*", GOTO="end"',
        'ENV{DM_MULTIPATH_DEVICE_PATH}=="1", GOTO="end"',
        *(f'{_any_of(key, values)}, GOTO="name"' for key, values in udev_identity(rule.serial).items()),
        'GOTO="end"',
        'LABEL="name"',
        f'ENV{{DEVTYPE}}=="disk", ENV{{DM_UUID}}!="part*", SYMLINK+="{link}"',
        f'ENV{{DEVTYPE}}=="partition", SYMLINK+="{link}-part%n"',
        f'ENV{{DM_PART}}=="?*", SYMLINK+="{link}-part$env{{DM_PART}}"',
        *(f'{key}="{value}"' for key, value in permissions.items() if value is not None),
        'LABEL="end"',
    ]
    return "\n".join(lines) + "\n"


def parse(path: str, text: str) -> Rule:
    record = re.search(f"^{re.escape(RECORD_PREFIX)}(.*)$", text, re.MULTILINE)
    try:
        return Rule(**json.loads(record.group(1) if record else ""))
    except (TypeError, ValueError):
        raise GuestError(f"{path} was not written by this version of the role. Remove or rename it.") from None


def _any_of(key: str, values: list[str]) -> str:
    return f'ENV{{{key}}}=="{"|".join(values)}"'
