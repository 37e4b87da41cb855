"""The properties of a virtual machine."""

import datetime
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pyVmomi import vim

from .datastores import DESCRIPTOR_BYTES, VMX_BYTES, DiskFile
from .disk_devices import disk_devices
from .guest import guest_info
from .inventory import escaped
from .machine import Disk, Vm
from .soap import changed, frozen
from .world import EPOCH

View = Callable[[Vm], Any]


def _view(name: str) -> Callable[[View], View]:
    return lambda function: Vm.views.setdefault(name, function)


Vm.views.update(
    resourcePool=lambda vm: vm.pool,
    parentVApp=lambda vm: None,
    datastore=Vm.datastores,
    network=lambda vm: vm.networks,
    guest=guest_info,
    guestHeartbeatStatus=lambda vm: "green" if vm.guest_up else "gray",
    rootSnapshot=lambda vm: [snapshot for snapshot in vm.snapshots if snapshot.parent is None],
    disabledMethod=lambda vm: ["PowerOnVM_Task", "ReconfigVM_Task", "Destroy_Task"] if vm.blocked else [],
)


def _modified(vm: Vm) -> datetime.datetime:
    return EPOCH + datetime.timedelta(microseconds=vm.revision)


def change_version(vm: Vm) -> str:
    return _modified(vm).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


@lru_cache(1024)
def _with_devices(controller: Any, keys: tuple[int, ...]) -> Any:
    return frozen(changed(controller, device=list(keys)))


def devices(vm: Vm) -> list[Any]:
    others = [
        _with_devices(device, tuple(sorted(vm.occupants(key).values()))) if hasattr(device, "busNumber") else device
        for key, device in vm.devices.items()
    ]
    return sorted([*others, *disk_devices(vm)], key=lambda device: int(device.key))


@_view("config")
def config(vm: Vm) -> Any:
    if vm.connection_state != "connected":
        return None
    settings, home = vm.settings, vm.datastore.path_of(vm.home)
    defaults = {
        "annotation": "",
        "firmware": "bios",
        "cpuHotAddEnabled": False,
        "cpuHotRemoveEnabled": False,
        "memoryHotAddEnabled": False,
    }
    return vim.vm.ConfigInfo(
        changeVersion=change_version(vm),
        modified=_modified(vm),
        name=escaped(vm.name),
        guestId=settings.guest_id,
        guestFullName=settings.guest_id,
        version=f"vmx-{settings.hardware_version:02}",
        uuid=vm.uuid,
        instanceUuid=vm.instance_uuid,
        template=vm.template,
        files=vim.vm.FileInfo(vmPathName=vm.datastore.path_of(vm.vmx), snapshotDirectory=home, logDirectory=home),
        flags=vim.vm.FlagInfo(diskUuidEnabled=vm.extra("disk.EnableUUID") == "TRUE"),
        tools=vim.vm.ToolsConfigInfo(toolsVersion=0 if settings.tools == "none" else 12352),
        defaultPowerOps=vim.vm.DefaultPowerOpInfo(),
        changeTrackingEnabled=vm.extra("ctkEnabled") == "TRUE",
        hardware=vim.vm.VirtualHardware(
            numCPU=settings.cpus,
            numCoresPerSocket=settings.cores_per_socket,
            memoryMB=settings.memory_mb,
            device=devices(vm),
        ),
        extraConfig=[vim.option.OptionValue(key=key, value=value) for key, value in settings.extra_config.values()],
        **defaults | settings.fields,
    )


@_view("runtime")
def runtime(vm: Vm) -> Any:
    return vim.vm.RuntimeInfo(
        host=vm.host.ref,
        connectionState="disconnected" if vm.host.state == "disconnected" else vm.connection_state,
        powerState=vm.power,
        faultToleranceState="notConfigured",
        recordReplayState="inactive",
    )


@_view("summary")
def summary(vm: Vm) -> Any:
    guest, settings, kinds = vm.read("guest"), vm.settings, vim.vm.Summary
    shown = ("guestId", "toolsStatus", "toolsRunningStatus", "hostName", "ipAddress")
    committed = sum(file.used_bytes for file in set(vm.files()))
    return kinds(
        vm=vm.ref,
        runtime=vm.read("runtime"),
        guest=kinds.GuestSummary(**{name: getattr(guest, name) for name in shown}),
        config=kinds.ConfigSummary(
            name=escaped(vm.name),
            template=vm.template,
            vmPathName=vm.datastore.path_of(vm.vmx),
            memorySizeMB=settings.memory_mb,
            numCpu=settings.cpus,
            numEthernetCards=len(vm.nics),
            numVirtualDisks=len(vm.disks),
            uuid=vm.uuid,
            instanceUuid=vm.instance_uuid,
            guestId=settings.guest_id,
            guestFullName=settings.guest_id,
            annotation=settings.fields.get("annotation", ""),
        ),
        storage=kinds.StorageSummary(committed=committed, unshared=committed, timestamp=_modified(vm)),
        quickStats=kinds.QuickStats(guestHeartbeatStatus=vm.read("guestHeartbeatStatus")),
        overallStatus="green",
    )


@_view("layout")
def layout(vm: Vm) -> Any:
    disks = [
        vim.vm.FileLayout.DiskLayout(key=key, diskFile=[file.path for file in disk.file.chain()][::-1])
        for key, disk in sorted(vm.disks.items())
    ]
    return vim.vm.FileLayout(disk=disks)


@_view("layoutEx")
def layout_ex(vm: Vm) -> Any:
    kinds = vim.vm.FileLayoutEx
    files: list[Any] = []

    def listed(path: str, kind: str, size_bytes: int) -> int:
        files.append(kinds.FileInfo(key=len(files), name=path, type=kind, size=size_bytes, accessible=True))
        return len(files) - 1

    def keys_of(file: DiskFile) -> list[int]:
        keys = [listed(file.path, "diskDescriptor", DESCRIPTOR_BYTES)]
        if file.extent_name:
            size_bytes = file.size_bytes if file.mapped else file.used_bytes
            keys.append(listed(file.datastore.path_of(file.extent_name), "diskExtent", size_bytes))
        return keys

    def chains(disks: dict[int, Disk]) -> list[Any]:
        return [
            kinds.DiskLayout(key=key, chain=[kinds.DiskUnit(fileKey=keys[file]) for file in disk.file.chain()][::-1])
            for key, disk in sorted(disks.items())
        ]

    listed(vm.datastore.path_of(vm.vmx), "config", VMX_BYTES)
    keys = {file: keys_of(file) for file in dict.fromkeys(vm.files())}
    snapshots = [
        kinds.SnapshotLayout(
            key=snapshot.ref,
            dataKey=listed(vm.datastore.path_of(f"{vm.vmx[:-4]}-Snapshot{snapshot.number}.vmsn"), "snapshotData", 1),
            memoryKey=-1,
            disk=chains(snapshot.disks),
        )
        for snapshot in vm.snapshots
    ]
    if vm.power_changes:  # the log is what tells a VM that has run from one that was only imported
        files.append(
            kinds.FileInfo(key=len(files), name=vm.datastore.path_of(f"{vm.home}/vmware.log"), type="log", size=1)
        )
    return kinds(file=files, disk=chains(vm.disks), snapshot=snapshots, timestamp=_modified(vm))


@_view("snapshot")
def snapshot_info(vm: Vm) -> Any:
    if not vm.snapshots:
        return None
    current = vm.current_snapshot.ref if vm.current_snapshot else None
    return vim.vm.SnapshotInfo(currentSnapshot=current, rootSnapshotList=[s.tree() for s in vm.read("rootSnapshot")])
