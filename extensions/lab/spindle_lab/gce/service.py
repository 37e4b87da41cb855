"""The listener: logins, permissions and operations around each call."""

import itertools
import json
import threading
import time
from collections.abc import Callable
from typing import Any

from ..service import Site
from ..wire import Call, Request, Response
from .asked import Asked, Work
from .auth import Accounts
from .errors import ApiError, Json, bad_request, invalid, not_found, reply
from .operations import Operation, Operations
from .routes import ROUTES, Route
from .state import Cloud, Disk, Instance, find, region_of

WAIT_SECONDS = 120  # discovery
_ANY_CALL_TAKES = {"alt", "prettyPrint"}


class Gce:
    def __init__(self, site: Site, cloud: Cloud) -> None:
        self.cloud = cloud
        self.accounts = Accounts(cloud.project)
        self.operations = Operations(site.task_seconds)
        self._lock = threading.Lock()
        self._waits = itertools.count(1)
        self._ca_path = site.authority.path
        self.server = site.listen("gce", self._recognise)
        self.key_path = site.directory / "gce-service-account.json"
        self.key_path.write_text(json.dumps(self.accounts.key_file(f"{self.server.url}/token")))

    def environment(self) -> dict[str, str]:
        return {
            "GCP_PROJECT": self.cloud.project,
            "GCP_ZONE": self.cloud.zones[0],
            "GCP_AUTH_KIND": "serviceaccount",
            "GCP_SERVICE_ACCOUNT_FILE": str(self.key_path),
            "GCP_API_ENDPOINT": self.server.url,
            "GCP_CA_PATH": str(self._ca_path),
        }

    def snapshot(self) -> dict[str, Any]:
        self.settle()
        return {
            "vms": {path: _instance_facts(instance) for path, instance in self.cloud.instances.items()},
            "disks": {path: _disk_facts(disk) for path, disk in self.cloud.disks.items()},
            "policies": {path: policy.domains for path, policy in self.cloud.policies.items()},
        }

    def disk_contents(self) -> dict[str, str]:
        self.settle()
        return {path: f"data-{disk.id}" for path, disk in self.cloud.disks.items()}

    def open_sessions(self) -> int:
        """A bearer token is not a session: it only expires."""
        return 0

    def settle(self) -> None:
        self._run_until(lambda: False, float("inf"))

    def _run_until(self, reached: Callable[[], bool], deadline: float) -> None:
        while True:
            with self._lock:
                self.operations.advance()
                due = self.operations.next_due()
            if due is None or reached() or time.monotonic() >= deadline:
                return
            time.sleep(max(0, min(due, deadline) - time.monotonic()))

    def _recognise(self, request: Request) -> Call:
        refuse = bad_request("The lab was told to refuse this write.").response
        if (request.method, request.path) == ("POST", "/token"):
            return Call("token", False, lambda: self.accounts.exchange(request.body), refuse)
        route = next((r for r in ROUTES if r.method == request.method and r.pattern.fullmatch(request.path)), None)
        if route is None:
            unknown = ApiError(404, "notFound", f"The lab does not know {request.method} {request.path}.")
            return Call("unknown", request.method != "GET", unknown.response, refuse)
        return Call(route.name, route.write, lambda: self._answer(route, request), refuse)

    def _answer(self, route: Route, request: Request) -> Response:
        try:
            self.accounts.check(request.headers.get("Authorization", ""))
            asked = self._admit(route, request)
            if route.handler is None:
                return reply(self._operation(asked, wait=route.method == "POST").json(asked.version))
            with self._lock:
                self.operations.advance()
                return reply(self._carry_out(route, route.handler, asked))
        except ApiError as error:
            return error.response()

    def _admit(self, route: Route, request: Request) -> Asked:
        version, path = route.pattern.findall(request.path)[0]
        _, project, kind, place = path.split("/")[:4]
        cloud = self.cloud
        if project != cloud.project and not route.name.startswith("images."):
            raise not_found(f"projects/{project}")
        if route.permission in cloud.denied_permissions:
            raise ApiError(403, "forbidden", f"Required '{route.permission}' permission for '{path}'")
        places = {"zones": cloud.zones, "regions": [region_of(zone) for zone in cloud.zones]}
        if place not in places.get(kind, [place]):  # 400, not 404 (observed)
            raise invalid(kind[:-1], place, f"Unknown {kind[:-1]}.")
        known = {*route.parameters, *_ANY_CALL_TAKES, *(["requestId"] if route.write else [])}
        if unknown := sorted(request.query.keys() - known):
            raise bad_request(f"The lab does not model the parameter '{unknown[0]}' of {route.name}.")
        return Asked(cloud, version, path, request.query, _json_object(request.body))

    def _carry_out(self, route: Route, handler: Callable[[Asked], Json | Work], asked: Asked) -> Json:
        call, request_id = f"{route.name} {asked.path}", asked.query.get("requestId")
        if earlier := self.operations.replay(call, request_id):
            return earlier.json(asked.version)
        if route.write:
            self.operations.check_room(asked.path)
        outcome = handler(asked)
        if isinstance(outcome, Work):
            return self.operations.begin(call, route.name.partition(".")[2], outcome, request_id).json(asked.version)
        return outcome

    def _operation(self, asked: Asked, wait: bool) -> Operation:
        operation = find(self.operations.by_path, asked.path)
        patient = wait and next(self._waits) % 5 != 0  # discovery: a wait may return unfinished, even at once
        self._run_until(lambda: operation.done, time.monotonic() + WAIT_SECONDS * patient)
        return operation


def _json_object(body: bytes) -> Json:
    try:
        parsed = json.loads(body or b"{}")
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise ApiError(400, "parseError", "Invalid JSON payload received.")
    return parsed


def _instance_facts(instance: Instance) -> Json:
    return {
        "status": instance.status,
        "machine_type": instance.machine.name,
        "protected": instance.protected,
        "labels": dict(instance.labels.values),
        "metadata": dict(instance.metadata.values),
        "networks": [interface.subnetwork for interface in instance.interfaces],
        "policy": instance.policy.name if instance.policy else None,
        "disks": [vars(held) | {"disk": held.disk.path if held.disk else None} for held in instance.attachments],
    }


def _disk_facts(disk: Disk) -> Json:
    facts = vars(disk) | {"labels": dict(disk.labels.values), "replica_zones": sorted(disk.replica_zones)}
    return {key: value for key, value in facts.items() if key not in ("id", "path")}
