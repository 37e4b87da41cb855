"""Sharing, translated by disk type; and spread policies."""

import pytest
from support.gce_console import BOTH_ZONES, REGION, ZONE
from support.rig import actions, disks

QUORUM = {"name": "quorum", "size": "10GB", "sharing": "multi_writer"}
FAR = {"name": "far", "zone": "us-central1-b"}
N4 = "n4-standard-2"


@pytest.mark.parametrize(
    ("machine_type", "entry", "made"),
    [
        (N4, {"type": "hyperdisk-balanced"}, ("hyperdisk-balanced", "READ_WRITE_MANY", False)),
        ("c3-standard-4", {}, ("hyperdisk-balanced", "READ_WRITE_MANY", False)),
        ("n2-standard-2", {"sharing": "reservations"}, ("pd-ssd", None, True)),
        ("e2-small", {"sharing": "read_only"}, ("pd-balanced", None, False)),
    ],
)
def test_sharing_is_translated_for_the_disk_type(start, machine_type, entry, made):
    gce = start(vms=["a", "b"], machine_type=machine_type)
    gce.converge("vm_disk", vms=["b", "a"], disks=[QUORUM | entry])
    disk = gce.console.disk("a-quorum")
    assert (disk.type, disk.access_mode, disk.multi_writer) == made
    assert gce.console.devices("a") == gce.console.devices("b") == ["quorum"]


def test_nodes_in_two_zones_share_a_regional_disk(start):
    gce = start(vms=["a", FAR], machine_type=N4)
    assert "replica_zones" in gce.refused("vm_disk", vms=["a", FAR], disks=[QUORUM])
    result = gce.converge("vm_disk", vms=["a", FAR], disks=[{**QUORUM, "replica_zones": BOTH_ZONES}])
    assert disks(result, "far")["quorum"]["type"] == "hyperdisk-balanced-high-availability"


@pytest.mark.parametrize(
    ("machine_type", "count", "entry", "cause"),
    [
        ("n2-standard-2", 2, {"type": "pd-balanced"}, "These types can: hyperdisk-balanced"),
        ("n2-standard-2", 3, {}, "at most 2"),
        ("e2-small", 2, {}, "N4 or C3"),
        (N4, 9, {}, "at most 8"),
        (N4, 2, {"sharing": "read_only"}, "cannot be shared as 'read_only'"),
    ],
)
def test_sharing_that_the_type_cannot_do_is_refused(start, machine_type, count, entry, cause):
    names = [f"n{number}" for number in range(count)]
    assert cause in start(vms=names, machine_type=machine_type).refused("vm_disk", vms=names, disks=[QUORUM | entry])


def test_a_persistent_disk_neither_becomes_multi_writer_nor_grows_as_one(start):
    gce = start(vms=["a", "b"], disks=[{"name": "plain", "type": "pd-ssd"}])
    entry = {"source": "plain", "sharing": "multi_writer"}
    assert "made without multi-writer" in gce.refused("vm_disk", vms=["a", "b"], disks=[entry])
    gce.run("vm_disk", vms=["a", "b"], disks=[QUORUM])
    assert "cannot grow" in gce.refused("vm_disk", vms=["a", "b"], disks=[{**QUORUM, "size": "20GB"}])


def test_a_private_hyperdisk_becomes_shared_once_it_is_loose(start):
    gce = start(vms=["a", "b"], machine_type=N4)
    gce.run("vm_disk", name="a", disks=[{"name": "quorum", "size": "10GB"}])
    contents = gce.service.disk_contents()
    assert "state: absent" in gce.refused("vm_disk", vms=["a", "b"], disks=[QUORUM])
    gce.run("vm_disk", name="a", disks=[{"name": "quorum", "state": "absent"}])
    gce.converge("vm_disk", vms=["a", "b"], disks=[QUORUM])
    assert (gce.console.devices("b"), gce.service.disk_contents()) == (["quorum"], contents)


