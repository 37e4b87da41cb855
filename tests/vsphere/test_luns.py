"""Raw device mappings."""

import pytest
from support.rig import actions, disks
from support.vsphere import lun

QUORUM = {"lun": lun(1), "sharing": "reservations", "name": "quorum"}


def mapping_files(rig):
    return [source for source in rig.service.disk_contents() if "naa." in source]


@pytest.mark.parametrize("sharing", ["reservations", "multi_writer"])
def test_nodes_share_one_mapping_file_that_outlives_the_first(site, sharing):
    rig = site("a", "b", "c")
    result = rig.converge("vm_rdm", vms=["a", "b", "c"], luns=[{**QUORUM, "sharing": sharing}])
    held = disks(result, "a")["quorum"]
    assert held == disks(result, "c")["quorum"] and (held["slot"], held["kind"]) == ("scsi1:0", "rdm_physical")
    assert held["guest"] == {"linux_path": f"/dev/disk/by-id/wwn-0x{lun(1)[4:]}", "serial": lun(1)[4:]}
    rig.converge("vm", name="a", state="absent")
    rig.vc.power_on("b", "c")
    assert mapping_files(rig) == [held["source"]]


@pytest.mark.parametrize(
    "spelling", [lun(1).upper(), f"3{lun(1)[4:]}", f"wwn-0x{lun(1)[4:]}", f" {lun(1)[4:].upper()}\r\n"]
)
def test_any_spelling_means_the_same_lun(site, spelling):
    rig = site("a")
    rig.converge("vm_rdm", name="a", luns=[{"lun": spelling}])
    rig.unchanged("vm_rdm", name="a", luns=[{"lun": lun(1)}])
    assert "Two entries" in rig.refused("vm_rdm", name="a", luns=[{"lun": spelling}, {"lun": lun(1)}])


def test_a_lun_whose_id_holds_no_naa_is_mapped_and_found(site):
    name = "eui.0123456789abcdef6c9ce900aabbccdd"
    rig = site("a", "b", luns=[{"id": name}])
    result = rig.converge("vm_rdm", vms=["a", "b"], luns=[{"lun": name[4:].upper(), "sharing": "reservations"}])
    assert disks(result, "b")["scsi1:0"]["lun"] == name


def test_a_virtual_mapping_keeps_its_mode(site):
    rig = site("a")
    rig.converge("vm_rdm", name="a", luns=[{"lun": lun(1), "compatibility_mode": "virtual", "slot": "scsi2:3"}])
    assert rig.vc.disks("a")["scsi2:3"].backing.compatibilityMode == "virtualMode"
    rig.unchanged("vm_rdm", name="a", luns=[{"lun": lun(1)}])
    assert "cannot change" in rig.refused("vm_rdm", name="a", luns=[{"lun": lun(1), "compatibility_mode": "physical"}])


def test_the_disk_mode_of_a_physical_mapping_is_no_difference(site):
    site("a", physical_rdm_mode="persistent").converge(
        "vm_rdm", name="a", luns=[{"lun": lun(1), "mode": "independent_persistent"}]
    )


def test_a_vm_on_vsan_gets_its_mapping_file_on_vmfs(site):
    rig = site(vms=[{"name": "a", "datastore": "vsan1"}])
    assert "VMFS" in rig.refused("vm_rdm", name="a", luns=[{"lun": lun(1), "datastore": "nfs1"}])
    rig.converge("vm_rdm", name="a", luns=[{"lun": lun(1)}])
    assert mapping_files(rig) == [f"[vmfs1] spindle-rdm/{lun(1)}.vmdk"]


def test_a_lun_that_holds_vmfs_is_refused(site):
    rig = site("a", luns=[{"id": lun(1), "partitions": ["vmfs"]}])
    extent = rig.vc.datastore("vmfs2").info.vmfs.extent[0].diskName
    assert "holds the VMFS datastore vmfs2" in rig.refused("vm_rdm", name="a", luns=[{"lun": extent}])
    assert "vmfs partition" in rig.refused("vm_rdm", name="a", luns=[{"lun": lun(1)}])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"hosts": ["esx1"]}, "esx2, the host of b, cannot see"),
        ({"numbers": {"esx2": 99}}, "one LUN number"),
        ({"role": "vsan"}, "vSAN"),
        ({"role": "protocol_endpoint"}, "protocol endpoint"),
        ({"state": "lostCommunication"}, "lostCommunication"),
        ({"id": lun(2)}, "No LUN"),
    ],
)
def test_a_lun_that_a_node_could_not_use_is_refused(site, keys, cause):
    rig = site("a", "b", luns=[{"id": lun(1), **keys}])
    assert cause in rig.refused("vm_rdm", vms=["a", "b"], luns=[QUORUM])


def test_a_lun_that_another_vm_has_is_not_mapped_unshared(site):
    rig = site("a", "b", "c")
    rig.vc.add_rdm("a", "scsi1:0", lun(1))
    for entry in ({"lun": lun(1)}, QUORUM):
        assert "attached to a" in rig.refused("vm_rdm", name="b", luns=[entry])
    assert "attached to" in rig.refused("vm_rdm", vms=["b", "c"], luns=[{"lun": lun(2)}])


