"""Reading named (independent) disks."""

import re
from dataclasses import dataclass

from .._model.errors import Refused, listing
from .._model.sizes import MIB
from .._model.slots import Slot, looks_like_slot
from .._model.state import Attachment, Disk, Sharing
from . import records
from .api import Api
from .errors import ApiError
from .facts import ADAPTERS, NAMED, SHARING_TYPES, DiskFacts
from .markup import UUID, Element, child, children, text, uuid_in
from .names import Row, like, matching, same
from .records import Claim, Claims


@dataclass(frozen=True)
class NamedDisk:
    disk: Disk
    claims: Claims

    def held_by(self, vm_id: str, slot: Slot | None = None) -> Attachment:
        claim, facts = self.claims.get(records.owner(vm_id), Claim(None)), self.disk.facts
        return Attachment(
            self.disk,
            name=claim.name,
            slot=slot or claim.slot,
            sharing=facts.sharing,
            auto_delete=claim.auto_delete,
            storage_policy=facts.storage_profile,
        )


def inventory(api: Api) -> dict[str, Row]:
    """The VDC's named disks, by id. A query, unlike a read, tells a missing disk from a forbidden one."""
    return api.remembered("disk", "all", lambda: {uuid_in(row["href"]): row for row in _rows(api)})


def _rows(api: Api, *conditions: str) -> list[Row]:
    return api.query("disk", f"vdc==urn:vcloud:vdc:{uuid_in(api.vdc_href)}", *conditions)


def claiming(api: Api, name: str, owners: set[str]) -> set[str]:
    """The ids of the disks that were made for any of these VMs under that name, and still have it. Read afresh."""
    found = set()
    for row in _rows(api, *([f"name==*-{name}"] if "*" not in like(name) else [])):
        if any(owner in row.get("description", "") for owner in owners):
            try:
                claims = claims_on(api, api.session.get(row["href"]))
            except ApiError as error:
                if error.status != 403 or any(each["href"] == row["href"] for each in _rows(api)):
                    raise
                continue
            if any(same(claim.name or "", name) for owner, claim in claims.items() if owner in owners):
                found.add(uuid_in(row["href"]))
    return found


def made_for(api: Api, vm_id: str) -> list[str]:
    """The ids of the disks whose description names this VM."""

    def index() -> dict[str, list[str]]:
        disks: dict[str, list[str]] = {}
        for disk_id, row in inventory(api).items():
            # Not decoded here: a damaged record must stop the tasks of its own VMs only.
            for owner in re.findall(r'"([0-9a-f]{12})"', records.in_description(row.get("description", ""))):
                disks.setdefault(owner, []).append(disk_id)
        return disks

    return api.remembered("disk", "owners", index).get(records.owner(vm_id), [])


def claims_on(api: Api, document: Element) -> dict[str, Claim]:
    """Metadata overrides the description, which can change only while the disk is loose."""
    stored = records.fetch(api, document.get("href"), records.CLAIMS)
    return records.decode_claims(stored or records.in_description(text(document, "Description")), document.get("name"))


def at(api: Api, href: str) -> NamedDisk:
    def fetch() -> NamedDisk:
        document = api.idle(href)
        return NamedDisk(_disk(document), claims_on(api, document))

    return api.remembered(href, "disk", fetch)


def by_id(api: Api, reference: str) -> NamedDisk | None:
    row = inventory(api).get(uuid_in(reference))
    try:
        return at(api, row["href"]) if row else None
    except ApiError as error:
        api.forget("disk")
        if error.status != 403 or uuid_in(reference) in inventory(api):
            raise
        return None


def by_reference(api: Api, reference: str) -> Disk | None:
    """A disk by its URN, href or id, or by its name in Cloud Director."""
    rows = matching(reference, inventory(api).values())
    if len(rows) > 1:
        urns = listing(f"urn:vcloud:disk:{uuid_in(row['href'])} ({row.get('sizeMb')} MB)" for row in rows)
        raise Refused(f"{len(rows)} named disks are called '{reference}': {urns}. Give the URN as the source.")
    if not rows and "/" in reference and looks_like_slot(reference.rpartition("/")[2]):
        raise Refused(f"'{reference}' is an internal disk, which only its slot identifies. Give 'slot' instead.")
    is_id = re.fullmatch(rf"(urn:vcloud:disk:|https://.+/api/disk/)?{UUID}", reference.lower())
    found = by_id(api, rows[0]["href"] if rows else reference) if rows or is_id else None
    return found.disk if found else None


def holder_hrefs(api: Api, href: str) -> list[str]:
    return [each.get("href") for each in children(api.session.get(f"{href}/attachedVms"), "VmReference")]


def _disk(document: Element) -> Disk:
    kinds = (each for each in ADAPTERS if each.bus_type == document.get("busType"))
    adapter = next((each for each in kinds if each.bus == "ide" or each.sub_type == document.get("busSubType")), None)
    sharing = next((each for each, word in SHARING_TYPES.items() if word == document.get("sharingType")), Sharing.NONE)
    profile = child(document, "StorageProfile")
    facts = DiskFacts(adapter, sharing, document.get("href"), None if profile is None else profile.get("name"))
    urn = document.get("id")
    return Disk(urn, urn, NAMED, int(document.get("sizeMb")) * MIB, uuid=document.get("uuid"), facts=facts)
