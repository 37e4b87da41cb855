"""Clusters, lone hosts' compute resources, and DRS rules (API reference, ClusterConfigSpecEx and ClusterRuleInfo)."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from pyVmomi import vim

from . import faults
from .hosts import Host
from .inventory import Datacenter, Entity, Pool
from .machine import Vm
from .registry import Context, method
from .soap import changed

if TYPE_CHECKING:
    from .datastores import Datastore
    from .networks import Network


class ComputeResource(Entity):
    type_name = "vim.ComputeResource"
    moid_prefix = "domain-s"
    views: ClassVar[dict[str, Callable[[Any], Any]]] = {}

    def __init__(self, datacenter: Datacenter, name: str) -> None:
        world = datacenter.world
        moid = "ha-compute-res" if world.standalone else world.new_moid(self.moid_prefix)
        super().__init__(world, moid, name, datacenter.host_folder)
        self.hosts: list[Host] = []
        self.root_pool = Pool("Resources", self, self)
        self.drs_enabled = False
        self.drs_behavior = "fullyAutomated"
        self.rules: dict[int, Any] = {}

    @property
    def fully_automated(self) -> bool:
        return self.drs_enabled and self.drs_behavior == "fullyAutomated"

    def broken_rule(self, vm: Vm, host: Host) -> Any:
        """An enabled rule that running `vm` on `host` would break."""
        for rule in self.rules.values():
            if rule.enabled and vm.ref in rule.vm:
                members = [self.world.get(reference, Vm) for reference in rule.vm]
                hosts = {other.host for other in members if other.running and other is not vm}
                if host in hosts if _keeps_apart(rule) else hosts - {host}:
                    return rule
        return None

    def check_rules(self, vm: Vm, host: Host) -> None:
        if rule := self.broken_rule(vm, host):
            message = f"This operation would violate a virtual machine affinity/anti-affinity rule: {rule.name}."
            raise vim.fault.RuleViolation(msg=message, host=host.ref, rule=rule)

    def drop_from_rules(self, vm: Vm) -> None:
        """The rule stays, even with too few VMs to mean anything (unconfirmed)."""
        for key, rule in list(self.rules.items()):
            if others := [reference for reference in rule.vm if reference != vm.ref]:
                self.rules[key] = changed(rule, vm=others)
            else:
                del self.rules[key]

    def get_host(self) -> list[Host]:
        return self.hosts

    def get_resource_pool(self) -> Pool:
        return self.root_pool

    def get_datastore(self) -> list[Datastore]:
        return list(dict.fromkeys(datastore for host in self.hosts for datastore in host.datastores))

    def get_network(self) -> list[Network]:
        return list(dict.fromkeys(network for host in self.hosts for network in host.networks))

    def get_configuration_ex(self) -> Any:
        return vim.ComputeResource.ConfigInfo(vmSwapPlacement="vmDirectory")

    def get_summary(self) -> Any:
        kind = vim.ClusterComputeResource.Summary if isinstance(self, Cluster) else vim.ComputeResource.Summary
        usable = sum(host.state == "connected" for host in self.hosts)
        return kind(numHosts=len(self.hosts), numEffectiveHosts=usable, overallStatus="green")


class Cluster(ComputeResource):
    type_name = "vim.ClusterComputeResource"
    moid_prefix = "domain-c"
    ha_enabled = True

    def _configuration(self) -> dict[str, Any]:
        return {
            "dasConfig": vim.cluster.DasConfigInfo(enabled=self.ha_enabled),
            "drsConfig": vim.cluster.DrsConfigInfo(enabled=self.drs_enabled, defaultVmBehavior=self.drs_behavior),
            "rule": list(self.rules.values()),
        }

    def get_configuration(self) -> Any:
        return vim.cluster.ConfigInfo(**self._configuration())

    def get_configuration_ex(self) -> Any:
        return vim.cluster.ConfigInfoEx(vmSwapPlacement="vmDirectory", **self._configuration())


def _keeps_apart(rule: Any) -> bool:
    return isinstance(rule, vim.cluster.AntiAffinityRuleSpec)


@method("ReconfigureComputeResource_Task", vcenter_only=True)
def reconfigure_cluster(context: Context, cluster: ComputeResource, spec: Any, modify: bool) -> None:
    if not isinstance(cluster, Cluster) or not isinstance(spec, vim.cluster.ConfigSpecEx):
        raise faults.invalid_argument("spec", "Only a cluster has DRS and rules.")
    rules = dict(cluster.rules) if modify else {}
    for change in spec.rulesSpec:
        _change_rule(cluster, rules, change)
    if not modify:  # everything that the spec leaves out goes back to its default
        cluster.drs_enabled, cluster.drs_behavior, cluster.ha_enabled = False, "fullyAutomated", False
    cluster.rules = rules
    if drs := spec.drsConfig:
        cluster.drs_enabled = cluster.drs_enabled if drs.enabled is None else drs.enabled
        cluster.drs_behavior = drs.defaultVmBehavior or cluster.drs_behavior
    if spec.dasConfig and spec.dasConfig.enabled is not None:
        cluster.ha_enabled = spec.dasConfig.enabled


def _change_rule(cluster: Cluster, rules: dict[int, Any], change: Any) -> None:
    if change.operation == "remove":
        if rules.pop(change.removeKey, None) is None:
            raise faults.invalid_argument("rulesSpec.removeKey")
        return
    world, rule = cluster.world, change.info
    if not isinstance(rule, vim.cluster.AntiAffinityRuleSpec | vim.cluster.AffinityRuleSpec):
        raise faults.not_modelled("rules other than affinity and anti-affinity between VMs")
    members = {world.get(reference, Vm) for reference in rule.vm}
    if len(members) < 2 or any(vm.host.compute is not cluster for vm in members):
        raise faults.invalid_argument("rulesSpec.info.vm", "A rule needs two VMs or more, all in its cluster.")
    adding = change.operation == "add"
    if rule.key if adding else rule.key not in rules:
        raise faults.invalid_argument("rulesSpec.info.key", "An add has no key, and an edit has the rule's.")
    key = world.count("rule") if adding else rule.key
    conflict = any(
        other.enabled and _keeps_apart(other) != _keeps_apart(rule) and sum(vm.ref in other.vm for vm in members) > 1
        for other in rules.values()
        if other.key != key
    )
    rules[key] = changed(
        rule,
        key=key,
        ruleUuid=world.new_uuid(f"rule {rule.name}") if adding else rules[key].ruleUuid,
        enabled=bool(rule.enabled) and not conflict,
        mandatory=bool(rule.mandatory),
        userCreated=True,
    )
