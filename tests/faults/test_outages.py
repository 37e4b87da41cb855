"""Whatever goes wrong on the way ends in a retry or in one clear message. tests/sweep tries every request."""

import random
import threading
from collections import Counter

import pytest
from faults.backstage import expire_logins, forbid_new_disks
from faults.outages import JOB, OUTAGES, PASSING, check_message, in_calm, loses_its_vm, prepare, rides_out
from faults.scenarios import disk, make
from spindle_lab.certificates import Authority
from spindle_lab.wire import Cut
from support.platforms import platform
from support.rig import disks, playbook


def first_write(provider):
    return next(number for number, entry in enumerate(in_calm(provider)[1], 1) if entry.write)


@pytest.mark.parametrize("outage", PASSING)
def test_a_passing_outage_during_a_read_is_ridden_out(provider, outage):
    result = rides_out(provider, outage, first_write(provider) - 1)
    assert not result.get("failed"), result["msg"]


@pytest.mark.parametrize("outage", [each for each in OUTAGES if each not in PASSING])
def test_an_answer_that_is_not_the_platforms_is_never_believed(provider, outage):
    rides_out(provider, outage, random.Random(f"{provider} {outage}").randint(1, len(in_calm(provider)[1])))


@pytest.mark.parametrize("outage", ["throttled", "503 page"])
def test_a_lasting_outage_ends_in_one_message(provider, outage):
    assert rides_out(provider, outage, first_write(provider), lasting=True)["failed"]


@pytest.mark.parametrize("provider", ["vsphere", "vcd", "gce"])
def test_a_login_that_expires_after_every_write_is_renewed_and_logged_out(rig):
    prepare(rig)
    log = rig.wire.log
    rig.wire.intercept = lambda call: expire_logins(rig) if log and log[-1].write else None
    assert set(disks(rig.run("vm_disk", **JOB), "a")) == {"boot", "old", "new"}
    assert rig.service.open_sessions() == 0


def test_a_write_that_hangs_is_given_up(rig):
    prepare(rig)
    released = threading.Event()

    def hang(call):
        if call.write:
            assert released.wait(120), "the client never gave up"
            raise Cut

    rig.wire.intercept = hang
    result = rig.attempt("vm_disk", timeout=1, **JOB)
    released.set()
    rig.wire.reset()
    check_message(result)
    assert set(disks(rig.run("vm_disk", **JOB), "a")) == {"boot", "old", "new"}


def test_a_vm_that_vanishes_before_the_first_write_is_named(provider):
    assert " a" in loses_its_vm(provider, first_write(provider))["msg"].replace("'", "")


def test_a_missing_privilege_is_named(rig):
    prepare(rig)
    privilege = forbid_new_disks(rig)
    result = rig.attempt("vm_disk", **JOB)
    check_message(result)
    assert privilege in result["msg"]
    assert rig.service.open_sessions() == 0


def test_a_wrong_certificate_gets_no_request_whatever_the_environment_says(rig, tmp_path, monkeypatch):
    for prefix in ("VMWARE", "VCD", "GCP", "HW"):
        monkeypatch.setenv(f"{prefix}_VALIDATE_CERTS", "false")
    task = {"name": "a", "state": "absent", "ca_path": str(Authority(tmp_path, "stranger").path)}
    result = rig.attempt("vm", **task)
    check_message(result)
    assert "ca_path" in result["msg"] and "validate_certs" in result["msg"]
    assert rig.wire.log == []
    rig.unchanged("vm", validate_certs=False, **task)


def test_a_wrong_password_is_tried_once(rig):
    result = rig.attempt("vm_disk_info", vms=["a", "b", "c"], **platform(rig.provider).wrong_login)
    check_message(result)
    assert set(Counter(entry.call for entry in rig.wire.log).values()) == {1}


@pytest.mark.parametrize("provider", ["vsphere", "vcd"])
def test_a_loop_does_not_lock_the_account(rig, tmp_path):
    wrong = {"provider": rig.provider, **platform(rig.provider).wrong_login}
    task = {"spindle.virt.vm_disk_info": {"name": "{{ item }}", **wrong}, "loop": ["a", "b", "c"]}
    run = playbook(tmp_path, [{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    assert run.stdout.count("failed: [localhost] (item=") == 3
    assert min(Counter(entry.call for entry in rig.wire.log).values()) == 1  # the login; other calls need none


def test_when_one_vm_fails_the_result_says_which_were_changed(rig):
    names = ["a", "b", "c"]
    make(rig, *names, disks=[disk("data")])
    rig.wire.reset()
    rig.wire.fail_write = 2
    result = rig.attempt("vm_disk", vms=names, disks=[{"name": "data", "state": "absent"}])
    now = rig.run("vm_disk_info", vms=names)
    changed = {name for name in names if "data" not in disks(now, name)}
    assert len(changed) == 2 and result["failed"] and result["changed"]
    assert {each["vm"] for each in result["changes"]} == changed
    assert set(result["failed_vms"]) == set(names) - changed
    assert rig.service.open_sessions() == 0
