"""Runs a page's examples, in order, against one lab of all providers."""

import os
import re
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml
from ovf.packages import files_of, fixture, ova
from spindle_lab import estate
from spindle_lab.lab import running
from support.rig import playbook

SANDBOX = Path(__file__).with_name("sandbox")
STAND_IN = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "ansible_become": False}


def run_examples(examples, directory, variables=None):
    with ExitStack() as labs:
        stage = _Stage(directory, labs, variables or {})
        for example in examples:
            stage.take(example)
        stage.run_queued()


class _Stage:
    """Starting ansible-playbook is what takes time, so examples wait in a queue for as long as they can."""

    def __init__(self, directory, labs, variables):
        self.directory, self.labs, self.lab = directory, labs, None
        self.queue = []
        package = directory / "appliance.ova"
        package.write_bytes(ova(files_of(fixture("appliance"))))
        self.variables = {"package": str(package), "root_password": "an example's secret", **variables}

    def take(self, example):
        if example.is_yaml:
            assert example.data, f"{example.place} is empty"
        self.variables |= dict.fromkeys(re.findall(r"\bvault_\w+", example.text), "an example's secret")
        if "file" in example.words:
            self._write(example)
        if "estate" in example.words:
            self._change_lab(example)
        if example.words.keys().isdisjoint({"file", "estate", "foreign"}) or "playbook" in example.words:
            self.queue.append(example)
        if "fails" in example.words:
            self.run_queued()

    def _write(self, example):
        path = self.directory / example.words["file"]
        assert path.resolve().is_relative_to(self.directory.resolve()), f"{example.place} writes outside its directory"
        if path.exists():
            self.run_queued()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(example.text)

    def _change_lab(self, example):
        self.run_queued()
        (self.directory / "estate.yml").write_text(example.text)
        self.lab = self.labs.enter_context(running(estate=estate.load(self.directory / "estate.yml")))

    def run_queued(self):
        if not self.queue:
            return
        queued, self.queue = self.queue, []
        self.lab = self.lab or self.labs.enter_context(running())
        guests = {name: STAND_IN for example in queued for name in _guests(example)}
        (self.directory / "stand-ins.yml").write_text(yaml.safe_dump({"all": {"hosts": guests}}))
        (self.directory / "given.yml").write_text(yaml.safe_dump(self.variables))
        plays = [play for example in queued for play in (_heading(example), *_plays(example))]
        ran = playbook(self.directory, plays, "-i", "stand-ins.yml", "-e", "@given.yml", environment=self._variables())
        _before, _heading_text, last = ran.stdout.rpartition("PLAY [Example at ")
        if "fails" in queued[-1].words:
            assert last.startswith(f"{queued[-1].place}]") and ran.returncode == 2, ran.stdout
            assert not re.search(r"is undefined|Unsupported parameters|fault in spindle", last), last
        else:
            assert ran.returncode == 0, f"The example at {last}"
        assert [crash for server in self.lab.site.servers for crash in server.crashes] == []

    def _variables(self):
        return self.lab.environment() | {
            "PYTHONPATH": str(SANDBOX),
            "PATH": f"{SANDBOX}{os.pathsep}{os.environ['PATH']}",
            "PWD": str(self.directory),
            "HOME": str(self.directory),
            "ANSIBLE_GATHERING": "explicit",
            "PYTHONDONTWRITEBYTECODE": "",  # or each of the many processes compiles the collection again
        }


def _guests(example):
    return example.words["guests"].split(",") if "guests" in example.words else []


def _heading(example):
    return {"name": f"Example at {example.place}", "hosts": "localhost", "tasks": []}


def _plays(example):
    data = example.data
    if "playbook" in example.words:
        return [{"import_playbook": f"spindle.virt.{example.words['playbook']}", "vars": data}]
    assert isinstance(data, list), f"{example.place} is neither tasks nor plays; tests/docs/examples.py lists the marks"
    are_plays = any(key == "hosts" or key.endswith("import_playbook") for key in data[0])
    return [_confined(example, play) for play in (data if are_plays else [{"tasks": data}])]


def _confined(example, play):
    """A play that is meant for guests must neither change this machine nor pass by matching no host."""
    if any(key.endswith("import_playbook") for key in play) or play.get("hosts") == "localhost":
        return play
    if _guests(example):
        return play | {"hosts": _guests(example), "check_mode": True}
    assert "hosts" not in play, f"{example.place} is a play for other hosts, so it needs guests=NAME,NAME"
    return {"hosts": "localhost"} | play