def test_per_host_tasks_join_at_the_first_nodes_slot(site):
    rig = site("a", "b")
    assert "'slot'" in rig.refused("vm_rdm", name="a", luns=[QUORUM])
    rig.converge("vm_rdm", name="a", luns=[{**QUORUM, "slot": "scsi2:5"}])
    assert "same slot" in rig.refused("vm_rdm", name="b", luns=[{**QUORUM, "slot": "scsi1:0"}])
    assert disks(rig.converge("vm_rdm", name="b", luns=[QUORUM]), "b")["quorum"]["slot"] == "scsi2:5"
    rig.vc.power_on("a", "b")
    assert len(mapping_files(rig)) == 1


@pytest.mark.parametrize(
    ("module", "option", "key"), [("vm_rdm", "luns", "mapping_file"), ("vm_disk", "disks", "source")]
)
@pytest.mark.parametrize("held", [True, False])
def test_an_existing_mapping_file_is_attached_as_one_and_kept_on_detach(site, module, option, key, held):
    rig = site("a", "b")
    rig.vc.add_controller("a", "scsi1", sharing="physicalSharing")
    path = rig.vc.add_rdm("a", "scsi1:2", lun(1), path="[vmfs1] quorum.vmdk")
    if not held:
        rig.vc.detach("a", "scsi1:2")
    task = {"name": "b", option: [{key: "[VMFS1]quorum.vmdk", "slot": "scsi1:2", "sharing": "reservations"}]}
    predicted = rig.check(module, **task)["changes"]
    result = rig.run(module, **task)
    assert (result["changes"], disks(result, "b")["scsi1:2"]["lun"]) == (predicted, lun(1))
    rig.unchanged(module, **task)
    rig.vc.power_on("a", "b")
    rig.converge(module, **{"name": "b", option: [{key: path, "state": "absent"}]})
    assert path in rig.service.disk_contents()


def test_a_loose_mapping_file_for_another_lun_is_detached_again(site):
    rig = site("a")
    path = rig.vc.add_rdm("a", "scsi0:1", lun(2))
    rig.vc.detach("a", "scsi0:1")
    result = rig.attempt("vm_rdm", name="a", luns=[{"lun": lun(1), "mapping_file": path}])
    assert f"not the expected {lun(1)}" in result["msg"]
    assert list(rig.vc.disks("a")) == ["scsi0:0"] and path in rig.service.disk_contents()


def test_a_second_loose_mapping_file_for_a_held_lun_is_detached_again(site):
    rig = site("a", "b")
    path = rig.vc.add_rdm("a", "scsi0:1", lun(1))
    rig.vc.detach("a", "scsi0:1")
    rig.vc.add_rdm("b", "scsi0:1", lun(1))
    assert "another file on b" in rig.attempt("vm_rdm", name="a", luns=[{"mapping_file": path}])["msg"]
    assert list(rig.vc.disks("a")) == ["scsi0:0"]


def test_a_flat_disk_is_no_mapping_file(site):
    rig = site("a")
    assert "not a mapping file" in rig.refused(
        "vm_rdm", name="a", luns=[{"mapping_file": rig.vc.add_disk("a", "scsi0:1")}]
    )


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_detached_lun_gets_its_mapping_file_back(site, by_hand):
    rig = site("a", "b")
    if by_hand:
        rig.vc.add_rdm("a", "scsi0:1", lun(1))
    source = disks(rig.run("vm_rdm", name="a", luns=[{"lun": lun(1)}]), "a")["scsi0:1"]["source"]
    rig.converge("vm_rdm", name="a", luns=[{"lun": lun(1), "state": "absent"}])
    vm = "a" if by_hand else "b"
    result = rig.converge("vm_rdm", name=vm, luns=[{"lun": lun(1), "datastore": "vmfs2"}])
    assert (actions(result), disks(result, vm)["scsi0:1"]["source"]) == ([("attach", vm, lun(1))], source)


def test_destroying_a_mapping_needs_all_its_holders(site):
    rig = site("a", "b")
    rig.run("vm_rdm", vms=["a", "b"], luns=[QUORUM])
    destroy = [{"lun": lun(1), "state": "absent", "destroy": True}]
    assert "attached to b" in rig.refused("vm_rdm", name="a", luns=destroy)
    rig.converge("vm_rdm", vms=["a", "b"], luns=destroy)
    assert mapping_files(rig) == []


def test_multi_writer_is_switched_on_in_place_or_the_task_says_what_blocks_it(site):
    rig = site("a")
    rig.vc.add_rdm("a", "scsi1:1", lun(1))
    rig.vc.power_on("a")
    task = {"name": "a", "luns": [{"lun": lun(1), "sharing": "multi_writer"}]}
    assert "allow_power_off" in rig.refused("vm_rdm", **task)
    rig.converge("vm_rdm", allow_power_off=True, **task)
    assert rig.vc.disks("a")["scsi1:1"].backing.sharing == "sharingMultiWriter"


def test_a_lun_joins_a_running_cluster_without_downtime(site):
    rig = site("a", "b")
    rig.run("vm_rdm", vms=["a", "b"], luns=[QUORUM])
    rig.vc.power_on("a", "b")
    result = rig.converge("vm_rdm", vms=["a", "b"], luns=[{"lun": lun(2), "sharing": "reservations"}])
    assert actions(result) == [("create", "a", lun(2)), ("attach", "b", lun(2))]


def test_an_rdm_cannot_be_grown(site):
    rig = site("a")
    rig.vc.add_rdm("a", "scsi1:0", lun(1))
    assert "on the array" in rig.refused("vm_disk", name="a", disks=[{"slot": "scsi1:0", "size": "1TB"}])
