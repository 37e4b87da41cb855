"""What tests/sweep does not ask of every provider: no failure after a lost reply, and volumes flagged by hand."""

import pytest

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


def disturbed(cloud, scenario, fault):
    """For each write: the rig after a run with the fault there, that run's result, and the state to reach."""
    estate, module, task = SCENARIOS[scenario]
    calm = cloud(**estate)
    calm.run(module, **task, **CONSENT)
    assert calm.wire.writes > 1
    for number in range(1, calm.wire.writes + 1):
        rig = cloud(**estate)
        setattr(rig.wire, fault, number)
        yield rig, rig.attempt(module, **task, **CONSENT), calm.service.snapshot()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_lost_reply_is_made_good_in_the_same_run(cloud, scenario):
    for rig, result, expected in disturbed(cloud, scenario, "drop_reply"):
        assert (result.get("msg"), rig.service.snapshot()) == (None, expected)


@pytest.mark.parametrize("scenario", ["reorder", "delete"])
def test_a_rerun_honours_the_flag_of_a_volume_that_has_no_record(cloud, scenario):
    _estate, module, task = SCENARIOS[scenario]
    for rig, _result, expected in disturbed(cloud, scenario, "cut_from_write"):
        rig.wire.reset()
        rig.run(module, **task, **CONSENT)
        assert rig.service.snapshot() == expected
