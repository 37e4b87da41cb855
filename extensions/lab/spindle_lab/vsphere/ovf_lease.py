"""ImportVApp and its lease (method reference, ResourcePool.ImportVApp and HttpNfcLease)."""

import threading
from dataclasses import dataclass
from typing import Any

from pyVmomi import vim, vmodl

from . import faults
from .hosts import Host
from .inventory import Folder, Pool
from .machine import Vm
from .ovf_hardware import import_key
from .ovf_uploads import Target, device_url
from .provisioning import create_vm, delete_vm
from .registry import Context, method
from .soap import changed
from .tasks import Task
from .world import Managed, now


@dataclass(frozen=True)
class Imported:
    vm: Vm
    targets: list[Target]


def create_imported(spec: Any, pool: Pool, folder: Folder | None, host: Host | None) -> Imported:
    if not isinstance(spec, vim.vm.VmImportSpec):
        raise faults.not_modelled("importing a vApp")
    if folder is None:
        raise faults.invalid_argument("folder")
    config = spec.configSpec
    devices = {each.device.key: each.device for each in config.deviceChange}
    ide = {key: 200 + each.busNumber for key, each in devices.items() if each._wsdlName == "VirtualIDEController"}
    changes = [
        changed(each, device=changed(each.device, controllerKey=ide.get(parent, parent)))
        for each in config.deviceChange
        if each.device.key not in ide
        for parent in [each.device.controllerKey]
    ]
    vm = create_vm(folder, changed(config, deviceChange=changes), pool, host)
    vm.settings.tools = "installed"
    vm.commit()
    return Imported(vm, _targets(config, devices))


def _targets(config: Any, devices: dict[int, Any]) -> list[Target]:
    """In another order than the file items, as only the import key ties the two together."""
    targets = [Target(f"/{config.name}/nvram", False) for each in config.extraConfig if each.key == "nvram"]
    for device in devices.values():
        is_disk, backing = isinstance(device, vim.vm.device.VirtualDisk), device.backing
        if is_disk or isinstance(backing, vim.vm.device.VirtualCdrom.IsoBackingInfo):
            key = import_key(config.name, devices[device.controllerKey], device.unitNumber)
            while backing is not None:
                targets.append(Target(key, is_disk))
                key, backing = f"{key}/parent", getattr(backing, "parent", None)
    return targets[::-1]


class Lease(Managed):
    type_name = "vim.HttpNfcLease"

    def __init__(self, pool: Pool) -> None:
        super().__init__(pool.world, pool.world.new_moid("lease-"))
        self.state = "initializing"
        self.error: Any = None
        self.imported: Imported | None = None
        self.task: Task | None = None
        self._info: Any = None
        self._timer: threading.Timer | None = None

    def get_state(self) -> str:
        return self.state

    def get_error(self) -> Any:
        return self.error

    def get_info(self) -> Any:
        return self._info if self.state == "ready" else None

    def get_initialize_progress(self) -> int:
        return 0 if self.state == "initializing" else 100

    def get_mode(self) -> str:
        return "pushOrGet"

    def get_capabilities(self) -> Any:
        return vim.HttpNfcLease.Capabilities(pullModeSupported=False, corsSupported=False)

    def begin(self, spec: Any, pool: Pool, folder: Folder | None, host: Host | None) -> None:
        """The VM exists from now on, and takes no write. A failure to create it arrives in `error`."""
        try:
            self.imported = imported = create_imported(spec, pool, folder, host)
        except vmodl.MethodFault as fault:
            self.state, self.error = "error", fault
            return
        imported.vm.blocked = "an import"
        self.task = Task(imported.vm, "ImportVAppLRO")
        self.task.info.descriptionId, self.task.info.cancelable = "ResourcePool.ImportVAppLRO", True
        self._info = vim.HttpNfcLease.Info(
            lease=self.ref,
            entity=imported.vm.ref,
            deviceUrl=[device_url(imported.vm, target) for target in imported.targets],
            totalDiskCapacityInKB=sum(disk.size_bytes for disk in imported.vm.disks.values()) // 1024,
            leaseTimeout=self.world.estate["lease_seconds"],
        )
        self.state = "ready"
        self.renew()

    def renew(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(self.world.estate["lease_seconds"], self.time_out)
        self._timer.daemon = True
        self._timer.start()

    def time_out(self) -> None:
        with self.world.lock:
            if self.state == "ready":
                self.end(vim.fault.Timedout(msg="Operation timed out."))
                self.world.lock.notify_all()

    def require_ready(self) -> None:
        if isinstance(self.error, vim.fault.Timedout):
            raise self.error
        if self.state != "ready":
            raise faults.invalid_state(f"The lease is in the state {self.state}.")

    def end(self, error: Any) -> None:
        """After an error the server deletes all that it made."""
        self.require_ready()
        self.state, self.error = "error" if error else "done", error
        if self._timer and self.task and self.imported:
            self._timer.cancel()
            info = self.task.info
            info.state, info.error, info.completeTime = "error" if error else "success", error, now()
            self.task.touch()
            self.imported.vm.blocked = None
            for target in self.imported.targets:
                target.open = False
            if error:
                delete_vm(self.imported.vm)


@method("ImportVApp", write=True)
def import_vapp(context: Context, pool: Pool, spec: Any, folder: Folder | None, host: Host | None) -> Lease:
    context.world.require("VApp.Import", pool)
    lease = Lease(pool)
    context.world.later(context.world.site.task_seconds, lambda: lease.begin(spec, pool, folder, host))
    return lease


@method("HttpNfcLeaseProgress")  # no write: how often it is sent depends on the clock
def progress(context: Context, lease: Lease, percent: int) -> None:
    lease.require_ready()
    if not 0 <= percent <= 100:
        raise faults.invalid_argument("percent")
    lease.renew()


@method("HttpNfcLeaseComplete", write=True)
def complete(context: Context, lease: Lease) -> None:
    """It does not ask whether every file came (unconfirmed)."""
    lease.end(None)


@method("HttpNfcLeaseAbort", write=True)
def abort(context: Context, lease: Lease) -> None:
    lease.end(faults.canceled())


@method("CancelTask", write=True)
def cancel_task(context: Context, task: Task) -> None:
    """Cancelling an import's task aborts its lease (unconfirmed)."""
    lease = next((each for each in context.world.every(Lease) if each.task is task), None)
    if lease is None:
        raise faults.not_supported("The task cannot be cancelled.")
    lease.end(faults.canceled())
