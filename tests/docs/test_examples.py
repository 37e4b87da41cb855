"""Every example in the docs and in EXAMPLES runs against the lab."""

import importlib

import pytest
import yaml
from docs.examples import PAGES, Example, examples_in
from docs.stage import run_examples
from support import cluster
from support.rig import ROOT

IN_GUESTS = {"guest_disk_names"}
PAGES_WITH_EXAMPLES = [page for page in PAGES if "```y" in page.read_text()]


def plugins(kind):
    return sorted(path.stem for path in (ROOT / "plugins" / kind).glob("[!_]*.py"))


def examples_of(kind, name):
    return importlib.import_module(f"ansible_collections.spindle.virt.plugins.{kind}.{name}").EXAMPLES


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_examples_run(page, tmp_path):
    examples = examples_in(page.read_text(), page.relative_to(ROOT))
    assert examples
    run_examples(examples, tmp_path)


@pytest.mark.parametrize("module", plugins("modules"))
def test_a_modules_examples_run(module, tmp_path):
    text = examples_of("modules", module)
    assert f"spindle.virt.{module}:" in text
    run_examples([Example(module, text, {"guests": "guest1"} if module in IN_GUESTS else {})], tmp_path)


def test_the_filters_examples_run(vsphere, tmp_path):
    """Each example is one variable, made from the results of modules and of the filters before it."""
    node = {"name": "node1", "template": "linux", "disks": [{"name": "data", "size": "1GB"}]}
    result = vsphere.run("vm", **node)
    given = {
        "declaration": cluster.DEMO,
        "looked": vsphere.run("cluster_layout", declaration=cluster.DEMO),
        "chain": {"results": [result]},
        "clustered_vms_result": cluster.run(vsphere, cluster.DEMO),
    }
    shown = {
        name: value for each in plugins("filter") for name, value in yaml.safe_load(examples_of("filter", each)).items()
    }
    tasks = [{"assert": {"that": f"{name} | length > 0"}, "vars": shown} for name in shown]
    assert len(tasks) == len(plugins("filter"))
    run_examples([Example("filters", yaml.safe_dump(tasks), {})], tmp_path, given)


def test_a_broken_example_is_reported_with_its_line(tmp_path):
    page = (
        "Text.\n\n<!--\n```yaml\n- debug: {}\n```\n-->\n\n```yaml\n- spindle.virt.vm_disk_info: {name: nosuch}\n```\n"
    )
    with pytest.raises(AssertionError, match=r"(?s)The example at page.md:9.*nosuch"):
        run_examples(examples_in(page, "page.md"), tmp_path)
