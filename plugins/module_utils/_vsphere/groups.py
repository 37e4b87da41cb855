"""DRS anti-affinity rules."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pyVmomi import vim, vmodl

from .._model.errors import Conflict, Refused, listing
from .._model.group_changes import DeleteGroup, SetGroup
from .._model.state import Group, Vm, World
from .._model.wishes import GroupWish
from .inventory import Inventory
from .session import Properties, Session


def anti_affinity_rules(cluster: Properties) -> list[Any]:
    return [each for each in cluster["configurationEx"].rule if isinstance(each, vim.cluster.AntiAffinityRuleSpec)]


def read_group(inventory: Inventory, wish: GroupWish, vms: Mapping[str, Vm]) -> tuple[Group | None, dict[str, Vm]]:
    """The rule, and the VMs with their membership."""
    if not vms:
        if wish.absent or wish.leaving:
            return None, {}
        raise Refused(f"Rule '{wish.name}' needs VMs that exist. List them in 'vms'.")
    cluster = inventory.session.properties(_cluster(inventory, vms), "configurationEx", "host")
    rules = [each for each in cluster["configurationEx"].rule if each.name.casefold() == wish.name.casefold()]
    if len(rules) > 1 or not all(isinstance(each, vim.cluster.AntiAffinityRuleSpec) for each in rules):
        found = "more than one rule" if len(rules) > 1 else "a rule of another kind"
        raise Refused(f"{inventory.name(cluster['self'])} has {found} called '{wish.name}'. Choose another name.")
    members = {each._moId for rule in rules for each in rule.vm}
    outsiders = tuple(sorted(members - {vm.id for vm in vms.values()}))
    count, hosts = len(outsiders) + len(vms.keys() - wish.leaving), len(cluster.get("host", ()))
    if not wish.absent and count > max(hosts, len(members)):
        raise Refused(f"Rule '{wish.name}' cannot keep {count} VMs apart on {hosts} hosts. Some would not start.")
    group = Group(wish.name, outsiders, bool(rules[0].enabled), facts=rules[0]) if rules else None
    apart = anti_affinity_rules(cluster)
    held = [(wish.name if each in rules else each.name, {vm._moId for vm in each.vm}) for each in apart]
    return group, {
        key: replace(vm, groups=frozenset(name for name, moids in held if vm.id in moids)) for key, vm in vms.items()
    }


def _cluster(inventory: Inventory, vms: Mapping[str, Vm]) -> Any:
    hosts = {vm.name: inventory.hosts[vm.facts.host] for vm in vms.values()}
    if len({host.compute for host in hosts.values()}) > 1 or not all(host.clustered for host in hosts.values()):
        where = listing(f"{name} on {host.name}" for name, host in hosts.items())
        raise Refused(f"An anti-affinity rule needs all its VMs in one vSphere cluster, but they are: {where}.")
    return inventory.session.reference(vim.ClusterComputeResource, next(iter(hosts.values())).compute)


def write_group(inventory: Inventory, world: World, change: SetGroup) -> None:
    session, group = inventory.session, world.group
    rule = group.facts if group else vim.cluster.AntiAffinityRuleSpec(name=change.name)
    if isinstance(change, DeleteGroup):
        spec = vim.cluster.RuleSpec(operation="remove", removeKey=rule.key)
    else:
        members = [*(world.vms[key].id for key in change.members), *(group.outsiders if group else ())]
        rule.enabled, rule.vm = True, session.references(vim.VirtualMachine, map(str, members))
        spec = vim.cluster.RuleSpec(operation="edit" if group else "add", info=rule)
    # Without `modify`, everything else in the cluster would return to its default.
    cluster = _cluster(inventory, world.vms)
    try:
        session.wait(cluster.ReconfigureComputeResource_Task(vim.cluster.ConfigSpecEx(rulesSpec=[spec]), modify=True))
    except vmodl.fault.InvalidArgument as fault:
        if group and all(each.key != rule.key for each in _current_rules(session, cluster)):
            raise Conflict(f"The rule '{change.name}' was deleted by somebody else.") from fault
        raise
    if spec.operation == "add":
        _remove_twins(session, cluster, rule)


def _current_rules(session: Session, cluster: Any) -> list[Any]:
    return anti_affinity_rules(session.properties(cluster, "configurationEx"))


def _remove_twins(session: Session, cluster: Any, rule: Any) -> None:
    """Nothing is known to stop two runs from adding the same rule at once. Both keep the one with the lowest key."""
    alike = (each for each in _current_rules(session, cluster) if each.name == rule.name)
    for key in sorted(each.key for each in alike if set(each.vm) == set(rule.vm))[1:]:
        removal = vim.cluster.ConfigSpecEx(rulesSpec=[vim.cluster.RuleSpec(operation="remove", removeKey=key)])
        with suppress(vmodl.fault.InvalidArgument):  # the other run was quicker
            session.wait(cluster.ReconfigureComputeResource_Task(removal, modify=True))
