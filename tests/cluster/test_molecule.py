"""The other scenarios are in tests/sweep."""

import shutil

import pytest
from support.molecule import passes
from support.rig import ROOT


@pytest.mark.parametrize("scenario", ["wsfc", "vcd"])
def test_a_scenario_passes(tmp_path, scenario):
    passes(scenario, tmp_path)


def test_the_example_passes_when_copied_into_another_project(tmp_path):
    shutil.copytree(ROOT / "extensions/molecule/example", tmp_path / "project/molecule/default")
    passes("default", tmp_path, tmp_path / "project")
