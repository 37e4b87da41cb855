"""Everything that reads or changes the Linux guest. Nothing here opens a disk."""

from __future__ import annotations

import grp
import os
import pwd
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from .devices import Device, FoundDisk, parse_devices
from .rules import Rule, file_name
from .serials import GuestError

RULES_DIRECTORY = Path("/etc/udev/rules.d")
SECTOR_BYTES = 512  # sysfs counts in these, whatever the disk's own sector size


class Linux:
    def __init__(self, module: AnsibleModule) -> None:
        self._module = module

    def devices(self) -> list[Device]:
        return parse_devices(self._run("udevadm", "info", "--export-db"))

    def rule_files(self) -> dict[str, str]:
        return {str(path): path.read_text() for path in sorted(RULES_DIRECTORY.glob(file_name("*")))}

    def user_id(self, user: str) -> int:
        try:
            return int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid
        except KeyError:
            raise GuestError(f"The guest has no user {user!r}. Create it first.") from None

    def group_id(self, group: str) -> int:
        try:
            return int(group) if group.isdecimal() else grp.getgrnam(group).gr_gid
        except KeyError:
            raise GuestError(f"The guest has no group {group!r}. Create it first.") from None

    def link_target(self, link: str) -> str | None:
        return os.path.realpath(link) if os.path.lexists(link) else None

    def permissions(self, device: Device) -> tuple[int, int, str]:
        status = os.stat(device.node)
        return status.st_uid, status.st_gid, f"{stat.S_IMODE(status.st_mode):04o}"

    def size_bytes(self, device: Device) -> int:
        return int(Path(device.sysfs, "size").read_text()) * SECTOR_BYTES

    def scan_for_disks(self) -> None:
        for scan in Path("/sys/class/scsi_host").glob("*/scan"):
            # Some adapters cannot scan. A disk that stays missing is reported by name.
            with suppress(OSError):
                scan.write_text("- - -")
        for scan in Path("/sys/class/nvme").glob("*/rescan_controller"):
            with suppress(OSError):
                scan.write_text("1")
        self.settle()

    def reread_size(self, disk: FoundDisk) -> None:
        for path in disk.paths:
            for rescan in Path(path.sysfs, "device").glob("rescan*"):
                rescan.write_text("1")
        self.settle()
        if disk.device.is_map:
            self._run("multipathd", "resize", "map", disk.device.properties["DM_NAME"])

    def write_rule(self, name: str, text: str) -> None:
        # udev ignores the temporary file, whose name does not end in .rules.
        with tempfile.NamedTemporaryFile("w", dir=RULES_DIRECTORY, prefix=".spindle-", delete=False) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(file.name, 0o644)
        self._module.atomic_move(file.name, str(RULES_DIRECTORY / file_name(name)))

    def remove_rule(self, name: str) -> None:
        (RULES_DIRECTORY / file_name(name)).unlink()

    def take_back_permissions(self, rule: Rule, device: Device) -> None:
        """udev keeps a device's owner when the rule that set it goes."""
        if rule.sets_permissions:
            os.chown(device.node, 0, self.group_id("disk"))
            os.chmod(device.node, 0o660)

    def apply_rules(self, devices: list[Device]) -> None:
        """Only these devices get an event: the guest's other disks are left in peace."""
        self._run("udevadm", "control", "--reload")
        for device in devices:
            Path(device.sysfs, "uevent").write_text("change")
        self.settle()

    def settle(self) -> None:
        # A busy queue is no failure: the caller checks the outcome that it waits for.
        self._module.run_command([self._program("udevadm"), "settle", "--timeout=30"])

    def _program(self, name: str) -> str:
        return str(self._module.get_bin_path(name, required=True))

    def _run(self, program: str, *arguments: str) -> str:
        status, output, errors = self._module.run_command(
            [self._program(program), *arguments], expand_user_and_vars=False
        )
        if status:
            raise GuestError(f"`{program} {' '.join(arguments)}` failed: {(errors or output).strip()}")
        return str(output)
