"""Interpreters, and a user's machine that has never seen the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

from support.rig import BIN


def run(*command, cwd=None, env=None):
    """What a command that must succeed has printed."""
    done = subprocess.run(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def interpreters():
    """By minor version, each Python 3 from 3.11 on that uv or pyenv knows of, or that is on PATH."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    path = os.pathsep.join([os.environ["PATH"], *map(str, pyenv.glob("versions/*/bin"))])
    found = {}
    for minor in range(11, 20):
        command = [BIN / "uv", "python", "find", "--system", "--no-project", f"3.{minor}"]
        if answer := subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True).stdout:
            found[minor] = answer.strip()
    return found


class Machine:
    """A home directory, and one environment's programs."""

    def __init__(self, home, bin_directory):
        self.home, self.bin = home, bin_directory
        self.collection = home / ".ansible/collections/ansible_collections/spindle/virt"

    def run(self, program, *arguments, variables=None):
        path = os.pathsep.join([str(self.bin), os.path.dirname(shutil.which("git")), os.defpath])
        shell = {"PATH": path, "HOME": str(self.home), "PWD": str(self.home), "LANG": "C.UTF-8"}
        return run(self.bin / program, *arguments, cwd=self.home, env=shell | (variables or {}))

    def install(self, source):
        assert "spindle.virt" not in self.run("ansible-doc", "--list", "--json")
        self.run("ansible-galaxy", "collection", "install", "--offline", source)
        return self
