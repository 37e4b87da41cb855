"""Server groups. Names can repeat, and the list has no name filter (SDK ListServerGroupsRequest)."""

from .errors import ApiError, fields, illegal
from .gateway import Route
from .paging import page
from .state import Group, Json, Region

MAX_MEMBERS = 16


def _view(group: Group) -> Json:
    return {"id": group.id, "name": group.name, "members": group.members, "policies": ["anti-affinity"], "metadata": {}}


def find_group(region: Region, group_id: str) -> Group:
    if group_id not in region.groups:
        raise ApiError(404, "itemNotFound", f"Instance group {group_id} could not be found.")
    return region.groups[group_id]


def require_room(group: Group) -> None:
    if len(group.members) >= MAX_MEMBERS:
        raise ApiError(400, "Ecs.0022", "The number of ECSs in the ECS group has reached the limit.")


def list_groups(region: Region, query: Json) -> Json:
    groups = page(region, list(region.groups.values()), query, 1000, offset_in_pages=False)
    return {"server_groups": [_view(group) for group in groups]}


def create_group(region: Region, body: Json) -> Json:
    wish = fields(fields(body, {"server_group": dict})["server_group"], {"name": str, "policies": list})
    if wish["policies"] != ["anti-affinity"] or not 0 < len(wish["name"]) <= 255:
        raise illegal("a name and the policy anti-affinity are needed")
    group = Group(region.new_id("group", wish["name"]), wish["name"])
    region.groups[group.id] = group
    return {"server_group": _view(group)}


def delete_group(region: Region, query: Json, group_id: str) -> None:
    del region.groups[find_group(region, group_id).id]


def change_members(region: Region, body: Json, group_id: str) -> Json:
    """ECS API reference, "Adding an ECS to an ECS Group": some editions demand a stopped server."""
    group = find_group(region, group_id)
    for action, member in fields(body, {}, {"add_member": dict, "remove_member": dict}).items():
        server = region.server(fields(member, {"instance_uuid": str})["instance_uuid"])
        if region.group_of(server) is not (None if action == "add_member" else group):
            raise illegal(f"{action} does not fit the group that the ECS is in")
        if action == "add_member":
            server.require_idle("SHUTOFF")
            require_room(group)
            group.members.append(server.id)
        else:
            group.members.remove(server.id)
    return {}


GROUPS = "/v1/{project}/cloudservers/os-server-groups"
ROUTES = [
    Route("ListServerGroups", f"GET {GROUPS}", "ecs:cloudServers:list", list_groups, filters=("limit", "marker")),
    Route("CreateServerGroup", f"POST {GROUPS}", "ecs:cloudServers:create", create_group),
    Route("DeleteServerGroup", f"DELETE {GROUPS}/{{}}", "ecs:cloudServers:delete", delete_group),
    Route("ChangeServerGroupMember", f"POST {GROUPS}/{{}}/action", "ecs:cloudServers:create", change_members),
]
