"""Zonal and regional disks."""

from . import render
from .asked import Asked, Work, check_fingerprint, listing, number, only, valid_labels, valid_name
from .catalog import DISK_TYPES, LARGEST_DISK_GB
from .errors import ApiError, Json, OperationError, already_exists, bad_request, in_use_text, invalid, not_ready
from .state import Cloud, Disk, Instance, Pairs, find, leaf

_FIELDS = ("name", "sizeGb", "type", "labels", "description", "sourceImage", "replicaZones", "accessMode")


def get(asked: Asked) -> Json:
    disk = find(asked.cloud.disks, asked.path)
    return render.disk(asked.cloud, disk, [vm.path for vm, _ in asked.cloud.holders(disk)], asked.version)


def list_(asked: Asked) -> Json:
    users = asked.cloud.users()
    here = (disk for disk in asked.cloud.disks.values() if disk.scope == asked.scope)
    return listing(asked, "disk", (render.disk(asked.cloud, d, users.get(d.path, []), asked.version) for d in here))


def insert(asked: Asked) -> Work:
    body = dict(only(asked.body, *_FIELDS, "multiWriter", "provisionedIops"))
    if asked.version == "v1":
        body.pop("multiWriter", None)  # v1 has no such field (discovery); dropping it in silence is the worse reading
    cloud, disk = asked.cloud, described(asked.cloud, asked.scope, body)
    if disk.path in cloud.disks:
        raise already_exists(disk.path)
    disk.status = "CREATING"
    cloud.disks[disk.path] = disk

    def finish() -> None:
        check_quota(cloud)
        disk.status = "READY"

    return Work(disk, finish, undo=lambda: cloud.disks.pop(disk.path))


def described(cloud: Cloud, scope: str, body: Json, default_type: str = "pd-standard") -> Disk:
    """The disk that a request describes, checked but not yet stored."""
    type_path = cloud.resolve("resource.type", body.get("type", f"{scope}/diskTypes/{default_type}"), "diskTypes")
    kind, regional = DISK_TYPES.get(leaf(type_path)), "/regions/" in scope
    if not kind or not type_path.startswith(f"{scope}/") or not (kind.regional if regional else kind.zonal):
        raise invalid("resource.type", type_path, "The referenced diskType resource cannot be found.")
    source = body.get("sourceImage")
    image = cloud.image(cloud.resolve("resource.sourceImage", source, "images")) if source else None
    size = number("resource.sizeGb", body.get("sizeGb", image.size_gb if image else 500))  # discovery
    if image and size < image.size_gb:
        why = f"Requested disk size cannot be smaller than the image size ({image.size_gb} GB)"
        raise invalid("resource.sizeGb", size, why)
    disk = Disk(
        f"{scope}/disks/{valid_name('resource.name', body.get('name'))}",
        next(cloud.ids),
        size,
        leaf(type_path),
        Pairs(valid_labels(body.get("labels", {}))),
        body.get("description", ""),
        image=image.path if image else None,
        replica_zones=_replica_zones(cloud, scope, body.get("replicaZones", [])),
        multi_writer=bool(body.get("multiWriter")),
    )
    _check_size(disk, size)
    _check_multi_writer(disk)
    disk.access_mode = _access_mode(disk, body.get("accessMode"))
    disk.iops = _iops(disk, size, body.get("provisionedIops"))
    return disk


def _replica_zones(cloud: Cloud, scope: str, urls: list[str]) -> tuple[str, ...]:
    """Exactly two zone URLs for a regional disk (discovery)."""
    zones = tuple(leaf(url) for url in urls)
    of_region = {zone for zone in cloud.zones if cloud.region_path(zone) == scope}
    wanted = 2 if "/regions/" in scope else 0
    if len(zones) != wanted or len(of_region & set(zones)) != wanted or not all("zones/" in url for url in urls):
        raise invalid("resource.replicaZones", urls, "A regional disk needs the URLs of two zones of its region.")
    return zones


def _check_size(disk: Disk, size_gb: int) -> None:
    smallest = 200 if disk.replica_zones and disk.type == "pd-standard" else DISK_TYPES[disk.type].smallest_gb
    if not smallest <= size_gb <= LARGEST_DISK_GB:
        raise invalid("resource.sizeGb", size_gb, f"Disk size must be between {smallest} and {LARGEST_DISK_GB} GB.")


def _check_multi_writer(disk: Disk) -> None:
    if disk.multi_writer and disk.type.startswith("hyperdisk"):  # CSI driver, issue 1863
        raise bad_request(
            f"Cannot specify the multi writer field for '{disk.type}' disks, please use access mode instead."
        )
    if disk.multi_writer and (disk.type != "pd-ssd" or disk.replica_zones):  # sharing guide
        raise invalid("resource.multiWriter", True, "Only zonal pd-ssd disks support multi-writer mode.")


