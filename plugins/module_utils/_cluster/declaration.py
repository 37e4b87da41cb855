"""The variables of the role clustered_vms, without their prefix, checked and completed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._model.errors import Refused
from .._model.wishes import ControllerWish, DiskWish, State
from .._tasks.arguments import Spec, validated
from .._tasks.convergence import CONSENT
from .._tasks.disk_options import CONTROLLERS, DISKS, LUNS, storage_wishes
from .._tasks.selection import IDENTITY, SELECTION, each_vm
from .._tasks.vm import PER_VM
from .profiles import PROFILES, Profile

Entry = dict[str, Any]

_VARIABLES: Spec = {
    "nodes": {"type": "list", "elements": "raw"},
    "profile": {"type": "str", "choices": list(PROFILES), "required": True},
    "state": {"type": "str", "choices": [each.value for each in State], "default": State.STARTED.value},
    "template": {"type": "str"},
    "placement": {"type": "dict"},
    "node_defaults": {"type": "dict"},
    "shared_luns": {"type": "list", "elements": "raw"},
    "shared_disks": {"type": "list", "elements": "raw"},
    "controllers": {"type": "list", "elements": "raw"},
    "destroy_shared": {"type": "bool", "default": False},
    "keep_apart": {"type": "bool", "default": True},
    "rule": {"type": "str"},
    "perennial_reservation": {"type": "bool", "default": True},
    "path_policy": {"type": "str"},
    **CONSENT,
}
_WHERE: Spec = {
    "folder": SELECTION["folder"],
    "vapp": SELECTION["vapp"],
    "datacenter": {"type": "str"},
    "zone": {"type": "str"},
}
_FOR_ALL_NODES: Spec = {**_WHERE, **{name: option for name, option in PER_VM.items() if name != "state"}}
FINDS_A_NODE = (*IDENTITY, *_WHERE)


@dataclass(frozen=True)
class Declaration:
    options: Mapping[str, Any]
    profile: Profile
    nodes: tuple[Entry, ...]  # every option of `vm`, for each
    disks: tuple[Entry, ...]
    luns: tuple[Entry, ...]
    shared: tuple[DiskWish, ...]  # the disks, then the LUNs
    controllers: tuple[ControllerWish, ...]

    @property
    def taking_down(self) -> bool:
        return bool(self.options["state"] == State.ABSENT)

    @property
    def reserves_luns(self) -> bool:
        return self.profile.perennial_reservation and self.options["perennial_reservation"]

    @property
    def staying(self) -> list[Entry]:
        return [node for node in self.nodes if node["state"] != State.ABSENT]

    @property
    def leaving(self) -> list[Entry]:
        return [node for node in self.nodes if node["state"] == State.ABSENT]


def declared(variables: Mapping[str, Any]) -> Declaration:
    options = validated(variables, _VARIABLES, "In the variables that start with clustered_vms_: ")
    profile = PROFILES[options["profile"]]
    with _in_variables(disks="shared_disks", luns="shared_luns", controllers="controllers"):
        disks = _shared(options["shared_disks"], "disks", DISKS, "name", profile)
        luns = _shared(options["shared_luns"], "luns", LUNS, "lun", profile)
        controllers = _entries(options["controllers"], "controllers", CONTROLLERS, "name")
        wishes = storage_wishes({"disks": list(disks), "luns": list(luns), "controllers": controllers})
    for controller in wishes["controllers"] or ():
        _check_controller(controller, profile)
    declaration = Declaration(
        options, profile, _nodes(options), disks, luns, wishes["disks"], wishes["controllers"] or ()
    )
    if not declaration.staying and not declaration.taking_down:
        raise Refused("Every node has 'state: absent'. To take the cluster down, set 'clustered_vms_state: absent'.")
    return declaration


@contextmanager
def _in_variables(**variables: str) -> Iterator[None]:
    """The modules' messages name their own options, where this user wrote a variable."""
    try:
        yield
    except Refused as error:
        message = str(error)
        for option, variable in variables.items():
            message = message.replace(f"'{option}'", f"'clustered_vms_{variable}'")
        raise Refused(message) from error


def _nodes(options: Mapping[str, Any]) -> tuple[Entry, ...]:
    if not options["nodes"]:
        raise Refused("List the cluster's VMs in 'clustered_vms_nodes'.")
    template = {"template": options["template"]} if options["template"] else {}
    for_all = {**(options["node_defaults"] or {}), **(options["placement"] or {}), **template}
    common = validated(for_all, _FOR_ALL_NODES, "In clustered_vms_placement or clustered_vms_node_defaults: ")
    with _in_variables(vms="nodes"):
        nodes = each_vm({**dict.fromkeys(IDENTITY), **common, "state": None, "vms": options["nodes"]}, PER_VM)
    for node in nodes:
        del node["vms"]
        node["wait_for_ip_address"] = node["wait_for_ip_address"] or None
        # On a node, `present` is just the opposite of `absent`.
        if options["state"] == State.ABSENT or node["state"] in (None, State.PRESENT):
            node["state"] = options["state"]
    return tuple(nodes)


def _entries(entries: list[Any] | None, option: str, spec: Spec, shorthand: str) -> list[Entry]:
    """An entry that is no dict is the value of its key `shorthand`."""
    checked = []
    for number, entry in enumerate(entries or (), 1):
        stated = entry if isinstance(entry, Mapping) else {shorthand: entry}
        checked.append(validated(stated, spec[option]["options"], f"Entry {number} of '{option}': "))
    return checked


def _shared(entries: list[Any] | None, option: str, spec: Spec, shorthand: str, profile: Profile) -> tuple[Entry, ...]:
    checked = _entries(entries, option, spec, shorthand)
    for number, entry in enumerate(checked, 1):
        where = f"Entry {number} of '{option}': the profile {profile.name} needs"
        if entry["sharing"] not in (None, profile.sharing):
            raise Refused(f"{where} 'sharing: {profile.sharing}', not '{entry['sharing']}'. Leave it out.")
        if entry.get("compatibility_mode") not in (None, *profile.lun_modes):
            raise Refused(f"{where} 'compatibility_mode: {profile.lun_modes[0]}'.")
        if profile.disk_mode and entry["mode"] not in (None, profile.disk_mode):
            raise Refused(f"{where} 'mode: {profile.disk_mode}', not '{entry['mode']}'. Leave it out.")
    return tuple(entry | {"sharing": profile.sharing.value} for entry in checked)


def _check_controller(controller: ControllerWish, profile: Profile) -> None:
    where = f"{controller.name} in 'clustered_vms_controllers': the profile {profile.name} needs"
    if controller.type not in (None, *profile.controller_types):
        raise Refused(f"{where} the type {' or '.join(profile.controller_types)}, not {controller.type}.")
    if controller.bus_sharing not in (None, profile.bus_sharing):
        raise Refused(f"{where} 'bus_sharing: {profile.bus_sharing}'. Leave it out.")
