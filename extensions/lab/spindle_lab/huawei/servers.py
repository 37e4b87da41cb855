"""ECS servers. Fields are from the SDK's models, error codes from the ECS API reference."""

import re

from .catalog import flavor_view, on_sale, resize_targets
from .errors import ApiError, fields, illegal
from .gateway import Route
from .groups import find_group, require_room
from .paging import page
from .state import Json, Region, Server, find, stable_id
from .volumes import MAX_SYSTEM_GB

NAME = re.compile(r"[A-Za-z0-9_.\u4e00-\u9fff-]{1,64}")
METADATA_KEY = re.compile(r"[A-Za-z0-9_:.-]{1,255}")
MAX_METADATA, MAX_METADATA_AT_CREATION = 128, 10  # the first is OpenStack's default quota; unconfirmed for Huawei
REQUIRED = {"name": str, "imageRef": str, "flavorRef": str, "vpcid": str, "nics": list, "root_volume": dict}
OPTIONAL = {
    "availability_zone": str,
    "metadata": dict,
    "user_data": str,
    "key_name": str,
    "security_groups": list,
    "os:scheduler_hints": dict,
}


def view(region: Region, server: Server) -> Json:
    group = region.group_of(server)
    return {
        "id": server.id,
        "name": server.name,
        "status": server.status,
        "locked": server.locked,
        "key_name": server.key_name,
        "OS-EXT-STS:task_state": server.task_state,
        "OS-EXT-AZ:availability_zone": server.zone,
        "flavor": {**flavor_view(server.flavor), "ram": str(server.flavor["memory_mb"])},
        "addresses": {server.subnets[0]["vpc_id"]: [_address(server)]},
        "image": {"id": server.image["id"]},
        "metadata": {"charging_mode": "0", "vpc_id": server.subnets[0]["vpc_id"], **server.metadata},
        "os:scheduler_hints": {"group": [group.id]} if group else {},
        "security_groups": [each for each in region.security_groups if each["name"] in server.security_groups],
        "os-extended-volumes:volumes_attached": [
            {
                "id": held.volume.id,
                "device": held.device,
                "bootIndex": "0" if held.volume.bootable else "-1",
                "delete_on_termination": str(held.delete_on_termination).lower(),
            }
            for held in sorted(server.attachments, key=lambda held: held.volume.id)
        ],
    }


def _address(server: Server) -> Json:
    address = f"10.{int(server.id[:2], 16)}.{int(server.id[2:4], 16)}.{int(server.id[4:6], 16) % 250 + 2}"
    return {"addr": address, "version": "4", "primary": True, "OS-EXT-IPS:type": "fixed"}


def list_servers(region: Region, query: Json) -> Json:
    """The name is matched anywhere, and a dot matches any character. Deleted servers linger."""
    pattern = re.compile(re.escape(query.get("name", "")).replace(r"\.", "."))
    found = [server for server in region.servers.values() if pattern.search(server.name)]
    listed = page(region, found, query, 25, offset_in_pages=True)
    return {"count": len(found), "servers": [view(region, server) for server in listed]}


def show_server(region: Region, query: Json, server_id: str) -> Json:
    """A deleted server still answers (Huawei's Terraform provider, resource_huaweicloud_compute_instance.go)."""
    return {"server": view(region, region.servers.get(server_id) or region.server(server_id))}


def list_interfaces(region: Region, query: Json, server_id: str) -> Json:
    subnets = region.server(server_id).subnets
    ports = [{"net_id": each["id"], "port_id": stable_id(f"{server_id}/{n}")} for n, each in enumerate(subnets)]
    return {"interfaceAttachments": ports}


