"""The `vsphere` section of an estate, with its defaults. docs/lab-vsphere.md explains each key."""

from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.common.text.formatters import human_to_bytes

from ..estate import EstateError, validated
from ..keys import MAPPING, REQUIRED, choice, entries, flag, names, number, text
from .controllers import TYPES
from .world import API_VERSIONS

LUN_KEYS = {
    "id": REQUIRED,
    "count": number(1),
    "size": text("100GB"),
    "hosts": names(),
    "number": number(),
    "numbers": MAPPING,
    "partitions": names([]),
    "state": choice("ok", "degraded", "off", "error", "lostCommunication", "timeout", "quiesced"),
    "role": choice("data", "local", "vsan", "protocol_endpoint"),
    "model": text("Compellent Vol"),
    "multipathing": choice("nmp", "hpp"),
}
_VM_KEYS = {
    "name": REQUIRED,
    "count": number(1),
    "datacenter": text(),
    "folder": text(""),
    "host": text(),
    "pool": text(),
    "datastore": text(),
    "guest_id": text("rhel8_64Guest"),
    "hardware_version": number(19),
    "cpus": number(2),
    "memory": text("4GB"),
    "cpu_hot_add": flag(),
    "memory_hot_add": flag(),
    "tools": choice("installed", "none", "unresponsive"),
    "power": choice("stopped", "started"),
    "connection_state": choice("connected", "orphaned", "inaccessible", "invalid"),
    "uuid": text(),
    "networks": names(),
    "advanced_settings": MAPPING,
    "snapshots": names([]),
    "controller": choice("pvscsi", *(name for name in TYPES if name not in ("sata", "nvme"))),
    "bus_sharing": MAPPING,
    "disks": entries(
        [{"slot": "scsi0:0"}],
        slot=REQUIRED,
        size=text("20GB"),
        type=choice("thin", "thick", "eager_zeroed"),
        datastore=text(),
        source=text(),
        lun=text(),
        compatibility_mode=choice("physical", "virtual"),
        mode=choice("persistent", "independent_persistent", "independent_nonpersistent"),
        multi_writer=flag(),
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
    "api_version": choice("8.0.3", *API_VERSIONS),
    "standalone": flag(),
    "datacenters": names(["dc1"]),
    "clusters": entries(
        [{"name": "cluster1"}],
        name=REQUIRED,
        datacenter=text(),
        drs=choice("automated", "manual", "disabled"),
        pools=names(["pool1"]),
    ),
    "hosts": entries(
        [{"name": "esx{n}", "count": 3}],
        name=REQUIRED,
        count=number(1),
        cluster=text(),
        datacenter=text(),
        state=choice("connected", "maintenance", "disconnected"),
    ),
    "luns": entries([{"id": "naa.6000d310000000000000000000000001", "count": 8}], **LUN_KEYS),
    "datastores": entries(
        _DATASTORES,
        name=REQUIRED,
        type=choice("vmfs", "nfs", "vsan", "vvol"),
        size=text("32TB"),
        datacenter=text(),
        hosts=names(),
        extents=names(),
        clustered_vmdk=flag(),
        pod=text(),
    ),
    "networks": entries(
        [{"name": "VM Network"}, {"name": "heartbeat", "switch": "dvs1"}],
        name=REQUIRED,
        switch=text(),
        datacenter=text(),
        hosts=names(),
    ),
    "folders": names(["prod", "prod/db", "test"]),
    "templates": entries([{"name": "linux"}, _WINDOWS], **_VM_KEYS),
    "vms": entries([], **_VM_KEYS),
    "customization_specs": entries(
        [{"name": "linux"}, {"name": "windows", "os": "windows"}],
        name=REQUIRED,
        os=choice("linux", "windows"),
        nics=number(1),
    ),
    "storage_policies": names(["gold", "silver"]),
    "storage_drs": flag(True),
    "denied_privileges": names([]),
    "lease_seconds": number(300),
    "libraries": entries(
        [{"name": "library1", "items": [{"name": "router"}]}],
        name=REQUIRED,
        items=entries([], name=REQUIRED, path={"type": "path"}),
    ),
    "guest_boot_ms": number(0),
    # Readings of what the API's documentation leaves open.
    "honours_disk_uuid": flag(True),
    "clones_keep_disk_uuids": flag(),
    "reports_eager_zeroing": flag(True),
    "nvme_hot_plug": flag(),
    "rdm_move": choice("ignored", "refused", "works"),
    "physical_rdm_mode": choice("independent_persistent", "persistent"),
}


def read(section: Mapping[str, Any]) -> dict[str, Any]:
    estate = validated("vsphere", dict(section), _KEYS)
    if estate["standalone"]:  # one host, and nothing that only vCenter has
        estate |= {"datacenters": ["ha-datacenter"], "clusters": [], "folders": [], "storage_policies": []}
        estate["hosts"] = [host | {"count": 1, "cluster": None} for host in estate["hosts"][:1]]
        estate["datastores"] = [datastore | {"pod": None} for datastore in estate["datastores"]]
        estate["networks"] = [network | {"switch": None} for network in estate["networks"]]
    for key in ("datacenters", "hosts", "datastores"):
        if not estate[key]:
            raise EstateError(f"in vsphere: {key} cannot be empty")
    return estate


def size_bytes(stated: str) -> int:
    try:
        size = int(human_to_bytes(stated.upper().replace("IB", "B")))
    except ValueError:
        size = 0
    if size < 1 << 20:
        raise EstateError(f"in vsphere: {stated!r} is not a size of 1MB or more, such as 100GB")
    return size


def lun_name(stated: str) -> str:
    """Arrays print hexadecimal ids in either case, and ESXi in lower case."""
    name = stated.strip()
    return name.lower() if name.lower().startswith(("naa.", "eui.")) else name


def numbered_entries(stated: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """`{name: "esx{n}", count: 2}` stands for esx1 and esx2."""
    for entry in stated:
        if entry["count"] > 1 and "{n}" not in entry["name"]:
            raise EstateError(f"in vsphere: {entry['name']!r} has a count, so its name needs {{n}}")
        yield from (entry | {"name": entry["name"].replace("{n}", str(n))} for n in range(1, entry["count"] + 1))


def named(what: str, name: str | None, among: Mapping[str, Any]) -> Any:
    """The one called `name`, or without a name the first."""
    if name is None:
        if not among:
            raise EstateError(f"in vsphere: a {what} is needed, and there is none to choose from")
        return next(iter(among.values()))
    if name not in among:
        raise EstateError(f"in vsphere: there is no {what} {name!r}; there are: {', '.join(among) or 'none'}")
    return among[name]
