"""A simulated VMware Cloud Director 10.4 to 10.6: one organization, through the XML API."""

from collections.abc import Mapping
from typing import Any

from ..service import Service, Site
from .service import CloudDirector


def start(site: Site, section: Mapping[str, Any]) -> Service:
    return CloudDirector(site, section)
