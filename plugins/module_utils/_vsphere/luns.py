"""The LUNs that hosts see, and what is on them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from pyVmomi import vim

from .facts import Lun
from .inventory import Inventory
from .lun_ids import name_in_uuid
from .session import Session

_HOST_PARTITIONS = ("vmfs", "vsan", "vmkDiagnostic", "vffs")


class Luns:
    def __init__(self, session: Session, inventory: Inventory) -> None:
        self._session = session
        self._inventory = inventory
        self.by_host: dict[str, dict[str, Lun]] = {}
        self._partitioned: dict[str, str | None] = {}

    def load(self, hosts: Iterable[str]) -> None:
        """From the device list: vCenter's list of RDM candidates drops a LUN once it is mapped."""
        missing = [self._session.reference(vim.HostSystem, moid) for moid in set(hosts) - self.by_host.keys()]
        self.by_host |= {host._moId: {} for host in missing}
        for host in self._session.retrieve(missing, {vim.HostSystem: ["config.storageDevice.scsiLun"]}):
            disks = (
                each for each in host.get("config.storageDevice.scsiLun", ()) if isinstance(each, vim.host.ScsiDisk)
            )
            self.by_host[host["self"]._moId] = {each.canonicalName: lun_from(each) for each in disks}

    def name_of(self, host: str | None, lun_uuid: str) -> str:
        """A LUN's uuid differs between hosts, and its canonical name does not."""
        if name := name_in_uuid(lun_uuid):
            return name
        self.load([host] if host else [])
        seen = (lun for table in self.by_host.values() for lun in table.values())
        return next((lun.name for lun in seen if f"vml.{lun_uuid}" in lun.aliases), f"vml.{lun_uuid}")

    @cached_property
    def vmfs_volumes(self) -> dict[str, Any]:
        """Every VMFS volume that the login sees, mounted or not, by its datastore's moid."""
        found = self._session.scan(vim.Datastore, ["info"])
        return {each["self"]._moId: each["info"].vmfs for each in found if getattr(each.get("info"), "vmfs", None)}

    def in_use(self) -> dict[str, str]:
        volumes = self.vmfs_volumes.values()
        extents = {
            extent.diskName: f"holds the VMFS datastore {each.name}" for each in volumes for extent in each.extent
        }
        return {name: why for name, why in self._partitioned.items() if why} | extents

    def read_partitions(self, host: str, names: Iterable[str]) -> None:
        """A datastore of another vCenter, or a snapshot of one, shows nowhere else."""
        luns = {
            lun.device_path: lun
            for name in set(names) - self._partitioned.keys()
            if (lun := self.by_host[host].get(name))
        }
        if not luns:
            return
        system = self._session.reference(vim.host.StorageSystem, str(self._inventory.hosts[host].storage_system))
        self._partitioned |= dict.fromkeys(lun.name for lun in luns.values())
        for info in system.RetrieveDiskPartitionInfo(list(luns)):
            if kinds := [each.type for each in info.spec.partition if each.type in _HOST_PARTITIONS]:
                self._partitioned[info.deviceName.rpartition("/")[2]] = f"holds a {kinds[0]} partition"


def lun_from(disk: Any) -> Lun:
    state = next(iter(disk.operationalState), "ok")
    reasons = (
        (disk.protocolEndpoint, "is a vVols protocol endpoint"),
        (disk.vsanDiskInfo, "belongs to vSAN"),
        (disk.canonicalName.startswith("mpx."), "is a local device without a serial number"),
        (state not in ("ok", "degraded"), f"is in the state '{state}'"),
    )
    return Lun(
        name=disk.canonicalName,
        uuid=disk.uuid,
        device_path=disk.deviceName,
        size_bytes=disk.capacity.block * disk.capacity.blockSize,
        unusable=next((why for applies, why in reasons if applies), None),
        perennially_reserved=bool(disk.perenniallyReserved),
        aliases=(disk.uuid, f"vml.{disk.uuid}", *(each.id for each in disk.descriptor)),
        display_name=disk.displayName or disk.canonicalName,
        key=disk.key,
    )
