"""What exists of a declared cluster."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._model.errors import Refused, listing
from .._model.state import Disk, Group, Vm, World
from .._model.wishes import DiskWish, GroupWish, Request, VmWish
from .._plan.abilities import accepted
from .._provider import Provider
from .._tasks.selection import selected
from .._tasks.vm import vm_wish
from .declaration import Declaration, Entry


@dataclass(frozen=True)
class Survey:
    wishes: tuple[VmWish, ...]  # of the nodes that stay; of all, if none does
    world: World  # as those wishes see it
    leaving: tuple[Vm, ...]  # the nodes to delete that still exist
    rule: str | None
    group: Group | None

    @property
    def nodes(self) -> list[Vm]:
        """The VMs of `wishes`; one that is yet to be made as it will be."""
        vms = {key: each.vm for key, each in self.world.blueprints.items()} | dict(self.world.vms)
        return [vms[wish.key] for wish in self.wishes if wish.key in vms]

    def disk(self, wish: DiskWish) -> Disk | None:
        """The existing disk that an entry seems to mean. The modules will refuse it if its clues disagree."""
        found = [self.world.found[each] for each in wish.references if each in self.world.found]
        for vm in self.world.vms.values() if not wish.references else ():
            held = (vm.called(wish.name) if wish.name else None) or (vm.at(wish.slot) if wish.slot else None)
            found += [held.disk] if held else []
        return next(iter(found), None)


def is_member(vm: Vm) -> bool:
    return any(each.shared for each in vm.attachments)


def surveyed(provider: Provider, cluster: Declaration, connection: Mapping[str, Any]) -> Survey:
    """The steps count on the nodes that are found here, so none may be one that a killed run is still deleting."""
    survey = _read(provider, cluster, connection)
    if not provider.await_deletions(survey.leaving):
        return survey
    provider.forget()
    return _read(provider, cluster, connection)


def _read(provider: Provider, cluster: Declaration, connection: Mapping[str, Any]) -> Survey:
    def located(node: Entry) -> Entry:
        return node | {name: node[name] or connection[name] for name in ("datacenter", "zone")}

    wishes = [vm_wish(located(node)) for node in cluster.staying] or [selected(located(n)) for n in cluster.nodes]
    with_shared = tuple(replace(wish, disks=(*wish.disks, *cluster.shared)) for wish in wishes)
    request = accepted(Request(with_shared), provider.rules)
    world = provider.read(request)
    everyone = accepted(Request(tuple(selected(located(node)) for node in cluster.nodes)), provider.rules)
    rule, whole = _with_rule(provider, everyone, cluster) if cluster.options["keep_apart"] else (None, None)
    whole = whole or (provider.read(everyone) if cluster.leaving else world)
    going = (wish.key for wish, node in zip(everyone.vms, cluster.nodes, strict=True) if node in cluster.leaving)
    return Survey(request.vms, world, tuple(whole.vms[key] for key in going if key in whole.vms), rule, whole.group)


def _with_rule(provider: Provider, everyone: Request, cluster: Declaration) -> tuple[str, World]:
    """Unless it is stated, the rule is the one that the nodes are in: its name must outlive the first node."""

    def read(rule: str) -> World:
        return provider.read(replace(everyone, group=GroupWish(rule, absent=True)))

    stated = cluster.options["rule"]
    name = stated or f"{everyone.vms[0].key}-apart"
    try:
        world = read(name)
    except Refused as error:
        raise Refused(f"{error} To do without a rule, set 'clustered_vms_keep_apart: false'.") from error
    in_use = [] if stated else _rules_in_use(list(world.vms.values()), provider.rules.joins_groups_one_by_one)
    if not in_use or name in in_use:
        return name, world
    if len(in_use) > 1:
        raise Refused(f"The nodes are in the rules {listing(in_use)}. Name the cluster's in 'clustered_vms_rule'.")
    return in_use[0], read(in_use[0])


def _rules_in_use(vms: Sequence[Vm], one_by_one: bool) -> list[str]:
    """Those with the most nodes. A list of VMs with just one of them keeps it from something else."""
    counts = Counter(name for vm in vms for name in vm.groups)
    most = max([*counts.values(), 1 if one_by_one else 2])
    return [name for name, count in counts.items() if count == most]
