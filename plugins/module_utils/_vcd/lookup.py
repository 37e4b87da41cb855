"""Finding VMs and vApps. Absence is decided by a query, because a read gives 403 for "gone" and "forbidden" alike."""

import re

from .._model.errors import Failed, Refused, listing
from .._model.wishes import VmWish
from .api import Api
from .errors import ApiError
from .hardware import POWER
from .markup import UUID, Element, link, uuid_in
from .names import Row, like, matching, same

_FAILED_CREATION, _UNRESOLVED = "-1", "0"


def vm_rows(api: Api, pattern: str = "*") -> list[Row]:
    """The VMs of templates would otherwise be among them."""
    conditions = ("isVAppTemplate==false", f"vdc=={api.vdc_href}", *([f"name=={pattern}"] if pattern != "*" else []))
    return api.query("vm", *conditions)


def _candidates(api: Api, wish: VmWish, in_bulk: bool) -> list[Row]:
    pattern = "*" if in_bulk or not wish.name else like(wish.name)

    def index() -> dict[str, list[Row]]:
        found: dict[str, list[Row]] = {}
        for row in vm_rows(api, pattern):
            for key in (row["name"].casefold(), uuid_in(row["href"])):
                found.setdefault(key, []).append(row)
        return found

    rows = api.remembered("vm", pattern, index).get(uuid_in(wish.uuid) if wish.uuid else wish.key.casefold(), [])
    rows = [row for row in rows if not wish.vapp or same(row["containerName"], wish.vapp)]
    return matching(wish.name, rows) if wish.name else rows


def vm_href(api: Api, wish: VmWish, in_bulk: bool = False) -> str | None:
    if wish.uuid and not re.fullmatch(rf"(urn:vcloud:vm:)?{UUID}", wish.uuid.lower()):
        raise Refused(f"'{wish.uuid}' is not the id of a Cloud Director VM. Write it like urn:vcloud:vm:<UUID>.")
    rows = _candidates(api, wish, in_bulk)
    if len(rows) > 1:
        places = listing(f"urn:vcloud:vm:{uuid_in(row['href'])} in {row['containerName']}" for row in rows)
        raise Refused(f"{len(rows)} VMs are called '{wish.name}': {places}. Give 'vapp' or 'uuid'.")
    return rows[0]["href"] if rows else None


def exists(api: Api, name: str) -> bool:
    """Whether a VM has that name at this moment."""
    return bool(matching(name, vm_rows(api, like(name))))


def vm_document(api: Api, wish: VmWish, in_bulk: bool = False) -> Element:
    """None if there is no such VM."""
    href = vm_href(api, wish, in_bulk)
    try:
        return api.remembered(href, "settled", lambda: _settled(api, href)) if href else None
    except ApiError as error:
        api.forget("vm")
        if error.status != 403 or vm_href(api, wish, in_bulk):
            raise
        return None


def _settled(api: Api, href: str) -> Element:
    document = api.idle(href)
    if document.get("status") == _UNRESOLVED:  # the task that makes a VM belongs to its vApp
        api.idle(link(document, "up", "vApp"))
        document = api.idle(href)
    if (status := document.get("status")) not in POWER:
        state = "was never completely made" if status in (_FAILED_CREATION, _UNRESOLVED) else f"has the status {status}"
        raise Failed(f"{document.get('name')} {state}. Repair or delete it in Cloud Director, then run the task again.")
    return document


def vapp_href(api: Api, name: str) -> str | None:
    rows = matching(name, api.query("vApp", f"vdc=={api.vdc_href}", f"name=={like(name)}"))
    if len(rows) > 1:
        raise Refused(f"{len(rows)} vApps are called '{name}': {listing(row['href'] for row in rows)}. Rename one.")
    return rows[0]["href"] if rows else None
