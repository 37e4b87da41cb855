"""Every write of Cloud Director's longer changes meets every fault."""

import pytest
from support.vcd_interruptions import FAULTS, SCENARIOS, outcome


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_rerun_reaches_the_undisturbed_end_state(scenario, fault, tmp_path):
    expected, writes = outcome(scenario, tmp_path)
    assert writes > 1
    for write in range(1, writes + 1):
        assert outcome(scenario, tmp_path, fault, write)[0] == expected, write
