"""What a region offers: flavors, images, subnets, security groups and volume types. Each is read once."""

from collections.abc import Sequence
from functools import cache

from .._model.errors import Refused, listing, unknown
from .client import Client, Json
from .inventory import SERVERS


def _one(what: str, stated: str, offered: Sequence[Json]) -> Json:
    """By id or name; another letter case serves if nothing matches exactly."""
    exact = [each for each in offered if stated in (each["id"], each["name"])]
    found = exact or [each for each in offered if stated.lower() in (each["id"].lower(), each["name"].lower())]
    if not found:
        raise unknown(what, stated, {each["name"] for each in offered})
    if len(found) > 1:
        raise Refused(f"More than one {what} is called '{stated}'. Give its id: {listing(e['id'] for e in found)}.")
    return found[0]


class Catalog:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._entries = cache(client.entries)
        self._pages = cache(client.pages)

    def flavor(self, stated: str, zone: str) -> Json:
        flavors = self._entries("list flavors", "ecs", f"{SERVERS}/flavors", "flavors", availability_zone=zone)
        if not flavors:
            raise Refused(f"The availability zone '{zone}' offers no flavors. Check 'zone' and 'region'.")
        return _one(f"machine type in {zone}", stated, flavors)

    def resize_targets(self, server_id: str) -> frozenset[str]:
        path = f"{SERVERS}/resize_flavors"
        flavors = self._entries("list target flavors", "ecs", path, "flavors", instance_uuid=server_id)
        return frozenset(each["id"] for each in flavors)

    def image(self, stated: str) -> Json:
        """The whole list is long, so it is the last resort."""
        for query in ({"name": stated}, {"id": stated.lower()}):
            images = self._pages("ims", "/v2/cloudimages", "images", **query)
            if any(stated == each["name"] or stated.lower() == each["id"] for each in images):
                return _one("image", stated, images)
        return _one("image", stated, self._pages("ims", "/v2/cloudimages", "images"))

    def subnets(self) -> list[Json]:
        return self._pages("vpc", "/v1/{project}/subnets", "subnets")

    def subnet(self, stated: str) -> Json:
        return _one("subnet", stated, self.subnets())

    def security_group(self, stated: str) -> Json:
        return _one("security group", stated, self._pages("vpc", "/v1/{project}/security-groups", "security_groups"))

    def volume_types(self, zone: str) -> frozenset[str]:
        """Those on sale in the zone (the SDK's VolumeTypeExtraSpecs)."""
        on_sale = set()
        for each in self._entries("list volume types", "evs", "/v2/{project}/types", "volume_types"):
            specs = each.get("extra_specs") or {}
            offered = (specs.get("RESKEY:availability_zones") or zone).split(",")
            sold_out = (specs.get("os-vendor-extended:sold_out_availability_zones") or "").split(",")
            if zone in offered and zone not in sold_out:
                on_sale.add(each["name"])
        return frozenset(on_sale)
