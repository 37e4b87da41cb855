import pytest
from spindle_lab.vcd.state import Vm


@pytest.fixture
def vcd(start_lab):
    """vcd(task_ms=0, **estate) starts a lab. `rig.vm("db1")` is the lab's own view of a VM."""

    def start(task_ms=0, extra_vms=0, **estate):
        rig = start_lab("vcd", estate=estate, task_ms=task_ms, extra_vms=extra_vms)
        rig.cloud = rig.service.cloud
        rig.vm = lambda name: rig.cloud.named(Vm, name)
        return rig

    return start
