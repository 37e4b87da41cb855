"""The listener: authenticates, dispatches, and shows its state to tests."""

import math
import re
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from lxml import etree

from ..service import Site
from ..wire import Call, Request, Response
from . import affinity, catalogs, directory, disks, estate, metadata, query, sections, tasks, vapps, vms
from .documents import error_document, task_document
from .faults import Fault
from .markup import Element, media, request_document
from .routing import ROUTES, Context, Route
from .sessions import Sessions, bearer
from .state import Cloud, NamedDisk, Rule, Task, Template, Vapp, Vdc, Vm

AREAS = (affinity, catalogs, directory, disks, metadata, query, vapps, vms)  # importing them fills ROUTES
_ID = re.compile(r"([0-9a-f]{8}(-[0-9a-f]{4}){3}-)?[0-9a-f]{12,}")


def _xml(status: int, document: Element) -> Response:
    body = etree.tostring(document, xml_declaration=True, encoding="UTF-8")
    return Response(status, body, {"Content-Type": "application/*+xml"})


def _error(fault: Fault) -> Response:
    return _xml(fault.status, error_document(fault))


class CloudDirector:
    def __init__(self, site: Site, section: Mapping[str, Any]) -> None:
        settings = estate.checked(section)
        self.sessions = Sessions(*(settings[key] for key in ("org", "user", "password", "api_token", "api_versions")))
        self.cloud = Cloud(site.task_seconds, set(settings["denied_rights"]), settings["hosts"])
        estate.populate(self.cloud, settings, site.extra_vms)
        self.on_request: Callable[[str, Element], object] | None = None  # sees each call's name and valid body
        self._lock = threading.RLock()
        self._ca_path = site.authority.path
        self.server = site.listen("vcd", self._recognise)
        self.cloud.public_url = f"https://{settings['public_host']}:{self.server.port}"

    @staticmethod
    def refusal(status: int = 400, code: str = "BAD_REQUEST") -> Response:
        """An error in Cloud Director's form, for injected faults."""
        return _error(Fault(status, code, "The lab was told to refuse this request."))

    def _recognise(self, request: Request) -> Call:
        name, write, answer = self._handler(request)
        return Call(name, write, partial(self._run, answer, request), self.refusal)

    def _handler(self, request: Request) -> tuple[str, bool, Callable[[Request], Response]]:
        call = f"{request.method} {request.path}"
        if call == "GET /api/versions":
            return "versions", False, self.sessions.list_versions
        if re.fullmatch(r"POST /cloudapi/1\.0\.0/sessions(/provider)?", call):
            return "login", False, self.sessions.log_in
        if re.fullmatch(r"POST /oauth/(provider|tenant/[^/]+)/token", call):
            return "login", False, self.sessions.exchange_token
        if call == "DELETE /api/session":
            return "logout", False, self._log_out
        for route in ROUTES:
            if route.method == request.method and (match := route.pattern.fullmatch(request.path)):
                return route.name, route.method != "GET", partial(self._serve, route, match.groupdict())
        unknown = Fault(404, "RESOURCE_NOT_FOUND", f"The lab does not know {call}.")
        return f"unknown {call}", request.method != "GET", lambda request: _error(unknown)

    def _run(self, answer: Callable[[Request], Response], request: Request) -> Response:
        len(request.body)  # read before the lock is taken, so that a slow upload blocks nobody
        with self._lock:
            tasks.finish_due(self.cloud, time.monotonic())
            try:
                return answer(request)
            except Fault as fault:
                return _error(fault)

    def _log_out(self, request: Request) -> Response:
        return Response(401 if self.sessions.open.pop(bearer(request), None) is None else 204)

    def _serve(self, route: Route, parts: dict[str, str], request: Request) -> Response:
        system = self.sessions.open.get(bearer(request))
        if system is None:
            return Response(401)
        transfer = request.path.startswith("/transfer/")
        if not transfer:
            self.sessions.check_version(request, "application/*+xml")
        entity = self.cloud.get(route.kind, parts["id"]) if route.kind else None
        body = self._body(route, request)
        if entity and route.method != "GET" and not transfer:
            tasks.ensure_idle(self.cloud, entity)
        result = route.handler(Context(self.cloud, request, system, body, parts.get("tail", "")), entity)
        if isinstance(result, Task):
            return _xml(202, task_document(self.cloud, result, just_accepted=True))
        if result is None:
            return Response(200 if transfer else 204)
        return _xml(200 if route.method == "GET" else 201, result)

    def _body(self, route: Route, request: Request) -> Element:
        if not route.root or not route.media:
            return None
        if request.headers.get_content_type() != media(route.media).lower():
            raise Fault(415, "UNSUPPORTED_MEDIA_TYPE", f"This call takes {media(route.media)}.")
        body = request_document(request.body, route.root)
        if self.on_request:
            self.on_request(route.name, body)
        return body

    def environment(self) -> dict[str, str]:
        return {
            "VCD_URL": f"{self.server.url}/api",
            "VCD_USER": self.sessions.user,
            "VCD_PASSWORD": self.sessions.password,
            "VCD_ORG": self.sessions.org,
            "VCD_VDC": self.cloud.all(Vdc)[0].name,
            "VCD_CA_PATH": str(self._ca_path),
        }

    def open_sessions(self) -> int:
        return len(self.sessions.open)

    def settle(self) -> None:
        """An upload that waits for its files stays as it is."""
        with self._lock:
            due = [task.due for task in self.cloud.running if task.due < math.inf]
            tasks.finish_due(self.cloud, max(due, default=0))

    def disk_contents(self) -> dict[str, str]:
        """Named disks by URN. Internal disks have no source, and are listed as `<vm>/<slot>`."""
        with self._lock:
            named = {disk.urn: disk.id for disk in self.cloud.all(NamedDisk)}
            drives = [(vm, drive) for vm in self.cloud.all(Vm) for drive in vm.drives if not drive.named]
            return named | {f"{vm.name}/{drive.slot}": drive.content for vm, drive in drives}

    def snapshot(self) -> dict[str, Any]:
        with self._lock:
            cloud = self.cloud
            return {
                "vms": sorted(map(_plain_vm, cloud.all(Vm)), key=str),
                "vapps": sorted((vapp.name, sorted(vapp.networks)) for vapp in cloud.all(Vapp) if not vapp.hidden),
                "disks": sorted(map(_plain_disk, cloud.all(NamedDisk)), key=str),
                "rules": sorted((rule.name, sorted(vm.name for vm in rule.vms)) for rule in cloud.all(Rule)),
                "templates": sorted((_ID.sub("<id>", item.name), item.ready) for item in cloud.all(Template)),
            }


def _plain_records(entity: Vm | NamedDisk) -> dict[str, Any]:
    records = sorted((_ID.sub("<id>", key), _ID.sub("<id>", value)) for key, value in entity.metadata.items())
    return {"name": entity.name, "description": _ID.sub("<id>", entity.description), "metadata": records}


def _plain_disk(disk: NamedDisk) -> dict[str, Any]:
    return _plain_records(disk) | {"size_mb": disk.size_mb, "sharing": disk.sharing_type, "profile": disk.profile.name}


def _plain_vm(vm: Vm) -> dict[str, Any]:
    layout = {
        drive.slot: drive.named.name if drive.named else (drive.size_mb, (drive.profile or vm.profile).name)
        for drive in sorted(vm.drives, key=lambda drive: drive.slot)
    }
    return _plain_records(vm) | {
        "vapp": None if vm.vapp.hidden else vm.vapp.name,
        "power": vm.power,
        "hardware": (vm.cpus, vm.cores, vm.memory_mb),
        "computer_name": vm.computer_name,
        "disks": layout,
        "linked": any(drive.linked for drive in vm.drives),
        "nics": [(nic.network, nic.mode, nic.connected) for nic in vm.nics],
        "properties": sections.properties(vm),
    }