def _access_mode(disk: Disk, mode: str | None) -> str | None:
    """For Hyperdisk only (discovery)."""
    modes = ("READ_WRITE_SINGLE", *DISK_TYPES[disk.type].shared_modes) if disk.type.startswith("hyperdisk") else ()
    if mode and mode not in modes:
        raise invalid("resource.accessMode", mode, f"It is not supported for {disk.type} disks.")
    return mode or next(iter(modes), None)


def _iops(disk: Disk, size_gb: int, asked: object) -> int | None:
    """Hyperdisk Balanced: 500 a GiB at most, and at least that or 3000 (CSI driver, pull request 1899)."""
    if not disk.type.startswith("hyperdisk-balanced"):
        if asked is not None:
            raise invalid("resource.provisionedIops", asked, f"IOPS cannot be provisioned for {disk.type} disks.")
        return None
    least, most = min(500 * size_gb, 3000), min(500 * size_gb, 160_000)
    iops = least if asked is None else number("resource.provisionedIops", asked)
    if not least <= iops <= most:
        raise invalid("resource.provisionedIops", iops, f"Must be between {least} and {most} for this size.")
    return iops


def check_quota(cloud: Cloud, more_gb: int = 0) -> None:
    quota = cloud.disk_quota_gb
    if quota is not None and more_gb + sum(disk.size_gb for disk in cloud.disks.values()) > quota:
        raise OperationError("QUOTA_EXCEEDED", f"Quota 'DISKS_TOTAL_GB' exceeded. Limit: {quota}.0", 403)


def ready(cloud: Cloud, path: str) -> Disk:
    disk = find(cloud.disks, path)
    if disk.status != "READY":
        raise not_ready(path)
    return disk


def _check_unused(cloud: Cloud, disk: Disk) -> None:
    if holders := cloud.holders(disk):
        raise ApiError(400, "resourceInUseByAnotherResource", in_use_text("disk", disk.path, holders[0][0].path))


def delete(asked: Asked) -> Work:
    disk = ready(asked.cloud, asked.path)
    _check_unused(asked.cloud, disk)
    disk.status = "DELETING"

    def finish() -> None:
        del asked.cloud.disks[disk.path]

    return Work(disk, finish)


def resize(asked: Asked) -> Work:
    return _change(asked, only(asked.body, "sizeGb") or {"sizeGb": None})


def update(asked: Asked) -> Work:
    """Only the fields that the mask names count (discovery)."""
    mask = (asked.query.get("updateMask") or asked.required("paths")).split(",")
    return _change(asked, only({key: asked.body.get(key) for key in mask}, "sizeGb", "provisionedIops", "accessMode"))


def _change(asked: Asked, fields: Json) -> Work:
    disk = ready(asked.cloud, asked.path)
    size, mode = disk.size_gb, disk.access_mode
    if "sizeGb" in fields:
        size = number("sizeGb", fields["sizeGb"])
        if size <= disk.size_gb:  # upward only (discovery); that an equal size fails too is unconfirmed
            raise invalid("sizeGb", size, f"New disk size must be larger than existing size '{disk.size_gb}' GiB.")
        if disk.multi_writer:  # sharing guide
            raise bad_request("A multi-writer Persistent Disk cannot be resized.")
        _check_size(disk, size)
    if "accessMode" in fields:  # sharing guide: detached from all instances, and read-only is for good
        mode = _access_mode(disk, fields["accessMode"])
        _check_unused(asked.cloud, disk)
        if disk.access_mode == "READ_ONLY_MANY" != mode:
            raise invalid("resource.accessMode", mode, "Write access cannot be enabled again.")
    iops = _iops(disk, size, fields.get("provisionedIops", disk.iops))

    def finish() -> None:
        check_quota(asked.cloud, size - disk.size_gb)
        disk.size_gb, disk.access_mode, disk.iops = size, mode, iops

    return Work(disk, finish)


def set_labels(asked: Asked) -> Work:
    return replace_labels(asked, ready(asked.cloud, asked.path))


def replace_labels(asked: Asked, owner: Disk | Instance) -> Work:
    """At once, so that of two callers with the same fingerprint only the first succeeds."""
    check_fingerprint(owner.labels, only(asked.body, "labels", "labelFingerprint").get("labelFingerprint"))
    owner.labels.replace(valid_labels(asked.body.get("labels", {})))
    return Work(owner)
