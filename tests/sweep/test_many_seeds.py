"""The property tests of tests/faults, on more seeds and longer runs."""

import pytest
from faults.random_runs import random_estate, random_sequence
from support.platforms import PROVIDERS


@pytest.mark.parametrize("seed", range(1, 7))
@pytest.mark.parametrize("provider", PROVIDERS)
def test_no_disk_disappears_unless_a_task_said_so(provider, seed):
    assert random_sequence(provider, seed, length=25) > 0


@pytest.mark.parametrize("seed", range(3, 24))
def test_a_plan_on_hand_built_vms_is_predicted_complete_and_harmless(seed):
    assert random_estate(seed, length=20) > 0
