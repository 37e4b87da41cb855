"""The `huawei` section of an estate."""

from collections.abc import Mapping
from typing import Any

from ..estate import EstateError, validated
from ..keys import REQUIRED, entries, flag, names, number, text
from .attachments import room
from .state import Group, Json, Region, Server, Volume, find

FLAVORS = [
    {"name": f"{family}.{size}.{ratio}", "cpus": cpus, "memory_mb": cpus * ratio * 1024}
    for family in ("s6", "kc1")
    for size, cpus in (("medium", 1), ("large", 2), ("xlarge", 4), ("2xlarge", 8))
    for ratio in (2, 4)
]
SPEC = {
    "region": text("region1"),
    "zones": names(["region1a", "region1b"]),
    "access_key": text("LABACCESSKEY00000001"),
    "secret_key": text("lab-huawei-secret-key"),
    "security_token": text(),
    "denied": names([]),
    "flavors": entries(FLAVORS, name=REQUIRED, cpus=number(2), memory_mb=number(4096), sold_out=flag()),
    "images": entries([{"name": "linux"}, {"name": "windows"}], name=REQUIRED, size_gb=number(40)),
    "subnets": entries([{"name": "subnet1"}], name=REQUIRED, vpc=text("vpc1")),
    "security_groups": names(["default"]),
    "volume_types": names(["SATA", "SAS", "GPSSD", "SSD", "ESSD"]),
    "servers": entries(
        [],
        name=REQUIRED,
        zone=text(),
        flavor=text(),
        group=text(),
        running=flag(True),
        prepaid=flag(),
        locked=flag(),
        ignores_shutdown=flag(),
    ),
    "volumes": entries(
        [],
        name=REQUIRED,
        size_gb=number(10),
        zone=text(),
        type=text("SSD"),
        scsi=flag(),
        shared=flag(),
        prepaid=flag(),
        attached_to=names([]),
        delete_on_termination=flag(),
    ),
    "quota_gb": number(1_000_000),
    "page_size": number(1000),
    "lagging_reads": number(1),
    "pci_addresses": flag(True),
    "deletes_flagged_disks": flag(),
    "seed": number(0),
}


def build(section: Mapping[str, Any], task_seconds: float, extra_vms: int) -> Region:
    settings = validated("huawei", dict(section), SPEC)
    for key in ("zones", "flavors", "images", "subnets", "page_size"):
        if not settings[key]:
            raise EstateError(f"in huawei: {key} cannot be empty")
    region = Region(settings, task_seconds)
    for entry in [*settings["servers"], *({"name": f"extra-{n:05}", "running": True} for n in range(extra_vms))]:
        add_server(region, entry)
    for entry in settings["volumes"]:
        add_volume(region, entry)
    return region


def _zone(region: Region, entry: Json) -> str:
    zones = region.settings["zones"]
    zone: str = entry.get("zone") or zones[0]
    if zone not in zones:
        raise EstateError(f"in huawei: {entry['name']} is in zone {zone}, which is not among: {', '.join(zones)}")
    return zone


def add_server(region: Region, entry: Json) -> Server:
    name = entry["name"]
    flavor = next((each for each in region.flavors if each["name"] == "s6.large.2"), region.flavors[0])
    if entry.get("flavor"):
        unknown = EstateError(f"in huawei: server {name} has the unknown flavor {entry['flavor']}")
        flavor = find(region.flavors, "name", entry["flavor"], unknown)
    image = region.images[0]
    server = Server(region.new_id("server", name), name, _zone(region, entry), flavor, image, region.subnets[:1])
    server.status = "ACTIVE" if entry.get("running") else "SHUTOFF"
    server.locked, server.ignores_shutdown = bool(entry.get("locked")), bool(entry.get("ignores_shutdown"))
    if entry.get("prepaid"):
        server.metadata["charging_mode"] = "1"
    region.servers[server.id] = server
    region.install(server, image["size_gb"], "SSD")
    if entry.get("group"):
        group = next((each for each in region.groups.values() if each.name == entry["group"]), None)
        group = group or Group(region.new_id("group", entry["group"]), entry["group"])
        region.groups.setdefault(group.id, group).members.append(server.id)
    return server


def add_volume(region: Region, entry: Json) -> Volume:
    name = entry["name"]
    volume = Volume(region.new_id("volume", name), name, entry["size_gb"], entry["type"], _zone(region, entry))
    volume.shared = entry["shared"]
    if entry["scsi"]:
        volume.metadata["hw:passthrough"] = "true"
    if entry["prepaid"]:
        volume.metadata["orderID"] = "CS0000000001"
    if len(entry["attached_to"]) > 1 and not volume.shared:
        raise EstateError(f"in huawei: volume {name} has several holders, so it needs shared: true")
    region.volumes[volume.id] = volume
    for holder in entry["attached_to"]:
        servers = [each for each in region.servers.values() if (each.name, each.zone) == (holder, volume.zone)]
        if len(servers) != 1 or not room(servers[0])["free_scsi" if volume.scsi else "free_blk"]:
            raise EstateError(f"in huawei: volume {name} needs one server {holder} in {volume.zone} with room for it")
        region.plug(servers[0], volume).delete_on_termination = entry["delete_on_termination"]
    return volume
