import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from spindle_lab.variables import PROVIDER_VARIABLES
from support.rig import Rig, started

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_credentials(monkeypatch):
    """A developer's own variables must never lead a test to a real service."""
    for name in list(os.environ):
        if name.startswith(PROVIDER_VARIABLES) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")  # spares requests a search of the environment on every call


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    """The lab's faults do not pass with time, so pausing between retries would only slow the tests."""
    monkeypatch.setattr("urllib3.util.Retry.get_backoff_time", lambda retry: 0)


@pytest.fixture
def start_lab():
    """start_lab("gce", estate={...}, task_ms=0, extra_vms=0) gives a Rig on a fresh lab."""
    with ExitStack() as stack:
        yield lambda provider, **options: stack.enter_context(started(provider, **options))


@pytest.fixture
def vsphere(start_lab) -> Rig:
    return start_lab("vsphere")
