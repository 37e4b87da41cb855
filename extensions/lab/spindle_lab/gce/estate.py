"""The `gce` section of an estate. Its disks and instances pass the same checks as those made over the wire."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..estate import EstateError, validated
from ..keys import MAPPING, REQUIRED, choice, entries, flag, names, number, text
from . import creation, disks
from .asked import Asked
from .errors import ApiError, Json, OperationError
from .state import Attachment, Cloud, Image, Network, Subnetwork

SPEC = {
    "project": text("project1"),
    "zones": names(["us-central1-a", "us-central1-b"]),
    "images": entries(
        [
            {"name": "linux"},
            {"name": "windows", "size_gb": 50},
            {"name": "debian-12-v1", "project": "debian-cloud", "family": "debian-12"},
        ],
        name=REQUIRED,
        project=text(),
        family=text(),
        size_gb=number(10),
        deprecated=flag(),
    ),
    "networks": entries([{"name": "default"}, {"name": "heartbeat"}], name=REQUIRED, subnetworks=names([])),
    "disks": entries(
        [],
        name=REQUIRED,
        zone=text(),
        replica_zones=names([]),
        size_gb=number(10),
        type=text("pd-balanced"),
        access_mode=text(),
        multi_writer=flag(),
        labels=MAPPING,
    ),
    "vms": entries(
        [],
        name=REQUIRED,
        zone=text(),
        machine_type=text("n2-standard-2"),
        image=text(),
        status=choice("RUNNING", "TERMINATED", "SUSPENDED"),
        deletion_protection=flag(),
        on_host_maintenance=choice("MIGRATE", "TERMINATE"),
        local_ssds=number(0),
        disks=entries([], name=REQUIRED, device_name=text(), auto_delete=flag(), read_only=flag()),
    ),
    "page_size": number(500),
    "denied_permissions": names([]),
    "exhausted_machine_types": names([]),
    "disk_quota_gb": number(),
}


def build(section: Mapping[str, Any], extra_vms: int) -> Cloud:
    estate = validated("gce", dict(section), SPEC)
    if not (estate["zones"] and estate["images"] and estate["networks"] and estate["page_size"] > 0):
        raise EstateError("in gce: there must be a zone, an image and a network, and page_size must be 1 or more")
    cloud = Cloud(estate["project"], estate["zones"], estate["page_size"], estate["denied_permissions"], [], None)
    for entry in estate["images"]:
        path = f"projects/{entry['project'] or cloud.project}/global/images/{entry['name']}"
        cloud.images[path] = Image(path, next(cloud.ids), entry["size_gb"], entry["family"], entry["deprecated"])
    for entry in estate["networks"]:
        _add_network(cloud, entry)
    for add, key in ((add_disk, "disks"), (add_vm, "vms")):
        for entry in estate[key]:
            try:
                add(cloud, entry)
            except (ApiError, OperationError) as error:
                raise EstateError(f"in gce, {key}, {entry['name']}: {error}") from error
    _add_extra_vms(cloud, extra_vms)
    cloud.exhausted_machine_types, cloud.disk_quota_gb = estate["exhausted_machine_types"], estate["disk_quota_gb"]
    return cloud


def _add_network(cloud: Cloud, entry: Json) -> None:
    """One that lists no subnetworks is in auto mode, and has one of its own name in each region."""
    path = f"projects/{cloud.project}/global/networks/{entry['name']}"
    cloud.networks[path] = Network(path, next(cloud.ids), automatic=not entry["subnetworks"])
    for zone in cloud.zones:
        for name in entry["subnetworks"] or [entry["name"]]:
            subnetwork = Subnetwork(f"{cloud.region_path(zone)}/subnetworks/{name}", next(cloud.ids), path)
            cloud.subnetworks[subnetwork.path] = subnetwork


def _zone(cloud: Cloud, entry: Json) -> str:
    zone: str = entry["zone"] or cloud.zones[0]
    if zone not in cloud.zones:
        raise EstateError(f"in gce: {entry['name']} is in the zone {zone}, which is not among {', '.join(cloud.zones)}")
    return zone


def add_disk(cloud: Cloud, entry: Json) -> None:
    replicas = entry["replica_zones"]
    scope = cloud.region_path(replicas[0]) if replicas else cloud.zone_path(_zone(cloud, entry))
    body = {
        "name": entry["name"],
        "sizeGb": entry["size_gb"],
        "type": f"{scope}/diskTypes/{entry['type']}",
        "replicaZones": [cloud.zone_path(zone) for zone in replicas],
        "accessMode": entry["access_mode"],
        "multiWriter": entry["multi_writer"],
        "labels": {str(key): str(value) for key, value in entry["labels"].items()},
    }
    disks.insert(Asked(cloud, "beta", f"{scope}/disks", {}, body)).finish()


def add_vm(cloud: Cloud, entry: Json) -> None:
    zone = _zone(cloud, entry)
    scope = cloud.zone_path(zone)
    image = f"global/images/{entry['image']}" if entry["image"] else next(iter(cloud.images))
    body = {
        "name": entry["name"],
        "machineType": f"{scope}/machineTypes/{entry['machine_type']}",
        "deletionProtection": entry["deletion_protection"],
        "scheduling": {"onHostMaintenance": entry["on_host_maintenance"]},
        "networkInterfaces": [{"subnetwork": next(p for p in cloud.subnetworks if cloud.region_path(zone) in p)}],
        "disks": [
            {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": image}},
            *(_attached(cloud, zone, disk) for disk in entry["disks"]),
        ],
    }
    creation.insert(Asked(cloud, "v1", f"{scope}/instances", {}, body)).finish()
    instance = cloud.instances[f"{scope}/instances/{entry['name']}"]
    instance.status = entry["status"]
    instance.attachments += [Attachment(None, f"local-ssd-{n}", auto_delete=True) for n in range(entry["local_ssds"])]


def _attached(cloud: Cloud, zone: str, entry: Json) -> Json:
    regional = f"{cloud.region_path(zone)}/disks/{entry['name']}"
    return {
        "source": regional if regional in cloud.disks else f"{cloud.zone_path(zone)}/disks/{entry['name']}",
        "deviceName": entry["device_name"] or entry["name"],
        "autoDelete": entry["auto_delete"],
        "mode": "READ_ONLY" if entry["read_only"] else "READ_WRITE",
    }


def _add_extra_vms(cloud: Cloud, count: int) -> None:
    """Each is made in a project of its own and moved over, because the checks grow with the number of instances."""
    (plain,) = validated("gce", {"vms": [{"name": "extra"}]}, SPEC)["vms"]
    for index in range(1, count + 1):
        alone = replace(cloud, instances={}, disks={})
        add_vm(alone, plain | {"name": f"extra-{index:05}"})
        cloud.instances |= alone.instances
        cloud.disks |= alone.disks
