"""Instances: images, machine types, networks, metadata and power."""

import pytest
from support.gce_console import REGION
from support.rig import GIB, disks

NEW = {"name": "db", "template": "linux", "machine_type": "n2-standard-2"}
VPC = {"name": "vpc", "subnetworks": ["front", "back"]}


@pytest.mark.parametrize(
    ("template", "image"),
    [
        ("v1", "v1"),
        ("OS", "v2"),
        ("family/os", "v2"),
        ("public/debian", "deb"),
        ("projects/public/global/images/family/debian", "deb"),
        ("https://www.googleapis.com/compute/v1/projects/project1/global/images/v1", "v1"),
    ],
)
def test_a_vm_comes_from_an_image_or_a_family(start, template, image):
    own = [{"name": "v1", "family": "os"}, {"name": "v2", "family": "os"}]
    gce = start(images=[*own, {"name": "deb", "project": "public", "family": "debian"}])
    gce.converge("vm", **NEW | {"template": template})
    assert gce.console.disk("db").image.endswith(f"/images/{image}")


def test_another_image_does_nothing_to_an_existing_vm(gce):
    gce.unchanged("vm", name="a", template="windows", user_data="#cloud-config")


def test_cpus_and_memory_choose_a_type_of_the_same_series(start):
    gce = start(vms=[{"name": "a", "status": "TERMINATED"}], machine_type="e2-standard-2")
    for stated, expected in (({"cpus": 4}, "e2-custom-4-8192"), ({"cpus": 8, "memory": "32GB"}, "e2-standard-8")):
        gce.converge("vm", name="a", **stated)
        assert gce.console.instance("a").machine.name == expected


def test_a_series_that_cannot_hold_the_disks_is_refused_before_the_vm_stops(gce):
    assert "cannot hold" in gce.refused("vm", name="a", machine_type="n4-standard-2", allow_power_off=True)


def test_a_start_that_finds_no_capacity_is_reported_and_made_up_later(start):
    gce = start(vms=["a"], exhausted_machine_types=["n2-standard-8"])
    result = gce.attempt("vm", name="a", machine_type="n2-standard-8", allow_power_off=True)
    assert "ZONE_RESOURCE_POOL_EXHAUSTED" in result["msg"] and "left for the next run" in result["msg"]
    assert gce.run("vm", name="a", machine_type="n2-standard-4")["vms"]["a"]["power_state"] == "running"


def test_a_suspended_vm_is_resumed(start):
    gce = start(vms=[{"name": "a", "status": "SUSPENDED"}])
    assert gce.converge("vm", name="a", state="started")["vms"]["a"]["power_state"] == "running"


def test_a_local_ssd_is_reported_and_does_not_block_a_stop(start):
    gce = start(vms=[{"name": "a", "local_ssds": 1}])
    local = gce.converge("vm", name="a", state="stopped")["vms"]["a"]["disks"][1]
    assert (local["kind"], local["size_bytes"], local["auto_delete"]) == ("local_ssd", 375 * GIB, True)


def test_metadata_changes_key_by_key(start):
    gce = start()
    gce.converge("vm", user_data="#cloud-config\n", advanced_settings={"keep": "1", "drop": "2"}, **NEW)
    gce.converge("vm", name="db", advanced_settings={"drop": "", "enable-oslogin": "TRUE"})
    expected = {"user-data": "#cloud-config\n", "keep": "1", "enable-oslogin": "TRUE"}
    assert gce.console.instance("db").metadata.values == expected


def test_metadata_that_is_too_large_is_refused_before_any_other_change(gce):
    settings = {"small": "1", "startup-script": "x" * 300_000}
    assert "256 KB" in gce.refused("vm", name="a", advanced_settings=settings)


def test_interfaces_go_by_network_or_subnetwork_and_are_set_only_at_creation(start):
    gce = start(networks=[VPC, {"name": "beat", "subnetworks": ["only"]}])
    result = gce.converge("vm", networks=[{"name": "Front", "ip": "10.0.0.9"}, {"name": "beat"}], **NEW)
    assert result["vms"]["db"]["ip_address"] == "10.0.0.9"
    subnetworks = [nic.subnetwork for nic in gce.console.instance("db").interfaces]
    assert subnetworks == [f"{REGION}/subnetworks/front", f"{REGION}/subnetworks/only"]
    assert "only at creation" in gce.refused("vm", name="db", networks=[{"name": "back"}])


