"""Carrying out changes to volumes, and to how servers hold them."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote

from .._concurrency import Turns
from .._model.disk_changes import EditDisk
from .._model.sizes import GIB
from .._model.state import Attachment, Disk, Vm
from .._waiting import polling
from . import records
from .client import Call, new_token
from .inventory import ATTACHED, SERVERS, VOLUMES, holder_ids
from .volumes import own_metadata
from .writing import Sighting, Write, Writer

_ORDERS = "/v2.1/{project}/cloudvolumes"


class VolumeWrites:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._turns = Turns()  # a volume takes one attach or detach at a time

    def create(self, owners: Sequence[Vm], held: Attachment) -> None:
        """The call that makes the volume also records its name."""
        disk, client = held.disk, self._writer.client
        metadata = {"create_for_volume_id": "true", **({"hw:passthrough": "true"} if disk.facts.scsi else {})}
        for vm in owners:
            metadata |= records.claim_entry(vm, held)
        volume = {
            "name": disk.facts.name,
            "size": size_gb(disk),
            "volume_type": disk.type,
            "availability_zone": disk.facts.zone,
            "multiattach": disk.facts.multiattach,
            "metadata": metadata,
        }
        what = f"create volume {disk.facts.name}"
        reply = client.complete(Call(what, "evs", "POST", _ORDERS, {"volume": volume}, headers=new_token()))
        volume_id = (reply.get("volume_ids") or [reply["entities"].get("volume_id")])[0]
        for _attempt in polling(f"the new volume {disk.facts.name} to show", client.timeout_seconds):
            if self._writer.inventory.volume(volume_id):
                return

    def grow(self, disk: Disk) -> None:
        body = {"os-extend": {"new_size": size_gb(disk)}}
        call = Call(f"grow volume {disk.facts.name}", "evs", "POST", f"{_ORDERS}/{disk.id}/action", body)
        self._writer.carry_out(Write(call, lambda seen: seen.volume.get("size", 0) >= size_gb(disk), volume_id=disk.id))

    def destroy(self, disk: Disk) -> None:
        call = Call(f"delete volume {disk.facts.name}", "evs", "DELETE", f"{VOLUMES}/{disk.id}")
        self._writer.carry_out(Write(call, lambda seen: not seen.volume, volume_id=disk.id))

    def attach(self, vm: Vm, held: Attachment) -> None:
        """No device is asked for, as the hypervisor need not honour it. Only attaching one by one gives an order."""
        disk = held.disk
        self.record(vm, held)
        body = {"volumeAttachment": {"volumeId": disk.id}}
        call = Call(f"attach {disk.facts.name} to {vm.name}", "ecs", "POST", f"{SERVERS}/{vm.id}/attachvolume", body)
        with self._turns[disk.id]:
            self._writer.carry_out(Write(call, lambda seen: _agreed(seen, disk, vm) == {True}, vm.id, disk.id))
        if held.auto_delete:
            self._flag(vm, held)

    def detach(self, vm: Vm, held: Attachment) -> None:
        disk = held.disk
        if held.name or records.is_marked(vm, held):
            self.record(vm, held)
        call = Call(f"detach {disk.facts.name} from {vm.name}", "ecs", "DELETE", _on(vm, "detachvolume", disk))
        with self._turns[disk.id]:
            self._writer.carry_out(Write(call, lambda seen: _agreed(seen, disk, vm) == {False}, vm.id, disk.id))

    def edit(self, vm: Vm, change: EditDisk) -> None:
        self.record(vm, change.attachment)
        if change.alters("auto_delete"):
            self._flag(vm, change.attachment)

    def record(self, vm: Vm, held: Attachment, dying: bool = False) -> None:
        """An unnamed volume gets a record only if there is something to say, or somebody else's to replace."""
        disk, entry = held.disk, records.claim_entry(vm, held, dying)
        needed = held.name or dying or disk.facts.records or (held.shared and disk.facts.scsi)
        if needed and not entry.items() <= disk.facts.records.items():
            self._set_records(disk, entry)

    def _set_records(self, disk: Disk, entries: Mapping[str, str]) -> None:
        call = Call(f"record the name of {disk.facts.name}", "evs", "POST", _metadata(disk), {"metadata": entries})
        self._writer.carry_out(
            Write(call, lambda seen: entries.items() <= own_metadata(seen.volume).items(), None, disk.id)
        )

    def forget(self, disk: Disk, key: str) -> None:
        path = f"{_metadata(disk)}/{quote(key, safe='')}"
        call = Call(f"remove a record from {disk.facts.name}", "evs", "DELETE", path)
        self._writer.carry_out(Write(call, lambda seen: key not in own_metadata(seen.volume), volume_id=disk.id))

    def _flag(self, vm: Vm, held: Attachment) -> None:
        def shown(seen: Sighting) -> bool:
            flags = (each["delete_on_termination"] for each in seen.server.get(ATTACHED, ()) if each["id"] == disk.id)
            return [str(each).lower() == "true" for each in flags] == [held.auto_delete]

        disk, body = held.disk, {"block_device": {"delete_on_termination": held.auto_delete}}
        call = Call(f"set auto_delete of {disk.facts.name}", "ecs", "PUT", _on(vm, "block_device", disk), body)
        self._writer.carry_out(Write(call, shown, vm.id))


def _agreed(seen: Sighting, disk: Disk, vm: Vm) -> set[bool]:
    """What ECS and EVS each say of whether the server holds the volume."""
    by_ecs = any(each["id"] == disk.id for each in seen.server.get(ATTACHED, ()))
    return {by_ecs, bool(seen.volume) and vm.id in holder_ids(seen.volume)}


def size_gb(disk: Disk) -> int:
    return (disk.size_bytes or 0) // GIB


def _on(vm: Vm, resource: str, disk: Disk) -> str:
    return f"{SERVERS}/{vm.id}/{resource}/{disk.id}"


def _metadata(disk: Disk) -> str:
    """EVS API reference, "Adding the Metadata for an EVS Disk"; the SDK lacks this call."""
    return f"/v2/{{project}}/volumes/{disk.id}/metadata"
