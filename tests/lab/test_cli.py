"""The `spindle-lab` command, with a plain pyVmomi client as its child."""

import json
import sys
from pathlib import Path

import pytest
from spindle_lab.cli import main

CLIENT = f"""
import os, sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from support.vsphere import Client
vc = Client(os.environ)
for name in sys.argv[1:]:
    try:
        vc.clone(name)
    except Exception as error:
        print(type(error).__name__)
print(*vc.vm_names())
"""


@pytest.fixture
def run(monkeypatch, capfd):
    def run_lab(*options, command=(sys.executable, "-c", CLIENT)):
        monkeypatch.setattr(
            "sys.argv", ["spindle-lab", "run", "--provider", "vsphere", *map(str, options), "--", *command]
        )
        return main(), capfd.readouterr()

    return run_lab


def test_the_command_meets_the_estate_and_the_extra_vms(run, tmp_path):
    estate = tmp_path / "estate.yml"
    estate.write_bytes("\ufeffvsphere:\r\n  templates: []\r\n  vms: [{name: db}]\r\n".encode())
    status, output = run("--estate", estate, "--extra-vms", 2, "--latency-ms", 1)
    assert (status, output.out) == (0, "db extra-00001 extra-00002\n")


def test_one_write_is_refused_one_loses_its_reply_and_all_are_logged(run, tmp_path):
    log = tmp_path / "log.jsonl"
    options = ("--fail-write", 1, "--drop-reply", 2, "--task-ms", 1, "--log", log)
    _status, output = run(*options, command=(sys.executable, "-c", CLIENT, "refused", "dropped", "plain"))
    assert output.out.splitlines() == ["vmodl.fault.SystemError", "RemoteDisconnected", "dropped linux plain windows"]
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    assert [entry["call"] for entry in entries if entry["write"]] == ["CloneVM_Task"] * 3
    assert all(entry["provider"] == "vsphere" and entry["bytes"] > 0 for entry in entries)


def test_the_commands_status_is_returned(run):
    assert run(command=(sys.executable, "-c", "raise SystemExit(7)"))[0] == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [("vsphere: {lunz: []}", "unknown key lunz"), ("aws: {}", "unknown key aws"), ("[", "cannot read")],
)
def test_a_bad_estate_is_one_message(run, tmp_path, text, message):
    (tmp_path / "estate.yml").write_text(text)
    status, output = run("--estate", tmp_path / "estate.yml")
    assert (status, output.out) == (2, "")
    assert message in output.err


def test_a_missing_command_is_one_message(run):
    status, output = run(command=("no-such-command",))
    assert status == 2
    assert "no-such-command" in output.err
