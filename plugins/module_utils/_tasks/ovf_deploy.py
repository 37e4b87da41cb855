"""The module `ovf_deploy`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from .._provider import Provider
from .._vcd import options as vcd
from .._vsphere import options as vsphere
from .arguments import Spec
from .connection import CONNECTION, connected, read_environment, require_provider
from .convergence import APPROVAL, CONSENT, converge_on, report_changes
from .disk_options import CONTROLLERS, DISKS
from .package_options import PACKAGE, needing_ovf
from .selection import SELECTION, each_vm
from .task import Run, Task
from .vm_options import HARDWARE

if TYPE_CHECKING:
    from .._ovf.importer import Importer

CREATION: Spec = {
    "disk_provisioning": {"type": "str", "choices": ["thin", "thick", "eager_zeroed_thick"]},
    "ip_allocation_policy": {"type": "str", "choices": ["dhcp", "fixed", "transient", "fixed_allocated"]},
    "ip_protocol": {"type": "str", "choices": ["IPv4", "IPv6"]},
    **vsphere.PLACEMENT,
    **vcd.APPLIANCE,
}
PER_VM: Spec = {
    "src": PACKAGE["src"],
    "checksum": {"type": "str"},
    "library": {"type": "str", "aliases": ["library_name"]},
    "library_item": {"type": "str", "aliases": ["library_item_name"]},
    "deployment_option": {"type": "str"},
    "properties": {"type": "dict"},
    "enable_hidden_properties": {"type": "bool", "default": False},
    "update_password": {"type": "str", "choices": ["on_create", "always"], "default": "on_create", "no_log": False},
    "networks": {"type": "dict"},
    "power_on": {"type": "bool"},
    **HARDWARE,
    **DISKS,
    **CONTROLLERS,
    **CREATION,
}


def _importer(provider: Provider, options: dict[str, Any]) -> "Importer":
    # Spelled out, because Ansible ships with a module only what it can see imported.
    if options["provider"] == "vcd":
        from .._vcd import appliance as vcd_appliance

        return vcd_appliance.importer(provider, options)
    from .._vsphere import appliance as vsphere_appliance

    return vsphere_appliance.importer(provider, options)


def _work(run: Run) -> None:
    require_provider(run, "ovf_deploy", ("vsphere", "vcd"), "Import the disk as an image, and use spindle.virt.vm.")
    read_environment(run)
    entries = each_vm(run.options, PER_VM)
    with needing_ovf():
        from .._ovf.deploying import Deploying
        from .appliances import Survey

    with connected(run) as provider, ExitStack() as sources:
        importer = _importer(provider, {**run.options, "show_progress": run.show_progress})
        survey = Survey(run, importer, sources, CREATION)
        members = [member for options in entries for member in survey.members(options)]
        deploying = Deploying(importer, members, run.options["timeout"])
        try:
            converge_on(run, deploying, deploying.request)
            finished = deploying.finish(write=not run.check_mode)
        finally:
            run.warnings += dict.fromkeys([*deploying.warnings, *importer.warnings])
    if not run.result["changed"]:
        report_changes(run, finished, {})


TASK = Task({**CONNECTION, **SELECTION, **CONSENT, **APPROVAL, **PACKAGE, **PER_VM}, _work)
