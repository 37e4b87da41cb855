"""The LUNs that hosts see, and what is on them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from pyVmomi import vim

from .facts import Lun
from .inventory import Inventory
from .lun_ids import name_in_uuid
from .skimming import children, flag, text, wire_type

_HOST_PARTITIONS = ("vmfs", "vsan", "vmkDiagnostic", "vffs")


class Luns:
    def __init__(self, inventory: Inventory) -> None:
        self._session = inventory.session
        self._inventory = inventory
        self.by_host: dict[str, dict[str, Lun]] = {}
        self._partitioned: dict[str, str | None] = {}

    def load(self, hosts: Iterable[str]) -> None:
        """From the device list: vCenter's list of RDM candidates drops a LUN once it is mapped."""
        missing = set(hosts) - self.by_host.keys()
        references = self._session.references(vim.HostSystem, missing)
        found = self._session.skim(references, vim.HostSystem, "config.storageDevice.scsiLun", _disks)
        self.by_host |= {host: found.get(host, {}) for host in missing}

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


def _disks(devices: Element) -> dict[str, Lun]:
    luns = (_lun(each) for each in devices if wire_type(each) == "HostScsiDisk")
    return {lun.name: lun for lun in luns}


def _lun(disk: Element) -> Lun:
    name, uuid, state = text(disk, "canonicalName"), text(disk, "uuid"), text(disk, "operationalState") or "ok"
    capacity = children(disk, "capacity")[0]
    reasons = (
        (flag(disk, "protocolEndpoint"), "is a vVols protocol endpoint"),
        (bool(children(disk, "vsanDiskInfo")), "belongs to vSAN"),
        (name.startswith("mpx."), "is a local device without a serial number"),
        (state not in ("ok", "degraded"), f"is in the state '{state}'"),
    )
    return Lun(
        name=name,
        uuid=uuid,
        device_path=text(disk, "deviceName"),
        size_bytes=int(text(capacity, "block")) * int(text(capacity, "blockSize")),
        unusable=next((why for applies, why in reasons if applies), None),
        perennially_reserved=flag(disk, "perenniallyReserved"),
        aliases=(uuid, f"vml.{uuid}", *(text(each, "id") for each in children(disk, "descriptor"))),
        display_name=text(disk, "displayName") or name,
        key=text(disk, "key"),
    )
