"""The calls that the lab knows, named as in the discovery document, with the permission that each needs."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from . import attachments, creation, disks, instances, lookups, policies
from .asked import Asked, Work
from .errors import Json

_ZONE, _REGION = "zones/[^/]+", "regions/[^/]+"
_PAGING = ("filter", "maxResults", "pageToken")


@dataclass(frozen=True)
class Route:
    name: str
    method: str
    pattern: re.Pattern[str]
    permission: str
    parameters: tuple[str, ...]
    handler: Callable[[Asked], Json | Work] | None  # None: an operation, which the service itself answers for

    @property
    def write(self) -> bool:
        return self.method != "GET" and self.handler is not None


def _route(
    name: str,
    method: str,
    path: str,
    handler: Callable[[Asked], Json | Work] | None,
    *parameters: str,
    permission: str = "",
) -> Route:
    """A `:` in the path parts the resource from the verb."""
    resource, _, verb = path.partition(":")
    pattern = re.compile(rf"/compute/(v1|beta)/(projects/[^/]+/{resource}){verb and '/' + verb}")
    needs = permission or name.replace("regionDisks", "disks").replace("insert", "create")
    return Route(name, method, pattern, f"compute.{needs}", parameters, handler)


def _verb(verb: str, handler: Callable[[Asked], Work], *parameters: str) -> Route:
    return _route(f"instances.{verb}", "POST", f"{_ZONE}/instances/[^/]+:{verb}", handler, *parameters)


def _scoped(collection: str, operations: str, scope: str) -> list[Route]:
    disk = f"{scope}/disks/[^/]+"
    return [
        _route(f"{collection}.get", "GET", disk, disks.get),
        _route(f"{collection}.list", "GET", f"{scope}/disks", disks.list_, *_PAGING),
        _route(f"{collection}.insert", "POST", f"{scope}/disks", disks.insert),
        _route(f"{collection}.delete", "DELETE", disk, disks.delete),
        _route(f"{collection}.update", "PATCH", disk, disks.update, "paths", "updateMask"),
        _route(f"{collection}.resize", "POST", f"{disk}:resize", disks.resize),
        _route(f"{collection}.setLabels", "POST", f"{disk}:setLabels", disks.set_labels),
        _route(f"{operations}.get", "GET", f"{scope}/operations/[^/]+", None),
        _route(f"{operations}.wait", "POST", f"{scope}/operations/[^/]+:wait", None, permission=f"{operations}.get"),
    ]


ROUTES = [
    *_scoped("disks", "zoneOperations", _ZONE),
    *_scoped("regionDisks", "regionOperations", _REGION),
    _route("instances.get", "GET", f"{_ZONE}/instances/[^/]+", instances.get),
    _route("instances.list", "GET", f"{_ZONE}/instances", instances.list_, *_PAGING),
    _route(
        "instances.aggregatedList",
        "GET",
        "aggregated/instances",
        instances.aggregated,
        *_PAGING,
        "returnPartialSuccess",
        permission="instances.list",
    ),
    _route("instances.insert", "POST", f"{_ZONE}/instances", creation.insert),
    _route("instances.delete", "DELETE", f"{_ZONE}/instances/[^/]+", instances.delete, "noGracefulShutdown"),
    _verb("start", instances.start),
    _verb("resume", instances.resume),
    _verb("stop", instances.stop, "discardLocalSsd", "noGracefulShutdown"),
    _verb("setMachineType", instances.set_machine_type),
    _verb("setDeletionProtection", instances.set_deletion_protection, "deletionProtection"),
    _verb("setLabels", instances.set_labels),
    _verb("setMetadata", instances.set_metadata),
    _verb("attachDisk", attachments.attach, "forceAttach"),
    _verb("detachDisk", attachments.detach, "deviceName"),
    _verb("setDiskAutoDelete", attachments.set_auto_delete, "deviceName", "autoDelete"),
    _verb("addResourcePolicies", policies.add),
    _verb("removeResourcePolicies", policies.remove),
    _route("resourcePolicies.get", "GET", f"{_REGION}/resourcePolicies/[^/]+", policies.get),
    _route("resourcePolicies.list", "GET", f"{_REGION}/resourcePolicies", policies.list_, *_PAGING),
    _route("resourcePolicies.insert", "POST", f"{_REGION}/resourcePolicies", policies.insert),
    _route("resourcePolicies.delete", "DELETE", f"{_REGION}/resourcePolicies/[^/]+", policies.delete),
    _route("zones.get", "GET", _ZONE, lookups.zone),
    _route("machineTypes.get", "GET", f"{_ZONE}/machineTypes/[^/]+", lookups.machine),
    _route("images.get", "GET", "global/images/[^/]+", lookups.image),
    _route("images.getFromFamily", "GET", "global/images/family/[^/]+", lookups.image),
    _route("networks.get", "GET", "global/networks/[^/]+", lookups.network),
    _route("subnetworks.get", "GET", f"{_REGION}/subnetworks/[^/]+", lookups.subnetwork),
]
