import pytest
from support import peers


@pytest.fixture(scope="session")
def community_vmware():
    return peers.community_vmware()


@pytest.fixture
def vcsim():
    with peers.vcsim_server() as connection:
        yield connection
