"""Attaching and detaching. Most refusals arrive only inside the finished operation (observed)."""

import itertools

from . import disks
from .asked import Asked, Work, only, valid_name
from .catalog import DISK_TYPES, MachineType
from .errors import Json, OperationError, gone, in_use_text, invalid, too_many_disks
from .state import Attachment, Cloud, Disk, Instance, find

FIELDS = ("source", "deviceName", "mode", "autoDelete", "boot", "type", "forceAttach")


def described(instance: Instance, disk: Disk, body: Json) -> Attachment:
    """The attachment that a request describes, after the checks that are made at once."""
    if instance.zone not in disk.zones:  # sharing guide
        raise invalid("resource.source", disk.path, f"The disk must be in the instance's zone, {instance.zone}.")
    mode = body.get("mode", "READ_WRITE")
    if mode not in ("READ_WRITE", "READ_ONLY"):
        raise invalid("resource.mode", mode, "Must be READ_WRITE or READ_ONLY.")
    if disk.many_writers and (body.get("autoDelete") or body.get("boot") or mode == "READ_ONLY"):  # sharing guide
        raise invalid("resource.source", disk.path, "A multi-writer disk cannot boot, auto-delete or be read-only.")
    if disk.access_mode == "READ_ONLY_MANY" and mode != "READ_ONLY":
        raise invalid("resource.mode", mode, "The disk's access mode is READ_ONLY_MANY.")
    # Discovery: the default is persistent-disk-N, not the disk's name.
    unused = next(name for n in itertools.count() if not instance.device(name := f"persistent-disk-{n}"))
    device_name = valid_name("resource.deviceName", body.get("deviceName", unused))  # the pattern is unconfirmed
    return Attachment(disk, device_name, bool(body.get("autoDelete")), mode, bool(body.get("boot")))


def check_compatible(machine: MachineType, disk: Disk) -> None:
    """The wording is the CSI driver's; multi-writer Persistent Disk is for N2 alone (sharing guide)."""
    if not machine.takes(disk.type, bool(disk.replica_zones)) or (disk.multi_writer and machine.family != "n2"):
        raise OperationError(
            "UNSUPPORTED_OPERATION", f"[{disk.type}] features are not compatible for creating instance"
        )


def add(cloud: Cloud, instance: Instance, disk: Disk, attachment: Attachment, force: bool = False) -> None:
    if cloud.disks.get(disk.path) is not disk or disk.status == "DELETING":
        raise gone(disk.path)
    holders = cloud.holders(disk)
    _check_free(instance, disk, attachment, [held for held in holders if held[0] is instance or not force])
    check_compatible(instance.machine, disk)
    if instance.device(attachment.device_name):  # unconfirmed
        raise OperationError("INVALID_USAGE", f"Device name '{attachment.device_name}' is already in use.")
    if len(instance.attachments) >= instance.machine.most_disks:
        raise too_many_disks(instance.name)
    if force:
        for holder, held in holders:
            holder.attachments.remove(held)
    instance.attachments.insert(0 if attachment.boot else len(instance.attachments), attachment)


def _check_free(instance: Instance, disk: Disk, new: Attachment, holders: list[tuple[Instance, Attachment]]) -> None:
    """Attaching is not idempotent: the instance's own hold counts as use (observed). Limits: sharing guide."""
    kind = DISK_TYPES[disk.type]
    all_read = {new.mode, *(held.mode for _, held in holders)} == {"READ_ONLY"}
    readable = all_read and disk.access_mode != "READ_WRITE_SINGLE"
    most = kind.writers if disk.many_writers else kind.readers if readable else 1
    if len(holders) >= most or any(holder is instance for holder, _ in holders):
        raise OperationError("RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", in_use_text("disk", disk.path, holders[0][0].path))


def attach(asked: Asked) -> Work:
    cloud, body = asked.cloud, only(asked.body, *FIELDS)
    instance = find(cloud.instances, asked.path)
    disk = disks.ready(cloud, cloud.resolve("resource.source", body.get("source"), "disks"))
    force = asked.flag("forceAttach", False)  # the field of that name in the body is ignored (CSI driver)
    if force and not disk.replica_zones:  # discovery
        raise invalid("forceAttach", True, "Only a regional disk can be force-attached.")
    described(instance, disk, body)

    def finish() -> None:
        check_exists(cloud, instance)
        add(cloud, instance, disk, described(instance, disk, body), force)

    return Work(instance, finish)


def check_exists(cloud: Cloud, instance: Instance) -> None:
    if cloud.instances.get(instance.path) is not instance:
        raise gone(instance.path)


def _device(instance: Instance, name: str) -> Attachment:
    """By device name, never by disk name (discovery)."""
    if not (attachment := instance.device(name)):
        raise OperationError("INVALID_USAGE", f"No attached disk found with device name '{name}'")
    return attachment


def detach(asked: Asked) -> Work:
    instance, name = find(asked.cloud.instances, asked.path), asked.required("deviceName")

    def finish() -> None:
        attachment = _device(instance, name)
        if not attachment.disk or (attachment.boot and instance.status != "TERMINATED"):  # unconfirmed
            raise OperationError("INVALID_USAGE", "Hot-remove of the root disk or of a local SSD is not supported.")
        instance.attachments.remove(attachment)

    return Work(instance, finish)


def set_auto_delete(asked: Asked) -> Work:
    instance = find(asked.cloud.instances, asked.path)
    name, wanted = asked.required("deviceName"), asked.flag("autoDelete")

    def finish() -> None:
        attachment = _device(instance, name)
        if wanted and attachment.disk and attachment.disk.many_writers:  # sharing guide
            raise OperationError("INVALID_USAGE", "Auto-delete cannot be enabled for a multi-writer disk.")
        attachment.auto_delete = wanted

    return Work(instance, finish)
