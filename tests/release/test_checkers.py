"""Galaxy's and Ansible's own checks."""

import os
import shutil
import sys

from release.installing import Machine, run
from support.environments import environment
from support.rig import BIN

# The others first download a pip of their own from Ansible's CI server. tests/docs runs validate-modules' checker.
OFFLINE_SANITY_TESTS = [
    "action-plugin-docs",
    "compile",
    "empty-init",
    "ignores",
    "line-endings",
    "no-assert",
    "no-get-exception",
    "no-illegal-filenames",
    "no-smart-quotes",
    "replace-urlopen",
    "shebang",
    "symlinks",
    "use-argspec-type-path",
    "use-compat-six",
]


def test_galaxy_importer_accepts_the_tarball_without_a_warning(tmp_path, tarball):
    machine = Machine(tmp_path, environment("galaxy-importer", "galaxy-importer"))
    output = machine.run("python", "-m", "galaxy_importer.main", tarball)
    assert "Importer processing completed successfully" in output
    complaints = [line for line in output.splitlines() if line.startswith(("WARNING", "ERROR"))]
    # ansible-lint looks for a playbook that is imported by its full name among installed collections only.
    complaints = [line for line in complaints if "Failed to find spindle.virt." not in line]
    assert not complaints, "\n".join(complaints)


def test_the_offline_sanity_tests_pass(tmp_path, repository):
    copy = tmp_path / "ansible_collections/spindle/virt"
    shutil.copytree(repository, copy, ignore=shutil.ignore_patterns(".dev", ".git"))
    tests = [f"--test={name}" for name in OFFLINE_SANITY_TESTS]
    python = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    output = run(BIN / "ansible-test", "sanity", python, *tests, cwd=copy, env=os.environ | {"HOME": str(tmp_path)})
    assert [name for name in OFFLINE_SANITY_TESTS if f'Running sanity test "{name}"' not in output] == []
