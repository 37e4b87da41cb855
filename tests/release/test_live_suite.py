"""`make test-live`, with the lab standing in for somebody's real service."""

import os
import signal
import subprocess
import time
from functools import partial

import pytest
import yaml
from live.territory import Territory
from ovf.packages import files_of, fixture, write_ova
from spindle_lab.huawei import state as huawei
from support.platforms import PROVIDERS, platform
from support.rig import BIN, ROOT
from support.vsphere import lun

COMMAND = [BIN / "pytest", "tests/live", "-p", "no:cacheprovider", "--tb=short"]
ESTATES = {"vcd": {"vdcs": [{"name": "vdc1"}, {"name": "fast", "fast_provisioning": True}]}}


def live_tests(*arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def arguments_for(provider, directory, **changes):
    package = {"src": write_ova(directory, files_of(fixture("appliance"))), "deployment_option": "small"}
    from_library = {"library_item": "router", "datastore": "vmfs1", "networks": {"Management": "VM Network"}}
    own = {
        "vsphere": {"folder": "test", "other_datastore": "vmfs1", "vsan_datastore": "vsan1", "spare_lun": lun(8)}
        | {"network": "VM Network", "package": from_library, "plain_property": "hostname"},
        "vcd": {"fast_vdc": "fast", "package": package | {"networks": {"Management": "net1"}}}
        | {"password_property": "guestinfo.root", "plain_property": "guestinfo.hostname"},
        "huawei": {"stubborn_template": "linux"},
    }
    settings = {"provider": provider, "vm": dict(platform(provider).vm), "boot_seconds": 0, **own.get(provider, {})}
    (directory / "live.yml").write_text(yaml.safe_dump(settings | changes))
    endpoints = {"vsphere": "VMWARE_HOST", "vcd": "VCD_URL", "gce": "GCP_PROJECT"}
    endpoint = os.environ[endpoints[provider]] if provider in endpoints else huawei.PROJECT_ID
    return f"--live-endpoint={endpoint}", f"--live-config={directory}/live.yml"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_suite_passes_and_leaves_all_as_it_was(start_lab, tmp_path, monkeypatch, provider):
    """The bystanders have the very names that the contract suite uses."""
    rig = start_lab(provider, estate=ESTATES.get(provider))
    rig.run("vm", vms=["db1", "db2"], disks=[{"name": "data", "size": "10GB"}], **platform(provider).vm)
    rig.run("vm_anti_affinity", rule="apart", vms=["db1", "db2"], allow_power_off=True)
    rig.run("vm_disk", name="db1", disks=[{"name": "data", "state": "absent"}])
    stubborn = property(lambda server: server.name.endswith("stubborn"), lambda server, value: None)
    monkeypatch.setattr(huawei.Server, "ignores_shutdown", stubborn)
    before = rig.service.snapshot(), rig.service.disk_contents()
    ran = live_tests(*arguments_for(provider, tmp_path))
    assert ran.returncode == 0 and "the configuration has no" not in ran.stdout, ran.stdout
    assert (rig.service.snapshot(), rig.service.disk_contents()) == before
    assert rig.service.open_sessions() == 0


def test_a_test_that_fails_is_cleaned_up_after(vsphere, tmp_path):
    before = vsphere.service.disk_contents()
    vsphere.service.deny("VirtualMachine.Interact.PowerOn")
    ran = live_tests(*arguments_for("vsphere", tmp_path), "-k", "every_node_starts and multi_writer")
    assert ran.returncode == 1 and "1 failed" in ran.stdout, ran.stdout
    assert vsphere.wire.writes > 0 and vsphere.service.disk_contents() == before


def test_ctrl_c_is_cleaned_up_after(vsphere, tmp_path):
    before = vsphere.service.disk_contents()
    command = [*COMMAND, *arguments_for("vsphere", tmp_path, boot_seconds=600), "-k", "created_once_with_its_disks"]
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits "ignore"
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, preexec_fn=listening) as process:
        while process.poll() is None and (vsphere.service.disk_contents() == before or vsphere.service.open_sessions()):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == pytest.ExitCode.INTERRUPTED and vsphere.service.disk_contents() == before


def test_a_mapping_file_that_was_there_before_is_left_alone(vsphere, tmp_path):
    vsphere.run("vm", name="theirs", template="linux")
    for state in ("present", "absent"):
        vsphere.run("vm_rdm", name="theirs", luns=[{"lun": lun(8), "state": state}])
    before = vsphere.service.disk_contents()
    ran = live_tests(*arguments_for("vsphere", tmp_path), "-k", "loose_mapping and physical")
    assert "not ours to delete" in ran.stdout and "1 failed" in ran.stdout, ran.stdout
    assert vsphere.service.disk_contents() == before


def test_a_wrong_password_is_tried_once(vsphere, tmp_path):
    ran = live_tests(*arguments_for("vsphere", tmp_path, connection={"password": "wrong"}))
    assert "rejected the login" in ran.stdout
    assert [entry.call for entry in vsphere.wire.log].count("Login") == 1


def test_a_login_in_the_environment_is_not_enough(vsphere, tmp_path):
    endpoint, configuration = arguments_for("vsphere", tmp_path)
    for arguments in ([], [endpoint], [configuration], ["--live-endpoint= ", configuration]):
        ran = live_tests(*arguments)
        assert ran.returncode == pytest.ExitCode.USAGE_ERROR and "Say where" in ran.stdout
    assert vsphere.wire.log == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"prefix": "a b"}, "'prefix'"), ({"vm": {"moid": "vm-1"}}, "'moid'"), ({"spare_luns": "x"}, "spare_luns")],
)
def test_a_mistake_in_the_configuration_is_named(vsphere, tmp_path, changes, cause):
    ran = live_tests(*arguments_for("vsphere", tmp_path, **changes))
    assert ran.returncode == pytest.ExitCode.USAGE_ERROR and cause in ran.stdout and vsphere.wire.log == []


@pytest.mark.parametrize("arguments", [{"moid": "vm-1"}, {"vms": [{"name": "a", "disks": [{"source": "theirs"}]}]}])
def test_a_test_cannot_name_what_it_did_not_create(arguments):
    with pytest.raises(PermissionError):
        Territory("test").inward(arguments)
