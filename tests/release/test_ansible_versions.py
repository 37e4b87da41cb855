"""The tests that depend most on Ansible's insides, on the oldest ansible-core that we support and on the newest."""

import re
from pathlib import Path

import pytest
import yaml
from release.installing import interpreters, run
from support.environments import environment
from support.rig import ROOT

OLDEST = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["requires_ansible"].removeprefix(">=")
TEST_TOOLS = ("pytest", "hypothesis", "ansible-runner", "markdown-it-py", f"--requirement={ROOT}/requirements.txt")
SUBSET = (
    "tests/vsphere/test_running_modes.py",
    "tests/vsphere/test_loops.py",
    "tests/contract/test_vm.py",
    "tests/awx/test_workflows.py",
    "tests/awx/test_jobs.py",
    "tests/docs/test_examples.py::test_a_modules_examples_run",
)


@pytest.fixture(params=["oldest", "newest"])
def programs(request):
    pythons = interpreters()
    if request.param == "oldest":
        return environment("oldest-core", f"ansible-core=={OLDEST}", *TEST_TOOLS, python=pythons[min(pythons)])
    if max(pythons) < 13:
        pytest.fail("The newest ansible-core needs Python 3.13 or later. Install one: .venv/bin/uv python install 3.13")
    return environment("newest-core", "ansible-core", *TEST_TOOLS, python=pythons[max(pythons)])


def test_the_demo_and_the_tests_that_go_through_ansible_pass(programs, tmp_path, capsys):
    site_packages = run(programs / "python", "-c", "import site; print(site.getsitepackages()[0])").strip()
    (Path(site_packages) / "checkout.pth").write_text(f"{ROOT}/.dev\n{ROOT}/extensions/lab\n")
    demo = run(programs / "ansible-playbook", "spindle.virt.demo", cwd=tmp_path)
    assert "Second run: changed=0" in demo and "[DEPRECATION WARNING]" not in demo
    outcome = run(programs / "pytest", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/tests", *SUBSET, cwd=ROOT)
    core, python = re.findall(r"(?:core|python version =) ([\d.]+)", run(programs / "ansible", "--version"))
    with capsys.disabled():
        print(f"\nansible-core {core} on Python {python}: {outcome.splitlines()[-1]}")
