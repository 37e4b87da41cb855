"""The assumptions of docs/gce.md that the contract suite does not reach."""

from support.rig import GIB, disks


def test_a_custom_machine_type_is_known_with_its_limit_of_disks(rig):
    wish = {key: value for key, value in rig.platform.vm.items() if key != "machine_type"}
    assert rig.converge("vm", name="db1", cpus=2, memory="5GB", **wish)["vms"]["db1"]["memory_bytes"] == 5 * GIB
    too_many = [{"name": f"d{number}", "size": "10GB"} for number in range(200)]
    assert "128" in rig.attempt("vm_disk", check=True, name="db1", disks=too_many)["msg"]


def test_the_smallest_hyperdisk_grows(rig):
    rig.make("db1", disks=[{"name": "data", "size": "4GB", "type": "hyperdisk-balanced"}])
    for size_gb in (5, 6, 100):
        grown = disks(rig.converge("vm_disk", name="db1", disks=[{"name": "data", "size_gb": size_gb}]), "db1")
        assert grown["data"]["size_bytes"] == size_gb * GIB


def test_vms_that_join_a_policy_get_a_domain_each(rig):
    rig.make("a", "b", "c", state="started")
    rig.converge("vm_anti_affinity", rule="apart", vms=["a", "b", "c"])
    with rig.logged_in() as provider:
        client = provider._client
        pages = client.pages(f"projects/{client.project}/aggregated/instances", f"name eq {rig.territory.prefix}.*")
        found = [vm for page in pages for zone in page["items"].values() for vm in zone.get("instances", ())]
    assert len({vm["resourceStatus"]["scheduling"]["availabilityDomain"] for vm in found}) == 3
