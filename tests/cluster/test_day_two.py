"""Changes to a running cluster, on vSphere."""

import pytest
from support.cluster import DEMO, converge, refused, run, shared, stopped, unchanged
from support.rig import GIB, actions, disks
from support.vsphere import Devices, connected, lun

CONSENT = {"allow_power_off": True}
RAC = {
    "profile": "oracle_rac",
    "nodes": ["rac1", "rac2"],
    "template": "linux",
    "shared_disks": [{"name": "ocr", "size": "10GB"}],
}


def gone(name):
    return {"name": name, "state": "absent"}


def rules(rig):
    found = (rule for rules in rig.service.snapshot()["rules"].values() for rule in rules)
    return {rule["name"]: [path.rpartition("/")[2] for path in rule["vms"]] for rule in found}


def reserved(rig):
    return {each for host in rig.service.snapshot()["hosts"].values() for each in host["perennially_reserved"]}


def test_a_lun_is_added_anywhere_in_the_list_without_downtime(vsphere):
    before = shared(run(vsphere, DEMO))
    result = converge(vsphere, DEMO | {"shared_luns": [lun(4), *reversed(DEMO["shared_luns"])]})

    assert shared(result) == before | {lun(4): "scsi1:1"}
    assert stopped(result) == []
    assert lun(4) in reserved(vsphere)


def test_a_disk_is_added_to_a_spare_controller_without_downtime(vsphere):
    run(vsphere, RAC)
    result = converge(vsphere, RAC | {"shared_disks": [{"name": "data", "size": "20GB"}, *RAC["shared_disks"]]})

    assert shared(result) == {"ocr": "scsi1:0", "data": "scsi2:0"}
    assert actions(result) == [("create", "rac1", "data"), ("attach", "rac2", "data")]


def test_the_first_virtual_disk_of_a_lun_cluster_needs_no_downtime(vsphere):
    run(vsphere, DEMO)
    result = converge(vsphere, DEMO | {"shared_disks": [{"name": "dtc", "size": "1GB"}]})
    assert disks(result, "sql2")["dtc"]["guest"]["serial"]


@pytest.mark.parametrize("cluster", [DEMO, RAC], ids=["luns", "disks"])
def test_a_node_joins_in_front_and_the_others_are_not_touched(vsphere, cluster):
    before = shared(run(vsphere, cluster))
    result = converge(vsphere, cluster | {"nodes": ["new", *cluster["nodes"]]})

    assert shared(result) == before
    assert {each["vm"] for each in result["changes"]} == {"new", None}
    assert list(rules(vsphere).values()) == [["new", *cluster["nodes"]]]


@pytest.mark.parametrize("cluster", [DEMO, RAC], ids=["luns", "disks"])
def test_the_first_node_is_replaced_while_the_others_run(vsphere, cluster):
    before = run(vsphere, cluster | {"nodes": ["a", "b", "c"]})
    contents = vsphere.service.disk_contents()
    replacing = cluster | {"nodes": [gone("a"), "b", "c", "d"]}

    assert "clustered_vms_allow_power_off" in refused(vsphere, replacing)
    result = converge(vsphere, replacing | CONSENT)

    assert stopped(result) == ["a"]
    assert shared(result) == shared(before)
    assert [each["name"] for each in result["deleted_disks"]] == ["boot"]
    for disk in result["kept_disks"]:
        assert vsphere.service.disk_contents()[disk["source"]] == contents[disk["source"]]
    assert len(result["kept_disks"]) == len(shared(before))
    assert rules(vsphere) == {"a-apart": ["b", "c", "d"]}
    unchanged(vsphere, cluster | {"nodes": ["b", "c", "d"]})
    with connected(vsphere.lab) as vc:
        vc.power_off("b")
        vc.power_on("b")


def test_one_node_can_be_left(vsphere):
    run(vsphere, RAC)
    result = converge(vsphere, RAC | CONSENT | {"nodes": [gone("rac1"), "rac2"]})
    assert (shared(result), rules(vsphere)) == ({"ocr": "scsi1:0"}, {})


def test_the_last_running_node_is_not_removed_by_accident(vsphere):
    run(vsphere, RAC | {"nodes": ["rac1", {"name": "rac2", "state": "stopped"}]})
    removing = RAC | CONSENT | {"nodes": [gone("rac1"), "rac2"]}

    assert "clustered_vms_allow_cluster_outage" in refused(vsphere, removing)
    assert shared(converge(vsphere, removing | {"allow_cluster_outage": True})) == {"ocr": "scsi1:0"}


def test_replacing_every_node_at_once_would_lose_the_disks_names(vsphere):
    run(vsphere, RAC)
    nodes = [gone("rac1"), gone("rac2"), "rac3", "rac4"]
    assert "Only nodes that leave have the shared disk ocr" in refused(vsphere, RAC | CONSENT | {"nodes": nodes})


def test_a_shared_disk_grows_and_stays_eager_zeroed(vsphere):
    source = disks(run(vsphere, RAC), "rac1")["ocr"]["source"]
    content = vsphere.service.disk_contents()[source]
    grown = RAC | CONSENT | {"shared_disks": [{"name": "ocr", "size": "15GB"}]}

    assert "allow_cluster_outage" in refused(vsphere, grown)
    result = converge(vsphere, grown | {"allow_cluster_outage": True})

    assert shared(result) == {"ocr": "scsi1:0"}
    assert vsphere.service.snapshot()["disks"][source] == {"size_bytes": 15 * GIB, "provisioning": "eager"}
    assert vsphere.service.disk_contents()[source] == content


