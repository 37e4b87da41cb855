"""Content libraries, in the /rest form of vCenter's API as govmomi's vapi/library and vapi/vcenter call it."""

import base64
import json
import re
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyVmomi import vim, vmodl

from ..estate import EstateError
from ..wire import Call, Request, Response
from .datastores import Datastore
from .hosts import Host
from .inventory import Folder, Pool, escaped
from .networks import Network
from .ovf_lease import create_imported
from .ovf_manager import import_spec
from .registry import on_start, route
from .sessions import PASSWORD, USER, Session
from .world import Managed, World

_SAMPLE = Path(__file__).with_name("ovf_sample.ovf")  # for an item without a path
_FILE = "descriptor.ovf"
_POLICIES = {
    "DHCP": "dhcpPolicy",
    "STATIC_MANUAL": "fixedPolicy",
    "TRANSIENT_IPPOOL": "transientPolicy",
    "STATIC_IPPOOL": "fixedAllocatedPolicy",
}


@dataclass(frozen=True)
class Item:
    name: str
    library_id: str
    descriptor: str


class Libraries(Managed):
    type_name = "vim.ExtensibleManagedObject"
    moid = "lab-libraries"

    def __init__(self, world: World) -> None:
        super().__init__(world, self.moid)
        self.names: dict[str, str] = {}
        self.items: dict[str, Item] = {}
        self.downloads: dict[str, Item] = {}
        self.prepared: set[str] = set()
        for library in world.estate["libraries"]:
            library_id = world.new_uuid("library")
            self.names[library_id] = library["name"]
            for item in library["items"]:
                descriptor = _descriptor(Path(item["path"])) if item["path"] else _SAMPLE.read_text()
                self.items[world.new_uuid("item")] = Item(item["name"], library_id, descriptor)

    def calls(self, key: str, body: Any, request: Request) -> dict[str, Callable[[], Any]]:
        """`key` is the id in the path."""
        library, download = "content/library", "content/library/item/download-session"
        file = "content/library/item/downloadsession/file"
        return {
            "DELETE cis/session": lambda: self.world.sessions[request.headers["vmware-api-session-id"]].end(),
            f"GET {library}": lambda: list(self.names),
            f"GET {library}/id": lambda: {"id": key, "name": self.names[key], "type": "LOCAL"},
            f"POST {library} find": lambda: [k for k, name in self.names.items() if _matches(body, name=name)],
            f"GET {library}/item/id": lambda: {"id": key, "type": "ovf", **_fields(self.items[key])},
            f"POST {library}/item find": lambda: [k for k, v in self.items.items() if _matches(body, **_fields(v))],
            f"POST {download}": lambda: self._open(self.items[body["create_spec"]["library_item_id"]]),
            f"DELETE {download}/id": lambda: self.downloads.pop(key) and None,
            f"GET {file}": lambda: [self._file(request.query["download_session_id"], _FILE)],
            f"POST {file}/id prepare": lambda: self._prepare(key, body["file_name"]),
            f"POST {file}/id get": lambda: self._file(key, body["file_name"]),
            "POST vcenter/ovf/library-item/id deploy": lambda: _deploy(self.world, self.items[key], body),
        }

    def _open(self, item: Item) -> str:
        key = self.world.new_uuid("download")
        self.downloads[key] = item
        return key

    def _prepare(self, key: str, name: str) -> dict[str, Any]:
        file = self._file(key, name) | {"status": "PREPARE_REQUESTED"}
        self.prepared.add(key)
        return file

    def _file(self, key: str, name: str) -> dict[str, Any]:
        if key not in self.downloads or name != _FILE:
            raise KeyError(name)
        if key not in self.prepared:
            return {"name": name, "status": "UNPREPARED"}
        uri = f"{self.world.url}/cls/data/{key}/{name}"
        return {"name": name, "status": "PREPARED", "download_endpoint": {"uri": uri}}


@on_start
def _stock(world: World) -> None:
    Libraries(world)


def _libraries(world: World) -> Libraries:
    return world.get(vim.ExtensibleManagedObject(Libraries.moid), Libraries)


def _descriptor(path: Path) -> str:
    try:
        if not tarfile.is_tarfile(path):
            return path.read_text("utf-8-sig")
        with tarfile.open(path) as tar:
            file = tar.extractfile(next(member for member in tar if member.name.endswith(".ovf")))
            return file.read().decode("utf-8-sig") if file else ""
    except (OSError, ValueError, StopIteration, tarfile.TarError) as error:
        raise EstateError(f"in vsphere: the library item {path} is no readable OVF or OVA: {error}") from error


