"""Check, approve, apply: what was approved is done, and nothing else."""

import json

from ovf.packages import files_of, fixture, ova, web_server
from support.rig import disks
from support.vsphere import lun

CLUSTER = {
    "clustered_vms_profile": "wsfc",
    "clustered_vms_template": "windows",
    "survey_nodes": "sql1, sql2,",
    "survey_placement": "cluster: cluster1\r\ndatastore: vmfs1\r\n",
    "survey_node_defaults": "",
    "survey_shared_luns": f"{lun(1)}\r\n\r\n {lun(2).upper()} ",
}
PASSWORD = "canary {{ 7 * 7 }} password"
PACKAGE = {"gateway.ova": ova(files_of(fixture("appliance")))}


def writes(rig):
    return [entry.call for entry in rig.wire.log if entry.write]


def test_an_approved_cluster_is_built(start_awx):
    rig, awx = start_awx("vsphere")

    def approve(check):
        assert writes(rig) == [] and lun(1) in check.output

    jobs = awx.workflow("cluster", CLUSTER, at_approval=approve)
    assert [job.status for job in jobs.values()] == ["successful"] * 2, jobs.popitem()[1].output
    planned, done = (jobs[node].artifacts["cluster_result"] for node in ("check", "apply"))
    assert done["changes"] == planned["changes"] != []
    found = rig.run("vm_disk_info", vms=["sql1", "sql2"])["vms"]
    assert done["vms"].keys() == found.keys()
    assert [[disk["lun"] for disk in vm["disks"]] for vm in found.values()] == [[None, lun(1), lun(2)]] * 2
    assert rig.service.environment()["VMWARE_PASSWORD"] not in json.dumps([job.events for job in jobs.values()])


def test_a_cluster_plan_that_changed_while_it_waited_is_refused(start_awx):
    rig, awx = start_awx("vsphere")

    def meddle(check):
        rig.run("vm", name="sql1", template="windows", cluster="cluster1", datastore="vmfs1")
        rig.wire.log.clear()

    jobs = awx.workflow("cluster", CLUSTER, at_approval=meddle)
    assert jobs["apply"].status == "failed" and writes(rig) == []
    assert f"not the approved {jobs['check'].artifacts['cluster_plan_id']}" in jobs["apply"].output


def test_applying_without_a_checked_plan_is_refused(start_awx):
    rig, awx = start_awx("vsphere")
    for name, answers in {"cluster": CLUSTER, "appliance": {"appliance_name": "gateway1"}}.items():
        job = awx.launch(name, answers, {"approval_required": True})
        assert job.status == "failed" and "nothing is approved" in job.output, job.output
    assert writes(rig) == []


def test_an_approved_appliance_is_deployed_and_its_password_stays_secret(start_awx):
    rig, awx = start_awx("vcd")
    with web_server(PACKAGE) as site:
        answers = {
            "appliance_provider": "vcd",
            "appliance_name": "gateway1",
            "appliance_src": f"{site.url}/gateway.ova",
            "survey_networks": "Management: net1",
            "survey_properties": "guestinfo.hostname: gateway1",
            "survey_password_property": "guestinfo.root",
            "survey_password": PASSWORD,
            "survey_options": "cpus: 6",
        }
        jobs = awx.workflow("appliance", answers)
    assert [job.status for job in jobs.values()] == ["successful"] * 2, jobs.popitem()[1].output
    found = rig.unchanged("ovf_deploy", name="gateway1", cpus=6, properties={"guestinfo.hostname": "gateway1"})
    assert disks(jobs["apply"].artifacts["appliance_result"], "gateway1") == disks(found, "gateway1")
    assert PASSWORD in json.dumps(rig.service.snapshot(), default=str)
    assert "canary" not in json.dumps([job.events for job in jobs.values()])


def test_an_appliance_plan_that_changed_while_it_waited_is_refused(start_awx):
    rig, awx = start_awx("vsphere")
    with web_server(PACKAGE) as site:
        options = {"src": f"{site.url}/gateway.ova", "networks": {"Management": "VM Network"}, "datastore": "vmfs1"}
        rig.run("ovf_deploy", name="gateway1", power_on=False, **options)

    def meddle(check):
        rig.run("vm", name="gateway1", cpus=8)
        rig.wire.log.clear()

    jobs = awx.workflow("appliance", {"appliance_name": "gateway1", "survey_options": "cpus: 6"}, at_approval=meddle)
    assert jobs["apply"].status == "failed" and writes(rig) == []
    assert f"not the approved {jobs['check'].artifacts['appliance_plan_id']}" in jobs["apply"].output
