"""Every write of a scenario, refused, left without a reply, or made the run's last."""

import pytest
from urllib3.util import Retry

CONSENT = {"allow_power_off": True, "allow_cluster_outage": True}
QUORUM = {"name": "quorum", "size": "10GB", "sharing": "reservations"}
FLAGGED = [{"name": name, "attached_to": ["a"], "delete_on_termination": True} for name in "xy"]
NODES = [{"name": name, "group": "apart"} for name in "ab"]
SCENARIOS = {
    "build": (
        {},
        "vm",
        {"vms": ["a", "b"], "template": "linux", "flavor": "s6.large.2", "server_group": "apart", "disks": [QUORUM]},
    ),
    "reorder": ({"servers": NODES, "volumes": FLAGGED}, "disk_order", {"name": "a", "order": ["y", "x"]}),
    "grow": (
        {"servers": NODES, "volumes": [{"name": "s", "shared": True, "attached_to": ["a", "b"]}]},
        "vm_disk",
        {"vms": ["a", "b"], "disks": [{"source": "s", "size": "20GB"}]},
    ),
    "resize": ({"servers": NODES}, "vm", {"name": "a", "machine_type": "s6.xlarge.2"}),
    "delete": (
        {"servers": NODES, "volumes": [*FLAGGED, {"name": "kept", "attached_to": ["a"]}]},
        "vm",
        {"name": "a", "state": "absent"},
    ),
}


@pytest.mark.parametrize("fault", ["fail_write", "drop_reply", "cut_from_write"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_rerun_reaches_the_state_of_an_undisturbed_run(cloud, monkeypatch, scenario, fault):
    monkeypatch.setattr(Retry, "sleep", lambda *arguments: None)
    estate, module, task = SCENARIOS[scenario]
    undisturbed = cloud(**estate)
    undisturbed.run(module, **task, **CONSENT)
    for number in range(1, undisturbed.wire.writes + 1):
        rig = cloud(**estate)
        setattr(rig.wire, fault, number)
        first = rig.attempt(module, **task, **CONSENT)
        assert not (fault == "drop_reply" and first.get("failed")), first["msg"]
        rig.wire.reset()
        rig.run(module, **task, **CONSENT)
        assert rig.service.snapshot() == undisturbed.service.snapshot(), f"write {number}"
