import pytest
from awx import credentials
from awx.controller import Controller


@pytest.fixture
def start_awx(start_lab, tmp_path):
    """start_awx("vcd") gives a rig, and a controller whose jobs have that lab's login and authority as credentials."""

    def start(provider):
        rig, awx = start_lab(provider), Controller(tmp_path)
        awx.credentials = [credentials.LOGINS[provider](rig.service.environment()), credentials.authority(rig)]
        return rig, awx

    return start
