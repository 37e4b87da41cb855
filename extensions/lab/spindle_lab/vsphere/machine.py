"""The state of a virtual machine."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from pyVmomi import vim

from . import controllers, faults
from .datastores import VMX_BYTES, Datastore, DiskFile, file_stem
from .hosts import Host, check_connected
from .inventory import Entity, Folder, Pool
from .networks import Network, Portgroup

if TYPE_CHECKING:
    from .snapshots import Snapshot


@dataclass(frozen=True)
class Disk:
    """A disk file in a slot of one VM."""

    controller_key: int
    unit: int
    file: DiskFile
    size_bytes: int  # as this VM last read it
    mode: str = "persistent"
    multi_writer: bool = False
    io: Any = None  # StorageIOAllocationInfo
    policy: str | None = None

    @property
    def snapshottable(self) -> bool:
        return not self.file.physical and not self.mode.startswith("independent")


@dataclass
class Settings:
    """What a clone inherits, besides devices. `fields` are ConfigInfo's own, such as `annotation` and `vAppConfig`."""

    cpus: int = 1
    cores_per_socket: int = 1
    memory_mb: int = 1024
    hardware_version: int = 19
    guest_id: str = "otherGuest64"
    tools: str = "none"  # installed; or unresponsive, which runs but never shuts the guest down
    policy: str | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    extra_config: dict[str, tuple[str, str]] = field(default_factory=dict)  # key as first sent and value, by lower case


@dataclass(frozen=True)
class Placement:
    folder: Folder
    pool: Pool
    host: Host
    datastore: Datastore


class Vm(Entity):
    type_name = "vim.VirtualMachine"
    cached = frozenset({"config", "runtime", "summary", "guest", "layout", "layoutEx", "snapshot", "network"})
    views: ClassVar[dict[str, Callable[[Any], Any]]] = {}

    def __init__(self, name: str, placement: Placement, settings: Settings, home: str | None = None) -> None:
        world = placement.folder.world
        super().__init__(world, world.new_moid("" if world.standalone else "vm-"), name, placement.folder)
        self.settings = settings
        self.host = placement.host
        self.pool: Pool | None = placement.pool  # a template has none
        self.datastore = placement.datastore
        self.home = home or self.datastore.make_home(name)
        self.vmx = f"{self.home}/{file_stem(name)}.vmx"
        self.devices: dict[int, Any] = dict(controllers.built_in_devices())  # all but disks; never changed in place
        self.disks: dict[int, Disk] = {}
        self.snapshots: list[Snapshot] = []
        self.current_snapshot: Snapshot | None = None
        self.power = "poweredOff"
        self.guest_up = False
        self.power_changes = 0
        self.customization: Any = None
        self.connection_state = "connected"
        self.blocked: str | None = None  # why every write is refused, as while an import holds the VM
        self.revision = 0
        unique = world.new_uuid(self.path)
        self.uuid, self.instance_uuid = f"42{unique[2:]}", f"50{unique[2:]}"
        self._listings: list[dict[Vm, None]] = []
        self._uuid_keys: list[tuple[bool, str]] = []
        self.datastore.plain_files[self.vmx] = VMX_BYTES

    def commit(self) -> None:
        """Call after every change: it gives a new changeVersion and lists the VM wherever it now belongs."""
        self._unlist()
        self._listings = [self.host.vms, *(datastore.vms for datastore in self.datastores())]
        self._listings += [file.datastore.holders.setdefault(file.name, {}) for file in self.files()]
        self._listings += [self.pool.vms] if self.pool else []
        for listing in self._listings:
            listing[self] = None
        self._uuid_keys = [(False, self.uuid), (True, self.instance_uuid)]
        for key in self._uuid_keys:
            self.world.vms_by_uuid.setdefault(key, []).append(self)
        self.revision = self.world.count("revision")
        self.touch()

    def _unlist(self) -> None:
        for listing in self._listings:
            listing.pop(self, None)
        for key in self._uuid_keys:
            self.world.vms_by_uuid[key].remove(self)
        self._listings, self._uuid_keys = [], []

    def forget(self) -> None:
        super().forget()
        self._unlist()
        self.host.compute.drop_from_rules(self)
        for snapshot in self.snapshots:
            snapshot.forget()

    def check_available(self, method: str) -> None:
        if self.blocked:
            raise vim.fault.MethodDisabled(msg=f"The method is disabled by '{self.blocked}'", source=self.blocked)
        if self.connection_state != "connected" and method not in ("Destroy_Task", "UnregisterVM"):
            raise faults.invalid_state(f"The virtual machine is {self.connection_state}.")
        check_connected(self.host)

    def require_off(self, reason: str = "") -> None:
        if self.power != "poweredOff":
            raise faults.power_state(self.power, reason)

    @property
    def running(self) -> bool:
        return self.power == "poweredOn"

    @property
    def template(self) -> bool:
        return self.pool is None

    def extra(self, key: str) -> str:
        return self.settings.extra_config.get(key.lower(), ("", ""))[1]

    def set_extra(self, key: str, value: str) -> None:
        """Keys ignore case, and an empty value deletes one."""
        spelling = self.settings.extra_config.pop(key.lower(), (key, ""))[0]
        if value:
            self.settings.extra_config[key.lower()] = (spelling, value)

    def files(self) -> Iterator[DiskFile]:
        """Every disk file that the VM or one of its snapshots needs."""
        for disks in (self.disks, *(snapshot.disks for snapshot in self.snapshots)):
            for disk in disks.values():
                yield from disk.file.chain()

    def datastores(self) -> list[Datastore]:
        return list(dict.fromkeys([self.datastore, *(file.datastore for file in self.files())]))

    def directory_on(self, datastore: Datastore) -> str:
        """Where new files go: the home, or on another datastore a directory of the VM's name."""
        if datastore is self.datastore:
            return self.home
        name = datastore.canonical(file_stem(self.name))
        return name if name in datastore.directories else datastore.make_top_directory(name)

    def in_snapshot(self, disk: Disk) -> bool:
        saved = {kept.file for snapshot in self.snapshots for kept in snapshot.disks.values() if kept.snapshottable}
        return not saved.isdisjoint(disk.file.chain())

    def slot(self, disk: Disk) -> str:
        controller = self.devices[disk.controller_key]
        family = controllers.family_of(controller)
        return f"{family.name if family else ''}{controller.busNumber}:{disk.unit}"

    def bus_of(self, disk: Disk) -> str | None:
        """physicalSharing, virtualSharing or None."""
        return controllers.shared_bus(self.devices[disk.controller_key])

    def shared_controllers(self) -> list[Any]:
        return [device for device in self.devices.values() if controllers.shared_bus(device)]

    def occupants(self, controller_key: int) -> dict[int, int]:
        """Device keys by unit. CD-ROMs take units too."""
        others = {d.unitNumber: key for key, d in self.devices.items() if d.controllerKey == controller_key}
        return others | {disk.unit: key for key, disk in self.disks.items() if disk.controller_key == controller_key}

    @property
    def nics(self) -> list[Any]:
        return [device for key, device in sorted(self.devices.items()) if 4000 <= key < 4010]

    def network_of(self, nic: Any) -> Network | None:
        if port := getattr(nic.backing, "port", None):
            portgroup = self.world.objects.get(port.portgroupKey)
            return portgroup if isinstance(portgroup, Portgroup) else None
        return self.world.get(nic.backing.network, Network) if nic.backing.network else None

    @property
    def networks(self) -> list[Network]:
        return list(dict.fromkeys(network for nic in self.nics if (network := self.network_of(nic))))
