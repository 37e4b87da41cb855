"""Carrying out changes to disks. A record is written before the change that it describes, so that none is lost."""

from .._concurrency import Turns
from .._model.disk_changes import AttachDisk, CreateDisk, EditDisk, GrowDisk
from .._model.errors import Conflict, listing
from .._model.sizes import GIB
from .._model.state import Attachment, Disk, Sharing, Vm, World
from . import records
from .client import Client, Json
from .disk_types import BALANCED, WRITING, is_hyperdisk, least_iops
from .facts import device_name, disk_facts, vm_facts
from .names import leaf, scope_of
from .translation import disk_from


def size_gib(disk: Disk) -> int:
    return (disk.size_bytes or 0) // GIB


def type_path(disk: Disk) -> str:
    return f"{scope_of(disk_facts(disk).path)}/diskTypes/{disk.type}"


def replica_zones(disk: Disk) -> Json:
    project = "/".join(disk_facts(disk).path.split("/")[:2])
    zones = [f"{project}/zones/{zone}" for zone in sorted(disk.replica_zones)]
    return {"replicaZones": zones} if zones else {}


class DiskWrites:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._turns = Turns()  # the VMs of a shared disk take turns

    def create(self, world: World, change: CreateDisk) -> None:
        disk, facts = change.disk, disk_facts(change.disk)
        owners = [vm_facts(world.vms[key]).path for key in change.owners]
        body = {
            "name": leaf(facts.path),
            "sizeGb": str(size_gib(disk)),
            "type": type_path(disk),
            "labels": records.relabelled({}, change.attachment, owners, alone=True),
            **replica_zones(disk),
        }
        if facts.many_writers:
            body |= {"accessMode": "READ_WRITE_MANY"} if is_hyperdisk(disk.type) else {"multiWriter": True}
        version = "beta" if "multiWriter" in body else "v1"  # v1 has no such field
        self._client.write(f"create disk {body['name']}", f"{scope_of(facts.path)}/disks", body, version=version)

    def grow(self, change: GrowDisk) -> None:
        disk, size = change.disk, size_gib(change.disk)
        what, body = f"grow disk {leaf(disk.id)}", {"sizeGb": str(size)}
        iops = disk_facts(disk).iops
        if str(disk.type).startswith(BALANCED) and iops and iops < least_iops(size):
            body["provisionedIops"] = str(least_iops(size))
            self._client.write(what, disk.id, {"name": leaf(disk.id), **body}, "PATCH", updateMask=",".join(body))
        else:
            self._client.write(what, f"{disk.id}/resize", body)

    def destroy(self, disk: Disk) -> None:
        self._client.write(f"destroy disk {leaf(disk.id)}", disk.id, method="DELETE")

    def attach(self, world: World, vm: Vm, change: AttachDisk) -> None:
        held, disk = change.attachment, change.disk
        self._record(vm, held, takes_over=_takes_over(world, held), must_be_loose=not (held.shared or change.force))
        self._set_access_mode(held)
        body = {
            "source": disk.id,
            "deviceName": device_name(held),
            "mode": "READ_ONLY" if held.sharing is Sharing.READ_ONLY else "READ_WRITE",
            "autoDelete": held.auto_delete,
        }
        what, path = f"attach {leaf(disk.id)} to {vm.name}", f"{vm_facts(vm).path}/attachDisk"
        self._client.write(what, path, body, forceAttach=change.force or None)  # in the body it would be ignored

    def detach(self, vm: Vm, held: Attachment) -> None:
        self.keep_record(vm, held)
        what = f"detach {leaf(held.disk.id)} from {vm.name}"
        self._client.write(what, f"{vm_facts(vm).path}/detachDisk", deviceName=device_name(held))

    def edit(self, vm: Vm, change: EditDisk) -> None:
        held = change.attachment
        if not held.boot:
            self._record(vm, held, takes_over=not held.shared)
        if change.alters("auto_delete"):
            what, path = f"set auto_delete of {held.label} on {vm.name}", f"{vm_facts(vm).path}/setDiskAutoDelete"
            self._client.write(what, path, deviceName=device_name(held), autoDelete=held.auto_delete)

    def keep_record(self, vm: Vm, held: Attachment) -> None:
        """Before a named disk leaves its VM, note its settings: somebody may have changed them by hand."""
        if held.name and not held.boot:
            self._record(vm, held)

    def _record(self, vm: Vm, held: Attachment, takes_over: bool = False, must_be_loose: bool = False) -> None:
        owners, path = [vm_facts(vm).path], held.disk.id
        labels = disk_facts(held.disk).labels
        if records.relabelled(labels, held, owners, takes_over) == labels:
            return
        with self._turns[path]:
            item = self._fresh(path)
            facts = disk_facts(disk_from(item))
            if must_be_loose and facts.users:
                raise Conflict(f"Disk {path} has been attached to {listing(map(leaf, facts.users))} meanwhile.")
            # The first VM to take a shared disk over clears the old names; the others keep what it wrote.
            alone = takes_over and (not held.shared or facts.labels == labels)
            wanted = records.relabelled(facts.labels, held, owners, alone)
            body = {"labels": wanted, "labelFingerprint": item["labelFingerprint"]}
            self._client.write(f"label disk {leaf(path)}", f"{path}/setLabels", body)

    def _set_access_mode(self, held: Attachment) -> None:
        path, writing = held.disk.id, held.sharing in WRITING
        if writing == disk_facts(held.disk).many_writers:
            return
        with self._turns[path]:
            if writing != disk_facts(disk_from(self._fresh(path))).many_writers:
                body = {"name": leaf(path), "accessMode": "READ_WRITE_MANY" if writing else "READ_WRITE_SINGLE"}
                self._client.write(f"share disk {leaf(path)}", path, body, "PATCH", updateMask="accessMode")

    def _fresh(self, path: str) -> Json:
        if (item := self._client.get(path, "beta")) is None:
            raise Conflict(f"Disk {path} no longer exists.")
        return item


def _takes_over(world: World, held: Attachment) -> bool:
    """A private disk always changes hands; a shared one only if it is loose and no VM of the task knows it."""
    if not held.shared:
        return True
    known = any(each.disk.id == held.disk.id for vm in world.vms.values() for each in vm.detached)
    return not known and not disk_facts(held.disk).users
