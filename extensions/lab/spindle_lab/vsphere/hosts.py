"""ESXi hosts and what they see."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pyVmomi import vim, vmodl

from . import luns
from .inventory import Entity
from .sessions import about
from .soap import frozen
from .world import Managed

if TYPE_CHECKING:
    from .clusters import ComputeResource
    from .datastores import Datastore
    from .machine import Vm
    from .networks import Network

BOOT_DISK = luns.Lun("mpx.vmhba0:C0:T0:L0", 32 << 30, ("vfat", "vfat", "vmkDiagnostic"), role="local", model="Boot")


class Host(Entity):
    type_name = "vim.HostSystem"
    cached = frozenset({"config"})

    def __init__(self, name: str, compute: ComputeResource, state: str) -> None:
        world = compute.world
        super().__init__(world, "ha-host" if world.standalone else world.new_moid("host-"), name, compute)
        self.compute = compute
        self.state = state  # connected, maintenance or disconnected
        self.vms: dict[Vm, None] = {}
        self.datastores: list[Datastore] = []
        self.networks: list[Network] = []
        self.devices: dict[str, luns.Device] = {}
        self.reserved: dict[str, bool] = {}
        self.path_policies: dict[str, str] = {}
        self.storage_system = StorageSystem(self)
        self.datastore_system = HostPart(self, "datastoreSystem", "vim.host.DatastoreSystem")
        compute.hosts.append(self)

    def contents(self) -> Iterable[Entity]:
        return self.vms

    def rescan(self) -> None:
        self.devices = {BOOT_DISK.id: luns.Device(BOOT_DISK, 0)} | {
            name: luns.Device(offer.lun, offer.numbers.get(self.name, offer.number))
            for name, offer in self.world.fabric.items()
            if offer.reaches(self.name)
        }
        self.touch()
        for vm in self.vms:
            vm.touch()

    def check_takes_vms(self) -> None:
        if self.state != "connected":
            raise vim.fault.InvalidHostState(msg="The operation is not allowed in the host's state.", host=self.ref)

    def touch(self) -> None:
        super().touch()
        self.storage_system.touch()

    def device_with_uuid(self, uuid: str) -> luns.Device | None:
        return next((device for device in self.devices.values() if device.uuid == uuid), None)

    def device_at(self, path: str) -> luns.Device | None:
        """Only a full path names a device, and its case matters."""
        if not path.startswith(luns.DEVICES):
            return None
        name = path.removeprefix(luns.DEVICES)
        return self.device_with_uuid(name[4:]) if name.startswith("vml.") else self.devices.get(name)

    def scsi_disk(self, device: luns.Device) -> Any:
        return luns.scsi_disk(device, self.reserved.get(device.lun.id))

    def get_vm(self) -> list[Vm]:
        return list(self.vms)

    def get_datastore(self) -> list[Datastore]:
        return self.datastores

    def get_network(self) -> list[Network]:
        return self.networks

    def get_datastore_browser(self) -> Any:
        return self.datacenter.browser

    def get_config_manager(self) -> Any:
        return vim.host.ConfigManager(storageSystem=self.storage_system.ref, datastoreSystem=self.datastore_system.ref)

    def get_config(self) -> Any:
        if self.state == "disconnected":
            return None
        return vim.host.ConfigInfo(
            host=self.ref,
            product=about(self.world, host=True),
            storageDevice=self.storage_system.read("storageDeviceInfo"),
            fileSystemVolume=self.storage_system.read("fileSystemVolumeInfo"),
        )

    def get_runtime(self) -> Any:
        return vim.host.RuntimeInfo(
            connectionState="disconnected" if self.state == "disconnected" else "connected",
            powerState="unknown" if self.state == "disconnected" else "poweredOn",
            inMaintenanceMode=self.state == "maintenance",
        )

    def get_summary(self) -> Any:
        summary = vim.host.Summary
        return summary(
            host=self.ref,
            runtime=self.get_runtime(),
            config=summary.ConfigSummary(name=self.name, port=443, product=about(self.world, host=True)),
            quickStats=summary.QuickStats(),
            overallStatus="green",
        )


class HostPart(Managed):
    """One of a host's managers."""

    def __init__(self, host: Host, prefix: str, type_name: str) -> None:
        super().__init__(host.world, f"{prefix}-{host.moid.removeprefix('host-')}", type_name)
        self.host = host

    def check_available(self, method: str) -> None:
        check_connected(self.host)


def check_connected(host: Host) -> None:
    if host.state == "disconnected":
        message = "Unable to communicate with the remote host, since it is disconnected."
        raise vmodl.fault.HostNotConnected(msg=message)


class StorageSystem(HostPart):
    cached = frozenset({"storageDeviceInfo"})

    def __init__(self, host: Host) -> None:
        super().__init__(host, "storageSystem", "vim.host.StorageSystem")

    def get_storage_device_info(self) -> Any:
        host = self.host
        if host.state == "disconnected":
            return None
        devices = list(host.devices.values())
        units = [luns.logical_unit(device, host.path_policies.get(device.lun.id)) for device in devices]
        return frozen(
            vim.host.StorageDeviceInfo(
                hostBusAdapter=luns.adapters(),
                scsiLun=[luns.cdrom(), *map(host.scsi_disk, devices)],
                scsiTopology=luns.topology(devices),
                multipathInfo=vim.host.MultipathInfo(lun=units),
            )
        )

    def get_file_system_volume_info(self) -> Any:
        mounts = [
            vim.host.FileSystemMountInfo(mountInfo=datastore.mount_info(), volume=volume)
            for datastore in self.host.datastores
            if (volume := datastore.volume())
        ]
        return vim.host.FileSystemVolumeInfo(mountInfo=mounts)