def create_server(region: Region, body: Json) -> Json:
    wish = fields(fields(body, {"server": dict})["server"], REQUIRED, OPTIONAL)
    server = _new_server(region, wish)
    root = fields(wish["root_volume"], {"volumetype": str}, {"size": int})
    size_gb = root.get("size") or server.image["size_gb"]
    if root["volumetype"] not in on_sale(region):
        raise ApiError(400, "Ecs.0043", "The disk type does not exist.")
    if not server.image["size_gb"] <= size_gb <= MAX_SYSTEM_GB:
        raise illegal("the system disk is smaller than the image or larger than 1024 GB")
    hints = fields(wish.get("os:scheduler_hints", {}), {}, {"group": str})
    group = find_group(region, hints["group"]) if hints else None
    if group:
        require_room(group)
    server.status, server.task_state = "BUILD", "spawning"
    region.servers[server.id] = server

    def finish() -> None:
        server.status, server.task_state = "DELETED", None
        if server.flavor["sold_out"]:
            raise ApiError(400, "Ecs.0044", "The flavor is sold out.")
        region.require_quota(size_gb, "Ecs.0021")
        region.install(server, size_gb, root["volumetype"])
        server.status = "ACTIVE"
        if group:
            group.members.append(server.id)

    return {**region.jobs.start("ecs", "createServer", finish, server_id=server.id), "serverIds": [server.id]}


def _new_server(region: Region, wish: Json) -> Server:
    zone = wish.get("availability_zone", region.settings["zones"][-1])
    if not NAME.fullmatch(wish["name"]) or zone not in region.settings["zones"] or not wish["nics"]:
        raise illegal("the name, the availability zone or the list of NICs is invalid")
    in_vpc = [subnet for subnet in region.subnets if subnet["vpc_id"] == wish["vpcid"]]
    no_subnet = ApiError(400, "Ecs.0038", "The subnet does not exist.")
    return Server(
        region.new_id("server", wish["name"]),
        wish["name"],
        zone,
        find(region.flavors, "id", wish["flavorRef"], ApiError(400, "Ecs.0029", "The flavor does not exist.")),
        find(region.images, "id", wish["imageRef"], illegal("the image does not exist")),
        [find(in_vpc, "id", fields(nic, {"subnet_id": str})["subnet_id"], no_subnet) for nic in wish["nics"]],
        user_data=wish.get("user_data"),
        key_name=wish.get("key_name"),
        security_groups=[
            find(region.security_groups, "id", each.get("id"), illegal("no such security group"))["name"]
            for each in wish.get("security_groups", [])
        ],
        metadata=_checked(wish.get("metadata", {}), MAX_METADATA_AT_CREATION),
    )


def _checked(metadata: Json, most: int) -> dict[str, str]:
    """SDK PostPaidServer and UpdateServerMetadataRequestBody."""
    if len(metadata) > most:
        raise illegal(f"more than {most} metadata keys")
    for key, value in metadata.items():
        if not METADATA_KEY.fullmatch(key) or not isinstance(value, str) or len(value) > 255:
            raise illegal(f"metadata {key} has a bad key, or is not a string of at most 255 characters")
    return dict(metadata)


def update_metadata(region: Region, body: Json, server_id: str) -> Json:
    server = region.server(server_id)
    server.require_idle()
    server.metadata = _checked(server.metadata | fields(body, {"metadata": dict})["metadata"], MAX_METADATA)
    return {"metadata": server.metadata}


def delete_metadata(region: Region, query: Json, server_id: str, key: str) -> None:
    server = region.server(server_id)
    server.require_idle()
    if server.metadata.pop(key, None) is None:
        raise ApiError(404, "itemNotFound", "Metadata item was not found.")


def _only_server(region: Region, servers: list[Json]) -> Server:
    if len(servers) != 1:
        raise illegal("the lab acts on one server a call")
    return region.server(fields(servers[0], {"id": str})["id"])


