"""All of a step's changes to one VM, and the records that go with them, as one ConfigSpec."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyVmomi import VmomiSupport, vim

from .._model.changes import Change
from .._model.disk_changes import AttachDisk, CreateDisk, DestroyDisk, DetachDisk, DiskChange, EditDisk, GrowDisk
from .._model.records import encode_pending
from .._model.sizes import MIB
from .._model.slots import Slot
from .._model.state import Attachment, Sharing, Vm, World
from .._model.vm_changes import Remember, SetEntry, SetNic, SetVm
from . import records
from .controllers import SetController
from .devices import (
    BUS_SHARING,
    CONTROLLER_CLASSES,
    DEVICES,
    FLAT_BACKING,
    MULTI_WRITER,
    RDM_BACKING,
    controller_devices,
)
from .facts import EAGER, FLAT, INDEPENDENT, OTHER, PHYSICAL_RDM, THIN
from .networks import DeviceSpec, nic_spec
from .new_disks import with_uuid
from .properties import VAPP_CONFIG, edit_spec
from .reading import Reader
from .rules import PinRecords
from .session import Properties
from .vms import settings_of, settings_spec


class Reconfiguration:
    """An edit sends the whole device as it was just read, because what it leaves out may be reset."""

    def __init__(self, reader: Reader, world: World, properties: Properties, vm: Vm) -> None:
        self._world, self._properties, self._vm = world, properties, vm
        self._files, self._policies, self._inventory = reader.files, reader.policies, reader.inventory
        self._devices = {each.key: each for each in properties[DEVICES]}
        self._controllers = controller_devices(properties[DEVICES])
        self._device_specs: dict[int, Any] = {}  # by device key, in the order to send
        self._settings: dict[str, str] = {}
        self._vapp_values: dict[str, str] = {}
        self._fields: dict[str, Any] = {}

    def spec(self, planned: Sequence[Change]) -> Any:
        after = self._vm
        changes = [self._identified(change) for change in planned]
        for change in changes:
            self._add(change)
            after = change.foresee(after)
        stored = settings_of(self._properties)
        if any(isinstance(change, (DiskChange, PinRecords)) for change in changes):
            self._settings |= records.rewritten(stored, self._disk_records(after, changes, stored))
        makes_files = any(isinstance(change, CreateDisk) and change.disk.kind == FLAT for change in changes)
        if makes_files or after.deletion_protection != self._vm.deletion_protection:
            self._settings[records.VM_KEY] = records.encode_vm_record(after, after.facts.files_made + makes_files)
        spec = settings_spec(self._settings)
        spec.changeVersion = self._properties.get("config.changeVersion")
        spec.deviceChange = list(self._device_specs.values())
        for name, value in self._fields.items():
            setattr(spec, name, value)
        return spec

    def _disk_records(self, after: Vm, changes: Sequence[Change], stored: Mapping[str, str]) -> dict[str, str]:
        touched = (change.disk.id for change in changes if isinstance(change, (AttachDisk, CreateDisk, EditDisk)))
        by_source = {disk.id for disk in self._world.found.values() if disk.kind == FLAT}
        attached = (change.disk for change in changes if isinstance(change, AttachDisk))
        taken = {records.key_of(disk) for disk in attached if disk.id in by_source}
        return records.disk_records(after, touched, taken | records.taken_keys(stored, after.name))

    def _identified(self, change: Change) -> Change:
        """The change with its disk's UUID and real path, for the record."""
        if not isinstance(change, (CreateDisk, AttachDisk)):
            return change
        disk = change.disk
        if isinstance(change, CreateDisk):
            if disk.facts.file.directory != self._vm.facts.home:
                self._files.make_directory_for(disk.facts.file)
            file = self._files.real(disk.facts.file)
            disk = with_uuid(replace(disk, id=file.id, facts=replace(disk.facts, file=file)))
        elif disk.kind == FLAT and not disk.uuid:
            disk = replace(disk, uuid=self._files.uuid(disk.facts.file))
        return replace(change, attachment=replace(change.attachment, disk=disk))

    def _add(self, change: Change) -> None:
        match change:
            case SetVm(field="cpus"):
                self._fields["numCPUs"] = change.after
            case SetVm(field="cores_per_socket"):
                self._fields["numCoresPerSocket"] = change.after
            case SetVm(field="memory_bytes"):
                self._fields["memoryMB"] = change.after // MIB
            case SetEntry(table="properties"):
                self._vapp_values[change.key] = change.after
                self._fields["vAppConfig"] = edit_spec(self._properties[VAPP_CONFIG], self._vapp_values)
            case SetEntry():
                self._settings[change.key] = change.after
            case Remember():
                self._settings[records.PENDING_KEY] = encode_pending(change.pending, str(self._vm.uuid))
            case SetNic():
                host = self._inventory.hosts[self._vm.facts.host]
                spec = nic_spec(self._inventory, host, self._properties[DEVICES], change.index, change.after)
                self._device_specs[spec.device.key] = spec
            case SetController():
                self._set_controller(change)
            case CreateDisk() | AttachDisk():
                self._add_disk(change.attachment, create=isinstance(change, CreateDisk))
            case GrowDisk():
                _set_size(self._editing(self._device(change)).device, change.disk.size_bytes)
            case EditDisk():
                self._edit_disk(change)
            case DetachDisk() | DestroyDisk():
                operation = "destroy" if isinstance(change, DestroyDisk) else None
                self._send("remove", self._device(change)).fileOperation = operation

    def _send(self, operation: str, device: Any) -> Any:
        if operation == "add":
            device.key = -100 - len(self._device_specs)  # temporary, and it must be unique
        self._device_specs[device.key] = DeviceSpec(operation=operation, device=device)
        return self._device_specs[device.key]

    def _editing(self, device: Any) -> Any:
        return self._device_specs.get(device.key) or self._send("edit", device)

    def _device(self, change: DiskChange) -> Any:
        held = next(each for each in self._vm.attachments if each.disk.id == change.disk.id)
        return self._devices[held.facts.device_key]

    def _set_controller(self, change: SetController) -> None:
        wanted = change.after
        device = self._controllers.get(wanted.name)
        if change.before and change.before.type == wanted.type:
            self._editing(device)
        else:
            if device is not None:
                self._send("remove", device)
            device = self._controllers[wanted.name] = CONTROLLER_CLASSES[wanted.type](busNumber=int(wanted.name[-1]))
            self._send("add", device)
        if device is not None and (wanted.name.startswith("scsi") or wanted.bus_sharing != "none" or change.before):
            device.sharedBus = BUS_SHARING[wanted.bus_sharing]

    def _place(self, device: Any, slot: Slot | None) -> None:
        if slot:
            device.controllerKey, device.unitNumber = self._controllers[slot.controller].key, slot.unit

    def _add_disk(self, held: Attachment, create: bool) -> None:
        device = vim.vm.device.VirtualDisk(backing=self._backing(held, create))
        self._place(device, held.slot)
        _set_size(device, held.disk.size_bytes)
        if held.iops_limit:
            _set_limit(device, held.iops_limit)
        spec = self._send("add", device)
        spec.fileOperation = "create" if create else None
        spec.profile = [self._policies.spec(held.storage_policy)] if held.storage_policy else []

    def _backing(self, held: Attachment, create: bool) -> Any:
        disk = held.disk
        if disk.kind == OTHER:
            return VmomiSupport.GetVmodlType(disk.facts.backing)(fileName=str(disk.facts.file), diskMode=held.mode)
        # A mapping file attached with a flat backing is "Incompatible device backing"; so is one without a mode.
        backing = (FLAT_BACKING if disk.kind == FLAT else RDM_BACKING)(fileName=str(disk.facts.file))
        backing.diskMode, backing.sharing = held.mode or INDEPENDENT, _sharing(held)
        if create and disk.kind == FLAT:
            backing.thinProvisioned, backing.eagerlyScrub, backing.uuid = (
                disk.type == THIN,
                disk.type == EAGER,
                disk.uuid,
            )
        elif create:
            lun = self._world.facts.luns[self._vm.facts.host][disk.lun]
            backing.deviceName, backing.lunUuid = lun.device_path, lun.uuid
            backing.compatibilityMode = "physicalMode" if disk.kind == PHYSICAL_RDM else "virtualMode"
        return backing

    def _edit_disk(self, change: EditDisk) -> None:
        held, device = change.attachment, self._device(change)
        altered = set(filter(change.alters, ("slot", "mode", "sharing", "iops_limit", "storage_policy")))
        if not altered:
            return
        spec = self._editing(device)
        self._place(device, held.slot)
        if "mode" in altered:
            device.backing.diskMode = held.mode
        if "sharing" in altered:
            device.backing.sharing = _sharing(held)
        if "iops_limit" in altered:
            _set_limit(device, held.iops_limit or -1)
        if "storage_policy" in altered:
            spec.profile = [self._policies.spec(str(held.storage_policy))]


def _sharing(held: Attachment) -> str:
    return MULTI_WRITER if held.sharing is Sharing.MULTI_WRITER else "sharingNone"


def _set_size(device: Any, size_bytes: int | None) -> None:
    device.capacityInBytes, device.capacityInKB = size_bytes, (size_bytes or 0) // 1024


def _set_limit(device: Any, iops: int) -> None:
    device.storageIOAllocation = device.storageIOAllocation or vim.StorageResourceManager.IOAllocationInfo()
    device.storageIOAllocation.limit = iops
