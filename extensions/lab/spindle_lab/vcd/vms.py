"""Operations on one VM (go-vcloud-director, vm.go)."""

import math
import time
from copy import deepcopy

from . import drives, sections, tasks
from .documents import vm_document
from .faults import Fault, bad_request
from .markup import Element, children, node, text
from .routing import Context, route
from .state import Cloud, Rule, Task, Vm

CONSOLIDATE = "vApp: VM Migrate, Force Undeploy, Relocate, Consolidate"
POWER = "vApp: Power Operations"
EDIT_DISKS = "vApp: Edit VM Hard Disk"


@route("GET {}", Vm)
def read(context: Context, vm: Vm) -> Element:
    return vm_document(context.cloud, vm)


@route("POST {}/action/reconfigureVm", Vm, "Vm", "vm")
def reconfigure(context: Context, vm: Vm) -> Task:
    """Sections that are left out stay as they are, but the name and the description are always set."""
    cloud, body = context.cloud, context.body
    if not body.get("name"):
        raise bad_request("cvc-complex-type.4: Attribute 'name' must appear on element 'Vm'.")
    fields = sections.changes(cloud, vm, body) | {"name": body.get("name"), "description": text(body, "Description")}
    if "drives" in fields:
        cloud.require(EDIT_DISKS)
    fields["profile"] = drives.profile_in(cloud, vm.vdc, body) or vm.profile
    return tasks.submit(cloud, "VAPP_UPDATE_VM", vm, lambda: vars(vm).update(fields))


@route("GET {}/productSections", Vm)
def read_product_sections(context: Context, vm: Vm) -> Element:
    return node("ProductSectionList", *deepcopy(vm.product_sections))


@route("PUT {}/productSections", Vm, "ProductSectionList", "productSections")
def replace_product_sections(context: Context, vm: Vm) -> Task:
    products = children(context.body, "ovf:ProductSection")
    return tasks.submit(context.cloud, "VAPP_UPDATE_VM", vm, lambda: setattr(vm, "product_sections", products))


@route("POST {}/power/action/powerOn", Vm)
def power_on(context: Context, vm: Vm) -> Task:
    cloud = context.cloud
    cloud.require(POWER)
    if vm.power == "on":
        raise bad_request(f'The requested operation could not be executed since VM "{vm.name}" is already running.')

    def boot() -> None:
        for rule in cloud.all(Rule):
            binding = vm in rule.vms and rule.enabled and rule.mandatory and rule.polarity == "Anti-Affinity"
            if binding and sum(member.power == "on" for member in rule.vms) >= cloud.hosts:
                raise Fault(500, "INTERNAL_SERVER_ERROR", f"No host satisfies the mandatory rule {rule.name}.")
        if vm.first_boot_properties is None:
            vm.first_boot_properties = sections.properties(vm)
        vm.power, vm.boots, vm.guest_up_at = "on", vm.boots + 1, time.monotonic() + cloud.task_seconds

    return tasks.submit(cloud, "VAPP_DEPLOY", vm, boot)


@route("POST {}/power/action/powerOff", Vm)
def power_off(context: Context, vm: Vm) -> Task:
    """Leaves the VM deployed: "partially powered off"."""
    context.cloud.require(POWER)
    if vm.power != "on":
        raise bad_request(f'The requested operation could not be executed since VM "{vm.name}" is not running.')
    return tasks.submit(context.cloud, "VAPP_POWER_OFF", vm, lambda: setattr(vm, "power", "halted"))


@route("POST {}/action/undeploy", Vm, "UndeployVAppParams", "undeployVAppParams")
def undeploy(context: Context, vm: Vm) -> Task:
    context.cloud.require(POWER)
    action = text(context.body, "UndeployPowerAction", "powerOff")
    if vm.power == "off" or action not in ("powerOff", "shutdown") or (action == "shutdown" and vm.power != "on"):
        raise bad_request(f'Cannot undeploy with {action}: VM "{vm.name}" is not running.')

    def stop() -> None:
        if action == "shutdown" and not vm.tools:
            raise Fault(500, "INTERNAL_SERVER_ERROR", "Cannot complete operation because VMware Tools is not running.")
        vm.power = "off"

    task = tasks.submit(context.cloud, "VAPP_UNDEPLOY", vm, stop)
    if action == "shutdown" and vm.ignores_shutdown:
        task.due = math.inf
    return task


@route("POST {}/action/consolidate", Vm)
def consolidate(context: Context, vm: Vm) -> Task:
    context.cloud.require(CONSOLIDATE)
    if vm.power != "off":
        raise bad_request("The VM must be powered off to consolidate its disks.")

    def unlink() -> None:
        for drive in vm.drives:
            drive.linked = False

    return tasks.submit(context.cloud, "VAPP_CONSOLIDATE_VM", vm, unlink)


@route("DELETE {}", Vm)
def delete(context: Context, vm: Vm) -> Task:
    check_deletable(vm)
    return tasks.submit(context.cloud, "VAPP_DELETE_VM", vm, lambda: remove(context.cloud, vm))


def check_deletable(vm: Vm) -> None:
    """Terraform undeploys and detaches first (resource_vcd_vapp_vm.go), so the lab insists on both."""
    if vm.power != "off":
        raise bad_request(f'Stop the VM "{vm.name}" and try again.')
    if any(drive.named for drive in vm.drives):
        raise bad_request(f'VM "{vm.name}" has named disks attached.')


def remove(cloud: Cloud, vm: Vm) -> None:
    cloud.remove(vm)
    if vm.vapp.hidden:
        cloud.remove(vm.vapp)
    for rule in cloud.all(Rule):
        rule.vms = [member for member in rule.vms if member is not vm]
