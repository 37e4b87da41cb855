"""Every request of our modules and every reply of the lab fits Google's discovery document."""

import json

import pytest
from spindle_lab.gce.routes import ROUTES
from support.environments import environment
from support.gce_console import BOTH_ZONES, REGION, ZONE, Console
from support.gce_discovery import Discovery

ESTATE = {
    "page_size": 3,
    "vms": [{"name": "asleep", "status": "SUSPENDED", "local_ssds": 1}, {"name": "far", "zone": "us-central1-b"}],
}
FAR = {"name": "far", "zone": "us-central1-b"}
CONSENT = {"allow_power_off": True, "allow_cluster_outage": True}


@pytest.fixture(scope="module")
def documents():
    root = environment("google-discovery", "google-api-python-client").parent
    folder = next(root.glob("lib/*/site-packages/googleapiclient/discovery_cache/documents"))
    return {each: Discovery(json.loads((folder / f"compute.{each}.json").read_bytes())) for each in ("v1", "beta")}


def overhear(server):
    exchanges, answer = [], server.answer

    def overheard(request):
        body = request.body
        response = answer(request)
        if request.path != "/token":
            reply = json.loads(response.body) if response.status == 200 else None  # errors have no schema there
            exchanges.append((request.method, request.path, request.query, json.loads(body or "null"), reply))
        return response

    server.answer = overheard
    return exchanges


def hyperdisk_cluster(gce):
    pair = {"vms": ["a", "b"], **CONSENT}
    zonal, regional = {"name": "zonal"}, {"name": "regional", "replica_zones": BOTH_ZONES}
    networks = [{"name": "default"}, {"name": "heartbeat", "ip": "10.0.0.5"}]
    gce.run("vm", template="debian-cloud/debian-12", machine_type="n4-standard-2", networks=networks, **pair)
    gce.run("vm_anti_affinity", rule="apart", **pair)
    gce.run("vm_disk", name="a", disks=[{**each, "size": "4GB"} for each in (zonal, regional)])
    gce.run("vm_disk", name="a", disks=[{**each, "state": "absent"} for each in (zonal, regional)])
    for size in ("10GB", "20GB"):
        gce.run(
            "vm_disk", disks=[{**each, "size": size, "sharing": "multi_writer"} for each in (zonal, regional)], **pair
        )
    gce.run("vm", cpus=4, advanced_settings={"enable-oslogin": "TRUE"}, **pair)
    gce.run("vm_anti_affinity", rule="apart", state="absent", **pair)
    gce.run("vm_disk", disks=[{**each, "state": "absent", "destroy": True} for each in (zonal, regional)], **pair)
    gce.run("vm", state="absent", **pair)


def persistent_disks(gce):
    shared = [{"name": each, "size": "10GB", "sharing": each} for each in ("reservations", "read_only")]
    boot = {"name": "boot", "replica_zones": BOTH_ZONES}
    new = {"template": "linux", "machine_type": "n2-standard-2", "user_data": "#cloud-config"}
    reach = {"external_ip": True, "network_tags": ["db"], "instance_service_account": "db@example.com"}
    gce.run("vm", vms=["c", "d"], disks=[boot, *shared], **new, **reach)
    gce.run("vm_disk", name="c", disks=[{"name": "mirror", "size": "10GB", "replica_zones": BOTH_ZONES}])
    gce.run("vm_disk", disks=[{"source": "c-mirror", "force_attach": True}], **FAR)
    gce.run("vm", deletion_protection=True, disks=[{"source": "c-mirror", "auto_delete": True}], **FAR)
    for state in ("started", "stopped"):
        gce.run("vm", name="asleep", state=state)


def calls_for_other_clients(console):
    far = console.get("projects/project1/zones/us-central1-b/instances/far")
    far_path = far["selfLink"].split("/", 5)[5]
    console.do(f"{far_path}/setLabels", {"labels": {"a": "b"}, "labelFingerprint": far["labelFingerprint"]})
    failing = console.send("POST", f"{far_path}/detachDisk", deviceName="none").json()
    growing = console.send("POST", f"{REGION}/disks/c-mirror/resize", {"sizeGb": "20"}).json()
    for path in (
        ZONE,
        f"{REGION}/resourcePolicies",
        *(each["selfLink"].split("/", 5)[5] for each in (failing, growing)),
    ):
        console.get(path)


def test_every_call_that_the_lab_knows_fits(documents, start_lab):
    gce = start_lab("gce", estate=ESTATE)
    exchanges = overhear(gce.service.server)
    hyperdisk_cluster(gce)
    persistent_disks(gce)
    calls_for_other_clients(Console(gce.lab))

    checked = [(documents[exchange[1].split("/")[2]], exchange) for exchange in exchanges]
    assert {fault for document, exchange in checked for fault in document.faults(*exchange)} == set()
    called = {document.method(*exchange[:2])[0]["id"] for document, exchange in checked}
    assert called == {f"compute.{route.name}" for route in ROUTES}


def test_the_check_finds_what_does_not_fit(documents):
    body = {"name": "Data", "sizeGb": 10, "multiWriter": True}
    faults = list(documents["v1"].faults("POST", f"/compute/v1/{ZONE}/disks", {"force": "1"}, body, {"status": "OK"}))
    assert [fault.split(maxsplit=1)[1] for fault in faults] == [
        "has no parameter force",
        "request.name cannot be Data",
        "request.sizeGb is not of type string",
        "request has no multiWriter",
        "response.status cannot be OK",
    ]
