"""A host's storage methods (API reference, HostStorageSystem and HostDatastoreSystem)."""

from typing import Any

from pyVmomi import vim, vmodl

from . import faults, luns
from .datastores import Datastore
from .hosts import Host, HostPart, check_connected
from .registry import Context, method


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


def unused_devices(host: Host) -> list[luns.Device]:
    """vCenter hides the LUNs of its own datastores and of registered VMs' mappings, and knows of no others."""
    datastores = list(host.world.every(Datastore))
    used = {extent for datastore in datastores for extent in datastore.extents}
    used |= {f.mapped.lun.id for datastore in datastores for f in datastore.disks.values() if f.mapped and f.holders()}
    return [d for d in host.devices.values() if d.lun.id not in used and d.lun.role == "data" and d.usable]


@method("QueryAvailableDisksForVmfs")
def available_disks(context: Context, system: HostPart) -> list[Any]:
    check_connected(system.host)
    return [system.host.scsi_disk(device) for device in unused_devices(system.host)]


@method("EnableClusteredVmdkSupport", write=True)
def enable_clustered_vmdk(context: Context, system: HostPart, datastore: Datastore) -> None:
    if datastore.type != "vmfs" or len(datastore.extents) != 1:
        raise faults.not_supported("Clustered VMDKs need a VMFS datastore with one extent.")
    datastore.clustered_vmdk = True
