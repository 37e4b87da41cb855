"""Finds a disk among the block devices that udev knows."""

from __future__ import annotations

from dataclasses import dataclass

from .serials import GuestError, multipath_uuids, udev_identity


class NotFound(GuestError):
    """The disk is not there, or not ready. A rescan or a wait may help."""


@dataclass(frozen=True)
class Device:
    properties: dict[str, str]

    @property
    def node(self) -> str:
        return self.properties["DEVNAME"]

    @property
    def sysfs(self) -> str:
        return "/sys" + self.properties["DEVPATH"]

    @property
    def is_map(self) -> bool:
        return self.properties.get("DM_UUID", "").startswith("mpath-")


@dataclass(frozen=True)
class FoundDisk:
    """`device` is the one to use: the multipath map where there is one, else the only path."""

    device: Device
    paths: list[Device]
    partitions: dict[str, Device]


def parse_devices(database: str) -> list[Device]:
    """The block devices in the output of `udevadm info --export-db`."""
    records = [
        dict(line[3:].split("=", 1) for line in record.split("\n") if line.startswith("E: "))
        for record in database.split("\n\n")
    ]
    # The hidden paths of NVMe's own multipathing have no device node.
    return [Device(record) for record in records if record.get("SUBSYSTEM") == "block" and "DEVNAME" in record]


def paths_of(serial: str, devices: list[Device]) -> list[Device]:
    identity = udev_identity(serial)
    return [
        device
        for device in devices
        if device.properties.get("DEVTYPE") == "disk"
        and "DM_UUID" not in device.properties
        and any(device.properties.get(key) in values for key, values in identity.items())
    ]


def find_disk(serial: str, devices: list[Device]) -> FoundDisk:
    paths = paths_of(serial, devices)
    uuids = multipath_uuids(serial)
    maps = [device for device in devices if device.properties.get("DM_UUID") in uuids]
    candidates = maps or paths
    if not candidates:
        raise NotFound(
            f"no device has the serial {serial}. Check that the disk list is this VM's, "
            "and on vSphere that the VM was powered on with disk.EnableUUID set."
        )
    nodes = ", ".join(device.node for device in candidates)
    if len(candidates) > 1:
        raise NotFound(
            f"{nodes} all have the serial {serial}. If they are paths to one LUN, set up multipath; "
            "if they are copies of one disk, give each its own UUID."
        )
    if candidates[0].properties.get("DM_MULTIPATH_DEVICE_PATH") == "1":
        raise NotFound(f"multipath claims {nodes}, but no map has the WWID of {serial}. See `multipath -ll`.")
    return FoundDisk(candidates[0], paths, _partitions(candidates[0], devices))


def _partitions(disk: Device, devices: list[Device]) -> dict[str, Device]:
    if disk.is_map:
        return {
            device.properties["DM_PART"]: device
            for device in devices
            if "DM_PART" in device.properties
            and device.properties.get("DM_UUID", "").endswith("-" + disk.properties["DM_UUID"])
        }
    return {
        device.properties["PARTN"]: device
        for device in devices
        if "PARTN" in device.properties and device.sysfs.startswith(disk.sysfs + "/")
    }
