"""A VM's properties as our model."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pyVmomi import vim

from .._model.sizes import MIB
from .._model.state import Power, Vm
from .._model.wishes import VmWish
from . import records
from .devices import DEVICES, file_of, read_devices
from .facts import VmFacts
from .inventory import Inventory
from .luns import Luns
from .naming import unescaped
from .networks import read_nics, with_addresses
from .properties import VAPP_CONFIG, read_properties
from .session import Properties

ENABLE_UUID = "disk.enableuuid"
VM_PATHS = (
    "name",
    DEVICES,
    "config.bootOptions.bootOrder",
    "config.changeTrackingEnabled",
    "config.changeVersion",
    "config.cpuHotAddEnabled",
    "config.extraConfig",
    "config.files.vmPathName",
    "config.flags.diskUuidEnabled",
    "config.guestId",
    "config.hardware.memoryMB",
    "config.hardware.numCPU",
    "config.hardware.numCoresPerSocket",
    "config.hotPlugMemoryLimit",
    "config.instanceUuid",
    "config.memoryHotAddEnabled",
    "config.template",
    "config.version",
    "guest.ipAddress",
    "guest.toolsRunningStatus",
    "rootSnapshot",
    "runtime.connectionState",
    "runtime.host",
    "runtime.powerState",
)
POWER = {"poweredOn": Power.ON, "poweredOff": Power.OFF, "suspended": Power.SUSPENDED}
_TRUE = ("true", "1", "yes")


def settings_of(properties: Properties) -> dict[str, str]:
    """vSphere ignores the case of these keys."""
    return {each.key.lower(): str(each.value or "") for each in properties.get("config.extraConfig", ())}


def settings_spec(settings: Mapping[str, str]) -> Any:
    spec = vim.vm.ConfigSpec(
        extraConfig=[vim.option.OptionValue(key=key, value=value) for key, value in settings.items()]
    )
    for key, value in settings.items():
        if key.lower() == ENABLE_UUID:  # it also has a field of its own, which wins
            spec.flags = vim.vm.FlagInfo(diskUuidEnabled=is_true(value))
    return spec


def read_vm(wish: VmWish, properties: Properties, inventory: Inventory, luns: Luns) -> Vm:
    """Pending work is left out: it names files, which may need looking for."""
    name, owner = unescaped(properties["name"]), properties.get("config.instanceUuid", "")
    host, settings = properties["runtime.host"]._moId, settings_of(properties)
    reachable = inventory.datastores_of(host)
    devices = read_devices(properties[DEVICES], reachable, partial(luns.name_of, host))
    vmx = file_of(properties["config.files.vmPathName"], None, reachable)
    named = records.with_names(devices.attachments, settings, owner, name)
    own = records.vm_record(settings, owner, name)
    settings.setdefault(ENABLE_UUID, "TRUE" if properties.get("config.flags.diskUuidEnabled") else "")
    nics = read_nics(properties[DEVICES], wish, inventory) if wish.networks else ()
    running = properties["runtime.powerState"] == "poweredOn"
    hot_memory_mb = properties.get("config.hotPlugMemoryLimit") or 16 * properties["config.hardware.memoryMB"]
    facts = VmFacts(
        host=host,
        home=vmx.directory,
        hardware_version=int(properties["config.version"].rpartition("-")[2]),
        controllers=devices.controllers,
        other_devices=devices.others,
        cpu_hot_add=bool(properties.get("config.cpuHotAddEnabled")),
        memory_hot_add_bytes=hot_memory_mb * MIB if properties.get("config.memoryHotAddEnabled") else 0,
        has_snapshot=bool(properties.get("rootSnapshot")),
        tracks_changes=bool(properties.get("config.changeTrackingEnabled")),
        shows_disk_uuids=is_true(settings[ENABLE_UUID]),
        template=bool(properties.get("config.template")),
        files_made=own.get("files_made", 0),
        unpinned=named.unpinned,
    )
    return Vm(
        key=wish.key,
        name=name,
        id=properties["self"]._moId,
        uuid=owner,
        power=POWER[properties["runtime.powerState"]],
        cpus=properties["config.hardware.numCPU"],
        cores_per_socket=properties.get("config.hardware.numCoresPerSocket") or 1,
        memory_bytes=properties["config.hardware.memoryMB"] * MIB,
        deletion_protection=own.get("protected", False),
        attachments=records.with_defaults(named.attachments, vmx, name, _boot_key(properties)),
        detached=named.detached,
        nics=with_addresses(nics, wish, properties, records.given_addresses(settings, name)),
        advanced_settings={key: settings.get(key.lower(), "") for key in wish.advanced_settings or ()},
        properties=read_properties(properties.get(VAPP_CONFIG)),
        can_shut_down=not running or properties.get("guest.toolsRunningStatus") != "guestToolsNotRunning",
        ip_address=properties.get("guest.ipAddress") or None if running else None,
        facts=facts,
    )


def is_true(value: str) -> bool:
    return value.lower() in _TRUE


def _boot_key(properties: Properties) -> int | None:
    order = properties.get("config.bootOptions.bootOrder", ())
    return next((each.deviceKey for each in order if isinstance(each, vim.vm.BootOptions.BootableDiskDevice)), None)