def test_a_vm_is_private_and_has_no_identity_unless_asked(start):
    gce = start()
    asked = {"name": "web", "external_ip": True, "network_tags": ["HTTP"], "instance_service_account": "w@example.com"}
    gce.converge("vm", vms=["db", asked], template="linux", machine_type="e2-small")
    db, web = gce.console.instance("db"), gce.console.instance("web")
    assert (db.interfaces[0].external, db.tags, db.service_accounts) == (False, (), [])
    assert (web.interfaces[0].external, web.tags, web.service_accounts[0]["email"]) == (
        True,
        ("http",),
        "w@example.com",
    )


def test_the_boot_disk_takes_its_type_and_replicas_from_the_task(start):
    boot = {"name": "boot", "type": "PD-SSD", "replica_zones": ["us-central1-a", "us-central1-b"]}
    made = disks(start().converge("vm", disks=[boot], **NEW), "db")["boot"]
    assert (made["type"], made["source"]) == ("pd-ssd", f"{REGION}/disks/db")


def test_without_a_zone_a_vm_is_found_unless_it_has_a_namesake(start, monkeypatch):
    gce = start(vms=["a", "b", {"name": "b", "zone": "us-central1-b"}])
    monkeypatch.delenv("GCP_ZONE")
    gce.converge("vm_disk", name="a", disks=[{"name": "data", "size": "10GB"}])
    assert "us-central1-a, us-central1-b" in gce.refused("vm_disk_info", name="b")
    assert "'zone'" in gce.refused("vm", **NEW)


def test_names_match_whole_and_lists_are_read_to_their_last_page(start):
    gce = start(vms=["db", "db1", "db-2", "mydb"], page_size=1)
    entries = [{"name": name, "size": "10GB"} for name in "xyz"]
    assert list(gce.converge("vm_disk", vms=["db", "mydb"], disks=entries)["vms"]) == ["db", "mydb"]
    assert [gce.console.devices(vm) for vm in ("db", "db1", "db-2")] == [list("xyz"), [], []]


def test_requests_follow_the_task_and_not_the_project(start):
    def traffic(extra_vms, names):
        gce = start(extra_vms=extra_vms)
        gce.run("vm_disk_info", vms=[f"extra-{number + 1:05}" for number in range(names)])
        return len(gce.wire.log), sum(entry.bytes for entry in gce.wire.log)

    alone = traffic(1, 1)
    assert traffic(1000, 1) == alone
    assert traffic(20, 20)[0] == alone[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "db_1"}, "letters, digits and hyphens"),
        ({"zone": "us-central1-z"}, "Unknown zone"),
        ({"project": "other"}, "projects/other"),
        ({"project": "123456"}, "not a project ID"),
        ({"machine_type": "n2-standard-3"}, "no machine type 'n2-standard-3'"),
        ({"machine_type": None}, "'machine_type'"),
        ({"machine_type": None, "cpus": 3, "memory": "1GB"}, "no machine type with 3 CPUs"),
        ({"cpus": 4}, "has 2 CPUs"),
        ({"template": None}, "'template'"),
        ({"template": "../../zones"}, "no image"),
        ({"template": "windows", "disks": [{"name": "boot", "size": "20GB"}]}, "needs 50 GB"),
        ({"networks": [{"name": "vpc"}]}, "subnetworks/back"),
        ({"networks": [{"name": "nosuch"}]}, "nosuch"),
        ({"networks": [{"name": "front", "ip": "10.0.0.9/24"}]}, "'netmask'"),
        ({"advanced_settings": {"disk.EnableUUID": True}}, "metadata key"),
        ({"user_data": "x" * 300_000}, "256 KB"),
        ({"cores_per_socket": 2}, "'machine_type'"),
        ({"cluster": "cluster1"}, "'zone'"),
    ],
)
def test_a_vm_that_cannot_be_made_is_refused(start, options, cause):
    assert cause in start(networks=[{"name": "default"}, VPC]).refused("vm", **NEW | options)
