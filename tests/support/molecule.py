"""Runs a molecule scenario."""

import os
import subprocess

from .rig import BIN, ROOT


def passes(scenario, scratch, project=ROOT):
    environment = {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "MOLECULE_EPHEMERAL_DIRECTORY": str(scratch / "ephemeral"),
        "ANSIBLE_HOME": str(scratch / "home"),
        "NO_COLOR": "1",
    }
    done = subprocess.run(
        [BIN / "molecule", "test", "--scenario-name", scenario],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(done.stdout)
    assert done.returncode == 0
    # Molecule only warns of a playbook that it does not find.
    assert "All assertions passed" in done.stdout
    assert "Missing playbook" not in done.stdout
    assert list(scratch.rglob("lab.json")) == []
