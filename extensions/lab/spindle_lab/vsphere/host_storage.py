"""A host's storage methods (API reference, HostStorageSystem, HostDatastoreSystem and EnvironmentBrowser)."""

from typing import Any

from pyVmomi import vim, vmodl

from . import faults, luns
from .clusters import ComputeResource
from .datastores import LARGEST_FILE_BYTES, Datastore
from .hosts import Host, HostPart, check_connected
from .machine import Vm
from .networks import Portgroup
from .registry import Context, method
from .world import Managed


def _not_found(name: str) -> Any:
    return vim.fault.NotFound(msg=f"The object or item referred to could not be found: {name}")


def _device(host: Host, uuid: str) -> luns.Device:
    """These methods take ScsiLun.uuid, not the canonical name."""
    device = host.device_with_uuid(uuid)
    if device is None:
        raise _not_found(uuid)
    return device


@method("RescanAllHba", write=True)
def rescan_all(context: Context, system: HostPart) -> None:
    system.host.rescan()


@method("RescanHba", write=True)
def rescan_adapter(context: Context, system: HostPart, hba_device: str) -> None:
    if hba_device not in [adapter.device for adapter in luns.adapters()]:
        raise _not_found(hba_device)
    if luns.FABRIC_ADAPTER.endswith(hba_device):
        system.host.rescan()


@method("RescanVmfs", write=True)
@method("RefreshStorageSystem", write=True)
def refresh(context: Context, system: HostPart) -> None:
    """Neither looks for new LUNs."""
    system.host.touch()


@method("RetrieveDiskPartitionInfo")
def partition_info(context: Context, system: HostPart, device_path: list[str]) -> list[Any]:
    """A path that the host does not have is left out, so the results do not line up with the request (unconfirmed)."""
    check_connected(system.host)
    devices = map(system.host.device_at, device_path)
    return [luns.partition_info(device.lun) for device in devices if device and device.usable]


@method("MarkPerenniallyReserved", write=True)
def mark_reserved(context: Context, system: HostPart, lun_uuid: str, state: bool) -> None:
    system.host.reserved[_device(system.host, lun_uuid).lun.id] = state
    system.host.touch()


@method("MarkPerenniallyReservedEx_Task")
def mark_many_reserved(context: Context, system: HostPart, lun_uuid: list[str], state: bool) -> Any:
    """The task succeeds although single LUNs fail."""
    kind = vim.host.StorageSystem.ScsiLunResult
    results = kind.Array([kind(key=uuid) for uuid in lun_uuid])
    for result in results:
        try:
            mark_reserved(context, system, result.key, state)
        except vmodl.MethodFault as fault:
            result.fault = fault
    return results


@method("SetMultipathLunPolicy", write=True)
def set_path_policy(context: Context, system: HostPart, lun_id: str, policy: Any) -> None:
    _set_policy(system.host, _device(system.host, lun_id), "nmp", policy.policy)


@method("UpdateHppMultipathLunPolicy", write=True)
def set_hpp_path_policy(context: Context, system: HostPart, lun_id: str, policy: Any) -> None:
    """Without a `path`, the host picks the preferred one (API reference, HostMultipathInfoHppLogicalUnitPolicy)."""
    device = _device(system.host, lun_id)
    if {policy.bytes, policy.iops, policy.latencyEvalTime, policy.samplingIosPerPath} != {None}:
        raise faults.not_modelled("the tuning of HPP path policies")
    if policy.path not in (None, device.path_name):
        raise _not_found(policy.path)
    _set_policy(system.host, device, "hpp", policy.policy)


def _set_policy(host: Host, device: luns.Device, plugin: str, policy: str) -> None:
    """That each method serves only the devices of its own plug-in is unconfirmed."""
    if device.lun.multipathing != plugin:
        message = f"{device.lun.id} is not claimed by {plugin.upper()}."
        raise vim.fault.PlatformConfigFault(msg=f"An error occurred during host configuration: {message}", text=message)
    if policy not in luns.PATH_POLICIES[plugin]:
        raise faults.invalid_argument("policy", f"The policies are {', '.join(luns.PATH_POLICIES[plugin])}.")
    host.path_policies[device.lun.id] = policy
    host.touch()


def _unused_devices(host: Host) -> list[luns.Device]:
    """vCenter hides the LUNs of its own datastores and of registered VMs' mappings, and knows of no others."""
    datastores = list(host.world.every(Datastore))
    used = {extent for datastore in datastores for extent in datastore.extents}
    used |= {f.mapped.lun.id for datastore in datastores for f in datastore.disks.values() if f.mapped and f.holders()}
    return [d for d in host.devices.values() if d.lun.id not in used and d.lun.role == "data" and d.usable]


@method("QueryAvailableDisksForVmfs")
def available_disks(context: Context, system: HostPart) -> list[Any]:
    check_connected(system.host)
    return [system.host.scsi_disk(device) for device in _unused_devices(system.host)]


@method("EnableClusteredVmdkSupport", write=True)
def enable_clustered_vmdk(context: Context, system: HostPart, datastore: Datastore) -> None:
    if datastore.type != "vmfs" or len(datastore.extents) != 1:
        raise faults.not_supported("Clustered VMDKs need a VMFS datastore with one extent.")
    datastore.clustered_vmdk = True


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
    disks = {device.lun.id: _disk_target(host, device) for host in hosts for device in _unused_devices(host)}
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
