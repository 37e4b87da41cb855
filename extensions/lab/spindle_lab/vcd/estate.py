"""The `vcd` section of an estate."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from ..estate import EstateError, validated
from ..keys import MAPPING, REQUIRED, choice, entries, flag, names, number, text
from . import drives, vapps
from .documents import section
from .faults import Fault
from .markup import node
from .state import (
    ADAPTER_OF_BUS_TYPE,
    Catalog,
    Cloud,
    Drive,
    Entity,
    NamedDisk,
    Network,
    Nic,
    Org,
    Profile,
    Template,
    TemplateVm,
    Vapp,
    Vdc,
    Vm,
)

T = TypeVar("T", bound=Entity)
_BUS_TYPES = {adapter: bus_type for bus_type, adapter in ADAPTER_OF_BUS_TYPE.items()}
_ADAPTERS = {"scsi": "5", "ide": "1", "sata": "6", "nvme": "7"}


SPEC = {
    "org": text("org1"),
    "user": text("lab-user"),
    "password": text("lab-vcd-password"),
    "api_token": text("lab-vcd-api-token"),
    "api_versions": names(["36.0", "37.0", "37.0.0-alpha", "37.2", "38.0", "38.1", "39.0", "39.1"]),
    "public_host": text("127.0.0.1"),
    "denied_rights": names([]),
    "hosts": number(3),
    "vdcs": entries(
        [{"name": "vdc1"}],
        name=REQUIRED,
        fast_provisioning=flag(),
        networks=names(["net1", "net2"]),
        storage_profiles=names(["standard", "gold"]),
    ),
    "templates": entries(
        [{"name": "linux"}],
        name=REQUIRED,
        catalog=text("catalog1"),
        cpus=number(2),
        memory_mb=number(2048),
        hot_add=flag(),
        tools=flag(True),
        disks=entries([{"slot": "scsi0:0", "size_mb": 10240}], slot=REQUIRED, size_mb=number(1024)),
        properties=MAPPING,
        metadata=MAPPING,
    ),
    "vms": entries(
        [],
        name=REQUIRED,
        vapp=text(),
        vdc=text(),
        template=text(),
        power=choice("off", "on", "halted", "suspended"),
        snapshot=flag(),
        ignores_shutdown=flag(),
        disks=entries([], slot=REQUIRED, size_mb=number(1024)),
    ),
    "disks": entries(
        [],
        name=REQUIRED,
        vdc=text(),
        size_mb=number(1024),
        sharing_type=choice("None", "DiskSharing", "ControllerSharing"),
        slot=text("scsi1:0"),
        vms=names([]),
    ),
}


def checked(estate: Mapping[str, Any]) -> dict[str, Any]:
    settings = validated("the vcd section", dict(estate), SPEC)
    if not settings["vdcs"] or not all(vdc["storage_profiles"] for vdc in settings["vdcs"]):
        raise EstateError("in the vcd section: there must be a VDC, and each needs a storage profile")
    return settings


def populate(cloud: Cloud, settings: Mapping[str, Any], extra_vms: int) -> None:
    cloud.add(Org(name=settings["org"]))
    for entry in settings["vdcs"]:
        _add_vdc(cloud, entry)
    for entry in settings["templates"]:
        _add_template(cloud, entry)
    plain = checked({"vms": [{"name": "extra"}]})["vms"][0] if extra_vms else {}
    for entry in settings["vms"] + [plain | {"name": f"extra-{serial:05}"} for serial in range(extra_vms)]:
        _add_vm(cloud, entry)
    for entry in settings["disks"]:
        _add_disk(cloud, entry)


def _find(cloud: Cloud, kind: type[T], name: str | None) -> T:
    """The one of that name, or the first."""
    for entity in cloud.all(kind):
        if name in (None, entity.name):
            return entity
    raise EstateError(f"in the vcd section: there is no {kind.KIND} {name or 'at all'}")


def _drive(slot: str, size_mb: int, content: str = "") -> Drive:
    parts = re.fullmatch(r"(scsi|ide|sata|nvme)(\d+):(\d+)", slot.strip().lower())
    if not parts:
        raise EstateError(f"in the vcd section: {slot} is not a slot such as scsi0:1")
    return Drive(_ADAPTERS[parts[1]], int(parts[2]), int(parts[3]), size_mb, content=content)


def _laid_out(name: str, layout: list[Drive]) -> list[Drive]:
    try:
        drives.check_layout(layout)
    except Fault as fault:
        raise EstateError(f"in the vcd section, on {name}: {fault.message}") from fault
    return layout


def _add_vdc(cloud: Cloud, entry: Mapping[str, Any]) -> None:
    vdc = cloud.add(Vdc(name=entry["name"], fast_provisioning=entry["fast_provisioning"]))
    for position, name in enumerate(entry["storage_profiles"]):
        cloud.add(Profile(name=name, vdc=vdc, default=position == 0))
    for name in entry["networks"]:
        cloud.add(Network(name=name, vdc=vdc, prefix=f"10.0.{len(cloud.all(Network)) + 1}."))


def _add_template(cloud: Cloud, entry: Mapping[str, Any]) -> None:
    if all(catalog.name != entry["catalog"] for catalog in cloud.all(Catalog)):
        cloud.add(Catalog(name=entry["catalog"]))
    catalog = cloud.named(Catalog, entry["catalog"])
    template = cloud.add(Template(name=entry["name"], catalog=catalog, vdc=cloud.all(Vdc)[0]))
    vm = cloud.add(TemplateVm(name=entry["name"], template=template, computer_name="template", nics=[Nic(0)]))
    vars(vm).update({key: entry[key] for key in ("cpus", "memory_mb", "hot_add", "tools", "metadata")})
    vm.drives = _laid_out(vm.name, [_drive(**disk) for disk in entry["disks"]])
    properties = [
        node("ovf:Property", **{"ovf:key": key, "ovf:type": "string", "ovf:userConfigurable": True, "ovf:value": value})
        for key, value in entry["properties"].items()
    ]
    vm.product_sections = [section("ovf:ProductSection", *properties)] if properties else []


def _add_vm(cloud: Cloud, entry: Mapping[str, Any]) -> None:
    vdc, name = _find(cloud, Vdc, entry["vdc"]), entry["name"]
    known = [vapp for vapp in cloud.all(Vapp) if (vapp.name, vapp.vdc) == (entry["vapp"], vdc)] if entry["vapp"] else []
    vapp = known[0] if known else Vapp(name=entry["vapp"] or f"{name}-{cloud.new_id()}", vdc=vdc)
    if not known:
        cloud.add(vapp).hidden = not entry["vapp"]
    vm = cloud.add(vapps.copy_of(cloud, _find(cloud, TemplateVm, entry["template"]), vapp, name))
    vm.power, vm.snapshot, vm.ignores_shutdown = entry["power"], entry["snapshot"], entry["ignores_shutdown"]
    vm.drives = _laid_out(name, vm.drives + [_drive(**disk, content=cloud.new_id()) for disk in entry["disks"]])


def _add_disk(cloud: Cloud, entry: Mapping[str, Any]) -> None:
    if len(entry["vms"]) > 1 and entry["sharing_type"] == "None":
        raise EstateError(f"in the vcd section: disk {entry['name']} has several VMs, so it needs a sharing_type")
    vdc, place = _find(cloud, Vdc, entry["vdc"]), _drive(entry["slot"], 0)
    disk = NamedDisk(
        name=entry["name"],
        vdc=vdc,
        size_mb=entry["size_mb"],
        bus_type=_BUS_TYPES[place.adapter],
        sharing_type=entry["sharing_type"],
        profile=cloud.default_profile(vdc),
    )
    cloud.add(disk)
    for vm in (_find(cloud, Vm, name) for name in entry["vms"]):
        vm.drives = _laid_out(vm.name, [*vm.drives, Drive(place.adapter, place.bus, place.unit, named=disk)])
