"""What a profile asks of vSphere beyond `sharing`."""

from collections.abc import Iterable

from .._model.errors import Refused
from .._model.slots import Slot
from .._model.state import Vm
from .._model.wishes import ControllerWish, DiskWish, VmWish
from .._vsphere.facts import PHYSICAL_RDM
from .controllers import SharedControllers
from .declaration import Declaration, Entry
from .layout import Layout
from .survey import Survey, is_member


def lay_out(layout: Layout, cluster: Declaration, survey: Survey) -> None:
    _note_luns(layout, cluster, survey)
    if cluster.taking_down:
        return
    _check_count(cluster, survey)
    if cluster.options["keep_apart"]:
        _check_hosts(survey)
    controllers = SharedControllers(cluster, survey)
    slots = controllers.slots()
    for entry, slot in zip(layout.shared, slots, strict=True):
        entry |= {"slot": slot and str(slot), "mode": cluster.profile.disk_mode}
    filled = [slot or wish.slot for slot, wish in zip(slots, cluster.shared, strict=True) if not wish.absent]
    for node, vm, wish in zip(layout.nodes, survey.nodes, survey.wishes, strict=True):
        prepared = controllers.to_prepare(vm)
        needed = _settings(cluster, survey, vm, _names(vm, prepared, filled))
        node |= {"controllers": list(map(vars, prepared)), "advanced_settings": _unstated(needed, wish, cluster)}


def _names(vm: Vm, prepared: Iterable[ControllerWish], filled: Iterable[Slot | None]) -> set[str]:
    slots = (*filled, *(each.slot for each in vm.attachments if each.shared))
    return {each.name for each in prepared} | {slot.controller for slot in slots if slot}


def _settings(cluster: Declaration, survey: Survey, vm: Vm, controllers: Iterable[str]) -> dict[str, str]:
    virtual = any(_is_virtual(wish, survey) for wish in cluster.shared if not wish.absent)
    # It costs nothing now, and would cost downtime when the first virtual disk comes.
    ahead = not is_member(vm) and not vm.running
    return cluster.profile.advanced_settings(controllers, shares_virtual_disks=virtual or ahead)


def _is_virtual(wish: DiskWish, survey: Survey) -> bool:
    disk = survey.disk(wish)
    return disk.kind != PHYSICAL_RDM if disk else not wish.raw or wish.compatibility_mode == "virtual"


def _unstated(needed: dict[str, str], wish: VmWish, cluster: Declaration) -> Entry:
    stated = {key.casefold(): value for key, value in (wish.advanced_settings or {}).items()}
    for key, value in needed.items():
        if stated.get(key.casefold(), value).casefold() != value.casefold():
            raise Refused(f"The profile {cluster.profile.name} needs {key} = {value} on {wish.key}. Leave it out.")
    return {key: value for key, value in needed.items() if key.casefold() not in stated}


def _check_count(cluster: Declaration, survey: Survey) -> None:
    datastores, nodes = survey.world.facts.datastores, survey.nodes
    homes = (datastores.get(vm.facts.home.datastore) for vm in nodes)
    limit = cluster.profile.node_limit(on_vsan=not cluster.luns and all(each and each.type == "VSAN" for each in homes))
    if len(nodes) > limit:
        raise Refused(f"On vSphere the profile {cluster.profile.name} takes {limit} nodes, not {len(nodes)}.")


def _check_hosts(survey: Survey) -> None:
    """DRS parts VMs that exist; a new one must start apart."""
    for vm in survey.nodes:
        neighbours = [each.name for each in survey.nodes if each is not vm and each.facts.host == vm.facts.host]
        if vm.id is None and neighbours:
            host = survey.world.facts.hosts[vm.facts.host].name
            raise Refused(
                f"{vm.name} would be on {host} with {neighbours[0]}, so one host's failure would stop both. "
                "Each node needs a usable host of its own, unless you set 'clustered_vms_keep_apart: false'."
            )


def _note_luns(layout: Layout, cluster: Declaration, survey: Survey) -> None:
    sets_hosts = cluster.reserves_luns or cluster.options["path_policy"]
    for wish in cluster.shared:
        disk = survey.disk(wish)
        lun = (disk and disk.lun) or survey.world.facts.lun_names.get(wish.lun)
        if wish.destroy or (cluster.taking_down and cluster.options["destroy_shared"]):
            layout.luns_given_up += [lun] if disk and lun else []
        elif wish.absent or cluster.taking_down:
            continue
        elif lun:
            layout.luns_in_use.append(lun)
        elif disk and wish.raw and sets_hosts:
            raise Refused(f"No VM holds {disk.source}, so its LUN is unknown, and the hosts need it. Give 'lun' too.")