def test_another_cluster_takes_a_loose_shared_disk_over(start):
    gce = start(vms=list("abcd"), machine_type=N4)
    gce.run("vm_disk", vms=["a", "b"], disks=[QUORUM])
    gce.run("vm_disk", vms=["a", "b"], disks=[{"name": "quorum", "state": "absent"}])
    gce.converge("vm_disk", vms=["c", "d"], disks=[{**QUORUM, "source": "a-quorum"}])
    assert gce.run("vm_disk_info", name="a")["vms"]["a"]["detached_disks"] == []


def test_a_disk_that_others_read_survives_a_flag_that_was_set_by_hand(start):
    vms = [{"name": vm, "disks": [{"name": "books", "read_only": True, "auto_delete": vm == "a"}]} for vm in "ab"]
    gce = start(vms=vms, disks=[{"name": "books"}])
    gce.converge("vm", name="a", state="absent", allow_power_off=True)
    assert gce.console.devices("b") == ["books"]


def test_a_node_gives_up_its_multi_writer_disks_to_change_its_machine_type(start):
    vms = [{"name": vm, "disks": [{"name": "many", "device_name": "by-hand"}]} for vm in "ab"]
    many = {"name": "many", "type": "hyperdisk-balanced", "access_mode": "READ_WRITE_MANY"}
    gce = start(vms=vms, disks=[many], machine_type=N4)
    task = {"name": "a", "machine_type": "n4-standard-4", "allow_power_off": True}
    planned = [action for action, _vm, _target in actions(gce.check("vm", **task))]
    assert planned == ["power_off", "detach", "set", "attach", "power_on"]
    gce.wire.cut_from_write = gce.wire.writes + 4  # after the detach
    assert gce.attempt("vm", **task)["failed"] and gce.console.devices("a") == []
    gce.wire.reset()
    assert gce.run("vm", **task)["vms"]["a"]["power_state"] == "running"
    assert (gce.console.devices("a"), gce.console.instance("a").metadata.values) == (["by-hand"], {})


def test_a_node_that_may_still_be_booting_does_not_carry_the_cluster(start):
    gce = start(vms=["a", "b"], machine_type=N4)
    gce.run("vm_disk", vms=["a", "b"], disks=[QUORUM])
    task = {"vms": ["a", "b"], "machine_type": "n4-standard-4", "allow_power_off": True}
    assert "allow_cluster_outage" in gce.refused("vm", **task)
    gce.converge("vm", allow_cluster_outage=True, **task)


def test_running_vms_get_a_domain_each_without_a_stop(start):
    gce = start(vms=list("abc"))
    gce.converge("vm_anti_affinity", rule="My_Cluster", vms=list("abc"))
    members = [gce.console.instance(vm) for vm in "abc"]
    assert {(vm.policy.path, vm.stops) for vm in members} == {(f"{REGION}/resourcePolicies/my-cluster", 0)}
    assert len({vm.domain for vm in members}) == 3
    assert "also holds c" in gce.refused("vm_anti_affinity", rule="my-cluster", vms=["a", "b"], state="absent")
    assert "only one" in gce.refused("vm_anti_affinity", rule="other", vms=["a", "b"])


def test_a_vm_that_cannot_migrate_joins_only_with_consent(start):
    gce = start(vms=["a", {"name": "b", "on_host_maintenance": "TERMINATE"}])
    assert "allow_power_off" in gce.refused("vm_anti_affinity", rule="apart", vms=["a", "b"])
    gce.converge("vm_anti_affinity", rule="apart", vms=["a", "b"], allow_power_off=True)
    assert gce.console.get(f"{ZONE}/instances/b")["status"] == "RUNNING"


def test_more_members_than_domains_are_refused(start):
    gce = start(vms=list("abc"))
    gce.console.do(
        f"{REGION}/resourcePolicies", {"name": "two", "groupPlacementPolicy": {"availabilityDomainCount": 2}}
    )
    gce.run("vm_anti_affinity", rule="two", vms=["a", "b"])
    assert "at most 2" in gce.refused("vm_anti_affinity", rule="two", vms=["c"])
