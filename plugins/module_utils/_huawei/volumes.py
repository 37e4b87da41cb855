"""The project's volumes at one moment: which one a source means, and which keep a name for a server."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from .._model.errors import Refused, listing
from .._model.sizes import GIB
from .._model.state import Disk, Sharing
from .._model.wishes import DiskWish
from . import records
from .client import Json
from .facts import KIND, VolumeFacts, canonical_id
from .inventory import holder_ids
from .records import Claim


def own_metadata(volume: Json) -> dict[str, str]:
    return {key: str(text) for key, text in (volume.get("metadata") or {}).items() if key.startswith(records.PREFIX)}


class Volumes:
    def __init__(self, listed: Mapping[str, Json], server_exists: Callable[[str], bool]) -> None:
        self.listed = listed
        self.used: set[str] = set()  # those that the task has looked at
        self._server_exists = server_exists
        self._stated: dict[str, Sharing] = {}
        self._by_name: dict[str, list[Json]] = {}
        self._by_word: dict[str, dict[str, None]] = {}
        self._by_holder: dict[str, set[str]] = {}
        for volume in listed.values():
            self._by_name.setdefault((volume["name"] or "").casefold(), []).append(volume)
            for server_id in holder_ids(volume):
                self._by_holder.setdefault(server_id, set()).add(volume["id"])
            # Records are decoded only if they mention the server, so that a damaged one stops only its own tasks.
            for word in "".join(own_metadata(volume).values()).split('"'):
                self._by_word.setdefault(word, {})[volume["id"]] = None

    def held_by(self, server_id: str | None) -> set[str]:
        return self._by_holder.get(server_id or "", set())

    def meant(self, source: str, zones: Collection[str | None]) -> str | None:
        """The id of the volume with this id, or with this name in the stated zones (None: any).

        No namesake is preferred to another, or a second run of a destroying task would find the next best.
        """
        if (volume_id := canonical_id(source)) in self.listed:
            return volume_id
        named = self._by_name.get(source.casefold(), [])
        named = [each for each in named if None in zones or each["availability_zone"] in zones]
        if len(named) > 1:
            shown = listing(f"{each['id']} ({each['size']} GB in {each['availability_zone']})" for each in named)
            raise Refused(f"{len(named)} volumes are called {source}: {shown}. Give the id as 'source'.")
        return named[0]["id"] if named else None

    def believe(self, volume_id: str, wish: DiskWish) -> None:
        """A shared SCSI volume serves either kind of sharing. If it has no record, the task says which it is for."""
        if wish.sharing is Sharing.MULTI_WRITER:
            self._stated[volume_id] = wish.sharing

    def claims(self, volume_id: str) -> list[Claim]:
        return records.claims(own_metadata(self.listed[volume_id]), volume_id)

    def disk(self, volume_id: str) -> Disk | None:
        if not (volume := self.listed.get(volume_id)):
            return None
        self.used.add(volume_id)
        metadata = volume.get("metadata") or {}
        facts = VolumeFacts(
            volume["name"] or volume_id,
            volume["availability_zone"],
            scsi=str(metadata.get("hw:passthrough")).lower() == "true",
            multiattach=bool(volume["multiattach"]),
            prepaid=bool(metadata.get("orderID")),
            status=volume["status"],
            wwn=volume.get("wwn"),
            records=own_metadata(volume),
        )
        facts = replace(facts, sharing=self._sharing(volume_id, facts))
        return Disk(
            volume_id, volume_id, KIND, volume["size"] * GIB, volume["volume_type"], uuid=volume_id, facts=facts
        )

    def _sharing(self, volume_id: str, facts: VolumeFacts) -> Sharing:
        if not (facts.multiattach and facts.scsi):
            return Sharing.MULTI_WRITER if facts.multiattach else Sharing.NONE
        holders = holder_ids(self.listed[volume_id])
        claims = sorted(self.claims(volume_id), key=lambda each: each.owner not in holders)
        return claims[0].sharing if claims else self._stated.get(volume_id, Sharing.RESERVATIONS)

    def claimed_by(self, server_id: str | None, name: str) -> dict[str, Claim]:
        """By volume id: a server's own records, and those that a deleted server of its name has left."""
        tag = records.vm_tag(name)
        found = {}
        for volume_id in self._by_word.get(tag, {}) | self._by_word.get(server_id or tag, {}):
            claims = self.claims(volume_id)
            own = (each for each in claims if each.owner == server_id)
            left = (each for each in claims if each.vm == tag and not self._server_exists(each.owner))
            if claim := next(own, None) or next(left, None):
                found[volume_id] = claim
        return found
