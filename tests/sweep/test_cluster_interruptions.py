"""Every write of every stage in a cluster's life is made the run's last, as if the controller were killed."""

from contextlib import ExitStack

import pytest
from faults.backstage import without_pauses
from support.cluster import DEMO, run, survives_each_fault
from support.platforms import PROVIDERS, platform
from support.rig import started

CONSENT = {"allow_power_off": True, "allow_cluster_outage": True}
QUORUM = {"name": "quorum", "size": "10GB"}
STAGES = {
    "build": {},
    "add_and_grow": {"shared_disks": [QUORUM | {"size": "20GB"}, QUORUM | {"name": "data"}]},
    "replace_a_node": {"nodes": [{"name": "a", "state": "absent"}, "b", "c"]},
    "take_down": {"state": "absent"},
    "destroy": {"state": "absent", "destroy_shared": True},
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_rerun_reaches_the_state_of_an_undisturbed_run(provider, stage):
    cluster = {
        "profile": "wsfc",
        "nodes": ["a", "b"],
        "node_defaults": dict(platform(provider).vm),
        "shared_disks": [QUORUM],
        "shared_luns": DEMO["shared_luns"][1:] if provider == "vsphere" else [],
    }
    with ExitStack() as labs, without_pauses():

        def start():
            labs.close()
            rig = labs.enter_context(started(provider))
            if stage != "build":
                run(rig, cluster)
            return rig

        survives_each_fault(start, cluster | STAGES[stage] | CONSENT, "cut_from_write")
