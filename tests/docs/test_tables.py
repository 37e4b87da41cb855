"""Tables that name options or tests name real ones. tests/peers checks community.vmware's side."""

import importlib
import re

import pytest
from docs.examples import examples_in
from docs.option_tables import paths, rows
from live.settings import KEYS, read_settings
from support.platforms import PROVIDERS
from support.rig import ROOT

LIVE = (ROOT / "docs/testing-live.md").read_text()


def options_of(modules):
    tasks = (
        importlib.import_module(f"ansible_collections.spindle.virt.plugins.module_utils._tasks.{each}")
        for each in modules
    )
    return set().union(*(paths(each.TASK.spec) for each in tasks))


@pytest.mark.parametrize("page", ["migrating-from-community-vmware.md", "migrating-from-terraform.md"])
def test_a_migration_guide_names_options_that_we_have(page):
    found = list(rows(page))
    assert found
    for heading, _theirs, ours in found:
        modules = (
            heading.partition(": ")[2].split(" and ") if ": " in heading else ["vm", "ovf_deploy", "vm_anti_affinity"]
        )
        assert ours - options_of(modules) == set(), heading


@pytest.mark.parametrize(("page", "provider"), [*((each, each) for each in PROVIDERS), ("appliances", "vsphere")])
def test_every_assumption_has_a_live_test(page, provider):
    section = (ROOT / f"docs/{page}.md").read_text().partition("\n## Assumptions\n")[2].partition("\n## ")[0]
    assumptions = re.findall(r"^(?:\| (?!Assumption \|)|- )(.*)", section, re.MULTILINE)
    covered = dict(re.findall(r"^\|[^|]*\| ([^|]+) \| `(test_\w+)`", LIVE, re.MULTILINE))
    files = [*ROOT.glob("tests/contract/test_*.py"), ROOT / f"tests/live/test_assumptions_{provider}.py"]
    tests = re.findall(r"^def (test_\w+)", "".join(path.read_text() for path in files), re.MULTILINE)
    openings = tuple(opening for opening, test in covered.items() if test in tests)
    assert assumptions and [each for each in assumptions if not each.startswith(openings)] == []


def test_the_live_guide_explains_every_key_and_its_example_is_valid(tmp_path):
    assert [key for key in KEYS if f"`{key}`" not in LIVE] == []
    (example,) = examples_in(LIVE, "testing-live.md")
    (tmp_path / "live.yml").write_text(example.text)
    assert read_settings("127.0.0.1", tmp_path / "live.yml")["connection"] == {
        "provider": "vsphere",
        "hostname": "127.0.0.1",
    }
