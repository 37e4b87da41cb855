"""An anti-affinity rule is a spread placement policy, in the region of its VMs."""

from collections.abc import Mapping
from dataclasses import replace

from .._model.errors import Refused, listing
from .._model.state import Group, Vm
from .catalog import Catalog
from .client import Client
from .facts import Spread, vm_facts
from .inventory import Inventory
from .names import fitted, leaf, path_of, region_of, scope_of

DOMAINS = 8  # the most there can be; a policy cannot change, and a cluster may grow


def with_rules(catalog: Catalog, vm: Vm, rule: str) -> Vm:
    """Of the VM's resource policies, keep those about placement; the task's own in the task's spelling."""
    policies = f"{region_of(scope_of(vm_facts(vm).path))}/resourcePolicies"
    names = {rule if fitted(each) == fitted(rule) else each for each in vm.groups}
    others = {name: catalog.get(f"{policies}/{fitted(name)}") for name in names - {rule}}
    schedules = {name for name, policy in others.items() if policy and "groupPlacementPolicy" not in policy}
    return replace(vm, groups=frozenset(names - schedules))


def read(client: Client, rule: str, vm_paths: Mapping[str, str]) -> tuple[Group | None, Spread | None]:
    regions = {region_of(scope_of(path)) for path in vm_paths.values()}
    if len(regions) > 1:
        raise Refused(f"Rule '{rule}' holds in one region, but its VMs are in {listing(map(leaf, regions))}.")
    if not regions:
        return None, None
    path = f"{regions.pop()}/resourcePolicies/{fitted(rule)}"
    if (policy := client.get(path)) is None:
        return None, Spread(path, DOMAINS)
    if not (domains := policy.get("groupPlacementPolicy", {}).get("availabilityDomainCount")):
        raise Refused(f"{path} exists, but is not a spread placement policy. Choose another name for the rule.")
    outsiders = sorted(_members(client, path) - set(vm_paths.values()))
    zones = tuple(leaf(scope_of(each)) for each in outsiders)
    return Group(rule, tuple(map(leaf, outsiders))), Spread(path, domains, zones)


def _members(client: Client, policy_path: str) -> set[str]:
    """A policy does not list its members."""
    instances = Inventory(client).all_instances().items()
    return {path for path, each in instances if policy_path in map(path_of, each.get("resourcePolicies", ()))}
