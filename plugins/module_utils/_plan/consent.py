"""No surprise downtime."""

from collections.abc import Container

from .._model.errors import Refused
from .._model.state import Attachment, Power, Vm
from .._model.vm_changes import PowerOff
from .draft import Draft


def power_off(draft: Draft, vm: Vm, reason: str = "") -> PowerOff:
    force = draft.request.consent.force
    if not force and (vm.power is Power.SUSPENDED or not vm.can_shut_down):
        why = "is suspended" if vm.power is Power.SUSPENDED else "has no guest agent running to shut it down"
        raise Refused(f"{vm.name} {why}. Shut it down from inside, or set 'force: true' to cut its power.")
    return PowerOff(vm.key, force, reason)


def check_downtime(draft: Draft, vm: Vm, need: str) -> None:
    if not draft.request.consent.power_off:
        raise Refused(f"{vm.name} is {vm.power} and {need}. Stop it first, or set 'allow_power_off: true'.")


def check_outage(draft: Draft, vm: Vm, held: Attachment, need: str, also_leaving: Container[str | None] = ()) -> None:
    """Refuse to take a shared disk from the last VM that is using it."""
    others = draft.others(held.disk, vm.key)
    carried_on = any(each.running and each.key not in also_leaving for each in others)
    if (held.shared or others) and not carried_on and not draft.request.consent.cluster_outage:
        raise Refused(
            f"{vm.name} {need}, which leaves no running VM with the shared disk {held.label}. "
            "Set 'allow_cluster_outage: true' to accept that the cluster stops."
        )
