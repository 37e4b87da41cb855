"""The `vsphere` section of an estate, with its defaults. docs/lab-vsphere.md explains each key."""

from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.common.text.formatters import human_to_bytes

from ..estate import EstateError, validated
from .controllers import TYPES
from .registry import ESTATE_KEYS
from .world import API_VERSIONS


def _text(default: str | None = None, *choices: str) -> dict[str, Any]:
    return {"type": "str", "default": default} | ({"choices": choices} if choices else {})


def _flag(default: bool) -> dict[str, Any]:
    return {"type": "bool", "default": default}


def _number(default: int | None = None) -> dict[str, Any]:
    return {"type": "int", "default": default}


def _names(default: list[str] | None = None) -> dict[str, Any]:
    return {"type": "list", "elements": "str", "default": default}


def _entries(default: list[dict[str, Any]] | None, **options: Any) -> dict[str, Any]:
    return {"type": "list", "elements": "dict", "default": default, "options": options}


_REQUIRED = {"type": "str", "required": True}
LUN_KEYS = {
    "id": _REQUIRED,
    "count": _number(1),
    "size": _text("100GB"),
    "hosts": _names(),
    "number": _number(),
    "numbers": {"type": "dict", "default": {}},
    "partitions": _names([]),
    "state": _text("ok", "ok", "degraded", "off", "error", "lostCommunication", "timeout", "quiesced"),
    "role": _text("data", "data", "local", "vsan", "protocol_endpoint"),
    "model": _text("Compellent Vol"),
}
_VM_KEYS = {
    "name": _REQUIRED,
    "count": _number(1),
    "datacenter": _text(),
    "folder": _text(""),
    "host": _text(),
    "pool": _text(),
    "datastore": _text(),
    "guest_id": _text("rhel8_64Guest"),
    "hardware_version": _number(19),
    "cpus": _number(2),
    "memory": _text("4GB"),
    "cpu_hot_add": _flag(False),
    "memory_hot_add": _flag(False),
    "tools": _text("installed", "installed", "none", "unresponsive"),
    "power": _text("stopped", "stopped", "started"),
    "connection_state": _text("connected", "connected", "orphaned", "inaccessible", "invalid"),
    "uuid": _text(),
    "networks": _names(),
    "advanced_settings": {"type": "dict", "default": {}},
    "snapshots": _names([]),
    "controller": _text("pvscsi", *(name for name in TYPES if name not in ("sata", "nvme"))),
    "bus_sharing": {"type": "dict", "default": {}},
    "disks": _entries(
        [{"slot": "scsi0:0"}],
        slot=_REQUIRED,
        size=_text("20GB"),
        type=_text("thin", "thin", "thick", "eager_zeroed"),
        datastore=_text(),
        source=_text(),
        lun=_text(),
        compatibility_mode=_text("physical", "physical", "virtual"),
        mode=_text("persistent", "persistent", "independent_persistent", "independent_nonpersistent"),
        multi_writer=_flag(False),
    ),
}
_WINDOWS = {
    "name": "windows",
    "guest_id": "windows2019srv_64Guest",
    "controller": "lsilogic_sas",
    "disks": [{"slot": "scsi0:0", "size": "40GB"}],
}
_DATASTORES: list[dict[str, Any]] = [
    {"name": "vmfs1", "pod": "pod1"},
    {"name": "vmfs2", "pod": "pod1", "clustered_vmdk": True},
    {"name": "vsan1", "type": "vsan"},
    {"name": "nfs1", "type": "nfs"},
]
_KEYS = {
    "api_version": _text("8.0.3", *API_VERSIONS),
    "standalone": _flag(False),
    "datacenters": _names(["dc1"]),
    "clusters": _entries(
        [{"name": "cluster1"}],
        name=_REQUIRED,
        datacenter=_text(),
        drs=_text("automated", "automated", "manual", "disabled"),
        pools=_names(["pool1"]),
    ),
    "hosts": _entries(
        [{"name": "esx{n}", "count": 3}],
        name=_REQUIRED,
        count=_number(1),
        cluster=_text(),
        datacenter=_text(),
        state=_text("connected", "connected", "maintenance", "disconnected"),
    ),
    "luns": _entries([{"id": "naa.6000d310000000000000000000000001", "count": 8}], **LUN_KEYS),
    "datastores": _entries(
        _DATASTORES,
        name=_REQUIRED,
        type=_text("vmfs", "vmfs", "nfs", "vsan", "vvol"),
        size=_text("32TB"),
        datacenter=_text(),
        hosts=_names(),
        extents=_names(),
        clustered_vmdk=_flag(False),
        pod=_text(),
    ),
    "networks": _entries(
        [{"name": "VM Network"}, {"name": "heartbeat", "switch": "dvs1"}],
        name=_REQUIRED,
        switch=_text(),
        datacenter=_text(),
        hosts=_names(),
    ),
    "folders": _names(["prod", "prod/db", "test"]),
    "templates": _entries([{"name": "linux"}, _WINDOWS], **_VM_KEYS),
    "vms": _entries([], **_VM_KEYS),
    "customization_specs": _entries(
        [{"name": "linux"}, {"name": "windows", "os": "windows"}],
        name=_REQUIRED,
        os=_text("linux", "linux", "windows"),
        nics=_number(1),
    ),
    "storage_policies": _names(["gold", "silver"]),
    "storage_drs": _flag(True),
    "denied_privileges": _names([]),
    "guest_boot_ms": _number(0),
    # Readings of what the API's documentation leaves open.
    "honours_disk_uuid": _flag(True),
    "clones_keep_disk_uuids": _flag(False),
    "reports_eager_zeroing": _flag(True),
    "nvme_hot_plug": _flag(False),
    "rdm_move": _text("ignored", "ignored", "refused", "works"),
    "physical_rdm_mode": _text("independent_persistent", "independent_persistent", "persistent"),
}


