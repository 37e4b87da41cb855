"""Carrying out changes to servers."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .._model.errors import Failed
from .._model.records import encode, encode_pending
from .._model.state import Attachment, Pending, Vm
from .._model.vm_changes import DeleteVm
from .._waiting import polling
from . import records
from .client import Call, Json, new_token
from .errors import Rejected, Unanswered
from .inventory import SERVERS, holder_ids
from .volume_writes import VolumeWrites, size_gb
from .writing import Write, Writer


class ServerWrites:
    def __init__(self, writer: Writer, volumes: VolumeWrites, shutdown_seconds: float) -> None:
        self._writer = writer
        self._volumes = volumes
        self._shutdown_seconds = shutdown_seconds

    def create(self, vm: Vm, creation: Mapping[str, Any], group_id: str | None) -> None:
        """Data disks follow one by one: those of this call could take neither a name nor an order."""
        recipe, boot, client = vm.facts.recipe, vm.attachments[0].disk, self._writer.client
        server = {
            "name": vm.name,
            "imageRef": recipe.image_id,
            "flavorRef": vm.machine_type,
            "availability_zone": vm.facts.zone,
            "vpcid": recipe.vpc_id,
            "nics": [{"subnet_id": each} for each in recipe.subnet_ids],
            "root_volume": {"volumetype": boot.type, "size": size_gb(boot)},
            "security_groups": [{"id": each} for each in recipe.security_group_ids],
            "key_name": creation.get("key_name"),
            "user_data": base64.b64encode(creation.get("user_data", "").encode()).decode(),
            "os:scheduler_hints": group_id and {"group": group_id},
        }
        body = {"server": {name: value for name, value in server.items() if value}}
        reply = client.complete(Call(f"create server {vm.name}", "ecs", "POST", SERVERS, body, headers=new_token()))
        for _attempt in polling(f"the new server {vm.name} to show", client.timeout_seconds):
            if self._writer.inventory.server(reply["serverIds"][0]):
                return

    def resize(self, vm: Vm, flavor: str) -> None:
        call = Call(f"resize {vm.name}", "ecs", "POST", f"{SERVERS}/{vm.id}/resize", {"resize": {"flavorRef": flavor}})
        self._writer.carry_out(Write(call, lambda seen: seen.server.get("flavor", {}).get("id") == flavor, vm.id))

    def start(self, vm: Vm) -> None:
        self._power(vm, f"start {vm.name}", {"os-start": {"servers": [{"id": vm.id}]}}, "ACTIVE")

    def stop(self, vm: Vm, force: bool) -> None:
        def action(kind: str) -> Json:
            return {"os-stop": {"servers": [{"id": vm.id}], "type": kind}}

        try:
            self._power(vm, f"shut down {vm.name}", action("SOFT"), "SHUTOFF", self._shutdown_seconds)
        except Failed as error:
            if isinstance(error, Unanswered) or (isinstance(error, Rejected) and error.status):
                raise  # the guest may never have been asked, so there is no ground to cut its power
            if not force:
                raise Failed(f"{error} Shut it down from inside, or set 'force: true' to cut its power.") from error
            self._power(vm, f"cut the power of {vm.name}", action("HARD"), "SHUTOFF")

    def _power(self, vm: Vm, what: str, body: Json, status: str, job_seconds: float | None = None) -> None:
        call = Call(what, "ecs", "POST", f"{SERVERS}/action", body)
        self._writer.carry_out(Write(call, lambda seen: seen.server.get("status") == status, vm.id, None, job_seconds))

    def delete(self, vm: Vm, change: DeleteVm) -> None:
        """`delete_volume` would take every data disk, so the flagged ones are marked first and deleted afterwards."""
        dying = [each for each in change.dying if not each.boot]
        if vm.id:
            self._unmark(vm, (*vm.detached, *change.kept))
            for held in dying:  # an earlier server's mark stays as it is
                if not any(each.dying for each in records.claims(held.disk.facts.records, held.disk.id)):
                    self._volumes.record(vm, held, dying=True)
            body = {"servers": [{"id": vm.id}], "delete_volume": False, "delete_publicip": False}
            call = Call(f"delete {vm.name}", "ecs", "POST", f"{SERVERS}/delete", body)
            self._writer.carry_out(Write(call, lambda seen: not seen.server, vm.id))
        for held in dying:
            if self._once_released(vm, held.disk.id):
                self._volumes.destroy(held.disk)

    def tidy(self, vm: Vm) -> None:
        self._unmark(vm, vm.attachments + vm.detached)
        if not vm.pending:
            self.remember(vm, Pending())

    def _unmark(self, vm: Vm, spared: Iterable[Attachment]) -> None:
        for held in spared:
            if records.is_marked(vm, held):
                self._volumes.record(vm, held)

    def _once_released(self, vm: Vm, volume_id: str) -> Json | None:
        """The platform may have honoured the flag itself."""
        for _attempt in polling(f"{vm.name} to release volume {volume_id}", self._writer.client.timeout_seconds):
            volume = self._writer.inventory.volume(volume_id)
            if not volume or vm.id not in holder_ids(volume):
                break
        return volume

    def remember(self, vm: Vm, pending: Pending) -> None:
        """One call writes all the pieces, and the first removal ends the record, so it is never half there."""
        entries = records.pending_entries(encode_pending(pending, str(vm.id)))
        if entries:
            self._record(vm, entries)
        for key in vm.facts.pending_keys:
            if key not in entries:
                self._forget(vm, key)

    @contextmanager
    def parting(self, vm: Vm, held: Attachment) -> Iterator[None]:
        """Keep the volume on record as one to attach, unless the block ends well."""
        pending = replace(vm.pending, parted=(*vm.pending.parted, held))
        self.remember(vm, pending)
        yield
        keys = tuple(records.pending_entries(encode_pending(pending, str(vm.id))))
        self.remember(replace(vm, facts=replace(vm.facts, pending_keys=keys)), vm.pending)

    def protect(self, vm: Vm, protected: bool) -> None:
        """ECS has no such setting, so it is a record that only our own deletion honours."""
        if protected:
            self._record(vm, {records.PROTECTION_KEY: encode({"owner": vm.id})})
        else:
            self._forget(vm, records.PROTECTION_KEY)

    def _record(self, vm: Vm, entries: Mapping[str, str]) -> None:
        call = Call(f"write a record on {vm.name}", "ecs", "POST", f"{SERVERS}/{vm.id}/metadata", {"metadata": entries})
        self._writer.carry_out(Write(call, lambda seen: entries.items() <= _metadata(seen.server).items(), vm.id))

    def _forget(self, vm: Vm, key: str) -> None:
        call = Call(f"clear the record on {vm.name}", "ecs", "DELETE", f"{SERVERS}/{vm.id}/metadata/{key}")
        self._writer.carry_out(Write(call, lambda seen: key not in _metadata(seen.server), vm.id))


def _metadata(server: Json) -> Json:
    return server.get("metadata") or {}
