"""What a server is made from: projects (IAM), images (IMS), subnets and security groups (VPC), flavors, disk types."""

from .errors import ApiError
from .gateway import Route
from .state import PROJECT_ID, Json, Region, stable_id


def list_projects(region: Region, query: Json) -> Json:
    name = region.settings["region"]
    return {"projects": [{"id": PROJECT_ID, "name": name, "enabled": True}] if query.get("name", name) == name else []}


def list_images(region: Region, query: Json) -> Json:
    """That the name filter is fuzzy is unconfirmed."""
    images = [
        {"id": each["id"], "name": each["name"], "min_disk": each["size_gb"], "status": "active"}
        for each in region.images
        if query.get("name", "") in each["name"] and query.get("id", each["id"]) == each["id"]
    ]
    return {"images": _after_marker(region, images, query)}


def list_subnets(region: Region, query: Json) -> Json:
    """A server takes `id`, not `neutron_subnet_id` (SDK PostPaidServerNic)."""
    subnets = [
        {
            "id": each["id"],
            "name": each["name"],
            "vpc_id": each["vpc_id"],
            "neutron_network_id": each["id"],
            "neutron_subnet_id": stable_id(each["id"]),
        }
        for each in region.subnets
    ]
    return {"subnets": _after_marker(region, subnets, query)}


def list_security_groups(region: Region, query: Json) -> Json:
    return {"security_groups": _after_marker(region, region.security_groups, query)}


def _after_marker(region: Region, items: list[Json], query: Json) -> list[Json]:
    start = next((index for index, item in enumerate(items, 1) if item["id"] == query.get("marker")), 0)
    return items[start : start + min(int(query.get("limit", 2000)), region.settings["page_size"])]


def flavor_view(flavor: Json) -> Json:
    return {"id": flavor["id"], "name": flavor["name"], "vcpus": str(flavor["cpus"]), "ram": flavor["memory_mb"]}


def list_flavors(region: Region, query: Json) -> Json:
    known = query.get("availability_zone") in (None, *region.settings["zones"])
    return {"flavors": [flavor_view(each) for each in region.flavors if known]}


def resize_targets(region: Region, flavor: Json) -> list[Json]:
    """Not every flavor can become every other (SDK resize_post_paid_server); here Kunpeng and x86 do not mix."""
    return [each for each in region.flavors if each != flavor and (each["id"][0] == "k") == (flavor["id"][0] == "k")]


def list_resize_flavors(region: Region, query: Json) -> Json:
    server = region.server(query.get("instance_uuid", ""))
    return {"flavors": [flavor_view(each) for each in resize_targets(region, server.flavor)]}


def list_volume_types(region: Region, query: Json) -> Json:
    """SDK VolumeTypeExtraSpecs."""
    zones = ",".join(region.settings["zones"])
    return {
        "volume_types": [
            {
                "id": stable_id(name),
                "name": name,
                "extra_specs": {
                    "RESKEY:availability_zones": zones,
                    "os-vendor-extended:sold_out_availability_zones": "" if name in on_sale(region) else zones,
                },
            }
            for name in region.settings["volume_types"]
        ]
    }


def on_sale(region: Region) -> list[str]:
    """SATA is sold out everywhere (SDK CreateVolumeOption)."""
    return [name for name in region.settings["volume_types"] if name != "SATA"]


def job_route(service: str) -> Route:
    """A job is known only to the host that issued it (unconfirmed)."""

    def show_job(region: Region, query: Json, job_id: str) -> Json:
        job = region.jobs.all.get(job_id)
        if job is None or job.service != service:
            raise ApiError(400, "Common.0011", f"query job fail: {job_id}")
        return job.view()

    return Route("ShowJob", "GET /v1/{project}/jobs/{}", "", show_job)


PAGED = ("limit", "marker")
IAM = [Route("KeystoneListProjects", "GET /v3/projects", "iam:projects:listProjects", list_projects, filters=["name"])]
IMS = [Route("ListImages", "GET /v2/cloudimages", "ims:images:list", list_images, filters=("name", "id", *PAGED))]
VPC = [
    Route("ListSubnets", "GET /v1/{project}/subnets", "vpc:subnets:get", list_subnets, filters=PAGED),
    Route(
        "ListSecurityGroups",
        "GET /v1/{project}/security-groups",
        "vpc:securityGroups:get",
        list_security_groups,
        filters=PAGED,
    ),
]
ECS = [
    job_route("ecs"),
    Route(
        "ListFlavors",
        "GET /v1/{project}/cloudservers/flavors",
        "ecs:cloudServerFlavors:get",
        list_flavors,
        filters=["availability_zone"],
    ),
    Route(
        "ListResizeFlavors",
        "GET /v1/{project}/cloudservers/resize_flavors",
        "ecs:cloudServers:list",
        list_resize_flavors,
        filters=["instance_uuid"],
    ),
]
EVS = [job_route("evs"), Route("CinderListVolumeTypes", "GET /v2/{project}/types", "evs:types:get", list_volume_types)]
