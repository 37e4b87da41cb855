import pytest
from support.huawei_console import Console


@pytest.fixture
def cloud(start_lab):
    """cloud("db1", volumes=[...]) gives a Rig whose lab holds these running servers, with a `console` on it."""

    def start(*servers, task_ms=0, extra_vms=0, **estate):
        entries = [each if isinstance(each, dict) else {"name": each} for each in servers]
        rig = start_lab("huawei", estate={"servers": entries, **estate}, task_ms=task_ms, extra_vms=extra_vms)
        rig.console = Console(rig.lab)
        return rig

    return start
