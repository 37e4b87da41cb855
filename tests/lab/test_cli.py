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


def test_variables_meant_for_real_services_do_not_reach_the_command(run, monkeypatch):
    for name in ("VCD_API_TOKEN", "VMWARE_PROXY_HOST", "VMWARE_HOST", "UNRELATED"):
        monkeypatch.setenv(name, "real")
    _status, output = run(command=("env",))
    seen = dict(line.partition("=")[::2] for line in output.out.splitlines())
    assert not {"VCD_API_TOKEN", "VMWARE_PROXY_HOST"} & seen.keys()
    assert (seen["VMWARE_HOST"], seen["UNRELATED"]) == ("127.0.0.1", "real")
    assert "127.0.0.1" in seen["no_proxy"].split(",")


def test_a_missing_library_is_one_message(run, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("spindle_lab.vcd")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "lxml", None)
    status, output = run("--provider", "vcd")
    assert status == 2
    assert "lacks lxml, which vcd needs" in output.err


def test_entries_may_share_keys_through_an_anchor(run, tmp_path):
    (tmp_path / "estate.yml").write_text("vsphere: {templates: [], vms: [&db {name: a, cpus: 4}, {<<: *db, name: b}]}")
    assert run("--estate", tmp_path / "estate.yml")[1].out == "a b\n"


def test_the_commands_status_is_returned(run):
    assert run(command=(sys.executable, "-c", "raise SystemExit(7)"))[0] == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vsphere: {lunz: []}", "unknown key lunz"),
        ("aws: {}", "unknown key aws"),
        ("[", "cannot read"),
        ("vsphere:\n  vms: []\n  vms: []", "line 3 repeats the key vms"),
        ("vsphere: {vms: }", "vsphere, vms has no value"),
        ("vsphere: {vms: [{name: }]}", "vsphere, vms, entry 1, name has no value"),
        ("vsphere: {hosts: [esx1]}", "vsphere, hosts, entry 1 must be a mapping with keys among: name"),
        ("vsphere: {hosts: {name: a}}", "vsphere, hosts must be a list"),
        ("vsphere: {1: 2}", "unknown key 1"),
        ("vsphere: []", "vsphere must be a mapping"),
        ("vsphere: {vms: [{name: a, bus_sharing: {sata0: physical}}]}", "only SCSI and NVMe"),
    ],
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
