"""Writes to a VM itself: its hardware, power and deletion."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from .._model.errors import Conflict, Failed
from .._model.records import encode, encode_pending
from .._model.sizes import MIB
from .._model.state import Pending, Power, Vm
from .._model.vm_changes import SetNic, SetVm
from .._waiting import polling
from . import lookup, networks, records
from .api import Api, Write
from .errors import ApiError, TaskError
from .facts import CONSOLIDATION_RIGHT, VdcFacts
from .hardware import POWER
from .markup import Element, child, drop, node, put, text, uuid_in
from .names import like

_AFTER_CORES = ("CpuResourceMhz", "MemoryResourceMb", "MediaSection", "HardwareVersion")


def reconfigure(api: Api, vm: Vm, purpose: str, section: Callable[[Element], Element], keep_text: bool = True) -> None:
    """Send one section, made from the VM as it is at that moment. The call also sets the name and the description."""

    def build() -> Write:
        document = api.idle(vm.facts.href)
        description = node("Description", text(document, "Description") if keep_text else "")
        body = node("Vm", description, section(document), name=document.get("name"))
        return Write("POST", f"{vm.facts.href}/action/reconfigureVm", body, "vm")

    api.write(f"{purpose} of {vm.name}", build)


def modified_spec(document: Element) -> Element:
    """Without the mark, the section is ignored and the task still succeeds."""
    spec = child(document, "VmSpecSection")
    spec.set("Modified", "true")
    return spec


def resize(api: Api, vm: Vm, changes: Sequence[SetVm]) -> None:
    def section(document: Element) -> Element:
        spec = modified_spec(document)
        drop(spec, "DiskSection")  # unchanged disks would count as edits (go-vcloud-director, ChangeMemory)
        for change in changes:
            if change.field == "memory_bytes":
                put(child(spec, "MemoryResourceMb"), node("Configured", change.after // MIB))
            else:
                put(
                    spec,
                    node("NumCpus" if change.field == "cpus" else "NumCoresPerSocket", change.after),
                    *_AFTER_CORES,
                )
        return spec

    reconfigure(api, vm, "change the CPUs or memory", section)


def is_standalone(api: Api, vm: Vm) -> bool:
    return text(api.session.get(vm.facts.vapp_href), "autoNature") == "true"


def set_nics(api: Api, vdc: VdcFacts, vm: Vm, changes: Sequence[SetNic]) -> None:
    nics = {each.index: networks.completed(each.after, {*vdc.networks, *vm.facts.vapp_networks}) for each in changes}
    if not is_standalone(api, vm):
        networks.connect_vapp(api, vm.facts.vapp_href, nics.values(), vdc.networks)
    reconfigure(api, vm, "change the networks", lambda document: networks.connection_section(document, nics))


def protect(api: Api, vm: Vm, protected: bool) -> None:
    """The owner is named, because a copy of the VM gets its metadata too."""
    records.store(api, vm.facts.href, vm.name, records.PROTECTION, encode({"owner": vm.id}) if protected else "")


def remember(api: Api, vm: Vm, pending: Pending) -> None:
    records.store(api, vm.facts.href, vm.name, records.PENDING, encode_pending(pending, str(vm.id)))


def finish_creation(api: Api, vm: Vm) -> None:
    reconfigure(api, vm, "clear the description", lambda document: None, keep_text=False)


def consolidate(api: Api, vm: Vm) -> None:
    try:
        api.write(f"consolidate {vm.name}", lambda: Write("POST", f"{vm.facts.href}/action/consolidate"))
    except ApiError as error:
        if error.status != 403:
            raise
        raise Failed(f"{error} 'consolidate_disks' needs the right '{CONSOLIDATION_RIGHT}'.") from error
    finish_creation(api, vm)


def power_on(api: Api, vm: Vm) -> None:
    def build() -> Write | None:
        running = POWER.get(api.idle(vm.facts.href).get("status")) is Power.ON
        return None if running else Write("POST", f"{vm.facts.href}/power/action/powerOn")

    api.write(f"start {vm.name}", build)


def await_guest(api: Api, vm: Vm, seconds: float) -> None:
    """Only a tenant's query shows whether VMware Tools run."""
    for _attempt in polling(f"the guest of {vm.name} to start", seconds):
        rows = [row for row in lookup.vm_rows(api, like(vm.name)) if uuid_in(row["href"]) == vm.uuid]
        if not any("notrunning" in row.get("vmToolsStatus", "").replace("_", "").lower() for row in rows):
            return


def _undeploy(api: Api, vm: Vm, purpose: str, action: str, seconds: float | None = None) -> None:
    """Unlike powerOff, this also gives the VM's resources back. Only `powerOff` may cut a running guest's power."""

    def build() -> Write | None:
        document = api.idle(vm.facts.href)
        off = POWER.get(document.get("status")) is Power.OFF
        if off and document.get("deployed") != "true":
            return None
        if not off and not action:
            raise Conflict(f"{vm.name} was started by somebody else.")
        body = node("UndeployVAppParams", node("UndeployPowerAction", "powerOff" if off else action))
        return Write("POST", f"{vm.facts.href}/action/undeploy", body, "undeployVAppParams")

    api.write(f"{purpose} {vm.name}", build, seconds)


def release(api: Api, vm: Vm) -> None:
    """Undeploy a VM that is off."""
    _undeploy(api, vm, "undeploy", "")


def power_off(api: Api, vm: Vm, force: bool, shutdown_seconds: float) -> None:
    if vm.running and vm.can_shut_down:
        try:
            _undeploy(api, vm, "shut down", "shutdown", shutdown_seconds)
            return
        except ApiError as error:
            if not isinstance(error, TaskError) and error.code != "BAD_REQUEST":
                raise  # the guest was never asked, so there is no ground to cut its power
            with suppress(ApiError):  # a shutdown that is still waiting would keep the VM busy
                api.tasks.cancel(vm.facts.href, "undeploy")
            if not force:
                raise Failed(f"{error} For a slow guest raise 'shutdown_timeout'; 'force' cuts the power.") from error
    _undeploy(api, vm, "power off", "powerOff")


def delete(api: Api, vm: Vm) -> None:
    def build() -> Write:
        vapp = api.idle(vm.facts.vapp_href)
        if text(vapp, "autoNature") == "true":
            return Write("DELETE", vm.facts.href)
        return recomposition(vapp, node("DeleteItem", href=vm.facts.href))

    release(api, vm)
    api.write(f"delete {vm.name}", build)


def recomposition(vapp: Element, *items: Element) -> Write:
    """The call also sets the vApp's name and description."""
    body = node("RecomposeVAppParams", node("Description", text(vapp, "Description")), *items, name=vapp.get("name"))
    return Write("POST", f"{vapp.get('href')}/action/recomposeVApp", body, "recomposeVAppParams")
