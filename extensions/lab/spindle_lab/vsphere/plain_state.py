"""The world as plain data that is equal for two runs that reached the same state."""

import re
from typing import Any

from .clusters import Cluster
from .controllers import family_of, shared_bus
from .datastores import Datastore, DiskFile
from .hosts import Host
from .machine import Disk, Vm
from .policies import policy_names
from .world import World

_GENERATED_ID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|\bvm-\d+\b", re.IGNORECASE)


def _bare(identifier: str) -> str:
    return identifier.replace("-", "").lower()


class _Describer:
    def __init__(self, world: World) -> None:
        self.policies = policy_names(world)
        self.datastores = list(world.every(Datastore))
        self.files = [file for datastore in self.datastores for file in datastore.disks.values()]
        self.vms = list(world.every(Vm))
        self.names = {_bare(uuid): name for datastore in self.datastores for name, uuid in datastore.namespaces.items()}
        self.names |= {_bare(f.uuid): f"<uuid of {self.text(f.path)}>" for f in self.files if not f.snapshot_delta}
        for vm in self.vms:
            self.names |= {_bare(known): f"<id of {vm.path}>" for known in (vm.moid, vm.uuid, vm.instance_uuid)}

    def text(self, text: str) -> str:
        """With the ids of existing things replaced by their names."""
        return _GENERATED_ID.sub(lambda match: self.names.get(_bare(match[0]), match[0]), text)

    def file(self, file: DiskFile) -> dict[str, Any]:
        if file.mapped:
            return {"lun": file.mapped.lun.id, "compatibility_mode": file.compatibility}
        return {"size_bytes": file.size_bytes, "provisioning": file.provisioning}

    def disk(self, disk: Disk) -> dict[str, Any]:
        return {
            "source": self.text(disk.file.path),
            "mode": disk.mode,
            "multi_writer": disk.multi_writer,
            "iops_limit": disk.io.limit if disk.io else -1,
            "storage_policy": self.policies.get(disk.policy or ""),
        }

    def vm(self, vm: Vm) -> dict[str, Any]:
        settings = vm.settings
        return {
            "power": vm.power,
            "template": vm.template,
            "cpus": settings.cpus,
            "cores_per_socket": settings.cores_per_socket,
            "memory_mb": settings.memory_mb,
            "home": self.text(vm.datastore.path_of(vm.home)),
            "annotation": self.text(settings.fields.get("annotation", "")),
            "advanced_settings": {self.text(key): self.text(value) for key, value in settings.extra_config.values()},
            "controllers": {
                f"{family.name}{device.busNumber}": {"type": device._wsdlName, "bus_sharing": shared_bus(device)}
                for device in vm.devices.values()
                if (family := family_of(device))
            },
            "disks": {vm.slot(disk): self.disk(disk) for disk in vm.disks.values()},
            "networks": [network.name if (network := vm.network_of(nic)) else None for nic in vm.nics],
            "snapshots": [snapshot.name for snapshot in vm.snapshots],
        }


def _rules(cluster: Cluster) -> list[dict[str, Any]]:
    return [
        {
            "name": rule.name,
            "type": rule._wsdlName,
            "enabled": rule.enabled,
            "mandatory": rule.mandatory,
            "vms": sorted(cluster.world.get(reference, Vm).path for reference in rule.vm),
        }
        for rule in sorted(cluster.rules.values(), key=lambda rule: rule.name or "")
    ]


def plain_state(world: World) -> dict[str, Any]:
    describer = _Describer(world)
    return {
        "vms": {vm.path: describer.vm(vm) for vm in describer.vms},
        "disks": {describer.text(file.path): describer.file(file) for file in describer.files},
        "rules": {cluster.path: _rules(cluster) for cluster in world.every(Cluster)},
        "hosts": {
            host.name: {
                "perennially_reserved": sorted(lun for lun, reserved in host.reserved.items() if reserved),
                "path_policies": dict(host.path_policies),
            }
            for host in world.every(Host)
        },
    }
