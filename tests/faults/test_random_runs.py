"""A few seeds of the property tests; tests/sweep has more. faults/judge.py holds the properties."""

import pytest
from faults.judge import Judge
from faults.random_runs import random_estate, random_sequence
from faults.scenarios import disk, make
from support.rig import disks


def test_no_disk_disappears_unless_a_task_said_so(provider):
    assert random_sequence(provider, seed=0, length=9) >= 3


@pytest.mark.parametrize("seed", range(3))
def test_a_plan_on_hand_built_vms_is_predicted_complete_and_harmless(seed):
    assert random_estate(seed, length=10) >= 2


@pytest.mark.parametrize("provider", ["vsphere"])
def test_the_judge_notices_a_lost_disk(rig):
    made = disks(make(rig, "a", disks=[disk("data")]), "a")
    judge = Judge(rig)
    rig.run("vm_disk", name="a", disks=[{"name": "data", "state": "absent", "destroy": True}])
    with pytest.raises(AssertionError, match="lost") as verdict:
        judge.play("vm_disk", {"vms": ["a"], "disks": [disk("logs")]})
    assert made["data"]["source"] in str(verdict.value)
