"""Reading servers, volumes and groups as the API gives them."""

from collections.abc import Sequence

from .._concurrency import each_at_once
from .._model.errors import Refused, listing
from .._model.wishes import VmWish
from .client import Client, Json

SERVERS = "/v1/{project}/cloudservers"
GROUPS = f"{SERVERS}/os-server-groups"
VOLUMES = "/v2/{project}/cloudvolumes"
ATTACHED = "os-extended-volumes:volumes_attached"
ZONE = "OS-EXT-AZ:availability_zone"

LOOKUPS_AT_MOST = 20  # for more names, one list of all servers is cheaper
_GONE = ("DELETED", "SOFT_DELETED")
_PASSING = ("BUILD", "REBOOT", "HARD_REBOOT", "RESIZE", "VERIFY_RESIZE", "REVERT_RESIZE", "MIGRATING", "REBUILD")
_VOLUME_PASSING = ("creating", "downloading", "attaching", "detaching", "extending", "deleting")


def server_busy(server: Json) -> bool:
    return bool(server.get("OS-EXT-STS:task_state")) or server["status"] in _PASSING


def volume_busy(volume: Json) -> bool:
    return volume["status"] in _VOLUME_PASSING


def holder_ids(volume: Json) -> list[str]:
    return [each["server_id"] for each in volume["attachments"]]


def fixed_address(server: Json) -> str | None:
    addresses = [each for network in (server.get("addresses") or {}).values() for each in network]
    fixed = [each for each in addresses if each.get("OS-EXT-IPS:type") == "fixed" and str(each["version"]) == "4"]
    return next((each["addr"] for each in sorted(fixed, key=lambda each: not each.get("primary"))), None)


class Inventory:
    def __init__(self, client: Client) -> None:
        self._client = client

    def server(self, server_id: str) -> Json | None:
        """A deleted server can go on answering."""
        reply = self._client.get_if_present(f"read server {server_id}", "ecs", f"{SERVERS}/{server_id}", "server")
        return reply["server"] if reply and reply["server"]["status"] not in _GONE else None

    def servers(self, wishes: Sequence[VmWish]) -> dict[str, Json]:
        """Those that exist, by key."""
        by_name: dict[str, list[Json]] = {}
        names = [wish.name for wish in wishes if not wish.uuid]
        filters = [{}] if len(names) > LOOKUPS_AT_MOST else [{"name": name} for name in names]
        lists = each_at_once(lambda query: self._client.pages("ecs", f"{SERVERS}/detail", "servers", **query), filters)
        for server in {each["id"]: each for listed in lists for each in listed}.values():
            if server["status"] not in _GONE:  # the name filter is fuzzy too
                by_name.setdefault(server["name"], []).append(server)
        found = each_at_once(lambda wish: self._meant(wish, by_name), wishes)
        servers = {wish.key: server for wish, server in zip(wishes, found, strict=True) if server}
        if new := [wish for wish in wishes if wish.may_create and wish.key not in servers]:
            self._check_spelling(new)
        return servers

    def _check_spelling(self, new: Sequence[VmWish]) -> None:
        """A name in the wrong letter case must not make a second server."""
        wishes = {wish.key.casefold(): wish for wish in new}
        for server in self._client.pages("ecs", f"{SERVERS}/detail", "servers"):
            wish = wishes.get(server["name"].casefold())
            if wish and server["name"] != wish.key and server["status"] not in _GONE:
                raise Refused(f"There is no VM '{wish.key}', but there is '{server['name']}'. Spell it that way.")

    def _meant(self, wish: VmWish, by_name: dict[str, list[Json]]) -> Json | None:
        candidates = [self.server(wish.uuid)] if wish.uuid else by_name.get(str(wish.name), [])
        servers = [each for each in candidates if each and wish.zone in (None, each[ZONE])]
        if len(servers) > 1:
            shown = listing(f"{each['id']} in {each[ZONE]}" for each in servers)
            raise Refused(f"{len(servers)} servers are called {wish.name}: {shown}. Give its 'uuid' or 'zone'.")
        if servers and wish.name not in (None, servers[0]["name"]):
            raise Refused(f"The server {wish.uuid} is called {servers[0]['name']}, not {wish.name}. Give only one.")
        return servers[0] if servers else None

    def block_devices(self, server_id: str) -> Json | None:
        path = f"{SERVERS}/{server_id}/block_device"
        return self._client.get_if_present(f"list the disks of server {server_id}", "ecs", path, "volumeAttachments")

    def subnet_ids(self, server_id: str) -> list[str]:
        what, path = f"list the NICs of server {server_id}", f"{SERVERS}/{server_id}/os-interface"
        return [each["net_id"] for each in self._client.entries(what, "ecs", path, "interfaceAttachments")]

    def volume(self, volume_id: str) -> Json | None:
        reply = self._client.get_if_present(f"read volume {volume_id}", "evs", f"{VOLUMES}/{volume_id}", "volume")
        return reply["volume"] if reply else None

    def volumes(self) -> dict[str, Json]:
        """All of the project's: a volume that keeps a name for a server can itself be called anything."""
        return {each["id"]: each for each in self._client.pages("evs", f"{VOLUMES}/detail", "volumes")}

    def groups(self) -> list[Json]:
        groups = self._client.pages("ecs", GROUPS, "server_groups")
        return [each for each in groups if "anti-affinity" in each["policies"]]


def group_called(groups: Sequence[Json], name: str) -> Json | None:
    found = [each for each in groups if each["name"] == name]
    if len(found) > 1:
        ids = listing(each["id"] for each in found)
        raise Refused(f"{len(found)} server groups are called {name}: {ids}. Delete all but one.")
    return found[0] if found else None
