"""Single jobs, sliced jobs and each kind of credential."""

import json

import pytest
from support.platforms import platform
from support.rig import GIB, disks
from support.vsphere import lun

DATA = {"fleet_disks": [{"name": "data", "size": "10GB"}]}


def test_an_audit_passes_its_findings_on(start_awx):
    rig, awx = start_awx("vsphere")
    rig.run("vm", vms=["sql1", "sql2"], template="windows")
    rig.run("vm_rdm", vms=["sql1", "sql2"], luns=[{"lun": lun(1), "sharing": "reservations"}])
    with rig.no_writes():
        job = awx.launch("audit", {"audit_cluster": "cluster1", "audit_fail_on": "warning"})
    assert job.status == "failed"
    assert job.artifacts["audit_findings"] == rig.run("shared_storage_info", cluster="cluster1")["findings"] != []


def test_the_vcenter_credential_does_not_switch_verification_off(start_awx):
    rig, awx = start_awx("vsphere")
    del awx.credentials[1:]
    job = awx.launch("audit", {"audit_cluster": "cluster1"})
    assert job.status == "failed" and "ca_path" in job.output
    assert rig.wire.log == []


def test_slices_share_a_fleet_and_their_artifacts_add_up(start_awx):
    rig, awx = start_awx("vsphere")
    names = [f"web{number}" for number in range(1, 6)]
    rig.run("vm", vms=names, template="linux")
    awx.hosts = {name: DATA | {"ansible_connection": "winrm"} for name in names} | {"switch1": {}}
    jobs = [awx.launch("fleet_disks", job_slice=(number, 2)) for number in (1, 2)]
    assert [job.status for job in jobs] == ["successful"] * 2, jobs[0].output
    merged = jobs[0].artifacts | jobs[1].artifacts
    assert [sorted(changes) for changes in merged.values()] == [["web2", "web4"], ["web1", "web3", "web5"]]
    found = rig.run("vm_disk_info", vms=names)
    assert [list(disks(found, name)) for name in names] == [["boot", "data"]] * 5


def test_a_slice_cannot_split_a_cluster(start_awx):
    rig, awx = start_awx("vsphere")
    rig.run("vm", vms=["a", "b"], template="linux")
    awx.hosts = {name: {"fleet_disks": [{"name": "asm", "size": "1GB", "sharing": "multi_writer"}]} for name in "ab"}
    with rig.no_writes():
        job = awx.launch("fleet_disks", job_slice=(1, 2))
    assert job.status == "failed" and "two VMs" in job.output


@pytest.mark.parametrize("provider", ["gce", "huawei"])
def test_a_clouds_credential_logs_in_and_stays_secret(start_awx, provider):
    rig, awx = start_awx(provider)
    rig.run("vm", name="web1", **platform(provider).vm)
    lab = rig.service.environment()
    addresses = {name.partition("_")[2].lower(): url for name, url in lab.items() if name.endswith("_ENDPOINT")}
    zone = lab.get("GCP_ZONE") or lab["HW_AVAILABILITY_ZONE"]
    awx.hosts = {"192.0.2.7": DATA | {"fleet_vm_name": "web1"}}
    job = awx.launch("fleet_disks", variables={"fleet_connection": {"provider": provider, "zone": zone, **addresses}})
    assert job.status == "successful", job.output
    assert disks(rig.run("vm_disk_info", name="web1"), "web1")["data"]["size_bytes"] == 10 * GIB
    assert lab.get("HW_SECRET_KEY", "PRIVATE KEY") not in json.dumps(job.events)
