"""A missing VM as its template would make it."""

import re
from dataclasses import replace

from .._model.errors import Refused, listing, unknown
from .._model.state import Attachment, Blueprint, Nic, Power, Vm
from .._model.wishes import VmWish
from . import hardware, lookup, networks, properties
from .api import Api
from .errors import ApiError
from .facts import Recipe, VdcFacts, VmFacts
from .markup import UUID, Element, child, children, text, uuid_in
from .names import like, matching, same, spelled

NAME_AT_MOST = 128
_URN_PATHS = {"vapptemplate": "vAppTemplate/vappTemplate-", "vm": "vAppTemplate/vm-", "catalogitem": "catalogItem/"}
_HOST_NAME = re.compile(r"(?!\d+$)[a-z0-9]([a-z0-9-]*[a-z0-9])?", re.IGNORECASE | re.ASCII)


def from_template(api: Api, vdc: VdcFacts, wish: VmWish) -> Blueprint:
    if not (template := wish.creation.get("template")):
        raise Refused(f"There is no VM '{wish.key}'. Give a 'template' to create it from.")
    catalog = wish.creation.get("catalog")
    source = api.remembered("vAppTemplate", f"{catalog}/{template}", lambda: _source(api, template, catalog))
    vm = replace(hardware.machine(wish.key, source), properties=properties.values(source))
    windows = text(source, "VmSpecSection/OsType").lower().startswith("win")
    return blueprint(api, vdc, wish, vm, f"from template {template}", source.get("href"), windows)


def _source(api: Api, template: str, catalog: str | None) -> Element:
    """The one VM in the template."""
    urn = re.fullmatch(rf"urn:vcloud:({'|'.join(_URN_PATHS)}):({UUID})", template.lower())
    try:
        document = api.read(f"/api/{_URN_PATHS[urn[1]]}{urn[2]}" if urn else _by_name(api, template, catalog))
    except ApiError as error:
        raise Refused(f"The template {template} cannot be read. {error}") from error
    if urn and urn[1] == "vm":
        return document
    if (entity := child(document, "Entity")) is not None:
        document = api.read(entity.get("href"))
    vms = children(document, "Children/Vm")
    if not vms or document.get("status") != "8":
        raise Refused(f"The template {template} is not ready, or holds no VM. Look at it in its catalog.")
    if len(vms) > 1:
        choices = listing(f"{each.get('id')} ({each.get('name')})" for each in vms)
        raise Refused(f"The template {template} holds {len(vms)} VMs. Give one of them as 'template': {choices}.")
    return api.read(vms[0].get("href"))


def _by_name(api: Api, name: str, catalog: str | None) -> str:
    rows = api.query("vAppTemplate", f"name=={like(name)}")
    found = matching(name, (row for row in rows if not catalog or same(row.get("catalogName", ""), catalog)))
    if not found:
        known = [row for row in api.query("vAppTemplate") if not catalog or same(row.get("catalogName", ""), catalog)]
        raise unknown(f"template in {catalog} called" if catalog else "template", name, (row["name"] for row in known))
    if len(found) > 1:
        places = listing(f"urn:vcloud:vapptemplate:{uuid_in(row['href'])} in {row.get('catalogName')}" for row in found)
        raise Refused(f"{len(found)} templates are called '{name}': {places}. Give 'catalog', or the URN.")
    return found[0]["href"]


def blueprint(api: Api, vdc: VdcFacts, wish: VmWish, vm: Vm, origin: str, source: str, windows: bool) -> Blueprint:
    """`vm` is the hardware as the template or the package has it."""
    name, profile = wish.name, wish.creation.get("storage_profile")
    if not name or wish.uuid:
        raise Refused(f"There is no VM '{wish.uuid}'. A new VM needs a 'name', and gets its id from Cloud Director.")
    if any(len(each) > NAME_AT_MOST or not each.isprintable() for each in (name, wish.vapp or "")):
        raise Refused(f"The name of a VM or a vApp is one line of at most {NAME_AT_MOST} characters.")
    vapp = api.remembered("vApp", wish.vapp, lambda: lookup.vapp_href(api, str(wish.vapp))) if wish.vapp else None
    vapp_networks = networks.of_vapp(api, vapp) if vapp else ()
    fast, consolidate = _fast_provisioning(api), bool(wish.creation.get("consolidate_disks"))
    recipe = Recipe(
        source_href=source,
        vapp=wish.vapp,
        storage_profile=profile and spelled("storage profile", profile, vdc.storage_profiles),
        computer_name=_computer_name(wish, most=15 if windows else 63),
        customize="computer_name" in wish.creation or any(n.mode in ("pool", "static") for n in wish.networks or ()),
        must_grow=not consolidate and any(_grows(wish, each) for each in vm.attachments),
    )
    facts = VmFacts(
        media_slots=vm.facts.media_slots,
        vapp_networks=vapp_networks,
        owes_consolidation=consolidate and fast is not False,
        recipe=recipe,
    )
    disks = tuple(_unmade(each, recipe, resizable=consolidate or not fast) for each in vm.attachments)
    nics = networks.as_stated(_nics(wish, vm.nics, [*vdc.networks, *vapp_networks]), wish.networks or ())
    made = replace(vm, name=name, id=None, power=Power.OFF, attachments=disks, nics=nics, facts=facts)
    return Blueprint(made, f"{origin} in vApp {wish.vapp}" if wish.vapp else origin)


def _unmade(held: Attachment, recipe: Recipe, resizable: bool) -> Attachment:
    disk = replace(held.disk, source=None, facts=replace(held.disk.facts, resizable=resizable))
    return replace(held, disk=disk, storage_policy=recipe.storage_profile)


def _grows(wish: VmWish, held: Attachment) -> bool:
    meant = (each for each in wish.disks if each.slot == held.slot or (each.name and held.is_called(each.name)))
    return any((each.size_bytes or 0) > (held.disk.size_bytes or 0) for each in meant)


def _nics(wish: VmWish, inherited: tuple[Nic, ...], known: list[str]) -> tuple[Nic, ...]:
    """An adapter of the template stays unplugged if its network is not here, and never keeps its address."""
    stated = [
        replace(nic, device_type=nic.device_type or (inherited[at].device_type if at < len(inherited) else "vmxnet3"))
        for at, nic in enumerate(wish.networks or ())
    ]
    rest = [
        replace(nic, network=nic.network if nic.network in known else None, mode=None if nic.ip else nic.mode)
        for nic in inherited[len(stated) :]
    ]
    return tuple(networks.completed(nic, dict.fromkeys(known)) for nic in stated + rest)


def _computer_name(wish: VmWish, most: int) -> str:
    if stated := wish.creation.get("computer_name"):
        if not _HOST_NAME.fullmatch(stated) or len(stated) > most:
            raise Refused(f"'computer_name' takes up to {most} letters, digits and inner hyphens, not '{stated}'.")
        return str(stated)
    derived = re.sub("[^A-Za-z0-9]+", "-", str(wish.name))[:most].strip("-")
    return derived if _HOST_NAME.fullmatch(derived) else f"vm-{derived}"[:most].strip("-")


def _fast_provisioning(api: Api) -> bool | None:
    """None if this login may not see the VDC's administrative view, which alone tells."""

    def fetch() -> bool | None:
        try:
            view = api.session.get(api.vdc_href.replace("/api/", "/api/admin/"))
        except ApiError as error:
            if error.status != 403:
                raise
            return None
        return {"true": True, "false": False}.get(text(view, "UsesFastProvisioning"))

    return api.remembered(api.vdc_href, "fast provisioning", fetch)
