"""What no single step of the role can see, as each knows only its own part."""

from .._model.errors import Refused, listing
from .._model.state import Power
from .._model.wishes import State
from .declaration import Declaration
from .survey import Survey, is_member


def check_departures(cluster: Declaration, survey: Survey) -> None:
    running = [vm for vm in survey.leaving if vm.power is not Power.OFF]
    if running and not cluster.options["allow_power_off"]:
        raise Refused(
            f"{listing(vm.name for vm in running)} would be deleted while running. "
            "Stop them first, or set 'clustered_vms_allow_power_off: true'."
        )
    if not cluster.taking_down:
        _check_names_survive(cluster, survey)
        if any(map(is_member, running)):
            _check_outage(cluster, survey)


def _check_names_survive(cluster: Declaration, survey: Survey) -> None:
    """The new nodes would get an empty disk of the same name."""
    for wish in cluster.shared:
        if wish.absent or wish.references or survey.disk(wish):
            continue
        for vm in survey.leaving:
            held = vm.called(wish.name) if wish.name else vm.at(wish.slot) if wish.slot else None
            if held and held.shared:
                raise Refused(
                    f"Only nodes that leave have the shared disk {wish.label}. Add the new nodes in one run, "
                    f"and remove {vm.name} in the next."
                )


def _check_outage(cluster: Declaration, survey: Survey) -> None:
    carried_on = any(
        vm.running and is_member(vm) and wish.state is not State.STOPPED
        for wish in survey.wishes
        if (vm := survey.world.vms.get(wish.key))
    )
    meant_to_stop = all(wish.state is State.STOPPED for wish in survey.wishes)
    if not (carried_on or meant_to_stop or cluster.options["allow_cluster_outage"]):
        raise Refused(
            f"Without {listing(vm.name for vm in survey.leaving)}, no running node has the shared disks. "
            "Start another first, or set 'clustered_vms_allow_cluster_outage: true'."
        )
