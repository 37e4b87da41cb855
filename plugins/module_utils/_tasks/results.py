"""The shape that every module returns."""

from collections.abc import Iterable
from typing import Any

from .._model.rules import Guest, Rules
from .._model.state import Attachment, Vm
from .task import Run


def report_vms(run: Run, vms: Iterable[Vm], rules: Rules) -> None:
    run.result["vms"] = {}
    for vm in vms:
        run.warnings += [each for each in rules.warnings(vm) if each not in run.warnings]
        run.result["vms"][vm.name] = {
            "id": vm.id,
            "uuid": vm.uuid,
            "power_state": vm.power.value,
            "cpus": vm.cpus,
            "memory_bytes": vm.memory_bytes,
            "ip_address": vm.ip_address,
            "disks": [disk_result(each, rules.guest(vm, each)) for each in vm.attachments],
            "detached_disks": [disk_result(each) | {"slot": None} for each in vm.detached],
        }


def disk_result(held: Attachment, guest: Guest | None = None) -> dict[str, Any]:
    disk = held.disk
    return {
        "name": held.name,
        "slot": str(held.slot) if held.slot else None,
        "source": disk.source,
        "kind": disk.kind,
        "type": disk.type,
        "size_bytes": disk.size_bytes,
        "boot": held.boot,
        "sharing": held.sharing.value,
        "mode": held.mode,
        "auto_delete": held.auto_delete,
        "iops_limit": held.iops_limit,
        "lun": disk.lun,
        "uuid": disk.uuid,
        "guest": vars(guest or Guest()),
    }
