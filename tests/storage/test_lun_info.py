import pytest
from storage.hand_built import wsfc
from support.rig import GIB
from support.vsphere import lun

HOSTS = ["esx1", "esx2", "esx3"]
TWO_CLUSTERS = {
    "clusters": [{"name": "cluster1"}, {"name": "cluster2"}],
    "hosts": [{"name": "esx{n}", "count": 2}, {"name": "far{n}.example.com", "count": 2, "cluster": "cluster2"}],
}


def by_id(rig, **arguments):
    return {each["lun"]: each for each in rig.unchanged("lun_info", **arguments)["luns"]}


def test_luns_are_free_mapped_or_under_vmfs(vsphere, vc):
    wsfc(vc, luns=(1,))
    luns = by_id(vsphere, cluster="cluster1")
    assert [name for name, each in luns.items() if each["state"] == "free"] == [lun(n) for n in range(2, 9)]
    assert sorted(each["datastore"] for each in luns.values() if each["state"] == "vmfs") == ["vmfs1", "vmfs2"]
    mapped, path = luns[lun(1)], vc.disks("sql1")["scsi1:0"].backing.fileName
    assert (mapped["state"], mapped["size_bytes"]) == ("mapped", 100 * GIB)
    assert (mapped["hosts"], mapped["perennially_reserved_on"]) == (HOSTS, HOSTS)
    assert [(vm["name"], vm["slot"], vm["mapping_file"], vm["sharing"]) for vm in mapped["vms"]] == [
        ("sql1", "scsi1:0", path, "reservations"),
        ("sql2", "scsi1:0", path, "reservations"),
    ]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"partitions": ["vmfs"]}, "vmfs partition"),
        ({"partitions": ["vfat", "vmkDiagnostic"]}, "vmkDiagnostic partition"),
        ({"role": "vsan"}, "vSAN"),
        ({"role": "protocol_endpoint"}, "protocol endpoint"),
        ({"state": "lostCommunication"}, "lostCommunication"),
    ],
)
def test_a_lun_that_must_not_be_mapped_is_not_free(site, keys, reason):
    rig, _vc = site(luns=[{"id": lun(1), **keys}, {"id": lun(2)}])
    assert reason in by_id(rig, state="unusable")[lun(1)]["reason"]
    assert list(by_id(rig, state="free")) == [lun(2)]


def test_a_lun_is_mapped_even_if_its_vm_is_in_another_cluster(site):
    rig, vc = site(**TWO_CLUSTERS)
    vc.add_rdm(vc.clone("far", host="far1.example.com"), "scsi0:1", lun(1))
    assert [vm["name"] for vm in by_id(rig, cluster="cluster1")[lun(1)]["vms"]] == ["far"]


def test_hosts_that_lack_a_lun_or_number_it_differently_show(site):
    rig, _vc = site(luns=[{"id": lun(1), "hosts": ["esx1", "esx2"], "numbers": {"esx2": 77}}])
    found = by_id(rig, multipathing=True)[lun(1)]
    assert (found["hosts"], found["missing_on"], len(found["vml_ids"])) == (["esx1", "esx2"], ["esx3"], 2)
    assert found["multipathing"]["esx2"] == {"path_policy": "most_recently_used", "paths": 1, "working_paths": 1}


def test_any_spelling_finds_a_lun(vsphere):
    digits = lun(3).removeprefix("naa.")
    (vml,) = by_id(vsphere)[lun(3)]["vml_ids"]
    spellings = [f" {digits.upper()}\r\n", f"3{digits}", f"/dev/disk/by-id/wwn-0x{digits}", vml]
    assert list(by_id(vsphere, luns=[lun(5), *spellings])) == [lun(5), lun(3)]


def test_hosts_are_chosen_by_cluster_name_or_vm(site):
    rig, vc = site(**TWO_CLUSTERS)
    vc.clone("far", host="far1.example.com")
    far = ["far1.example.com", "far2.example.com"]
    assert rig.run("lun_info")["hosts"] == ["esx1", "esx2", *far]
    assert rig.run("lun_info", cluster="Cluster2")["hosts"] == rig.run("lun_info", vms=["far"])["hosts"] == far
    assert rig.run("lun_info", hosts="ESX2, far1")["hosts"] == ["esx2", far[0]]


def test_a_disconnected_host_is_left_out_with_a_warning(site):
    rig, _vc = site(hosts=[{"name": "esx1"}, {"name": "esx2", "state": "disconnected"}])
    result = rig.run("lun_info")
    assert result["hosts"] == ["esx1"]
    assert "no connection to esx2" in result["warnings"][0]
    assert "no connection to esx2" in rig.refused("lun_info", hosts=["esx2"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cluster": "clustr1"}, "Did you mean 'cluster1'"),
        ({"hosts": ["esx9"]}, "no host 'esx9'"),
        ({"hosts": []}, "'hosts' is empty"),
        ({"vms": ["ghost"]}, "ghost"),
        ({"vms": [{"moid": "vm-9999"}]}, "vm-9999"),
        ({"cluster": "cluster1", "hosts": ["esx1"]}, "not both"),
        ({"luns": [lun(9)]}, f"sees a LUN '{lun(9)}'"),
        ({"luns": [0x6000D310]}, "in quotes"),
        ({"luns": [lun(1)] * 5000}, "at most 4096"),
        ({"provider": "gce"}, "Only vSphere"),
    ],
)
def test_bad_input_is_refused(vsphere, arguments, message):
    assert message in vsphere.refused("lun_info", **arguments)


def test_a_standalone_host_is_read(site):
    rig, _vc = site(standalone=True)
    assert len(by_id(rig, state="free")) == 8


def test_the_number_of_requests_does_not_grow_with_hosts_luns_or_vms(site):
    counts = []
    for size in (2, 12):
        hosts, luns = [{"name": "esx{n}", "count": size}], [{"id": lun(1), "count": size}]
        rig, _vc = site(hosts=hosts, luns=luns, extra_vms=size * 5)
        with rig.recording() as requests:
            rig.run("lun_info", cluster="cluster1")
        counts.append(len(requests))
    assert counts[0] == counts[1]