def _fields(item: Item) -> dict[str, str]:
    return {"name": item.name, "library_id": item.library_id}


def _matches(body: Any, **fields: str) -> bool:
    return all(fields[name].lower() == wanted.lower() for name, wanted in body["spec"].items())


def _reply(status: int, value: object) -> Response:
    return Response.json(status, {"value": value})


def _error(status: int, message: str) -> Response:
    return _reply(status, {"messages": [{"id": "lab", "default_message": message, "args": []}]})


@route("/rest/com/vmware/")
def rest(world: World, request: Request) -> Call:
    path, _colon, key = request.path.removeprefix("/rest/com/vmware/").partition(":")
    name = f"{request.method} {path} {request.query.get('~action', '')}".strip()
    body = request.body

    def run() -> Response:
        with world.lock:
            try:
                return _answer(world, request, name, key, body)
            finally:
                world.lock.notify_all()

    return Call(name, name.endswith(" deploy"), run, lambda: _error(500, "The lab was told to refuse this write."))


def _answer(world: World, request: Request, name: str, key: str, body: bytes) -> Response:
    if world.standalone:
        return Response(404, b"Not Found")
    if name == "POST cis/session":
        login = f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
        if request.headers["Authorization"] == login:
            return _reply(200, Session(world).cookie)
    if request.headers["vmware-api-session-id"] not in world.sessions:
        return _error(401, "Authentication required.")
    try:
        call = _libraries(world).calls(key, json.loads(body or b"{}"), request).get(name)
        return _reply(200, call()) if call else _error(404, f"The lab does not model {name}.")
    except (KeyError, ValueError, TypeError) as error:
        return _error(400, f"Missing, unknown or malformed: {error}")
    except vmodl.MethodFault as fault:
        return _error(400, fault.msg)


@route("/cls/data/")
def download(world: World, request: Request) -> Call:
    libraries, key = _libraries(world), request.path.split("/")[3]
    item = libraries.downloads.get(key) if key in libraries.prepared else None
    response = Response(200, item.descriptor.encode()) if item else Response(404, b"Not Found")
    return Call("GET /cls/data", False, lambda: response, lambda: response)


def _deploy(world: World, item: Item, body: Any) -> dict[str, Any]:
    """A failure is an ordinary reply."""
    target, spec = body["target"], body["deployment_spec"]
    pool = world.get(vim.ResourcePool(target["resource_pool_id"]), Pool)
    host = world.get(vim.HostSystem(target["host_id"]), Host) if target.get("host_id") else None
    folder = world.get(vim.Folder(target["folder_id"]), Folder)
    datastore = world.get(vim.Datastore(spec["default_datastore_id"]), Datastore)
    try:
        if re.search(r"<(\w+:)?EulaSection", item.descriptor) and not spec.get("accept_all_EULA"):
            raise vim.fault.OvfImportFailed(msg="The EULAs must be accepted.")
        result = import_spec(item.descriptor, pool, datastore, _parameters(world, spec, host))
        if result.error:
            raise result.error[0]
        if spec.get("annotation") and isinstance(result.importSpec, vim.vm.VmImportSpec):
            result.importSpec.configSpec.annotation = spec["annotation"]
        vm = create_imported(result.importSpec, pool, folder, host).vm
    except vmodl.MethodFault as fault:
        errors = [{"category": "SERVER", "error": {"messages": [{"default_message": fault.msg}]}}]
        return {"succeeded": False, "error": {"errors": errors}}
    return {"succeeded": True, "resource_id": {"type": "VirtualMachine", "id": vm.moid}}


def _parameters(world: World, spec: Any, host: Host | None) -> Any:
    more = {name: value for each in spec.get("additional_parameters", ()) for name, value in each.items()}
    mappings = spec.get("network_mappings", ())
    networks = {each["key"]: world.get(vim.Network(each["value"]), Network) for each in mappings}
    return vim.OvfManager.CreateImportSpecParams(
        entityName=escaped(spec["name"]),
        hostSystem=host.ref if host else None,
        deploymentOption=more.get("selected_key", ""),
        diskProvisioning=spec.get("storage_provisioning"),
        ipAllocationPolicy=_POLICIES[more.get("ip_allocation_policy", "STATIC_MANUAL")],
        ipProtocol=more.get("ip_protocol", "IPV4").replace("V", "v"),
        networkMapping=[vim.OvfManager.NetworkMapping(name=name, network=each.ref) for name, each in networks.items()],
        propertyMapping=[vim.KeyValue(key=each["id"], value=each["value"]) for each in more.get("properties", ())],
    )