def power(region: Region, body: Json) -> Json:
    """Asking for the state that a server is in fails (unconfirmed)."""
    stop = "os-stop" in fields(body, {}, {"os-stop": dict, "os-start": dict})
    wish = fields(body.get("os-stop" if stop else "os-start"), {"servers": list}, {"type": str} if stop else {})
    server = _only_server(region, wish["servers"])
    server.require_idle("ACTIVE" if stop else "SHUTOFF")
    server.task_state = "powering-off" if stop else "powering-on"

    def finish() -> None:
        server.task_state = None
        if stop and server.ignores_shutdown and wish.get("type") != "HARD":
            raise ApiError(400, "Ecs.0303", "The ECS did not shut down.")
        server.status = "SHUTOFF" if stop else "ACTIVE"

    return region.jobs.start("ecs", "batchStopServers" if stop else "batchStartServers", finish, server_id=server.id)


def resize(region: Region, body: Json, server_id: str) -> Json:
    name = fields(fields(body, {"resize": dict})["resize"], {"flavorRef": str})["flavorRef"]
    server = region.server(server_id)
    server.require_idle("SHUTOFF")
    _require_pay_per_use(server)
    flavor = find(resize_targets(region, server.flavor), "id", name, ApiError(400, "Ecs.0029", "No such target."))
    server.status, server.task_state = "RESIZE", "resize_prep"

    def finish() -> None:
        server.status, server.task_state = "SHUTOFF", None
        if flavor["sold_out"]:
            raise ApiError(400, "Ecs.0044", "The flavor is sold out.")
        server.flavor = flavor

    return region.jobs.start("ecs", "resizeServer", finish, server_id=server.id)


def delete_servers(region: Region, body: Json) -> Json:
    """`delete_volume` takes every data disk. What a disk's own flag does without it is unconfirmed."""
    wish = fields(body, {"servers": list}, {"delete_volume": bool, "delete_publicip": bool})
    server = _only_server(region, wish["servers"])
    server.require_idle("ACTIVE", "SHUTOFF", "ERROR")
    _require_pay_per_use(server)
    server.task_state = "deleting"

    def finish() -> None:
        attachments, server.attachments = server.attachments, []
        server.status, server.task_state = "DELETED", None
        for held in attachments:
            flagged = held.delete_on_termination and region.settings["deletes_flagged_disks"]
            if (held.volume.bootable or flagged or wish.get("delete_volume")) and not region.holders(held.volume):
                del region.volumes[held.volume.id]
        if group := region.group_of(server):
            group.members.remove(server.id)

    return region.jobs.start("ecs", "deleteServers", finish, server_id=server.id)


def _require_pay_per_use(server: Server) -> None:
    if server.metadata.get("charging_mode") == "1":
        raise illegal("this call is for pay-per-use servers only")


SERVERS = "/v1/{project}/cloudservers"
ROUTES = [
    Route(
        "ListServersDetails",
        f"GET {SERVERS}/detail",
        "ecs:cloudServers:list",
        list_servers,
        filters=("name", "limit", "offset", "marker"),
    ),
    Route("ShowServer", f"GET {SERVERS}/{{}}", "ecs:cloudServers:get", show_server),
    Route(
        "ListServerInterfaces",
        f"GET {SERVERS}/{{}}/os-interface",
        "ecs:cloudServers:listServerInterfaces",
        list_interfaces,
    ),
    Route(
        "CreatePostPaidServers", f"POST {SERVERS}", "ecs:cloudServers:create", create_server, job=True, takes_token=True
    ),
    Route("BatchPowerServers", f"POST {SERVERS}/action", "ecs:cloudServers:stop", power, job=True),
    Route("DeleteServers", f"POST {SERVERS}/delete", "ecs:cloudServers:delete", delete_servers, job=True),
    Route("ResizePostPaidServer", f"POST {SERVERS}/{{}}/resize", "ecs:cloudServers:resize", resize, job=True),
    Route("UpdateServerMetadata", f"POST {SERVERS}/{{}}/metadata", "ecs:cloudServers:updateMetadata", update_metadata),
    Route(
        "DeleteServerMetadata",
        f"DELETE {SERVERS}/{{}}/metadata/{{}}",
        "ecs:cloudServers:deleteMetadata",
        delete_metadata,
    ),
]
