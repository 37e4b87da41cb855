"""Slow hosts, damaged packages, and runs that are cut off."""

import threading
import time

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._ovf import progress
from ansible_collections.spindle.virt.plugins.module_utils._tasks.ovf_deploy import TASK
from ansible_collections.spindle.virt.plugins.module_utils._tasks.task import Run
from ovf.packages import files_of, fixture, write_ova
from ovf.reading_back import leases, received
from spindle_lab.vsphere import ovf_lease
from support.rig import actions, started
from support.vsphere import connected

UPLOAD = "POST /nfc"


def failure(rig, arguments):
    """The message of a run that leaves nothing behind."""
    before = rig.service.snapshot()
    result = rig.attempt("ovf_deploy", **arguments)
    assert (result.get("failed"), rig.service.snapshot()) == (True, before)
    return result["msg"]


def test_a_digest_mismatch_aborts_the_import(vsphere, gateway, tmp_path):
    assert "but checksum says" in failure(vsphere, gateway | {"checksum": "sha256:" + "0" * 64})
    files = files_of(fixture("appliance"))
    write_ova(tmp_path, files | {"system.vmdk": files["system.vmdk"][:-1] + b"!"})
    assert "but the manifest says" in failure(vsphere, gateway)
    assert [lease.state for lease in leases(vsphere)] == ["error", "error"]


def test_a_disk_that_the_host_refuses_leaves_no_vm(vsphere, gateway, tmp_path):
    write_ova(tmp_path, files_of(fixture("appliance"), algorithm=None) | {"system.vmdk": b"QFI" * 100})
    assert "stream-optimized" in failure(vsphere, gateway)


def test_a_host_with_another_certificate_than_the_lease_names_gets_no_byte(vsphere, gateway, monkeypatch):
    honest = ovf_lease.device_url

    def misnamed(vm, target):
        url = honest(vm, target)
        url.sslThumbprint = ":".join(["00"] * 20)
        return url

    monkeypatch.setattr(ovf_lease, "device_url", misnamed)
    assert "does not present the certificate" in failure(vsphere, gateway)
    assert UPLOAD not in [entry.call for entry in vsphere.wire.log]


def test_the_lease_outlives_its_timeout_while_a_host_is_slow(start_lab, gateway):
    rig = start_lab("vsphere", estate={"lease_seconds": 1})
    rig.wire.intercept = lambda call: time.sleep(1.5) if call.name == UPLOAD else None
    rig.run("ovf_deploy", **gateway)
    assert len(received(rig)) == 1


def test_a_stalled_upload_is_aborted(vsphere, gateway):
    release = threading.Event()
    vsphere.wire.intercept = lambda call: (release.wait() and None) if call.name == UPLOAD else None
    try:
        assert "stalled for 1 s" in failure(vsphere, gateway | {"stall_timeout": 1})
    finally:
        release.set()


def test_a_long_upload_shows_its_progress_and_rate(vsphere, gateway, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    write_ova(tmp_path, files_of(fixture("appliance"), size=2 << 20))
    lines = []
    TASK.perform(gateway, Run({}, False, False, lines.append))
    assert lines[0].startswith("gw: 50% uploaded, 1 of 2 MB at ") and lines[0].endswith(" MB/s")


def killed_after(rig, write, arguments):
    rig.wire.reset()
    rig.wire.cut_from_write = write
    assert rig.attempt("ovf_deploy", **arguments)["failed"]
    rig.wire.reset()


@pytest.fixture
def no_retry_pauses(monkeypatch):
    transport = "ansible_collections.spindle.virt.plugins.module_utils._vsphere.transport"
    monkeypatch.setattr(f"{transport}.RETRY_PAUSES_SECONDS", ())


@pytest.mark.parametrize("fault", ["cut_from_write", "drop_reply", "fail_write"])
def test_a_run_that_is_interrupted_at_any_write_is_finished_by_the_next(gateway, fault, no_retry_pauses):
    gateway |= {"cpus": 6, "disks": [{"slot": "scsi0:1", "size": "3GB"}]}
    with started("vsphere") as rig:
        rig.run("ovf_deploy", **gateway)
        expected, writes = rig.service.snapshot(), rig.wire.writes
    assert writes >= 7
    for write in range(1, writes + 1):
        with started("vsphere") as rig:
            setattr(rig.wire, fault, write)
            rig.attempt("ovf_deploy", **gateway)
            rig.wire.reset()
            rig.run("ovf_deploy", **gateway, timeout=5)
            assert (rig.service.snapshot(), len(received(rig))) == (expected, 1), write


def test_an_import_from_another_controller_is_waited_for_and_never_taken_for_a_deployment(
    vsphere, gateway, no_retry_pauses, monkeypatch
):
    killed_after(vsphere, 2, gateway)
    monkeypatch.setattr("socket.gethostname", lambda: "another-controller")
    assert "in place of an unfinished import" in vsphere.check("ovf_deploy", **gateway)["changes"][0]["detail"]
    assert "an earlier import of gw" in vsphere.refused("ovf_deploy", **gateway, timeout=1)
    threading.Timer(0.2, leases(vsphere)[0].time_out).start()
    assert actions(vsphere.run("ovf_deploy", **gateway))[0] == ("create_vm", "gw", "vm")
    assert [lease.state for lease in leases(vsphere)] == ["error", "done"]


@pytest.mark.parametrize("use", ["started", "given a disk"])
def test_an_unrecorded_import_that_somebody_has_used_is_not_deleted(vsphere, gateway, no_retry_pauses, use):
    killed_after(vsphere, 3, gateway)
    with connected(vsphere.lab) as vc:
        if use == "started":
            vc.power_on("gw")
            vc.power_off("gw")
        else:
            vc.add_disk("gw", "scsi0:5")
    assert "may hold data" in vsphere.refused("ovf_deploy", **gateway)


def test_a_library_deployment_that_was_cut_off_is_not_taken_for_a_finished_one(vsphere, no_retry_pauses):
    router = {"name": "r", "library_item": "router", "datastore": "vmfs1", "networks": {"Management": "VM Network"}}
    killed_after(vsphere, 1, router)
    result = vsphere.converge("ovf_deploy", **router)
    assert "in place of an unfinished import" in result["changes"][0]["detail"]
    assert [source for source in vsphere.service.disk_contents() if "] r" in source] == ["[vmfs1] r/r.vmdk"]
