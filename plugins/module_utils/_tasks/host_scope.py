"""What the modules about vSphere's storage have in common: a login, and a choice of hosts or VMs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

from .._model.errors import Refused, listing
from .._model.state import Vm
from .._model.wishes import VmWish
from .._vsphere.facts import Host
from .arguments import Spec, check_count
from .connection import connected, read_environment, require_provider
from .selection import SELECTION, each_vm, selected, selects_vms
from .task import Run

if TYPE_CHECKING:
    from .._vsphere.inventory import Inventory
    from .._vsphere.provider import Vsphere
    from .._vsphere.survey_scope import Scope

HOSTS_AT_MOST = 2500
LUNS_AT_MOST = 4096

SCOPE: Spec = {
    **SELECTION,
    "cluster": {"type": "str", "aliases": ["cluster_name"]},
    "hosts": {"type": "list", "elements": "str", "aliases": ["esxi_hostname"]},
}


def stated_vms(options: Mapping[str, Any]) -> list[VmWish] | None:
    """None if the task chooses by host, or not at all."""
    ways = [name for name in ("cluster", "hosts") if options[name] is not None] + ["vms"] * selects_vms(options)
    if len(ways) > 1:
        raise Refused(f"Give either '{ways[0]}' or '{ways[1]}', not both.")
    if options["hosts"] == []:
        raise Refused("'hosts' is empty. Name a host, or give 'cluster'.")
    check_count(options["hosts"] or [], "hosts", HOSTS_AT_MOST)
    return list(map(selected, each_vm(options, {}))) if "vms" in ways else None


@contextmanager
def vsphere_inventory(run: Run, module: str) -> Iterator["Inventory"]:
    require_provider(run, module, ("vsphere",), "Only vSphere shows its hosts and LUNs; see vm_disk_info.")
    read_environment(run)
    stated_vms(run.options)  # bad input is refused without a login
    with connected(run) as provider:
        from .._vsphere.faults import trying

        with trying("read the hosts' storage"):
            yield cast("Vsphere", provider).reader.inventory


def read_scope(run: Run, inventory: "Inventory", foreseen: Mapping[str, Vm | None]) -> "Scope":
    from .._vsphere.survey_scope import Scopes

    scopes, wishes = Scopes(inventory), stated_vms(run.options)
    if wishes is None:
        scope = scopes.of_hosts(run.options["cluster"], run.options["hosts"])
    else:
        scope = scopes.around(scopes.hosts_by_vm(wishes, foreseen).values())
    warn_of_offline(run, scope.offline)
    return scope


def warn_of_offline(run: Run, hosts: Sequence[Host]) -> None:
    warning = f"vCenter has no connection to {listing(host.name for host in hosts)}, which this task leaves out."
    if hosts and warning not in run.warnings:
        run.warnings.append(warning)


def lun_text(entry: object, number: int) -> str:
    if not isinstance(entry, str):
        # YAML reads 0x6000… and 0123 as numbers, and their digits are then lost.
        raise Refused(f"Entry {number} of 'luns' is not text. Put the id in quotes.")
    return entry
