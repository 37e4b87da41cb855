import pytest
from ovf.packages import files_of, fixture, write_ova
from support.vsphere import connected


@pytest.fixture
def vc(vsphere):
    with connected(vsphere.lab) as client:
        yield client


@pytest.fixture
def gateway(tmp_path):
    """The arguments that deploy the fixture `appliance`."""
    return {
        "name": "gw",
        "src": write_ova(tmp_path, files_of(fixture("appliance"))),
        "datastore": "vmfs1",
        "networks": {"Management": "VM Network"},
        "properties": {"guestinfo.root": "first-s3cret"},
    }
