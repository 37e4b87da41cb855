"""Starting and stopping VMs."""

from contextlib import suppress
from typing import Any

from pyVmomi import vim

from .._model.errors import Failed
from .._model.state import Vm
from .._model.vm_changes import PowerOff, PowerOn
from .session import Session

_STATE, _TOOLS = "runtime.powerState", "guest.toolsRunningStatus"


def power_on(session: Session, reference: Any, vm: Vm, change: PowerOn) -> None:
    session.wait(reference.PowerOnVM_Task())
    if change.restoring and any(each.shared for each in vm.attachments):
        session.watch(reference, [_TOOLS], lambda now: now.get(_TOOLS) == "guestToolsRunning", f"{vm.name} to start")


def power_off(session: Session, reference: Any, vm: Vm, change: PowerOff) -> None:
    if vm.running and vm.can_shut_down:
        with suppress(*((Failed, vim.fault.ToolsUnavailable) if change.force else ())):
            _shut_down(session, reference, vm)
            return
    session.wait(reference.PowerOffVM_Task())


def _shut_down(session: Session, reference: Any, vm: Vm) -> None:
    reference.ShutdownGuest()
    seconds = session.options["shutdown_timeout"]
    try:
        session.watch(reference, [_STATE], lambda now: now.get(_STATE) == "poweredOff", vm.name, seconds)
    except Failed as error:
        raise Failed(
            f"{vm.name} was not seen to shut down within {seconds} s. Raise 'shutdown_timeout', or set 'force: true'."
        ) from error
