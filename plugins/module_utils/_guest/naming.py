"""The module's flow: find the disks, plan their rules, apply them and check the outcome."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import plan
from .devices import Device, FoundDisk, NotFound, find_disk
from .linux import RULES_DIRECTORY, Linux
from .rules import Rule, file_name, parse, render
from .serials import NO_SERIAL, GuestError
from .wishes import Wish

POLL_SECONDS = 0.5


@dataclass
class Naming:
    guest: Linux
    wishes: list[Wish]
    absent: list[str]
    check_mode: bool
    timeout_seconds: int
    warn: Callable[[str], None]

    def run(self) -> dict[str, Any]:
        plan.refuse_repeats(self.wishes, self.absent)
        files = self.guest.rule_files()
        current = {rule.name: rule for rule in (parse(path, text) for path, text in files.items())}
        wanted = [
            plan.wanted_rule(wish.name, wish.serial, wish, current.get(wish.name), self.guest)
            for wish in self.wishes
            if wish.name and wish.serial
        ]
        devices, were_missing = self._find_disks()
        self._refuse_conflicts(wanted, current, devices)

        rewritten = [rule for rule in wanted if files.get(_path(rule)) != render(rule)]
        removed = [current[name] for name in self.absent if name in current]
        stale = [rule for rule in wanted if rule in rewritten or self._faults(rule, devices)]
        if (stale or removed) and not self.check_mode:
            self._apply(rewritten, removed, stale, devices)
            devices = self._await(lambda seen: [fault for rule in wanted for fault in self._faults(rule, seen)])
        grown = [wish for wish in self.wishes if self._notice_growth(wish, devices)]
        links = {rule.name: rule.link for rule in wanted}
        return {
            "changed": bool(were_missing or stale or removed or grown),
            "disks": [self._report(wish, links, devices) for wish in self.wishes],
            "diff": [_diff(rule, files, render(rule)) for rule in rewritten]
            + [_diff(rule, files, "") for rule in removed],
        }

    def _find_disks(self) -> tuple[list[Device], bool]:
        """The guest's devices, after a rescan if a named disk was missing, and whether one was."""
        devices = self.guest.devices()
        missing = self._missing(devices)
        if missing and self.check_mode:
            # An earlier task of the same check run may only have planned the disk.
            for message in missing:
                self.warn(f"{message} A real run rescans, and fails if this remains so.")
        elif missing:
            self.guest.scan_for_disks()
            devices = self._await(self._missing)
        return devices, bool(missing)

    def _missing(self, devices: list[Device]) -> list[str]:
        messages = []
        for wish in self.wishes:
            if wish.name and not wish.serial:
                message = f"Disk {wish.name} {NO_SERIAL}"
                if not self.check_mode:
                    raise GuestError(message)
                messages.append(message)
            elif wish.name and wish.serial:
                try:
                    find_disk(wish.serial, devices)
                except NotFound as error:
                    messages.append(f"Disk {wish.name}: {error}")
        return messages

    def _await(self, problems_in: Callable[[list[Device]], list[str]]) -> list[Device]:
        deadline = time.monotonic() + self.timeout_seconds
        while True:
            devices = self.guest.devices()
            problems = problems_in(devices)
            if not problems:
                return devices
            if time.monotonic() >= deadline:
                raise GuestError(" ".join(problems))
            time.sleep(POLL_SECONDS)

    def _refuse_conflicts(self, wanted: list[Rule], current: dict[str, Rule], devices: list[Device]) -> None:
        mentioned = {rule.name for rule in wanted} | set(self.absent)
        kept = [rule for name, rule in current.items() if name not in mentioned]
        for rule in wanted:
            disk = _look_up(rule.serial, devices)
            plan.refuse_moved_name(rule, current.get(rule.name), devices)
            plan.refuse_second_name(rule, kept)
            plan.refuse_taken_link(rule, current.get(rule.name), disk.device.node if disk else None, self.guest)

    def _apply(self, rewritten: list[Rule], removed: list[Rule], stale: list[Rule], devices: list[Device]) -> None:
        renamed = {rule.serial for rule in stale}
        for rule in removed:
            # A disk that only changes its name must not lose its owner for a moment.
            if rule.serial not in renamed:
                for device in _links(rule, devices).values():
                    self.guest.take_back_permissions(rule, device)
            self.guest.remove_rule(rule.name)
        for rule in rewritten:
            self.guest.write_rule(rule.name, render(rule))
        self.guest.apply_rules([device for rule in removed + stale for device in _links(rule, devices).values()])

    def _faults(self, rule: Rule, devices: list[Device]) -> list[str]:
        """How the live devices differ from what the rule should have made of them."""
        links = _links(rule, devices)
        faults = [] if links else [f"The disk for {rule.link} has gone."]
        for link, device in links.items():
            target = self.guest.link_target(link)
            if target != device.node:
                faults.append(f"{link} leads to {target or 'nothing'} instead of {device.node}.")
            stated = {"owner": rule.uid, "group": rule.gid, "mode": rule.mode}
            for what, found in zip(stated, self.guest.permissions(device)):  # noqa: B905 (Python 3.8 has no `strict`)
                if stated[what] not in (None, found):
                    faults.append(
                        f"{device.node} has {what} {found} instead of {stated[what]}. "
                        f"`udevadm test {device.sysfs}` shows whether another rule overrides {file_name(rule.name)}."
                    )
        return faults

    def _notice_growth(self, wish: Wish, devices: list[Device]) -> bool:
        disk = _look_up(wish.serial, devices)
        if not (disk and wish.name and wish.size_bytes):
            return False
        before = self.guest.size_bytes(disk.device)
        if before >= wish.size_bytes:
            return False
        if self.check_mode:
            return True
        self.guest.reread_size(disk)
        after = self.guest.size_bytes(disk.device)
        if after < wish.size_bytes:
            self.warn(f"Disk {wish.name} has {wish.size_bytes} bytes, but after a rescan the guest sees {after}.")
        return after != before

    def _report(self, wish: Wish, links: dict[str, str], devices: list[Device]) -> dict[str, Any]:
        disk = _look_up(wish.serial, devices)
        return {
            "name": wish.name,
            "slot": wish.slot,
            "serial": wish.serial,
            "path": links.get(wish.name or ""),
            "device": disk.device.node if disk else None,
        }


def _look_up(serial: str | None, devices: list[Device]) -> FoundDisk | None:
    with suppress(NotFound):
        return find_disk(serial, devices) if serial else None
    return None


def _links(rule: Rule, devices: list[Device]) -> dict[str, Device]:
    disk = _look_up(rule.serial, devices)
    if not disk:
        return {}
    return {rule.link: disk.device, **{f"{rule.link}-part{number}": part for number, part in disk.partitions.items()}}


def _path(rule: Rule) -> str:
    return str(RULES_DIRECTORY / file_name(rule.name))


def _diff(rule: Rule, files: dict[str, str], after: str) -> dict[str, str]:
    path = _path(rule)
    return {"before_header": path, "after_header": path, "before": files.get(path, ""), "after": after}
