"""Runs our modules against a lab: in this process for speed, or through ansible-playbook."""

import importlib
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import yaml
from ansible_collections.spindle.virt.plugins.module_utils._tasks.task import Run
from spindle_lab.lab import running

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]
GIB = 1024**3


def perform(module, arguments, check=False):
    """A module's result, failed or not."""
    task = importlib.import_module(f"ansible_collections.spindle.virt.plugins.module_utils._tasks.{module}").TASK
    run = task.perform(arguments, Run({}, check, True, lambda text: None))
    assert "traceback" not in run.result, run.result["traceback"]
    return json.loads(json.dumps({**run.result, "warnings": run.warnings}))


def actions(result):
    return [(each["action"], each["vm"], each["target"]) for each in result["changes"]]


def disks(result, vm):
    """A VM's disks, in order, by name or else by slot or source."""
    return {each["name"] or each["slot"] or each["source"]: each for each in result["vms"][vm]["disks"]}


def other_interpreter(directory):
    """A Python that is not the controller's, so that tasks run as ordinary modules."""
    wrapper = directory / "python"
    wrapper.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    wrapper.chmod(0o755)
    return str(wrapper)


def playbook(directory, plays, *arguments, environment=None, bin_directory=BIN):
    """Run plays, given as data or as text. The caller looks at the exit status."""
    path = Path(directory) / "play.yml"
    path.write_text(plays if isinstance(plays, str) else yaml.safe_dump(plays, sort_keys=False))
    return subprocess.run(
        [bin_directory / "ansible-playbook", path, *arguments],
        env={**os.environ, "ANSIBLE_LOCALHOST_WARNING": "0", "ANSIBLE_NOCOLOR": "1", **(environment or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=directory,
    )


class Rig:
    def __init__(self, provider, lab):
        self.provider = provider
        self.lab = lab
        self.wire = lab.wire
        self.service = lab.services[provider]

    def attempt(self, module, check=False, **arguments):
        return perform(module, {"provider": self.provider, **arguments}, check)

    def run(self, module, check=False, **arguments):
        result = self.attempt(module, check, **arguments)
        assert not result.get("failed"), result["msg"]
        return result

    def check(self, module, **arguments):
        with self.no_writes():
            return self.run(module, check=True, **arguments)

    def converge(self, module, **arguments):
        """Run a task, and show that check mode predicted it and that running it again does nothing."""
        predicted = self.check(module, **arguments)
        result = self.run(module, **arguments)
        assert (result["changes"], result["plan_id"]) == (predicted["changes"], predicted["plan_id"])
        assert _foreseeable(predicted) == _foreseeable(result)
        self.unchanged(module, **arguments)
        return result

    def unchanged(self, module, **arguments):
        with self.no_writes():
            result = self.run(module, **arguments)
        assert not result["changed"], result["changes"]
        return result

    def refused(self, module, **arguments):
        """The message of a task that fails before its first write."""
        with self.no_writes():
            result = self.attempt(module, **arguments)
        assert result.get("failed"), result
        return result["msg"]

    @contextmanager
    def no_writes(self):
        start = len(self.wire.log)
        yield
        assert [entry.call for entry in self.wire.log[start:] if entry.write] == []

    @contextmanager
    def recording(self):
        """A list that holds the block's requests afterwards."""
        start, entries = len(self.wire.log), []
        yield entries
        entries += self.wire.log[start:]


def _foreseeable(result):
    keys = ("name", "slot", "sharing", "lun", "auto_delete")
    return {
        name: (vm["power_state"], [[disk[key] for key in keys] for disk in vm["disks"]])
        for name, vm in result.get("vms", {}).items()
    }


@contextmanager
def started(provider, estate=None, **options):
    """A fresh lab, with its variables set. `estate` is the provider's own section."""
    with (
        running([provider], {provider: estate or {}}, **options) as lab,
        mock.patch.dict(os.environ, lab.environment()),
    ):
        yield Rig(provider, lab)
        assert [crash for server in lab.site.servers for crash in server.crashes] == []
