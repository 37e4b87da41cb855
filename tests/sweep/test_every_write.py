"""Every write of every scenario meets every fault, on every provider."""

import pytest
from faults.interruptions import FAULTS, outlives_its_task, survives, undisturbed
from faults.rivals import RIVALLED, is_overtaken
from faults.scenarios import SCENARIOS

DELETING = ("remove_a_cluster", "replace_the_first_node", "destroy_disks")


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("provider", "scenario"), SCENARIOS)
def test_a_rerun_ends_as_an_undisturbed_run_does(provider, scenario, fault, subtests):
    for number in range(1, undisturbed(provider, scenario)[1] + 1):
        with subtests.test(write=number):
            survives(provider, scenario, fault, number)


@pytest.mark.parametrize(("provider", "scenario"), RIVALLED)
def test_a_run_that_a_rival_overtakes_does_no_harm(provider, scenario, subtests):
    for number in range(1, undisturbed(provider, scenario)[1] + 1):
        with subtests.test(write=number):
            is_overtaken(provider, scenario, number)


@pytest.mark.parametrize("request_number", [8, 20, 40])
@pytest.mark.parametrize(("provider", "scenario"), [key for key in SCENARIOS if key[1] in DELETING])
def test_a_deletion_that_ends_during_the_rerun_does_no_harm(provider, scenario, request_number, subtests):
    for write in range(1, undisturbed(provider, scenario)[1] + 1):
        with subtests.test(write=write):
            outlives_its_task(provider, scenario, write, lambda number, call: number == request_number)
