import pytest
from support.molecule import passes


@pytest.mark.parametrize("scenario", ["oracle_rac", "pacemaker", "pacemaker_sbd", "gce", "huawei"])
def test_a_scenario_passes(tmp_path, scenario):
    passes(scenario, tmp_path)
