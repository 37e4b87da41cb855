"""Starts the services, and shows their state to tests."""

import re
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..service import Site
from . import attachments, catalog, estate, groups, servers, volumes
from .gateway import UUID, Gateway
from .state import Json, Server, Volume

# Fixed paths such as cloudservers/flavors come before cloudservers/{id}.
SERVICES = {
    "ecs": [*catalog.ECS, *groups.ROUTES, *servers.ROUTES, *attachments.ROUTES],
    "evs": [*catalog.EVS, *volumes.ROUTES],
    "ims": catalog.IMS,
    "vpc": catalog.VPC,
    "iam": catalog.IAM,
}


class Simulation:
    def __init__(self, site: Site, section: Mapping[str, Any]) -> None:
        self.region = estate.build(section, site.task_seconds, site.extra_vms)
        self.gateway = Gateway(self.region)
        self._ca_path = site.authority.path
        identity = site.authority.issue("huawei")
        self.endpoints = {
            name: site.listen("huawei", partial(self.gateway.route, name, routes), identity).url
            for name, routes in SERVICES.items()
        }

    def environment(self) -> dict[str, str]:
        settings = self.region.settings
        return {
            "HW_ACCESS_KEY": settings["access_key"],
            "HW_SECRET_KEY": settings["secret_key"],
            "HW_REGION_NAME": settings["region"],
            "HW_AVAILABILITY_ZONE": settings["zones"][0],
            "HW_CA_PATH": str(self._ca_path),
            # Empty means unset, and hides what the caller's shell holds for a real account.
            "HW_SECURITY_TOKEN": settings["security_token"] or "",
            "HW_PROJECT_ID": "",
            "HW_PROJECT_NAME": "",
            **{f"HW_{name.upper()}_ENDPOINT": url for name, url in self.endpoints.items()},
        }

    def snapshot(self) -> dict[str, Any]:
        with self.gateway.lock:
            self.region.jobs.advance()
            region = self.region
            live = [server for server in region.servers.values() if server.status != "DELETED"]
            rules = [
                {"name": group.name, "members": sorted(region.servers[each].name for each in group.members)}
                for group in region.groups.values()
            ]
            return {
                "servers": sorted(map(self._server, live), key=repr),
                "volumes": sorted(map(self._volume, region.volumes.values()), key=repr),
                "groups": sorted(rules, key=repr),
            }

    def _server(self, server: Server) -> Json:
        held = sorted(server.attachments, key=lambda each: (each.volume.scsi, each.position))
        return {
            "name": server.name,
            "zone": server.zone,
            "status": server.status,
            "flavor": server.flavor["name"],
            "subnets": [subnet["name"] for subnet in server.subnets],
            "metadata": self._without_ids(server.metadata),
            "disks": [
                {"volume": each.volume.name, "device": each.device, "delete_on_termination": each.delete_on_termination}
                for each in held
            ],
        }

    def _volume(self, volume: Volume) -> Json:
        return {
            "name": volume.name,
            "zone": volume.zone,
            "size_gb": volume.size_gb,
            "type": volume.type,
            "shared": volume.shared,
            "metadata": self._without_ids(volume.metadata),
        }

    def _without_ids(self, metadata: dict[str, str]) -> dict[str, str]:
        def name(match: re.Match[str]) -> str:
            known = self.region.servers.get(match[0]) or self.region.volumes.get(match[0])
            return f"<{known.name}>" if known else "<gone>"

        return dict(sorted((UUID.sub(name, key), UUID.sub(name, value)) for key, value in metadata.items()))

    def disk_contents(self) -> dict[str, str]:
        with self.gateway.lock:
            self.region.jobs.advance()
            return {volume.id: f"data of {volume.id}" for volume in self.region.volumes.values()}

    def open_sessions(self) -> int:
        """Requests are signed one by one, so there are none."""
        return 0

    def settle(self) -> None:
        while self.region.jobs.running:
            time.sleep(self.region.jobs.seconds_left())
            with self.gateway.lock:
                self.region.jobs.advance()


def start(site: Site, section: Mapping[str, Any]) -> Simulation:
    return Simulation(site, section)
