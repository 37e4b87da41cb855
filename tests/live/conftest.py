import inspect

import pytest
from live.live_rig import LiveRig
from live.settings import read_settings

SETTINGS = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--live-endpoint", default="", help="the vCenter, Cloud Director or project to test against")
    parser.addoption("--live-config", default="", help="a YAML file of what to use there")


def pytest_configure(config):
    config.stash[SETTINGS] = read_settings(config.getoption("--live-endpoint"), config.getoption("--live-config"))
    config.option.reportchars += "s"  # what was skipped is part of the answer


def pytest_ignore_collect(collection_path, config):
    provider = collection_path.stem.partition("test_assumptions_")[2]
    return provider not in ("", config.stash[SETTINGS]["provider"]) or None


def pytest_collection_modifyitems(config, items):
    offered = config.stash[SETTINGS]["sharing"]
    for item in items:
        sharing = item.callspec.params.get("quorum") if hasattr(item, "callspec") else None
        if "rig.wire" in inspect.getsource(item.function):
            item.add_marker(pytest.mark.skip("only the lab can be told to fail"))
        elif sharing and offered is not None and sharing not in offered:
            item.add_marker(pytest.mark.skip(f"'sharing' does not list {sharing}"))


@pytest.fixture(autouse=True)
def no_outside_credentials():
    """Here the user's variables are the login."""


@pytest.fixture(autouse=True)
def no_backoff():
    """A real service needs the pauses."""


@pytest.fixture
def rig(pytestconfig, monkeypatch):
    rig = LiveRig(pytestconfig.stash[SETTINGS], monkeypatch)
    look = rig.attempt("vm", check=True, name="probe", **rig.platform.vm)
    if look.get("failed"):  # a wrong password, tried by every test, would lock the account
        pytest.exit(f"Cannot plan a VM: {look['msg']}", pytest.ExitCode.USAGE_ERROR)
    yield rig
    if failures := rig.clean_up():
        pytest.exit(f"Delete what is left of {rig.territory.prefix}* yourself. {' '.join(failures)}", 1)


@pytest.fixture
def setting(pytestconfig):
    """setting("spare_lun") gives that key, or skips the test."""
    return lambda key: pytestconfig.stash[SETTINGS][key] or pytest.skip(f"the configuration has no '{key}'")
