"""EVS volumes. Fields are from the SDK's models, error codes from the EVS API reference."""

from .catalog import on_sale
from .errors import ApiError, fields, illegal
from .gateway import Route
from .paging import page
from .state import Json, Region, Volume

MAX_DATA_GB, MAX_SYSTEM_GB = 32768, 1024


def view(region: Region, volume: Volume) -> Json:
    attachments = [
        {
            "id": volume.id,
            "volume_id": volume.id,
            "server_id": server.id,
            "device": held.device,
            "attached_at": held.attached_at.isoformat(timespec="microseconds"),
        }
        for server, held in region.holders(volume)
    ]
    return {
        "id": volume.id,
        "name": volume.name,
        "size": volume.size_gb,
        "volume_type": volume.type,
        "availability_zone": volume.zone,
        "status": volume.busy or ("in-use" if attachments else "available"),
        "multiattach": volume.shared,
        "bootable": str(volume.bootable).lower(),
        "wwn": "688860300" + volume.id.replace("-", "")[:23],
        "metadata": volume.metadata,
        "attachments": attachments,
    }


def list_volumes(region: Region, query: Json) -> Json:
    """That the name filter is fuzzy is unconfirmed."""
    server = region.servers.get(query.get("server_id", ""))
    found = [
        volume
        for volume in region.volumes.values()
        if query.get("name", "") in volume.name
        and query.get("availability_zone", volume.zone) == volume.zone
        and ("server_id" not in query or (server and server.attachment(volume.id)))
    ]
    listed = page(region, found, query, 1000, offset_in_pages=False)
    return {"count": len(found), "volumes": [view(region, volume) for volume in listed]}


def show_volume(region: Region, query: Json, volume_id: str) -> Json:
    volume = region.volume(volume_id)
    if volume.busy == "creating":  # SDK CreateVolumeResponse
        raise ApiError(404, "itemNotFound", f"Volume {volume_id} could not be found.")
    return {"volume": view(region, volume)}


def create_volume(region: Region, body: Json) -> Json:
    wish = fields(
        fields(body, {"volume": dict})["volume"],
        {"size": int, "volume_type": str, "availability_zone": str},
        {"name": str, "multiattach": bool, "metadata": dict},
    )
    _check_new(region, wish)
    name, metadata = wish.get("name", ""), _checked(wish.get("metadata", {}))
    volume = Volume(region.new_id("volume", name), name, wish["size"], wish["volume_type"], wish["availability_zone"])
    volume.shared, volume.metadata, volume.busy = wish.get("multiattach", False), metadata, "creating"
    region.volumes[volume.id] = volume

    def finish() -> None:
        del region.volumes[volume.id]
        region.require_quota(volume.size_gb, "EVS.1042")
        region.volumes[volume.id], volume.busy = volume, None

    job = region.jobs.start("evs", "createVolume", finish, volume_id=volume.id)
    return {**job, "volume_ids": [volume.id]} if metadata.get("create_for_volume_id") == "true" else job


def _check_new(region: Region, wish: Json) -> None:
    if not 10 <= wish["size"] <= MAX_DATA_GB:
        raise ApiError(400, "EVS.1010", "Invalid volume size.")
    if wish["volume_type"] not in region.settings["volume_types"]:
        raise ApiError(400, "EVS.1020", "Invalid volume type.")
    if wish["volume_type"] not in on_sale(region):
        raise ApiError(400, "EVS.2072", "The volume type is sold out.")
    if wish["availability_zone"] not in region.settings["zones"]:
        raise ApiError(400, "EVS.1036", "Invalid availability zone.")
    if len(wish.get("name", "").encode()) > 255:
        raise illegal("the name is longer than 255 bytes")


def _checked(metadata: Json) -> dict[str, str]:
    for key, value in metadata.items():
        if not isinstance(value, str) or max(len(key.encode()), len(value.encode())) > 255:
            raise illegal(f"metadata {key} must be a string of at most 255 bytes")
    return dict(metadata)


def add_metadata(region: Region, body: Json, volume_id: str) -> Json:
    """EVS API reference, "Adding the Metadata for an EVS Disk". The SDK lacks this call."""
    volume, metadata = region.volume(volume_id), _checked(fields(body, {"metadata": dict})["metadata"])
    if "hw:passthrough" in metadata:
        raise illegal("the device type is fixed at creation")
    volume.metadata.update(metadata)
    return {"metadata": volume.metadata}


def delete_metadata(region: Region, query: Json, volume_id: str, key: str) -> Json:
    """EVS API reference, OpenStack Cinder API. The SDK lacks this call."""
    if region.volume(volume_id).metadata.pop(key, None) is None:
        raise ApiError(404, "itemNotFound", "Metadata item was not found.")
    return {}


def extend_volume(region: Region, body: Json, volume_id: str) -> Json:
    size_gb = fields(fields(body, {"os-extend": dict})["os-extend"], {"new_size": int})["new_size"]
    volume = region.volume(volume_id)
    if size_gb <= volume.size_gb:
        raise ApiError(400, "EVS.1015", "The new size must be greater than the current size.")
    if size_gb > (MAX_SYSTEM_GB if volume.bootable else MAX_DATA_GB):
        raise ApiError(400, "EVS.1010", "Invalid volume size.")
    if volume.shared and region.holders(volume):
        raise ApiError(400, "EVS.1065", "A shared volume must be available to be expanded.")
    if volume.busy:
        raise ApiError(400, "EVS.1045", f"A volume that is {volume.busy} cannot be expanded.")
    volume.busy = "extending"

    def finish() -> None:
        volume.busy = None
        region.require_quota(size_gb - volume.size_gb, "EVS.1042")
        volume.size_gb = size_gb

    return region.jobs.start("evs", "extendVolume", finish, volume_id=volume.id)


def delete_volume(region: Region, query: Json, volume_id: str) -> Json:
    volume = region.volume(volume_id)
    if volume.busy or region.holders(volume) or volume.prepaid:
        raise ApiError(400, "EVS.1046", "The volume's status or billing mode does not allow deletion.")
    volume.busy = "deleting"

    def finish() -> None:
        del region.volumes[volume.id]

    return region.jobs.start("evs", "deleteVolume", finish, volume_id=volume.id)


ROUTES = [
    Route(
        "ListVolumes",
        "GET /v2/{project}/cloudvolumes/detail",
        "evs:volumes:list",
        list_volumes,
        filters=("name", "server_id", "availability_zone", "limit", "offset", "marker"),
    ),
    Route("ShowVolume", "GET /v2/{project}/cloudvolumes/{}", "evs:volumes:get", show_volume),
    Route(
        "CreateVolume",
        "POST /v2.1/{project}/cloudvolumes",
        "evs:volumes:create",
        create_volume,
        job=True,
        takes_token=True,
    ),
    Route("ResizeVolume", "POST /v2.1/{project}/cloudvolumes/{}/action", "evs:volumes:extend", extend_volume, job=True),
    Route("DeleteVolume", "DELETE /v2/{project}/cloudvolumes/{}", "evs:volumes:delete", delete_volume, job=True),
    Route("CinderCreateVolumeMetadata", "POST /v2/{project}/volumes/{}/metadata", "evs:volumes:update", add_metadata),
    Route(
        "CinderDeleteVolumeMetadata",
        "DELETE /v2/{project}/volumes/{}/metadata/{}",
        "evs:volumes:update",
        delete_metadata,
    ),
]
