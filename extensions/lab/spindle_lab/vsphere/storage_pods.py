"""Datastore clusters and Storage DRS."""

from typing import Any

from pyVmomi import vim

from . import faults
from .datastores import Datastore
from .hosts import Host
from .inventory import Datacenter, Folder, Pool
from .machine import Vm
from .registry import Context, method
from .world import Managed, World, now


class Pod(Folder):
    type_name = "vim.StoragePod"

    def __init__(self, datacenter: Datacenter, name: str) -> None:
        world = datacenter.world
        super().__init__(world, world.new_moid("group-p"), name, datacenter.datastore_folder, "Datastore")

    @property
    def datastores(self) -> list[Datastore]:
        return [child for child in self.children.values() if isinstance(child, Datastore)]

    def get_summary(self) -> Any:
        capacity = sum(datastore.size_bytes for datastore in self.datastores)
        used = sum(datastore.used_bytes for datastore in self.datastores)
        return vim.StoragePod.Summary(name=self.get_name(), capacity=capacity, freeSpace=capacity - used)

    def get_pod_storage_drs_entry(self) -> Any:
        config = vim.storageDrs.PodConfigInfo(enabled=self.world.estate["storage_drs"], defaultVmBehavior="automated")
        return vim.StorageResourceManager.PodStorageDrsEntry(
            storageDrsConfig=vim.storageDrs.ConfigInfo(podConfig=config)
        )


def _new_disks(config: Any) -> list[Any]:
    return [change.device for change in (config.deviceChange if config else []) if change.fileOperation == "create"]


def _check_complete(spec: Any) -> None:
    """API reference, StorageResourceManager.RecommendDatastores."""
    needed = {
        "create": ("configSpec", "resourcePool"),
        "clone": ("vm", "cloneSpec", "cloneName", "folder"),
        "reconfigure": ("vm", "configSpec"),
        "relocate": ("vm", "relocateSpec"),
    }
    if spec.type not in needed:
        raise faults.invalid_argument("storageSpec.type")
    for name in needed[spec.type]:
        if not getattr(spec, name):
            raise faults.invalid_argument(f"storageSpec.{name}")
    if spec.type == "reconfigure" and not _new_disks(spec.configSpec):
        raise faults.invalid_argument("storageSpec.configSpec", "There is no new disk to place.")


def _hosts(world: World, spec: Any) -> list[Host]:
    location = spec.cloneSpec.location if spec.cloneSpec else None
    if host := spec.host or (location and location.host):
        return [world.get(host, Host)]
    if spec.type != "reconfigure" and (pool := spec.resourcePool or (location and location.pool)):
        return world.get(pool, Pool).owner.hosts
    return [world.get(spec.vm, Vm).host]


@method("RecommendDatastores", vcenter_only=True)
def recommend_datastores(context: Context, manager: Managed, storage_spec: Any) -> Any:
    """The emptiest datastore that has room comes first."""
    world, selection = context.world, storage_spec.podSelectionSpec
    _check_complete(storage_spec)
    reference = selection.storagePod or next((config.storagePod for config in selection.initialVmConfig), None)
    if reference is None or not world.estate["storage_drs"]:
        raise faults.invalid_argument("storageSpec.podSelectionSpec.storagePod", "It needs a pod with Storage DRS.")
    pod, hosts = world.get(reference, Pod), set(_hosts(world, storage_spec))
    needed = sum(disk.capacityInBytes or disk.capacityInKB * 1024 for disk in _new_disks(storage_spec.configSpec))
    fitting = [d for d in pod.datastores if hosts.intersection(d.hosts) and d.size_bytes - d.used_bytes >= needed]
    fitting.sort(key=lambda datastore: datastore.used_bytes - datastore.size_bytes)
    return vim.storageDrs.StoragePlacementResult(
        recommendations=[_recommendation(pod, datastore, storage_spec.vm) for datastore in fitting]
    )


def _recommendation(pod: Pod, datastore: Datastore, vm: Any) -> Any:
    action = vim.storageDrs.StoragePlacementAction(
        type="StoragePlacementV1",
        vm=vm,
        destination=datastore.ref,
        relocateSpec=vim.vm.RelocateSpec(datastore=datastore.ref),
    )
    return vim.cluster.Recommendation(
        key=str(pod.world.count("recommendation")),
        type="V1",
        time=now(),
        rating=5,
        reason="storagePlacement",
        reasonText="Satisfy storage initial placement requests",
        target=pod.ref,
        action=[action],
    )
