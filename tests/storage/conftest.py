from contextlib import ExitStack

import pytest
from support.vsphere import connected


@pytest.fixture
def vc(vsphere):
    with connected(vsphere.lab) as client:
        yield client


@pytest.fixture
def site(start_lab):
    """site(**estate) gives a rig and a plain pyVmomi client on a fresh lab."""
    with ExitStack() as stack:

        def start(extra_vms=0, **estate):
            rig = start_lab("vsphere", estate=estate, extra_vms=extra_vms)
            return rig, stack.enter_context(connected(rig.lab))

        yield start
