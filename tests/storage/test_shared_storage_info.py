import pytest
from storage.hand_built import pacemaker, rac, share_disk, share_lun, wsfc, wsfc_on_disks
from support.vsphere import lun


def clusters(rig, **arguments):
    return {each["name"]: each for each in rig.unchanged("shared_storage_info", **arguments)["clusters"]}


def test_healthy_clusters_are_told_apart_and_have_no_findings(vsphere, vc):
    for build in (wsfc, pacemaker, rac):
        vc.power_on(*build(vc))
    found = clusters(vsphere, cluster="cluster1")
    assert {name: (each["profile"], each["findings"], each["healthy"]) for name, each in found.items()} == {
        "db1, db2, db3": ("oracle_rac", [], True),
        "ha1, ha2": ("pacemaker", [], True),
        "sql1, sql2": ("wsfc", [], True),
    }
    assert found["sql1, sql2"]["role_variables"] == {
        "clustered_vms_profile": "wsfc",
        "clustered_vms_state": "started",
        "clustered_vms_nodes": [{"name": "sql1", "folder": "/dc1/vm"}, {"name": "sql2", "folder": "/dc1/vm"}],
        "clustered_vms_shared_luns": [
            {"lun": lun(1), "slot": "scsi1:0", "compatibility_mode": "physical"},
            {"lun": lun(2), "slot": "scsi1:1", "compatibility_mode": "physical"},
        ],
        "clustered_vms_shared_disks": [],
        "clustered_vms_rule": "sql1 apart",
    }


@pytest.mark.parametrize(("datastore", "provisioning"), [("vmfs2", "eager"), ("vsan1", "thin")])
def test_reservations_on_virtual_disks_are_healthy_where_the_datastore_carries_them(
    vsphere, vc, datastore, provisioning
):
    wsfc_on_disks(vc, datastore, provisioning=provisioning)
    assert clusters(vsphere)["sql1, sql2"]["findings"] == []


def test_one_node_leads_to_its_whole_cluster_and_to_no_other(vsphere, vc):
    wsfc(vc)
    rac(vc)
    vc.clone("db4", datastore="nfs1")
    share_disk(vc, ["db4", "db3"], "scsi2:0", "[vsan1]", multi_writer=True)
    assert list(clusters(vsphere, name="db1")) == ["db1, db2, db3, db4"]
    assert list(clusters(vsphere, vms=["sql2", "linux"])) == ["sql1, sql2"]


def test_a_node_in_another_vsphere_cluster_is_found(site):
    rig, vc = site(
        clusters=[{"name": "cluster1"}, {"name": "cluster2"}, {"name": "cluster3"}],
        hosts=[{"name": f"esx{n}", "cluster": f"cluster{n}"} for n in (1, 2, 3)],
    )
    wsfc(vc, rule=False)
    assert clusters(rig, cluster="cluster2")["sql1, sql2"]["findings"] == []
    assert clusters(rig, cluster="cluster3") == {}


def test_linked_clones_private_luns_and_unknown_backings_make_no_cluster(site):
    rig, vc = site(vms=[{"name": "base", "snapshots": ["gold"]}, {"name": "lost", "connection_state": "orphaned"}])
    for name in ("desk1", "desk2"):
        vc.clone(name, "base", linked=True)
    vc.add_rdm("desk1", "scsi0:1", lun(1))
    vc.add_unknown_disk("desk2", "scsi0:1")
    assert clusters(rig) == {}
    result = rig.run("shared_storage_info", vms=["base", "desk1", "desk2", "lost"])
    assert (result["clusters"], result["gaps"]) == ([], ["The disks of lost cannot be read, and were not audited."])


def test_a_stated_profile_shows_multi_writer_under_a_failover_cluster(vsphere, vc):
    rac(vc)
    (finding,) = clusters(vsphere, profile="WSFC")["db1, db2, db3"]["findings"]
    assert (finding["rule"], finding["severity"]) == ("sharing_differs", "error")


def test_namesakes_stay_distinct(vsphere, vc):
    nodes = [vc.clone("node", folder=folder) for folder in ("prod", "test")]
    share_lun(vc, nodes, "scsi1:0", lun(1), multi_writer=True)
    (cluster,) = clusters(vsphere).values()
    assert {each["vm"] for each in cluster["disks"][0]["holders"]} == {f"node ({each._moId})" for each in nodes}
    assert {each["moid"] for each in cluster["role_variables"]["clustered_vms_nodes"]} == {each._moId for each in nodes}


def test_a_standalone_host_is_audited(site):
    rig, vc = site(standalone=True, vms=[{"name": "a"}, {"name": "b"}])
    share_lun(vc, ["a", "b"], "scsi1:0", lun(1), multi_writer=True)
    assert [each["rule"] for each in clusters(rig)["a, b"]["findings"]] == ["nodes_on_one_host"]


def test_the_number_of_requests_does_not_grow_with_hosts_clusters_or_vms(site):
    counts = []
    for size in (1, 4):
        rig, vc = site(hosts=[{"name": "esx{n}", "count": 3 * size}], extra_vms=20 * size)
        for number in range(1, size + 1):
            wsfc(vc, [f"a{number}", f"b{number}"], luns=[number])
        with rig.recording() as requests:
            assert len(clusters(rig, cluster="cluster1")) == size
        counts.append(len(requests))
    assert counts[0] == counts[1]


def test_a_cluster_made_by_our_modules_is_healthy_and_keeps_its_disk_names(vsphere):
    vms = ["sql1", "sql2"]
    vsphere.run("vm", vms=vms, template="windows")
    vsphere.run("vm_rdm", vms=vms, luns=[{"lun": lun(1), "name": "quorum", "sharing": "reservations"}])
    assert [each["rule"] for each in clusters(vsphere)["sql1, sql2"]["findings"]] == [
        "not_perennially_reserved",
        "not_kept_apart",
    ]
    vsphere.run("host_lun", vms=vms, luns=[lun(1)], perennially_reserved=True)
    vsphere.run("vm_anti_affinity", vms=vms, rule="sql")
    cluster = clusters(vsphere)["sql1, sql2"]
    assert cluster["healthy"]
    assert [each["name"] for each in cluster["role_variables"]["clustered_vms_shared_luns"]] == ["quorum"]


def test_disks_that_the_nodes_do_not_hold_alike_are_not_exported(vsphere, vc):
    wsfc(vc, luns=(1, 2, 3), rule=False)
    vc.detach("sql2", "scsi1:1")
    vc.detach("sql2", "scsi1:2")
    vc.attach_rdm("sql2", "scsi1:5", vc.disks("sql1")["scsi1:2"].backing.fileName)
    variables = clusters(vsphere)["sql1, sql2"]["role_variables"]
    assert [each["lun"] for each in variables["clustered_vms_shared_luns"]] == [lun(1)]
    assert (variables["clustered_vms_keep_apart"], variables["clustered_vms_state"]) == (False, "present")
