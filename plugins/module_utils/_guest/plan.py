"""Decides which rules the guest should have, and refuses what would mislead whoever opens a name."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from .devices import Device, paths_of
from .linux import Linux
from .rules import Rule
from .serials import GuestError
from .wishes import Wish

DEFAULT_DIRECTORY = "/dev/disk/by-name"


def refuse_repeats(wishes: list[Wish], absent: list[str]) -> None:
    names = [wish.name for wish in wishes if wish.name] + absent
    serials = [wish.serial for wish in wishes if wish.name and wish.serial]
    for what, values in (("name", names), ("serial", serials)):
        repeated = [value for value, count in Counter(values).items() if count > 1]
        if repeated:
            raise GuestError(f"The {what} {repeated[0]} is listed twice. Each disk needs its own name and serial.")


def wanted_rule(name: str, serial: str, wish: Wish, current: Rule | None, guest: Linux) -> Rule:
    """The current rule with the stated settings laid over it."""
    rule = current or Rule(name, serial, DEFAULT_DIRECTORY)
    return replace(
        rule,
        serial=serial,
        directory=wish.directory or rule.directory,
        uid=guest.user_id(wish.owner) if wish.owner else rule.uid,
        gid=guest.group_id(wish.group) if wish.group else rule.gid,
        mode=wish.mode or rule.mode,
    )


def refuse_moved_name(rule: Rule, current: Rule | None, devices: list[Device]) -> None:
    """A name may pass to another disk only when its former disk is gone, as after a clone or a replacement."""
    if current and current.serial != rule.serial:
        former = paths_of(current.serial, devices)
        if former:
            raise GuestError(
                f"{current.link} names {former[0].node} (serial {current.serial}), which is still attached, and would "
                f"pass to the disk with serial {rule.serial}. If so meant, first remove the name with state: absent."
            )


def refuse_second_name(rule: Rule, kept: list[Rule]) -> None:
    """Two rules for one disk would fight over its owner, and ASM would see the disk twice."""
    for other in kept:
        if other.serial == rule.serial:
            raise GuestError(
                f"The disk with serial {rule.serial} is already named {other.name}. "
                f"To call it {rule.name}, also list the name {other.name} with state: absent."
            )


def refuse_taken_link(rule: Rule, current: Rule | None, node: str | None, guest: Linux) -> None:
    target = guest.link_target(rule.link)
    if target not in (None, node) and not (current and current.link == rule.link):
        raise GuestError(f"{rule.link} exists already and leads to {target}. Choose another name or directory.")
