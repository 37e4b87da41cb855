import ssl

import pytest
from pyVim.connect import Disconnect, SmartConnect
from support import peers


@pytest.fixture(scope="session")
def community_vmware():
    return peers.community_vmware()


@pytest.fixture
def vcsim():
    with peers.vcsim_server() as connection:
        yield connection


@pytest.fixture
def vcsim_content(vcsim):
    """The simulator, as plain pyVmomi reads it."""
    self_signed = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    self_signed.check_hostname, self_signed.verify_mode = False, ssl.CERT_NONE
    login = {"user": vcsim["username"], "pwd": vcsim["password"]}
    service = SmartConnect(host=vcsim["hostname"], port=vcsim["port"], sslContext=self_signed, **login)
    yield service.content
    Disconnect(service)
