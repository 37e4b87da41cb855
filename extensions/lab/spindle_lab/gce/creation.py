"""Inserting an instance, with its disks and network interfaces."""

from . import attachments, disks, policies
from .asked import Asked, Work, only, valid_labels, valid_name
from .errors import Json, already_exists, bad_request, invalid
from .instances import check_capacity, machine_of, metadata_of
from .state import Attachment, Cloud, Disk, Instance, Interface, Pairs, find, leaf

_FIELDS = ("name", "machineType", "disks", "networkInterfaces", "labels", "metadata", "deletionProtection")
_DISK_FIELD_BY_PARAMETER = {
    "diskName": "name",
    "diskSizeGb": "sizeGb",
    "diskType": "type",
    **{same: same for same in ("sourceImage", "labels", "description", "replicaZones", "provisionedIops")},
}


def insert(asked: Asked) -> Work:
    cloud, body = asked.cloud, only(asked.body, *_FIELDS, "scheduling", "resourcePolicies", "tags", "serviceAccounts")
    instance = _described(asked)
    wanted = [_disk(cloud, instance, entry) for entry in body.get("disks", [])]
    if [attachment.boot for _, attachment in wanted] != [True] + [False] * (len(wanted) - 1):
        raise invalid("resource.disks", len(wanted), "The first disk, and no other, must be the boot disk.")
    for url in body.get("resourcePolicies", []):
        policies.join(cloud, instance, policies.usable(cloud, instance, url))
    new = [disk for disk, _ in wanted if disk.path not in cloud.disks]
    cloud.instances[instance.path] = instance

    def finish() -> None:
        for disk in new:
            cloud.disks.setdefault(disk.path, disk)
        disks.check_quota(cloud)
        check_capacity(cloud, instance)
        for disk, attachment in wanted:
            attachments.add(cloud, instance, disk, attachment)
        instance.status = "RUNNING"  # the API cannot create a stopped instance

    def undo() -> None:
        del cloud.instances[instance.path]
        for disk in new:
            if cloud.disks[disk.path] is disk:
                del cloud.disks[disk.path]

    return Work(instance, finish, undo)


def _described(asked: Asked) -> Instance:
    cloud, body = asked.cloud, asked.body
    path = f"{asked.path}/{valid_name('resource.name', body.get('name'))}"
    if path in cloud.instances:  # even while the first insert runs (observed)
        raise already_exists(path)
    instance = Instance(path, next(cloud.ids), machine_of(asked), "PROVISIONING")
    instance.labels = Pairs(valid_labels(body.get("labels", {})))
    instance.metadata = Pairs(metadata_of(body.get("metadata", {})))
    instance.tags = tuple(valid_name("resource.tags", tag) for tag in body.get("tags", {}).get("items", ()))
    instance.service_accounts = [only(each, "email", "scopes") for each in body.get("serviceAccounts", ())]
    instance.protected = bool(body.get("deletionProtection"))
    instance.on_host_maintenance = only(body.get("scheduling", {}), "onHostMaintenance").get(
        "onHostMaintenance", "MIGRATE"
    )
    instance.interfaces = [interface(cloud, instance, entry) for entry in body.get("networkInterfaces", [])]
    if not instance.interfaces:
        raise invalid("resource.networkInterfaces", "", "At least one network interface is required.")
    return instance


def _disk(cloud: Cloud, instance: Instance, entry: Json) -> tuple[Disk, Attachment]:
    only(entry, *attachments.FIELDS, "initializeParams")
    if ("source" in entry) == ("initializeParams" in entry):  # discovery
        raise invalid("resource.disks", entry, "Give one of source and initializeParams.")
    if "source" in entry:
        disk = disks.ready(cloud, cloud.resolve("resource.disks.source", entry["source"], "disks"))
    else:
        disk = _initialized(cloud, instance, entry["initializeParams"])
    if entry.get("boot") and not disk.image:
        raise invalid("resource.disks", disk.path, "A boot disk needs a source image.")
    if not instance.machine.takes(disk.type, bool(disk.replica_zones)):  # rancher/harvester-cloud, issue 249
        raise bad_request(f"{disk.type} disk type cannot be used by {instance.machine.name} machine type.")
    return disk, attachments.described(instance, disk, entry)


def _initialized(cloud: Cloud, instance: Instance, parameters: Json) -> Disk:
    only(parameters, *_DISK_FIELD_BY_PARAMETER)
    body = {"name": instance.name} | {_DISK_FIELD_BY_PARAMETER[key]: value for key, value in parameters.items()}
    scope = cloud.region_path(instance.zone) if "replicaZones" in body else instance.scope
    disk = disks.described(cloud, scope, body, instance.machine.series.disk_types[0])
    return cloud.disks.get(disk.path, disk)  # discovery: a disk of that name is attached instead, old data and all


def interface(cloud: Cloud, instance: Instance, entry: Json) -> Interface:
    """Discovery: the default network if none is named; a network in custom mode needs its subnetwork."""
    only(entry, "network", "subnetwork", "networkIP", "accessConfigs")
    region = cloud.region_path(instance.zone)
    if "subnetwork" in entry:
        subnetwork = find(cloud.subnetworks, cloud.resolve("subnetwork", entry["subnetwork"], "subnetworks"))
    else:
        url = entry.get("network", "global/networks/default")
        network = find(cloud.networks, cloud.resolve("network", url, "networks"))
        if not network.automatic:
            raise invalid("resource.networkInterfaces", url, "Subnetwork should be specified for custom subnetmode.")
        subnetwork = cloud.subnetworks[f"{region}/subnetworks/{network.name}"]
    if leaf(subnetwork.scope) != leaf(region):
        raise invalid("resource.networkInterfaces", subnetwork.path, "The subnetwork is in another region.")
    address = f"10.{subnetwork.id % 100}.{instance.id // 250 % 250}.{instance.id % 250 + 2}"
    return Interface(
        subnetwork.network, subnetwork.path, entry.get("networkIP", address), bool(entry.get("accessConfigs"))
    )