def read(section: Mapping[str, Any]) -> dict[str, Any]:
    estate = validated("vsphere", dict(section), _KEYS | ESTATE_KEYS)
    if estate["standalone"]:  # one host, and nothing that only vCenter has
        estate |= {"datacenters": ["ha-datacenter"], "clusters": [], "folders": [], "storage_policies": []}
        estate["hosts"] = [host | {"count": 1, "cluster": None} for host in estate["hosts"][:1]]
        estate["datastores"] = [datastore | {"pod": None} for datastore in estate["datastores"]]
        estate["networks"] = [network | {"switch": None} for network in estate["networks"]]
    for key in ("datacenters", "hosts", "datastores"):
        if not estate[key]:
            raise EstateError(f"in vsphere: {key} cannot be empty")
    return estate


def size_bytes(text: str) -> int:
    try:
        size = int(human_to_bytes(text.upper().replace("IB", "B")))
    except ValueError:
        size = 0
    if size < 1 << 20:
        raise EstateError(f"in vsphere: {text!r} is not a size of 1MB or more, such as 100GB")
    return size


def numbered_entries(entries: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """`{name: "esx{n}", count: 2}` stands for esx1 and esx2."""
    for entry in entries:
        if entry["count"] > 1 and "{n}" not in entry["name"]:
            raise EstateError(f"in vsphere: {entry['name']!r} has a count, so its name needs {{n}}")
        yield from (entry | {"name": entry["name"].replace("{n}", str(n))} for n in range(1, entry["count"] + 1))


def named(what: str, name: str | None, among: Mapping[str, Any]) -> Any:
    """The one called `name`, or without a name the first."""
    if name is None and among:
        return next(iter(among.values()))
    if name is None or name not in among:
        raise EstateError(f"in vsphere: there is no {what} {name!r}; there are: {', '.join(among) or 'none'}")
    return among[name]
