"""LUNs, and how a host describes them (API reference, HostStorageDeviceInfo)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pyVmomi import vim

from .soap import frozen

DEVICES = "/vmfs/devices/disks/"
SECTOR_BYTES = 512
FABRIC_ADAPTER, LOCAL_ADAPTER = "key-vim.host.FibreChannelHba-vmhba1", "key-vim.host.BlockHba-vmhba0"
# By plug-in, with the policy that a LUN starts with first (API reference, HostMultipathInfoLogicalUnitPolicy).
PATH_POLICIES = {
    "nmp": ("VMW_PSP_MRU", "VMW_PSP_RR", "VMW_PSP_FIXED"),
    "hpp": ("LB-RR", "LB-IOPS", "LB-BYTES", "LB-Latency", "FIXED"),
}
_SHARED_VIEWS = 20_000  # hosts that see a LUN alike share one encoded description


@dataclass(frozen=True)
class Lun:
    id: str  # the canonical name
    size_bytes: int
    partitions: tuple[str, ...] = ()
    state: str = "ok"
    role: str = "data"  # or local, vsan, protocol_endpoint
    model: str = "Compellent Vol"
    multipathing: str = "nmp"  # the plug-in that claims it; or hpp

    @property
    def local(self) -> bool:
        return self.role in ("local", "vsan")


@dataclass(frozen=True)
class Device:
    """A LUN as a host saw it at its last rescan."""

    lun: Lun
    number: int

    @property
    def uuid(self) -> str:
        """The vml id without its prefix. It holds the LUN number, so it can differ between hosts (KB 1016210)."""
        scheme, _dot, name = self.lun.id.partition(".")
        model = self.lun.model[:6].ljust(6).encode().hex()
        if scheme == "naa":
            return f"0200{self.number % 256:02x}0000{name}{model}"
        if scheme == "mpx":
            return f"0000000000{name.encode().hex()}"
        return f"0100{self.number % 256:02x}0000{name.encode().hex()}{model}"

    @property
    def key(self) -> str:
        return f"key-vim.host.ScsiDisk-{self.uuid}"

    @property
    def path_name(self) -> str:
        """It has one path."""
        return f"vmhba{0 if self.lun.local else 1}:C0:T0:L{self.number}"

    @property
    def usable(self) -> bool:
        return self.lun.state in ("ok", "degraded")


@dataclass(frozen=True)
class Presentation:
    """A LUN as the array offers it: to which hosts (None for all), and under which numbers."""

    lun: Lun
    number: int
    hosts: frozenset[str] | None = None
    numbers: Mapping[str, int] = field(default_factory=dict)

    def reaches(self, host: str) -> bool:
        return self.hosts is None or host in self.hosts


@lru_cache(_SHARED_VIEWS)
def scsi_disk(device: Device, reserved: bool | None) -> Any:
    lun = device.lun
    ids = [lun.id, f"vml.{device.uuid}", device.uuid]
    disk = vim.host.ScsiDisk(
        key=device.key,
        deviceName=DEVICES + lun.id,
        devicePath=DEVICES + lun.id,
        deviceType="disk",
        lunType="disk",
        uuid=device.uuid,
        canonicalName=lun.id,
        displayName=f"{'Local' if lun.local else 'Fibre Channel'} Disk ({lun.id})",
        descriptor=[vim.host.ScsiLun.Descriptor(quality="highQuality", id=name) for name in ids],
        vendor="COMPELNT",
        model=lun.model.ljust(16),
        serialNumber="unavailable",
        operationalState=[lun.state],
        capacity=vim.host.DiskDimensions.Lba(blockSize=SECTOR_BYTES, block=lun.size_bytes // SECTOR_BYTES),
        localDisk=lun.local,
        ssd=False,
        protocolEndpoint=lun.role == "protocol_endpoint",
        perenniallyReserved=reserved,
        clusteredVmdkSupported=not lun.local,
    )
    if lun.role == "vsan":
        disk.vsanDiskInfo = vim.vsan.host.VsanDiskInfo(vsanUuid=device.uuid, formatVersion=15)
    return frozen(disk)


def cdrom() -> Any:
    uuid = "0005000000766d686261303a303a31"
    return vim.host.ScsiLun(
        key=f"key-vim.host.ScsiLun-{uuid}",
        deviceName="/vmfs/devices/cdrom/mpx.vmhba0:C0:T0:L1",
        deviceType="cdrom",
        lunType="cdrom",
        uuid=uuid,
        canonicalName="mpx.vmhba0:C0:T0:L1",
        displayName="Local CD-ROM (mpx.vmhba0:C0:T0:L1)",
        operationalState=["ok"],
    )


def adapters() -> list[Any]:
    return [
        vim.host.BlockHba(key=LOCAL_ADAPTER, device="vmhba0", status="unknown", model="AHCI"),
        vim.host.FibreChannelHba(key=FABRIC_ADAPTER, device="vmhba1", status="online", model="FC", portType="fabric"),
    ]


@lru_cache(_SHARED_VIEWS)
def _topology_lun(device: Device) -> Any:
    key = f"key-vim.host.ScsiTopology.Lun-{device.uuid}"
    return frozen(vim.host.ScsiTopology.Lun(key=key, lun=device.number, scsiLun=device.key))


def topology(devices: list[Device]) -> Any:
    def interface(adapter: str, name: str, local: bool) -> Any:
        luns = [_topology_lun(device) for device in devices if device.lun.local == local]
        target = vim.host.ScsiTopology.Target(key=f"key-vim.host.ScsiTopology.Target-{name}:0:0", lun=luns)
        key = f"key-vim.host.ScsiTopology.Interface-{name}"
        return vim.host.ScsiTopology.Interface(key=key, adapter=adapter, target=[target])

    return vim.host.ScsiTopology(
        adapter=[interface(LOCAL_ADAPTER, "vmhba0", True), interface(FABRIC_ADAPTER, "vmhba1", False)]
    )


@lru_cache(_SHARED_VIEWS)
def logical_unit(device: Device, policy: str | None) -> Any:
    info, key = vim.host.MultipathInfo, f"key-vim.host.MultipathInfo.LogicalUnit-{device.uuid}"
    state = "active" if device.usable else "dead"
    path = info.Path(
        key=f"key-vim.host.MultipathInfo.Path-{device.path_name}",
        name=device.path_name,
        pathState=state,
        state=state,
        adapter=LOCAL_ADAPTER if device.lun.local else FABRIC_ADAPTER,
        lun=key,
    )
    chosen = _path_policy(device, policy or PATH_POLICIES[device.lun.multipathing][0])
    return frozen(info.LogicalUnit(key=key, id=device.uuid, lun=device.key, path=[path], policy=chosen))


def _path_policy(device: Device, policy: str) -> Any:
    info = vim.host.MultipathInfo
    if device.lun.multipathing == "hpp":
        return info.HppLogicalUnitPolicy(policy=policy, path=device.path_name if policy == "FIXED" else None)
    if policy == "VMW_PSP_FIXED":
        return info.FixedLogicalUnitPolicy(policy=policy, prefer=device.path_name)
    return info.LogicalUnitPolicy(policy=policy)


def partition_info(lun: Lun) -> Any:
    info, sectors = vim.host.DiskPartitionInfo, lun.size_bytes // SECTOR_BYTES
    share = (sectors - 2048) // max(len(lun.partitions), 1)
    spans = [(n, kind, 2048 + (n - 1) * share, 2047 + n * share) for n, kind in enumerate(lun.partitions, 1)]

    def at(sector: int) -> Any:
        return vim.host.DiskDimensions.Lba(blockSize=SECTOR_BYTES, block=sector)

    partitions = [info.Partition(partition=n, type=kind, startSector=a, endSector=z) for n, kind, a, z in spans]
    ranges = [info.BlockRange(partition=n, type=kind, start=at(a), end=at(z)) for n, kind, a, z in spans]
    return info(
        deviceName=DEVICES + lun.id,
        spec=info.Specification(
            partitionFormat="gpt" if spans else "unknown", totalSectors=sectors, partition=partitions
        ),
        layout=info.Layout(
            total=at(sectors), partition=ranges or [info.BlockRange(type="none", start=at(0), end=at(sectors - 1))]
        ),
    )
