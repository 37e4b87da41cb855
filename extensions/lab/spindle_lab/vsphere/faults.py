"""Faults that several methods raise, with vCenter's English texts."""

from typing import Any

from pyVmomi import vim, vmodl

_POWER_STATES = {"poweredOn": "Powered on", "poweredOff": "Powered off", "suspended": "Suspended"}


def _explained(fault: Any, reason: str) -> Any:
    """vCenter keeps `msg` general and puts the cause into `faultMessage`."""
    if reason:
        fault.faultMessage = [vmodl.LocalizableMessage(key="msg.lab.reason", message=reason)]
    return fault


def invalid_argument(name: str, reason: str = "") -> Any:
    message = f"A specified parameter was not correct: {name}"
    return _explained(vmodl.fault.InvalidArgument(msg=message, invalidProperty=name), reason)


def not_found(reference: Any) -> Any:
    message = f"The object {reference} has already been deleted or has not been completely created"
    return vmodl.fault.ManagedObjectNotFound(msg=message, obj=reference)


def not_supported(reason: str = "") -> Any:
    return _explained(vmodl.fault.NotSupported(msg="The operation is not supported on the object."), reason)


def not_modelled(what: str) -> Any:
    return vmodl.fault.NotImplemented(msg=f"The lab does not model {what}.")


def invalid_state(reason: str = "") -> Any:
    return _explained(vim.fault.InvalidState(msg="The operation is not allowed in the current state."), reason)


def power_state(existing: str, reason: str = "") -> Any:
    message = f"The attempted operation cannot be performed in the current state ({_POWER_STATES[existing]})."
    return _explained(vim.fault.InvalidPowerState(msg=message, existingState=existing), reason)


def device_spec(index: int, field: str, reason: str) -> Any:
    message = f"Invalid configuration for device '{index}'."
    fault = vim.fault.InvalidDeviceSpec(msg=message, deviceIndex=index, property=f"virtualDeviceSpec.{field}")
    return _explained(fault, reason)


def device_backing(index: int, reason: str) -> Any:
    message = f"Incompatible device backing specified for device '{index}'."
    return _explained(vim.fault.InvalidDeviceBacking(msg=message, deviceIndex=index), reason)


def device_operation(index: int, reason: str) -> Any:
    message = f"Invalid operation for device '{index}'."
    return _explained(vim.fault.InvalidDeviceOperation(msg=message, deviceIndex=index), reason)


def hot_plug(index: int, reason: str) -> Any:
    message = f"Hot-plug is not supported for device '{index}'."
    return _explained(vim.fault.DeviceHotPlugNotSupported(msg=message, deviceIndex=index), reason)


def bus_sharing(label: str) -> Any:
    message = f"Device '{label}' is a SCSI controller engaged in bus-sharing."
    return vim.fault.SharedBusControllerNotSupported(msg=message, device=label)


def vm_config(reason: str) -> Any:
    return vim.fault.GenericVmConfigFault(msg=reason, reason=reason)


def file_not_found(path: str) -> Any:
    return vim.fault.FileNotFound(msg=f"File {path} was not found", file=path)


def file_exists(path: str) -> Any:
    message = f"Cannot complete the operation because the file or folder {path} already exists"
    return vim.fault.FileAlreadyExists(msg=message, file=path)


def file_locked(path: str) -> Any:
    fault = vim.fault.FileLocked(msg=f"Unable to access file {path} since it is locked", file=path)
    return _explained(fault, "Failed to lock the file")


def datastore_path(path: str) -> Any:
    return vim.fault.InvalidDatastorePath(msg=f"Invalid datastore path '{path}'.", datastorePath=path)


def cannot_create(path: str) -> Any:
    return vim.fault.CannotCreateFile(msg=f"Cannot complete file creation operation: {path}", file=path)


def canceled() -> Any:
    return vmodl.fault.RequestCanceled(msg="The task was canceled by a user.")
