"""Shared disks on every provider."""

import pytest
from support.rig import GIB, actions, disks


@pytest.fixture(params=["multi_writer", "reservations"])
def quorum(request, rig):
    rig.make("a", "b", "c", "d")
    rig.run("vm_anti_affinity", rule="apart", vms=["a", "b", "c"])
    return {"name": "quorum", "size": "10GB", "sharing": request.param, **rig.platform.sharing[request.param]}


def test_a_shared_disk_is_made_once_and_every_node_starts(rig, quorum):
    before = rig.service.disk_contents()
    result = rig.converge("vm_disk", vms=["a", "b"], disks=[quorum])
    on_a, on_b = disks(result, "a")["quorum"], disks(result, "b")["quorum"]
    assert on_a == on_b and (on_a["sharing"], on_a["auto_delete"]) == (quorum["sharing"], False)
    assert set(rig.service.disk_contents()) - set(before) == {on_a["source"]}
    rig.converge("vm", vms=["a", "b"], state="started")


def test_a_node_joins_by_name_alone(rig, quorum):
    held = disks(rig.run("vm_disk", vms=["a", "b"], disks=[quorum]), "a")["quorum"]
    result = rig.converge("vm_disk", vms=["c", "a"], disks=[{"name": "quorum"}])
    assert ("create", "c", "quorum") not in actions(result)
    assert disks(result, "c")["quorum"] == held


def test_one_vm_cannot_split_a_cluster(rig, quorum):
    assert "two VMs" in rig.refused("vm_disk", name="a", disks=[quorum])


def test_two_clusters_each_keep_their_own_quorum(rig, quorum):
    rig.run("vm_anti_affinity", rule="apart", vms=["a", "b", {"name": "c", "state": "absent"}])
    rig.run("vm_anti_affinity", rule="others", vms=["c", "d"])
    first = disks(rig.run("vm_disk", vms=["a", "b"], disks=[quorum]), "a")["quorum"]
    second = disks(rig.run("vm_disk", vms=["c", "d"], disks=[quorum]), "c")["quorum"]
    assert first["source"] != second["source"]
    assert "quorum" in rig.refused("vm_disk", vms=["a", "c"], disks=[quorum])


def test_a_shared_disk_outlives_its_first_node(rig, quorum):
    held = disks(rig.run("vm_disk", vms=["a", "b"], disks=[quorum]), "b")["quorum"]
    token = rig.service.disk_contents()[held["source"]]
    assert [each["name"] for each in rig.converge("vm", name="a", state="absent")["kept_disks"]] == ["quorum"]
    assert disks(rig.run("vm", name="b", state="started"), "b")["quorum"] == held
    rig.converge("vm", name="b", state="absent", allow_power_off=True)
    assert rig.service.disk_contents()[held["source"]] == token


def test_destroying_and_growing_need_all_holders(rig, quorum):
    source = disks(rig.run("vm_disk", vms=["a", "b"], disks=[quorum]), "a")["quorum"]["source"]
    destroy = {"name": "quorum", "state": "absent", "destroy": True}
    assert "attached to b" in rig.refused("vm_disk", name="a", disks=[destroy])
    assert "attached to b" in rig.refused("vm_disk", name="a", disks=[{**quorum, "size": "20GB"}])
    grown = rig.converge("vm_disk", vms=["a", "b"], disks=[{**quorum, "size": "20GB"}])
    assert [disks(grown, vm)["quorum"]["size_bytes"] for vm in "ab"] == [20 * GIB] * 2
    rig.converge("vm_disk", vms=["a", "b"], disks=[destroy])
    assert source not in rig.service.disk_contents()


def test_a_shared_disk_grows_under_running_nodes_with_consent(rig, quorum):
    rig.run("vm", vms=["a", "b"], disks=[quorum], state="started")
    consent = {"allow_power_off": True, "allow_cluster_outage": True}
    result = rig.converge("vm_disk", vms=["a", "b"], disks=[{**quorum, "size": "20GB"}], **consent)
    assert {(result["vms"][vm]["power_state"], disks(result, vm)["quorum"]["size_bytes"]) for vm in "ab"} == {
        ("running", 20 * GIB)
    }


def test_the_last_running_node_stops_only_with_consent_to_an_outage(rig, quorum):
    rig.run("vm", vms=[{"name": "a", "state": "started"}, "b"], disks=[quorum])
    task = {"name": "a", "allow_power_off": True, **rig.platform.resize}
    assert "allow_cluster_outage" in rig.refused("vm", **task)
    rig.run("vm", name="b", state="started")
    rig.converge("vm", **task)


def test_a_shared_disk_cannot_die_with_a_vm(rig, quorum):
    assert "auto_delete" in rig.refused("vm_disk", vms=["a", "b"], disks=[{**quorum, "auto_delete": True}])
