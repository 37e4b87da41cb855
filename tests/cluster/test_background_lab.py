"""The program behind the role `lab`."""

import json
import socket
import subprocess
import sys
import time

import pytest


@pytest.fixture
def ask(tmp_path):
    def ask(state, **more):
        request = {"providers": ["vsphere"], "estate": "", "directory": str(tmp_path), "lifetime_minutes": 1}
        command = [sys.executable, "-m", "spindle_lab.background"]
        done = subprocess.run(
            command, input=json.dumps(request | {"state": state} | more), capture_output=True, text=True
        )
        return done.stderr if done.returncode else json.loads(done.stdout)

    yield ask
    ask("stopped")


def listens(answer):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(answer["environment"]["VMWARE_PORT"]))) == 0


def test_one_lab_serves_until_it_is_stopped_and_other_files_stay(ask, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    first = ask("started")

    assert ask("started") == first | {"changed": False}
    assert "other providers or another estate" in ask("started", providers=["gce"])
    assert listens(first)
    assert [ask("stopped")["changed"], ask("stopped")["changed"]] == [True, False]
    assert not listens(first)
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.timeout(60)
def test_a_forgotten_lab_ends_by_itself_and_a_new_one_takes_its_place(ask):
    forgotten = ask("started", lifetime_minutes=0)
    while listens(forgotten):
        time.sleep(0.1)
    assert listens(ask("started"))
