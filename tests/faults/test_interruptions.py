"""A seeded sample of the faults that tests/sweep injects at every write."""

import random

import pytest
from faults.interruptions import FAULTS, outlives_its_task, survives, undisturbed
from faults.scenarios import SCENARIOS
from support.platforms import PROVIDERS

MAIN = ("build_a_cluster", "build_a_cluster_on_luns", "reorder", "grow_a_shared_disk", "delete_a_vm", "deploy")
FAULT_NAMES = list(FAULTS)
# Each job meets each fault on one provider.
SAMPLE = [
    (provider, scenario, FAULT_NAMES[(row + column) % len(FAULTS)])
    for row, scenario in enumerate(MAIN)
    for column, provider in enumerate(PROVIDERS)
    if (provider, scenario) in SCENARIOS
]


@pytest.mark.parametrize(("provider", "scenario", "fault"), SAMPLE)
def test_a_rerun_ends_as_an_undisturbed_run_does(provider, scenario, fault):
    _ending, writes = undisturbed(provider, scenario)
    survives(provider, scenario, fault, random.Random(f"{provider} {scenario}").randint(1, writes))


@pytest.mark.parametrize(("write", "call"), [(4, "QueryVirtualDiskUuid"), (6, "Logout"), (7, "Logout")])
def test_a_rerun_copes_with_a_deletion_that_ends_between_its_reads(write, call):
    """The killed run is destroying the shared disk, or a node."""
    outlives_its_task("vsphere", "remove_a_cluster", write, lambda number, name: name == call)
