"""What can only be read: zones, machine types, images and networks."""

from . import render
from .asked import Asked
from .catalog import machine_type
from .errors import Json, not_found
from .state import find, leaf


def zone(asked: Asked) -> Json:
    name = leaf(asked.path)
    region = render.link(asked.cloud.region_path(name), asked.version)
    return {"kind": "compute#zone", "name": name, "status": "UP", "region": region}


def machine(asked: Asked) -> Json:
    if not (found := machine_type(leaf(asked.path))):
        raise not_found(asked.path)
    return {
        "kind": "compute#machineType",
        "name": found.name,
        "zone": leaf(asked.scope),
        "guestCpus": found.cpus,
        "memoryMb": found.memory_mib,
        "maximumPersistentDisks": found.most_disks,
        "selfLink": render.link(asked.path, asked.version),
    }


def image(asked: Asked) -> Json:
    return render.image(asked.cloud.image(asked.path), asked.version)


def network(asked: Asked) -> Json:
    return render.network(asked.cloud, find(asked.cloud.networks, asked.path), asked.version)


def subnetwork(asked: Asked) -> Json:
    return render.subnetwork(find(asked.cloud.subnetworks, asked.path), asked.version)
