"""VM affinity rules (go-vcloud-director, vm_affinity_rule.go). Their names may repeat."""

from typing import Any

from . import tasks
from .documents import links, reference
from .faults import bad_request
from .markup import Element, children, node, text
from .routing import Context, route
from .state import Rule, Task, Vdc, Vm

EDIT = "Organization vDC: VM-VM Affinity Edit"


@route("GET {}", Rule)
def read(context: Context, rule: Rule) -> Element:
    href = context.cloud.href(rule)
    return node(
        "VmAffinityRule",
        *links("edit", href, "vmaffinityrule"),
        *links("remove", href),
        node("Name", rule.name),
        node("IsEnabled", rule.enabled),
        node("IsMandatory", rule.mandatory),
        node("Polarity", rule.polarity),
        node("VmReferences", *(reference(context.cloud, "VmReference", vm) for vm in rule.vms)),
        href=href,
        id=rule.id,
    )


@route("GET {}/vmAffinityRules", Vdc)
def read_all(context: Context, vdc: Vdc) -> Element:
    return node("VmAffinityRules", *(read(context, rule) for rule in context.cloud.all(Rule) if rule.vdc is vdc))


def _fields(context: Context, vdc: Vdc) -> dict[str, Any]:
    cloud, body = context.cloud, context.body
    cloud.require(EDIT)
    vms = [cloud.at(Vm, item.get("href", "")) for item in children(body, "VmReferences/VmReference")]
    if len(set(vms)) != len(vms) or len(vms) < 2 or any(vm.vdc is not vdc for vm in vms):
        raise bad_request("A rule needs two or more different VMs of its VDC.")
    if text(body, "Polarity") not in ("Affinity", "Anti-Affinity"):
        raise bad_request("Invalid polarity.")
    return {
        "name": text(body, "Name"),
        "enabled": text(body, "IsEnabled") == "true",
        "mandatory": text(body, "IsMandatory") == "true",
        "polarity": text(body, "Polarity"),
        "vms": vms,
    }


@route("POST {}/vmAffinityRules", Vdc, "VmAffinityRule", "vmaffinityrule")
def create(context: Context, vdc: Vdc) -> Task:
    rule = context.cloud.add(Rule(vdc=vdc, **_fields(context, vdc)))
    return tasks.submit(context.cloud, "AFFINITY_RULE_CREATE", rule, lambda: None)


@route("PUT {}", Rule, "VmAffinityRule", "vmaffinityrule")
def update(context: Context, rule: Rule) -> Task:
    fields = _fields(context, rule.vdc)
    return tasks.submit(context.cloud, "AFFINITY_RULE_UPDATE", rule, lambda: vars(rule).update(fields))


@route("DELETE {}", Rule)
def delete(context: Context, rule: Rule) -> Task:
    context.cloud.require(EDIT)
    return tasks.submit(context.cloud, "AFFINITY_RULE_DELETE", rule, lambda: context.cloud.remove(rule))
