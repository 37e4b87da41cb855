"""Resources as JSON: 64-bit numbers are strings (discovery), and empty values are left out."""

from .errors import Json
from .state import Attachment, Cloud, Disk, Image, Instance, Network, Policy, Resource, Subnetwork


def link(path: str | None, version: str = "v1") -> str | None:
    """Links name another host than the one that was called (observed)."""
    return path and f"https://www.googleapis.com/compute/{version}/{path}"


def present(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _resource(kind: str, resource: Resource, version: str, **fields: object) -> Json:
    for place in ("zone", "region"):
        if f"/{place}s/" in resource.scope:
            fields[place] = link(resource.scope, version)
    identity = {"id": str(resource.id), "name": resource.name, "selfLink": link(resource.path, version)}
    return present(kind=f"compute#{kind}", **identity, **fields)


def disk(cloud: Cloud, item: Disk, users: list[str], version: str) -> Json:
    return _resource(
        "disk",
        item,
        version,
        sizeGb=str(item.size_gb),
        type=link(f"{item.scope}/diskTypes/{item.type}", version),
        status=item.status,
        description=item.description,
        sourceImage=link(item.image, version),
        labels=item.labels.values,
        labelFingerprint=item.labels.fingerprint,
        users=[link(user, version) for user in users],
        # Unconfirmed: the order may differ from the request's.
        replicaZones=[link(cloud.zone_path(zone), version) for zone in reversed(item.replica_zones)],
        accessMode=item.access_mode,
        provisionedIops=item.iops and str(item.iops),
        multiWriter=True if item.multi_writer and version == "beta" else None,  # v1 has no such field (discovery)
    )


def _attachment(owner: Instance, index: int, item: Attachment, version: str) -> Json:
    return present(
        kind="compute#attachedDisk",
        type="PERSISTENT" if item.disk else "SCRATCH",
        mode=item.mode,
        source=link(item.disk.path, version) if item.disk else None,
        deviceName=item.device_name,
        index=index,
        boot=item.boot,
        autoDelete=item.auto_delete,
        interface=owner.machine.series.interface if item.disk else "NVME",
        diskSizeGb=str(item.disk.size_gb if item.disk else 375),
    )


def instance(item: Instance, version: str) -> Json:
    metadata = [{"key": key, "value": value} for key, value in item.metadata.values.items()]
    return _resource(
        "instance",
        item,
        version,
        status=item.status,
        machineType=link(f"{item.scope}/machineTypes/{item.machine.name}", version),
        disks=[_attachment(item, index, held, version) for index, held in enumerate(item.attachments)],
        networkInterfaces=[
            present(
                name=f"nic{index}",
                network=link(nic.network, version),
                subnetwork=link(nic.subnetwork, version),
                networkIP=nic.address,
                accessConfigs=[{"type": "ONE_TO_ONE_NAT"}] if nic.external else None,
            )
            for index, nic in enumerate(item.interfaces)
        ],
        labels=item.labels.values,
        labelFingerprint=item.labels.fingerprint,
        metadata=present(kind="compute#metadata", fingerprint=item.metadata.fingerprint, items=metadata),
        tags=present(items=list(item.tags)),
        serviceAccounts=item.service_accounts,
        deletionProtection=item.protected,
        scheduling={"onHostMaintenance": item.on_host_maintenance},
        resourcePolicies=[link(item.policy.path, version)] if item.policy else None,
        resourceStatus={"scheduling": {"availabilityDomain": item.domain}} if item.domain else None,
    )


def image(item: Image, version: str) -> Json:
    deprecated = {"state": "DEPRECATED"} if item.deprecated else None
    size = str(item.size_gb)
    return _resource("image", item, version, status="READY", diskSizeGb=size, family=item.family, deprecated=deprecated)


def policy(item: Policy, version: str) -> Json:
    placement = {"availabilityDomainCount": item.domains}
    return _resource(
        "resourcePolicy", item, version, status="READY", description=item.description, groupPlacementPolicy=placement
    )


def network(cloud: Cloud, item: Network, version: str) -> Json:
    subnetworks = [link(sub.path, version) for sub in cloud.subnetworks.values() if sub.network == item.path]
    return _resource("network", item, version, autoCreateSubnetworks=item.automatic, subnetworks=subnetworks)


def subnetwork(item: Subnetwork, version: str) -> Json:
    return _resource("subnetwork", item, version, network=link(item.network, version))
