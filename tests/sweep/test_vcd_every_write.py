"""Making a linked clone and consolidating it, which only Cloud Director does: every write meets every fault."""

import pytest
from support.vcd_interruptions import FAULTS, outcome


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("scenario", ["create", "create_standalone"])
def test_a_rerun_reaches_the_undisturbed_end_state(scenario, fault, tmp_path):
    expected, writes = outcome(scenario, tmp_path)
    assert writes > 1
    for write in range(1, writes + 1):
        assert outcome(scenario, tmp_path, fault, write)[0] == expected, write
