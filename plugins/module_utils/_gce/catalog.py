"""Machine types, images and networks: looked up once, as they do not change during a task."""

import re
from collections.abc import Mapping
from functools import cache

from .._model.errors import Refused, listing
from .._model.sizes import GIB, MIB, format_size
from .._model.state import Nic
from .._model.wishes import VmWish
from .client import Client, Json
from .disk_types import series_of
from .facts import Machine
from .names import NAME, leaf, path_of, region_of, scope_of

DEFAULT_SERIES = "n2"


class Catalog:
    def __init__(self, client: Client) -> None:
        self._project = f"projects/{client.project}"
        self.get = cache(client.get)

    def _machine(self, zone_path: str, name: str) -> Machine | None:
        found = self.get(f"{zone_path}/machineTypes/{name}")
        if found is None:
            return None
        return Machine(name, found["guestCpus"], found["memoryMb"] * MIB, found["maximumPersistentDisks"])

    def machine(self, zone_path: str, name: str) -> Machine:
        if not (found := self._machine(zone_path, name)):
            raise Refused(f"There is no machine type '{name}' in {leaf(zone_path)}. Choose one such as n2-standard-2.")
        return found

    def wanted_machine(self, zone_path: str, wish: VmWish, current: Machine | None) -> Machine:
        """The stated type; or, for `cpus` and `memory`, the type of the VM's series that has exactly those."""
        base = self.machine(zone_path, wish.machine_type) if wish.machine_type else current
        cpus = wish.cpus or (base and base.cpus)
        memory_bytes = wish.memory_bytes or (base and base.memory_bytes)
        if not cpus or not memory_bytes:
            raise Refused(f"To create {wish.key}, give a 'machine_type' such as n2-standard-2, or 'cpus' and 'memory'.")
        if base and (base.cpus, base.memory_bytes) == (cpus, memory_bytes):
            return base
        if base and wish.machine_type:
            raise Refused(
                f"{base.name} has {base.cpus} CPUs and {format_size(base.memory_bytes)}, which is not what the task "
                f"states for {wish.key}. Give either 'machine_type', or 'cpus' and 'memory'."
            )
        return self._shaped(zone_path, series_of(base.name) if base else DEFAULT_SERIES, cpus, memory_bytes)

    def _shaped(self, zone_path: str, series: str, cpus: int, memory_bytes: int) -> Machine:
        custom = f"{series}-custom-{cpus}-{memory_bytes // MIB}".removeprefix("n1-")
        for name in (*(f"{series}-{kind}-{cpus}" for kind in ("standard", "highmem", "highcpu")), custom):
            if (found := self._machine(zone_path, name)) and found.memory_bytes == memory_bytes:
                return found
        raise Refused(
            f"The {series.upper()} series has no machine type with {cpus} CPUs and {format_size(memory_bytes)} in "
            f"{leaf(zone_path)}. State both 'cpus' and 'memory' within its limits, or give a 'machine_type'."
        )

    def image(self, template: str) -> tuple[str, int]:
        """The path and size of the image that `[project/][family/]name`, a path or a URL means."""
        text = path_of(template).lower().removeprefix("projects/").replace("global/images/", "")
        if match := re.fullmatch(rf"(?:(?!family/)([a-z][a-z0-9.:-]*)/)?(family/)?({NAME})", text):
            images = f"projects/{match[1]}/global/images" if match[1] else f"{self._project}/global/images"
            exact = None if match[2] else self.get(f"{images}/{match[3]}")
            if found := exact or self.get(f"{images}/family/{match[3]}"):
                return path_of(found["selfLink"]), int(found["diskSizeGb"]) * GIB
        raise Refused(
            f"There is no image or image family '{template}'. "
            "For one of another project, write project/name, such as debian-cloud/debian-12."
        )

    def interface(self, zone_path: str, nic: Nic) -> Mapping[str, str]:
        subnetwork = self._subnetwork(region_of(zone_path), path_of(str(nic.network)).lower())
        return {"subnetwork": subnetwork, **({"networkIP": nic.ip} if nic.ip else {})}

    def _subnetwork(self, region_path: str, text: str) -> str:
        """A subnetwork, or a network that has one in the region; by name or, as for Shared VPC, by path."""
        paths = [f"{region_path}/subnetworks/{text}", f"{self._project}/global/networks/{text}"]
        if "/" in text:
            paths = [text if text.startswith("projects/") else f"{self._project}/{text}"]
        shape = rf"projects/[a-z][a-z0-9.:-]*/(?:global/networks|regions/{NAME}/subnetworks)/{NAME}"
        found = [each for path in paths if re.fullmatch(shape, path) and (each := self.get(path))]
        choices = [set(_subnetworks_in(leaf(region_path), each)) for each in found]
        # A subnetwork may bear the name of its own network; then it is the one that is meant.
        meant = choices[0] if len(choices) == 2 and choices[0] <= choices[1] else set().union(*choices)
        if len(meant) > 1:
            raise Refused(f"The network '{text}' could mean {listing(meant)}. Name one of these.")
        if not meant:
            raise Refused(f"There is no network or subnetwork '{text}' in {leaf(region_path)}. Name one in 'networks'.")
        return meant.pop()


def _subnetworks_in(region: str, found: Json) -> list[str]:
    links = [found["selfLink"]] if "network" in found else found.get("subnetworks", [])
    return [path for path in map(path_of, links) if leaf(scope_of(path)) == region]
