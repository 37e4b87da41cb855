import pytest
from support.gce_console import Console


@pytest.fixture
def start(start_lab):
    """start(vms=["a"], disks=[...]) gives a Rig on that estate, with a `console` for what others do there."""

    def started(task_ms=0, extra_vms=0, machine_type="n2-standard-2", **estate):
        vms = [{"name": vm} if isinstance(vm, str) else vm for vm in estate.pop("vms", ())]
        estate["vms"] = [{"machine_type": machine_type, **vm} for vm in vms]
        rig = start_lab("gce", estate=estate, task_ms=task_ms, extra_vms=extra_vms)
        rig.console = Console(rig.lab)
        return rig

    return started


@pytest.fixture
def gce(start):
    return start(vms=["a", "b"], disks=[{"name": "free"}])
