"""Carrying out changes to an instance as a whole."""

from collections.abc import Mapping

from .._model.errors import Conflict
from .._model.state import Attachment, Power, Vm
from . import records
from .client import Client, Json
from .disk_writes import replica_zones, size_gib, type_path
from .facts import Machine, Recipe, device_name, disk_facts, vm_facts
from .names import leaf, scope_of
from .translation import metadata_of

_PUBLIC_ADDRESS: Json = {"accessConfigs": [{"type": "ONE_TO_ONE_NAT"}]}
_ALL_APIS = "https://www.googleapis.com/auth/cloud-platform"


def _items(metadata: Mapping[str, str]) -> list[Json]:
    return [{"key": key, "value": value} for key, value in metadata.items()]


def _boot_disk(held: Attachment, recipe: Recipe) -> Json:
    entry, disk = {"boot": True, "deviceName": device_name(held), "autoDelete": held.auto_delete}, held.disk
    if disk.source:
        return {**entry, "source": disk.source}
    made = {"diskName": leaf(disk_facts(disk).path), "diskSizeGb": str(size_gib(disk)), "diskType": type_path(disk)}
    return {**entry, "initializeParams": {**made, "sourceImage": recipe.image, **replica_zones(disk)}}


class VmWrites:
    def __init__(self, client: Client) -> None:
        self._client = client

    def create(self, vm: Vm, recipe: Recipe) -> None:
        zone = scope_of(vm_facts(vm).path)
        first, *others = recipe.interfaces
        body: Json = {
            "name": vm.name,
            "machineType": f"{zone}/machineTypes/{vm.machine_type}",
            "deletionProtection": vm.deletion_protection,
            "disks": [_boot_disk(vm.attachments[0], recipe)],
            "networkInterfaces": [{**first, **(_PUBLIC_ADDRESS if recipe.external_ip else {})}, *others],
            "metadata": {"items": _items(recipe.metadata)},
            "tags": {"items": list(recipe.tags)},
        }
        if recipe.service_account:
            body["serviceAccounts"] = [{"email": recipe.service_account, "scopes": [_ALL_APIS]}]
        self._client.write(f"create VM {vm.name}", f"{zone}/instances", body)

    def delete(self, vm: Vm) -> None:
        self._client.write(f"delete VM {vm.name}", vm_facts(vm).path, method="DELETE")

    def start(self, vm: Vm) -> None:
        self._call(vm, "start", "resume" if vm.power is Power.SUSPENDED else "start")

    def stop(self, vm: Vm) -> None:
        """A VM with local SSDs must say what becomes of their data. We never give it up."""
        has_local_ssd = any(held.disk.kind == "local_ssd" for held in vm.attachments)
        self._call(vm, "stop", "stop", discardLocalSsd=False if has_local_ssd else None)

    def resize(self, vm: Vm, machine: Machine) -> None:
        body = {"machineType": f"{scope_of(vm_facts(vm).path)}/machineTypes/{machine.name}"}
        self._call(vm, "change the machine type of", "setMachineType", body)

    def protect(self, vm: Vm, protected: bool) -> None:
        self._call(vm, "set the deletion protection of", "setDeletionProtection", deletionProtection=protected)

    def join(self, vm: Vm, policy_path: str) -> None:
        self._call(vm, "add a placement policy to", "addResourcePolicies", {"resourcePolicies": [policy_path]})

    def leave(self, vm: Vm, policy_path: str) -> None:
        self._call(vm, "take a placement policy from", "removeResourcePolicies", {"resourcePolicies": [policy_path]})

    def remember(self, vm: Vm) -> None:
        self.set_metadata(vm, records.pending_metadata(vm.pending, str(vm.id)))

    def set_metadata(self, vm: Vm, entries: Mapping[str, str]) -> None:
        """The call replaces the whole set, so it rests on a fresh copy. An empty value removes its key."""
        instance = self._client.get(vm_facts(vm).path)
        if instance is None or instance["id"] != vm.id:
            raise Conflict(f"VM {vm.name} no longer exists.")
        merged = {
            key: value for key, value in (metadata_of(instance) | dict(entries)).items() if entries.get(key) != ""
        }
        body = {"items": _items(merged), "fingerprint": instance["metadata"]["fingerprint"]}
        self._call(vm, "set the metadata of", "setMetadata", body)

    def _call(self, vm: Vm, what: str, verb: str, body: Json | None = None, **query: object) -> None:
        self._client.write(f"{what} VM {vm.name}", f"{vm_facts(vm).path}/{verb}", body, "POST", "v1", **query)
