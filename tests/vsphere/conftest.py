from contextlib import ExitStack

import pytest
from support.vsphere import connected


@pytest.fixture
def site(start_lab):
    """site("a", "b", **estate) gives a rig with those VMs cloned, and an administrator's client as `rig.vc`."""
    with ExitStack() as stack:

        def start(*names, extra_vms=0, **estate):
            rig = start_lab("vsphere", estate=estate, extra_vms=extra_vms)
            rig.vc = stack.enter_context(connected(rig.lab))
            for number, name in enumerate(names):
                rig.vc.clone(name, host=f"esx{number % 3 + 1}")
            return rig

        yield start
