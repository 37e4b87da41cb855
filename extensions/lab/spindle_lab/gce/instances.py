"""Reading, powering, changing and deleting instances."""

from . import attachments, disks, render
from .asked import Asked, Work, check_fingerprint, listing, only, page
from .catalog import MachineType, machine_type
from .errors import ApiError, Json, OperationError, bad_request, invalid, not_ready, too_many_disks
from .state import Cloud, Instance, find, leaf


def get(asked: Asked) -> Json:
    return render.instance(find(asked.cloud.instances, asked.path), asked.version)


def list_(asked: Asked) -> Json:
    here = (vm for vm in asked.cloud.instances.values() if vm.scope == asked.scope)
    return listing(asked, "instance", (render.instance(vm, asked.version) for vm in here))


def aggregated(asked: Asked) -> Json:
    """Keyed by zone; a zone with nothing on this page carries a warning instead (observed)."""
    shown, token = page(asked, (render.instance(vm, asked.version) for vm in asked.cloud.instances.values()))
    items: Json = {}
    for zone in asked.cloud.zones:
        here = [item for item in shown if leaf(item["zone"]) == zone]
        warning = {"code": "NO_RESULTS_ON_PAGE", "message": f"There are no results for scope 'zones/{zone}'."}
        items[f"zones/{zone}"] = {"instances": here} if here else {"warning": warning}
    return render.present(kind="compute#instanceAggregatedList", items=items, nextPageToken=token)


def machine_of(asked: Asked) -> MachineType:
    path = asked.cloud.resolve("resource.machineType", asked.body.get("machineType"), "machineTypes")
    machine = machine_type(leaf(path))
    if not machine or not path.startswith(f"{asked.scope}/"):
        raise invalid("resource.machineType", path, f"Machine type does not exist in zone '{leaf(asked.scope)}'.")
    return machine


def metadata_of(body: Json) -> dict[str, str]:
    """Discovery: unique keys, and values of at most 256 KiB."""
    items = only(body, "items", "fingerprint", "kind").get("items", [])
    values = {item["key"]: item.get("value", "") for item in items}
    if len(values) != len(items) or any(len(value.encode()) > 256 * 1024 for value in values.values()):
        raise invalid("resource.metadata", "items", "A key is repeated, or a value is too large.")
    return values


def check_capacity(cloud: Cloud, instance: Instance) -> None:
    if instance.machine.name in cloud.exhausted_machine_types:
        message = f"The zone '{instance.scope}' does not have enough resources available to fulfill the request."
        raise OperationError("ZONE_RESOURCE_POOL_EXHAUSTED", message, 503)


def _steady(asked: Asked) -> Instance:
    instance = find(asked.cloud.instances, asked.path)
    if instance.status not in ("RUNNING", "TERMINATED", "SUSPENDED"):  # unconfirmed
        raise not_ready(instance.path)
    return instance


def start(asked: Asked) -> Work:
    """Starting twice succeeds (observed); a suspended instance needs `resume` (unconfirmed)."""
    return _run(asked, ("RUNNING", "TERMINATED"))


def resume(asked: Asked) -> Work:
    return _run(asked, ("SUSPENDED",))


def _run(asked: Asked, allowed: tuple[str, ...]) -> Work:
    instance = _steady(asked)
    before = instance.status
    if before not in allowed or not any(attachment.boot for attachment in instance.attachments):
        raise bad_request(f"The instance is {before}, or has no boot disk.")
    if before == "RUNNING":
        return Work(instance)
    instance.status = "STAGING"

    def finish() -> None:
        instance.status = before
        check_capacity(asked.cloud, instance)
        instance.status = "RUNNING"

    return Work(instance, finish)


def stop(asked: Asked) -> Work:
    instance = _steady(asked)
    if len(instance.disks) < len(instance.attachments) and "discardLocalSsd" not in asked.query:  # discovery
        raise bad_request("VM has a Local SSD attached but an undefined value for `discard-local-ssd`.")
    if instance.status != "TERMINATED":
        instance.status = "STOPPING"
        instance.stops += 1

    def finish() -> None:
        instance.status = "TERMINATED"  # stopped, not deleted (observed)

    return Work(instance, finish)


def set_machine_type(asked: Asked) -> Work:
    only(asked.body, "machineType")
    instance, machine = find(asked.cloud.instances, asked.path), machine_of(asked)

    def finish() -> None:
        if instance.status != "TERMINATED":  # only inside the operation (observed)
            raise OperationError("UNSUPPORTED_OPERATION", "Instance is starting or running.")
        if any(disk.access_mode == "READ_WRITE_MANY" for disk in instance.disks):  # sharing guide
            raise OperationError("UNSUPPORTED_OPERATION", "The instance is attached to a disk in multi-writer mode.")
        if len(instance.attachments) > machine.most_disks:
            raise too_many_disks(instance.name)
        for disk in instance.disks:
            attachments.check_compatible(machine, disk)
        instance.machine = machine

    return Work(instance, finish)


def set_deletion_protection(asked: Asked) -> Work:
    instance = find(asked.cloud.instances, asked.path)
    wanted = asked.flag("deletionProtection", True)  # discovery: on, if the parameter is left out
    return Work(instance, lambda: setattr(instance, "protected", wanted))


def set_labels(asked: Asked) -> Work:
    return disks.replace_labels(asked, find(asked.cloud.instances, asked.path))


def set_metadata(asked: Asked) -> Work:
    instance = find(asked.cloud.instances, asked.path)
    check_fingerprint(instance.metadata, asked.body.get("fingerprint"))
    instance.metadata.replace(metadata_of(asked.body))
    return Work(instance)


def delete(asked: Asked) -> Work:
    cloud, instance = asked.cloud, _steady(asked)
    if instance.protected:  # observed
        why = "Resource cannot be deleted if it's protected against deletion."
        raise ApiError(400, "invalidResourceUsage", f"Invalid resource usage: '{why}'.")
    instance.status = "STOPPING"

    def finish() -> None:
        attachments.check_exists(cloud, instance)
        del cloud.instances[instance.path]
        # Unconfirmed, and the worse reading: auto-delete takes a disk even from the instances that still read it.
        for disk in (held.disk for held in instance.attachments if held.disk and held.auto_delete):
            for holder, held in cloud.holders(disk):
                holder.attachments.remove(held)
            del cloud.disks[disk.path]

    return Work(instance, finish)