def test_nodes_are_resized_one_at_a_time(vsphere):
    run(vsphere, DEMO)
    result = converge(vsphere, DEMO | CONSENT | {"node_defaults": {"cpus": 8}})

    power = [(action, vm) for action, vm, _target in actions(result) if action.startswith("power")]
    assert power == [("power_off", "sql1"), ("power_on", "sql1"), ("power_off", "sql2"), ("power_on", "sql2")]
    assert [vm["cpus"] for vm in result["vms"].values()] == [8, 8]


def test_a_lun_left_out_stays_and_an_absent_one_goes(vsphere):
    run(vsphere, DEMO)
    result = converge(vsphere, DEMO | {"shared_luns": [{"lun": lun(3), "state": "absent", "destroy": True}]})

    assert list(shared(result)) == ["quorum", "data1"]
    assert reserved(vsphere) == {lun(1), lun(2)}


def test_a_cluster_stops_and_starts(vsphere):
    run(vsphere, RAC)
    assert stopped(converge(vsphere, RAC | {"state": "stopped"})) == ["rac1", "rac2"]
    unchanged(vsphere, RAC | {"state": "present"})
    assert shared(converge(vsphere, RAC)) == {"ocr": "scsi1:0"}


MIXED = DEMO | {"shared_disks": [{"name": "dtc", "size": "1GB"}]}


def test_taking_down_keeps_the_shared_data_for_the_next_cluster(vsphere):
    built = run(vsphere, MIXED)
    contents = vsphere.service.disk_contents()

    assert "clustered_vms_allow_power_off" in refused(vsphere, MIXED | {"state": "absent"})
    result = converge(vsphere, MIXED | CONSENT | {"state": "absent"})

    kept = {each["name"]: each["source"] for each in result["kept_disks"]}
    assert (kept.keys(), result["vms"], rules(vsphere)) == (shared(built).keys(), {}, {})
    assert all(vsphere.service.disk_contents()[source] == contents[source] for source in kept.values())
    rebuilt = converge(vsphere, MIXED | {"shared_disks": [{"name": "dtc", "source": kept["dtc"]}]})
    assert {name: disks(rebuilt, "sql2")[name]["source"] for name in kept} == kept


def test_taking_down_with_destroy_shared_leaves_nothing(vsphere):
    empty = vsphere.service.snapshot()
    run(vsphere, MIXED)
    converge(vsphere, MIXED | CONSENT | {"state": "absent", "destroy_shared": True})
    assert vsphere.service.snapshot() == empty


def test_kept_disks_can_be_destroyed_later_by_their_source(vsphere):
    source = disks(run(vsphere, RAC), "rac1")["ocr"]["source"]
    down = RAC | CONSENT | {"state": "absent"}
    run(vsphere, down)
    converge(vsphere, down | {"destroy_shared": True, "shared_disks": [{"name": "ocr", "source": source}]})
    assert source not in vsphere.service.disk_contents()


def test_a_protected_node_stops_the_take_down_before_any_disk_is_destroyed(vsphere):
    run(vsphere, RAC | {"nodes": ["rac1", {"name": "rac2", "deletion_protection": True}]})
    assert "protected" in refused(vsphere, RAC | CONSENT | {"state": "absent", "destroy_shared": True})


def test_disks_that_an_unlisted_node_holds_are_not_destroyed(vsphere):
    run(vsphere, RAC | {"nodes": ["rac1", "rac2", "rac3"]})
    assert "attached to rac3" in refused(vsphere, RAC | CONSENT | {"state": "absent", "destroy_shared": True})


def test_two_clusters_with_the_same_disk_names_stay_apart(vsphere):
    first, second = run(vsphere, RAC), converge(vsphere, RAC | {"nodes": ["rac3", "rac4"]})

    assert disks(first, "rac1")["ocr"]["source"] != disks(second, "rac3")["ocr"]["source"]
    assert list(rules(vsphere).values()) == [["rac1", "rac2"], ["rac3", "rac4"]]


def test_a_hand_built_cluster_is_taken_as_it_is_and_can_grow(vsphere):
    with connected(vsphere.lab) as vc:
        for name, host in (("a", "esx1"), ("b", "esx2")):
            vc.clone(name, "linux", host=host)
            vc.add_controller(name, "scsi2", Devices.VirtualLsiLogicSASController, "physicalSharing")
        vc.attach_rdm("b", "scsi2:3", vc.add_rdm("a", "scsi2:3", lun(1)))
        vc.power_on("a", "b")
    vsphere.run("vm_anti_affinity", rule="Separate SQL", vms=["a", "b"])
    cluster = {"profile": "wsfc", "nodes": ["a", "b"], "shared_luns": [lun(1)], "perennial_reservation": False}

    unchanged(vsphere, cluster)
    grown = cluster | {"nodes": ["a", "b", "c"], "template": "linux", "shared_luns": [lun(1), lun(2)]}
    assert shared(converge(vsphere, grown)) == {lun(1): "scsi2:3", lun(2): "scsi2:0"}
    assert isinstance(vsphere.service.vm("c").devices[1002], Devices.VirtualLsiLogicSASController)
    assert rules(vsphere) == {"Separate SQL": ["a", "b", "c"]}


def test_nodes_in_two_rules_must_name_theirs(vsphere):
    run(vsphere, RAC | {"rule": "one"})
    vsphere.run("vm_anti_affinity", rule="two", vms=RAC["nodes"])

    assert "clustered_vms_rule" in refused(vsphere, RAC)
    unchanged(vsphere, RAC | {"rule": "two"})
