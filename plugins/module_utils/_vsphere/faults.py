"""vSphere's faults as our errors. Messages are localised, so only a fault's class decides anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyVmomi import vim, vmodl

from .._model.errors import Busy, Conflict, Failed


def _moved_on() -> tuple[Any, ...]:
    fault = vim.fault
    gone = vmodl.fault.ManagedObjectNotFound
    return fault.ConcurrentAccess, fault.FileAlreadyExists, fault.DuplicateName, fault.InvalidPowerState, gone


def explained(fault: Any) -> str:
    details = [each.message for each in fault.faultMessage or () if each.message and each.message != fault.msg]
    if isinstance(fault, vim.fault.NoPermission) and fault.privilegeId:
        details.append(f"The login lacks the privilege {fault.privilegeId}.")
    if isinstance(fault, vim.fault.RestrictedVersion):
        details.append("A free ESXi licence allows no changes through the API.")
    return " ".join([f"{fault._wsdlName}:", *filter(None, (fault.msg, *details))]).rstrip(":")


@contextmanager
def trying(what: str) -> Iterator[None]:
    """`what` completes "vSphere could not"."""
    try:
        yield
    except vmodl.MethodFault as fault:
        busy = isinstance(fault, vim.fault.TaskInProgress)
        kind = Busy if busy else Conflict if isinstance(fault, _moved_on()) else Failed
        raise kind(f"vSphere could not {what}. {explained(fault)}") from fault
