"""Finding a task's instances and every disk that may matter to it, once none of them is halfway through a change."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from .._model.errors import Failed, Refused, listing
from .._model.wishes import Request, VmWish
from .._waiting import polling
from . import records
from .client import Client, Json
from .facts import vm_facts
from .inventory import Inventory, by_scope
from .names import NAME, checked, is_name, leaf, own_disks_pattern, path_of, region_of, scope_of
from .translation import attached, metadata_of

_INSTANCE_IN_MOTION = {"PENDING", "PROVISIONING", "STAGING", "PENDING_STOP", "STOPPING", "SUSPENDING", "DEPROVISIONING"}
_DISK_IN_MOTION = {"CREATING", "RESTORING", "DELETING"}


@dataclass(frozen=True)
class Survey:
    paths: Mapping[str, str]  # by key: where each VM is or would be, if that is known
    instances: Mapping[str, Json]  # by key
    disks: Mapping[str, Json]  # by path
    meant: Mapping[str, str]  # the path of the disk that each reference means, if there is one


class Surveyor:
    def __init__(self, client: Client, default_zone: str | None) -> None:
        self._client = client
        self._inventory = Inventory(client)
        self._project = f"projects/{client.project}"
        self._default_zone = default_zone

    def survey(self, request: Request) -> Survey:
        """What an interrupted run began is left to end first, or a plan would rest on a passing state."""
        self._check_sources(request)
        attempts = polling("Compute Engine", self._client.timeout_seconds)
        next(attempts)
        while moving := _in_motion(survey := self._look(request)):
            try:
                next(attempts)
            except Failed as error:
                raise Failed(f"{moving}. {error}") from error
        return survey

    def _look(self, request: Request) -> Survey:
        stated = {wish.key: self._stated_path(wish, request) for wish in request.vms}
        anywhere = [key.lower() for key, path in stated.items() if not path]
        found = self._inventory.instances(filter(None, stated.values()), anywhere)
        paths = {key: path for key in stated if (path := stated[key] or _only_instance(key, found))}
        instances = {key: found[path] for key, path in paths.items() if path in found}
        candidates = {reference: self._candidates(reference, paths) for reference in request.references}
        known = [path for each in candidates.values() for path in each]
        for instance in instances.values():
            known += [*attached(instance), *records.parted_devices(metadata_of(instance), instance["name"])]
        disks = self._disks(paths, known)
        meant = {text: path for text, each in candidates.items() if (path := _only_disk(text, each, disks))}
        return Survey(paths, instances, disks, meant)

    def _stated_path(self, wish: VmWish, request: Request) -> str | None:
        if foreseen := request.foreseen.get(wish.key):
            return vm_facts(foreseen).path
        return f"{self._project}/zones/{wish.zone}/instances/{wish.key.lower()}" if wish.zone else None

    def _disks(self, vm_paths: Mapping[str, str], known: list[str]) -> dict[str, Json]:
        patterns = defaultdict(set, by_scope(known))
        labels: dict[str, set[str]] = defaultdict(set)
        for path in vm_paths.values():
            for scope in (scope_of(path), region_of(scope_of(path))):
                patterns[scope].add(own_disks_pattern(leaf(path)))
                labels[scope].add(records.owner_key(path))
        return self._inventory.disks(patterns, labels)

    def _candidates(self, reference: str, vm_paths: Mapping[str, str]) -> list[str]:
        """A bare name is looked for in the zones of the task's VMs and in their regions."""
        text = path_of(reference).lower().rstrip("/")
        if match := re.fullmatch(rf"(projects/[a-z][a-z0-9.:-]*/)?((?:zones|regions)/{NAME}/disks/{NAME})", text):
            return [text if match[1] else f"{self._project}/{text}"]
        zones = set(map(scope_of, vm_paths.values()))
        if not zones and self._default_zone:
            zones = {f"{self._project}/zones/{checked('a zone', leaf(self._default_zone))}"}
        return [f"{scope}/disks/{text}" for scope in {*zones, *map(region_of, zones)} if is_name(text)]

    def _check_sources(self, request: Request) -> None:
        """Or a mistyped source would look like a disk that is gone already."""
        anywhere = {"": f"{self._project}/zones/any-zone"} if request.vms else {}
        for wish in (*request.loose, *(disk for vm in request.vms for disk in vm.disks)):
            if wish.source and not self._candidates(wish.source, anywhere):
                raise Refused(
                    f"'{wish.source}' does not name a Compute Engine disk. Give its name, with 'zone', "
                    "or its path, such as zones/us-central1-a/disks/data."
                )


def _only_instance(key: str, found: Mapping[str, Json]) -> str | None:
    paths = [path for path in found if leaf(path) == key.lower()]
    if len(paths) > 1:
        raise Refused(f"There is a VM '{key}' in each of {listing(leaf(scope_of(p)) for p in paths)}. Give its 'zone'.")
    return next(iter(paths), None)


def _only_disk(reference: str, candidates: list[str], disks: Mapping[str, Json]) -> str | None:
    paths = [path for path in candidates if path in disks]
    if len(paths) > 1:
        raise Refused(f"'{reference}' could mean {listing(paths)}. Give one of these.")
    return next(iter(paths), None)


def _in_motion(survey: Survey) -> str | None:
    """What is not settled yet, in words."""
    for instance in survey.instances.values():
        if instance["status"] in _INSTANCE_IN_MOTION:
            return f"VM {instance['name']} is {instance['status']}"
        if missing := attached(instance).keys() - survey.disks.keys():
            return f"VM {instance['name']} holds {listing(missing)}, which is not listed"
    keys, names = set(map(records.owner_key, survey.paths.values())), set(map(leaf, survey.paths.values()))
    for path, disk in survey.disks.items():
        ours = keys & disk.get("labels", {}).keys() or disk["name"] in names or path in survey.meant.values()
        if ours and disk["status"] in _DISK_IN_MOTION:
            return f"Disk {path} is {disk['status']}"
    return None
