"""A missing server as it would be just after its creation."""

import re
from collections.abc import Sequence

from .._model.errors import Refused, listing
from .._model.sizes import GIB, MIB, format_size
from .._model.state import BOOT, Attachment, Blueprint, Disk, Nic, Power, Vm
from .._model.wishes import DiskWish, VmWish
from .catalog import Catalog
from .client import Json
from .facts import KIND, Recipe, ServerFacts, VolumeFacts
from .rules import DEFAULT_TYPE, check_volume_type

USER_DATA_BYTES = 32 * 1024
_NAME = re.compile(r"[A-Za-z0-9_.\u4e00-\u9fff-]{1,64}")


def blueprint(catalog: Catalog, wish: VmWish, default_zone: str | None) -> Blueprint:
    zone = wish.zone or default_zone
    _check_needs(wish, zone)
    flavor = catalog.flavor(str(wish.machine_type), str(zone))
    image = catalog.image(wish.creation["template"])
    subnets = _subnets(catalog, wish)
    security_groups = (catalog.security_group(each)["id"] for each in wish.creation.get("security_groups", ()) if each)
    recipe = Recipe(image["id"], subnets[0]["vpc_id"], tuple(each["id"] for each in subnets), tuple(security_groups))
    group = wish.creation.get("server_group")
    vm = Vm(
        wish.key,
        wish.key,
        None,
        Power.ON,  # the platform starts every new server
        cpus=int(flavor["vcpus"]),
        memory_bytes=int(flavor["ram"]) * MIB,
        machine_type=flavor["id"],
        attachments=(_boot_disk(catalog, wish, image, str(zone)),),
        nics=tuple(Nic(each.network) for each in wish.networks or ()),
        groups=frozenset([group] if group else ()),
        facts=ServerFacts(str(zone), recipe=recipe),
    )
    where = f"from image {image['name']} in {zone}, on {', '.join(each['name'] for each in subnets)}"
    return Blueprint(vm, where + (f", in server group {group}" if group else ""))


def _check_needs(wish: VmWish, zone: str | None) -> None:
    if wish.uuid:
        raise Refused(f"There is no server with the id {wish.uuid}. To create one, give a 'name' and no 'uuid'.")
    if not _NAME.fullmatch(wish.key):
        raise Refused(f"'{wish.key}' cannot be a server's name: use up to 64 letters, digits, '_', '-' and '.'.")
    needs = {"template": wish.creation.get("template"), "machine_type": wish.machine_type, "zone": zone}
    if missing := [f"'{option}'" for option, value in needs.items() if not value]:
        raise Refused(f"There is no VM '{wish.key}'. To create it, give {' and '.join(missing)}.")
    if len(wish.creation.get("user_data", "").encode()) > USER_DATA_BYTES:
        raise Refused(f"The 'user_data' of {wish.key} is larger than the 32 KB that Huawei Cloud takes.")


def _subnets(catalog: Catalog, wish: VmWish) -> Sequence[Json]:
    subnets = [catalog.subnet(str(nic.network)) for nic in wish.networks] if wish.networks else catalog.subnets()
    names = listing(each["name"] for each in subnets)
    if not wish.networks and len(subnets) != 1:
        raise Refused(f"Say in 'networks' which subnet {wish.key} is on. Choose from: {names}.")
    if len({each["vpc_id"] for each in subnets}) > 1:
        raise Refused(f"The subnets of {wish.key} must be in one VPC, but {names} are not.")
    return subnets


def _boot_disk(catalog: Catalog, wish: VmWish, image: Json, zone: str) -> Attachment:
    stated = next((each for each in wish.disks if each.name == BOOT), DiskWish())
    least_bytes = int(image["min_disk"]) * GIB
    if (stated.size_bytes or least_bytes) < least_bytes:
        raise Refused(f"The image {image['name']} needs a boot disk of {format_size(least_bytes)} or more.")
    volume_type = (stated.type or DEFAULT_TYPE).upper()
    check_volume_type(volume_type, zone, catalog.volume_types(zone))
    facts = VolumeFacts(f"{wish.key}-{BOOT}", zone)
    disk = Disk(f"new {wish.key}/{BOOT}", None, KIND, stated.size_bytes or least_bytes, volume_type, facts=facts)
    return Attachment(disk, name=BOOT, auto_delete=True)
