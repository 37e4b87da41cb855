"""Machine types and disk types, and which go together."""

import re
from dataclasses import dataclass

HIGH_AVAILABILITY = "hyperdisk-balanced-high-availability"
LARGEST_DISK_GB = 65536


@dataclass(frozen=True)
class DiskType:
    smallest_gb: int
    zonal: bool = True
    regional: bool = False
    shared_modes: tuple[str, ...] = ()
    writers: int = 1
    readers: int = 1


# Sharing guide, for the modes and the numbers of instances. The smallest sizes are unconfirmed.
DISK_TYPES = {
    "pd-standard": DiskType(10, regional=True, readers=10),
    "pd-balanced": DiskType(10, regional=True, readers=10),
    "pd-ssd": DiskType(10, regional=True, writers=2, readers=100),
    "hyperdisk-balanced": DiskType(4, shared_modes=("READ_WRITE_MANY",), writers=8),
    HIGH_AVAILABILITY: DiskType(4, zonal=False, regional=True, shared_modes=("READ_WRITE_MANY",), writers=8),
    "hyperdisk-ml": DiskType(4, shared_modes=("READ_ONLY_MANY",), readers=30),
}


@dataclass(frozen=True)
class Series:
    disk_types: tuple[str, ...]  # the first is the default for a boot disk (discovery)
    interface: str
    mib_per_cpu: int = 4096
    custom: bool = True
    regional_pd: bool = True


_PD = ("pd-standard", "pd-balanced", "pd-ssd")
_HYPERDISK = ("hyperdisk-balanced", HIGH_AVAILABILITY, "hyperdisk-ml")
# Google's "Machine series support for Hyperdisk"; the CSI driver's issue 1391 for C3. Regional PD is unconfirmed.
SERIES = {
    "e2": Series(_PD, "SCSI"),
    "n1": Series(_PD, "SCSI", 3840),
    "n2": Series(_PD, "SCSI"),
    "n2d": Series(_PD, "SCSI"),
    "c3": Series(("pd-balanced", "pd-ssd", *_HYPERDISK), "NVME", custom=False, regional_pd=False),
    "c4": Series(_HYPERDISK, "NVME", 3840, custom=False),
    "n4": Series(_HYPERDISK, "NVME"),
}
_SHARED_CORE_MIB = {"e2-micro": 1024, "e2-small": 2048, "e2-medium": 4096}
_CPU_COUNTS = (2, 4, 8, 16, 32, 48, 64)


@dataclass(frozen=True)
class MachineType:
    name: str
    family: str
    cpus: int
    memory_mib: int

    @property
    def series(self) -> Series:
        return SERIES[self.family]

    @property
    def most_disks(self) -> int:
        """The boot disk included (CSI driver, node.go and its constants)."""
        if self.family == "c4":
            return {2: 8, 4: 16}.get(self.cpus, 32)
        return 16 if self.name in _SHARED_CORE_MIB else 128

    def takes(self, disk_type: str, regional: bool) -> bool:
        regional_pd = regional and disk_type in _PD
        return disk_type in self.series.disk_types and (self.series.regional_pd or not regional_pd)


def machine_type(name: str) -> MachineType | None:
    if name in _SHARED_CORE_MIB:
        return MachineType(name, "e2", 2, _SHARED_CORE_MIB[name])
    if match := re.fullmatch(r"(\w+)-(standard|highmem)-(\d+)", name):
        family, cpus = match[1], int(match[3])
        if family in SERIES and cpus in _CPU_COUNTS:
            return MachineType(name, family, cpus, cpus * SERIES[family].mib_per_cpu * (1 + (match[2] == "highmem")))
    if (match := re.fullmatch(r"(?:(\w+)-)?custom-(\d+)-(\d+)", name)) and match[1] != "n1":
        family, cpus, memory = match[1] or "n1", int(match[2]), int(match[3])
        # Unconfirmed: an even count, memory in steps of 256 MiB, and 0.5 to 8 GiB for each CPU.
        fits = cpus > 0 and cpus % 2 == 0 and memory % 256 == 0 and 512 * cpus <= memory <= 8192 * cpus
        if fits and family in SERIES and SERIES[family].custom:
            return MachineType(name, family, cpus, memory)
    return None
