"""Anti-affinity rules. Each is one list of VMs, and their names may repeat."""

from collections.abc import Mapping
from dataclasses import replace

from .._model.errors import Conflict, Refused, listing
from .._model.group_changes import DeleteGroup, SetGroup
from .._model.state import Group, Vm, World
from .api import Api, Write
from .markup import Element, children, link, node, text, uuid_in
from .names import same

_APART = "Anti-Affinity"


def _rules(api: Api) -> list[Element]:
    return children(api.session.get(link(api.vdc, "down", "vmaffinityrules")), "VmAffinityRule")


def _called(rules: list[Element], name: str) -> Element:
    found = [each for each in rules if same(text(each, "Name"), name)]
    if len(found) > 1:
        raise Refused(f"{len(found)} rules are called '{name}': {listing(each.get('id') for each in found)}. Keep one.")
    if found and text(found[0], "Polarity") != _APART:
        raise Refused(f"The rule '{name}' keeps VMs together. Choose another name.")
    return found[0] if found else None


def _members(rule: Element) -> dict[str, Element]:
    references = [] if rule is None else children(rule, "VmReferences/VmReference")
    return {uuid_in(each.get("href")): each for each in references}


def with_group(api: Api, world: World, name: str, foreseen: Mapping[str, Vm | None]) -> World:
    """Each VM gets all its rules, and the one that the task names under the task's spelling."""
    rules = [each for each in _rules(api) if text(each, "Polarity") == _APART or same(text(each, "Name"), name)]
    rule = _called(rules, name)
    held: dict[str | None, set[str]] = {}
    for each in rules:
        for member in _members(each):
            held.setdefault(member, set()).add(name if each is rule else text(each, "Name"))
    vms = {key: replace(vm, groups=frozenset(held.get(vm.uuid, ()))) for key, vm in world.vms.items()}
    if rule is None:
        return replace(world, vms=vms)
    members = _members(rule)
    listed = {vm.uuid for vm in vms.values()}
    deleted = {key.casefold() for key, vm in foreseen.items() if vm is None}
    names = (each.get("name") or key for key, each in members.items() if key not in listed)
    outsiders = tuple(each for each in names if each.casefold() not in deleted)
    return replace(world, vms=vms, group=Group(name, outsiders, enforced=text(rule, "IsEnabled") == "true"))


def apply(api: Api, world: World, change: SetGroup) -> None:
    def build() -> Write:
        rule = _called(_rules(api), change.name)
        if (rule is None) != (world.group is None):
            raise Conflict(f"The rule '{change.name}' was changed by somebody else.")
        if isinstance(change, DeleteGroup):
            return Write("DELETE", rule.get("href"))
        listed = {vm.uuid for vm in world.vms.values()}
        hrefs = [each.get("href") for key, each in _members(rule).items() if key not in listed]
        hrefs += [world.vms[key].facts.href for key in change.members]
        body = node(
            "VmAffinityRule",
            node("Name", change.name if rule is None else text(rule, "Name")),
            node("IsEnabled", True),
            node("IsMandatory", rule is None or text(rule, "IsMandatory") == "true"),
            node("Polarity", _APART),
            node("VmReferences", *(node("VmReference", href=href) for href in hrefs)),
        )
        if rule is None:
            return Write("POST", link(api.vdc, "add", "vmaffinityrule"), body, "vmaffinityrule")
        return Write("PUT", rule.get("href"), body, "vmaffinityrule")

    api.write(f"change the rule {change.name}", build)
