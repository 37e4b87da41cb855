"""What a VM could be given on a host: LUNs, datastores and networks (API reference, EnvironmentBrowser)."""

from typing import Any

from pyVmomi import vim

from . import faults, luns
from .clusters import ComputeResource
from .datastores import LARGEST_FILE_BYTES, Datastore
from .host_storage import unused_devices
from .hosts import Host
from .machine import Vm
from .networks import Portgroup
from .registry import Context, method
from .world import Managed


class EnvironmentBrowser(Managed):
    type_name = "vim.EnvironmentBrowser"

    def __init__(self, owner: Vm | ComputeResource, moid: str) -> None:
        super().__init__(owner.world, moid)
        self.owner = owner


def _environment_browser(owner: Vm | ComputeResource) -> Managed:
    moid = f"envbrowser-{owner.moid}"
    return owner.world.objects.get(moid) or EnvironmentBrowser(owner, moid)


Vm.views["environmentBrowser"] = ComputeResource.views["environmentBrowser"] = _environment_browser


@method("QueryConfigTarget")
def query_config_target(context: Context, browser: EnvironmentBrowser, host: Host | None) -> Any:
    owner = browser.owner
    if host and (isinstance(owner, Vm) or host.compute is not owner):
        raise faults.invalid_argument("host")
    hosts = [owner.host] if isinstance(owner, Vm) else [host] if host else owner.hosts
    disks = {device.lun.id: _disk_target(host, device) for host in hosts for device in unused_devices(host)}
    networks = list(dict.fromkeys(network for host in hosts for network in host.networks))
    return vim.vm.ConfigTarget(
        numCpus=64,
        numCpuCores=32,
        numNumaNodes=2,
        scsiDisk=list(disks.values()),
        datastore=[_datastore_target(d) for d in dict.fromkeys(d for host in hosts for d in host.datastores)],
        network=[
            vim.vm.NetworkInfo(name=network.get_name(), network=network.get_summary())
            for network in networks
            if not isinstance(network, Portgroup)
        ],
        distributedVirtualPortgroup=[_portgroup_target(n) for n in networks if isinstance(n, Portgroup)],
    )


def _disk_target(host: Host, device: luns.Device) -> Any:
    disk = host.scsi_disk(device)
    return vim.vm.ScsiDiskDeviceInfo(name=disk.deviceName, disk=disk, lunNumber=device.number)


def _datastore_target(datastore: Datastore) -> Any:
    return vim.vm.DatastoreInfo(
        name=datastore.get_name(),
        datastore=datastore.get_summary(),
        capability=datastore.get_capability(),
        maxFileSize=LARGEST_FILE_BYTES,
        mode="readWrite",
    )


def _portgroup_target(portgroup: Portgroup) -> Any:
    return vim.dvs.DistributedVirtualPortgroupInfo(
        switchName=portgroup.switch.get_name(),
        switchUuid=portgroup.switch.uuid,
        portgroupName=portgroup.get_name(),
        portgroupKey=portgroup.moid,
        portgroupType="earlyBinding",
        portgroup=portgroup.ref,
    )
