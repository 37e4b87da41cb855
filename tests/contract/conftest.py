import pytest
from support.platforms import PROVIDERS, platform


@pytest.fixture(params=PROVIDERS)
def rig(request, start_lab):
    """Each provider in turn. `rig.make("a", "b")` creates stopped VMs."""
    rig = start_lab(request.param)
    rig.platform = platform(request.param)
    rig.make = lambda *names, **options: rig.run(
        "vm", **{"vms": list(names), "state": "stopped", **rig.platform.vm, **options}
    )
    return rig
