"""A seeded sample of the faults that tests/sweep injects at every write."""

import random

import pytest
from faults.interruptions import FAULTS, survives, undisturbed
from faults.scenarios import SCENARIOS
from support.platforms import PROVIDERS

MAIN = ("build_a_cluster", "reorder", "grow_a_shared_disk", "delete_a_vm", "deploy")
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
