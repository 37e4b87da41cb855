"""From a declaration to running nodes, on vSphere."""

from collections import Counter

import pytest
from support.cluster import DEMO, converge, refused, run, shared, unchanged
from support.rig import disks
from support.vsphere import connected, lun

RAC = {
    "profile": "oracle_rac",
    "nodes": ["rac1", "rac2", "rac3"],
    "template": "linux",
    "shared_disks": [{"name": f"asm{number}", "size": "10GB"} for number in range(20)],
}
BIG_WSFC = DEMO | {
    "nodes": [f"sql{number}" for number in range(1, 6)],
    "shared_luns": [lun(number) for number in range(1, 31)],
}
BIG_ESTATE = {"hosts": [{"name": "esx{n}", "count": 5}], "luns": [{"id": lun(1), "count": 30}]}


def node(rig, name):
    return next(vm for path, vm in rig.service.snapshot()["vms"].items() if path.endswith(f"/{name}"))


def controllers(rig, name):
    found = node(rig, name)["controllers"].items()
    return {key: (each["type"], each["bus_sharing"]) for key, each in found if key in ("scsi1", "scsi2", "scsi3")}


def per_controller(result):
    return Counter(slot.partition(":")[0] for slot in shared(result).values())


def test_the_demo_cluster_gets_all_that_wsfc_needs(vsphere):
    result = converge(vsphere, DEMO)

    assert shared(result) == {"quorum": "scsi1:0", "data1": "scsi2:0", "data2": "scsi3:0"}
    assert set(controllers(vsphere, "sql2").values()) == {("VirtualLsiLogicSASController", "physicalSharing")}
    state = vsphere.service.snapshot()
    assert [host["perennially_reserved"] for host in state["hosts"].values()] == [[lun(1), lun(2), lun(3)]] * 3
    ((rule,),) = state["rules"].values()
    assert (rule["name"], rule["enabled"], len(rule["vms"])) == ("sql1-apart", True, 2)
    with connected(vsphere.lab) as vc:
        assert vc.vm("sql1").runtime.host != vc.vm("sql2").runtime.host
    assert vsphere.service.open_sessions() == 0


def test_three_rac_nodes_share_twenty_disks_spread_over_the_controllers(vsphere):
    result = converge(vsphere, RAC)

    assert per_controller(result) == {"scsi1": 7, "scsi2": 7, "scsi3": 6}
    assert set(controllers(vsphere, "rac3").values()) == {("ParaVirtualSCSIController", None)}
    asm = disks(result, "rac2")["asm19"]
    assert (asm["type"], asm["mode"], asm["sharing"]) == ("eagerzeroedthick", "independent_persistent", "multi_writer")
    assert asm["guest"]["serial"]


def test_five_wsfc_nodes_share_thirty_luns(start_lab):
    result = converge(start_lab("vsphere", estate=BIG_ESTATE), BIG_WSFC)

    assert len(result["vms"]) == 5
    assert per_controller(result) == {"scsi1": 10, "scsi2": 10, "scsi3": 10}


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"name": "last", "size": "10"}, "Entry 21 of 'clustered_vms_shared_disks'"),
        ({"name": "last", "size": "10GB", "datastore": "vmfs9"}, "vmfs9"),
        ({"name": "last", "size": "10GB", "type": "thin"}, "eagerzeroedthick"),
        ({"name": "last", "size": "10GB", "slot": "scsi0:1"}, "boot"),
        ({"name": "last", "size": "10GB", "sharing": "reservations"}, "needs 'sharing: multi_writer'"),
        ({"name": "ASM3", "size": "10GB"}, "2 entries have the name asm3"),
        ({"name": "last", "sise": "10GB"}, "sise"),
    ],
)
def test_a_mistake_in_the_last_disk_stops_the_first_write(vsphere, last, message):
    assert message in refused(vsphere, RAC | {"shared_disks": [*RAC["shared_disks"], last]})


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (lun(99), "No LUN"),
        (lun(1).removeprefix("naa.").upper(), "Two entries"),
        ({"lun": lun(30), "compatibility_mode": "virtual"}, "needs 'compatibility_mode: physical'"),
    ],
)
def test_a_mistake_in_the_last_lun_stops_the_first_write(start_lab, last, message):
    declaration = BIG_WSFC | {"shared_luns": [*BIG_WSFC["shared_luns"][:-1], last]}
    assert message in refused(start_lab("vsphere", estate=BIG_ESTATE), declaration)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes": []}, "clustered_vms_nodes"),
        ({"nodes": ["a", "A"]}, "'clustered_vms_nodes' lists a 2 times"),
        ({"nodes": ["a", {"name": "b", "cpu": 2}]}, "Entry 2 of 'clustered_vms_nodes'"),
        ({"nodes": ["a", {"name": "b", "networks": [{"name": "nowhere"}]}]}, "nowhere"),
        ({"nodes": ["a", "b", "c", "d"]}, "host of its own"),
        ({"nodes": list("abcdef"), "keep_apart": False}, "takes 5 nodes, not 6"),
        ({"nodes": [{"name": "a", "state": "absent"}]}, "clustered_vms_state: absent"),
        ({"placement": {"esxi_hostname": "esx1"}}, "would be on esx1"),
        ({"placement": {"clustre": "cluster1"}}, "clustre"),
        ({"profile": "mscs"}, "oracle_rac"),
        ({"template": ""}, "give a 'template'"),
        ({"profile": "pacemaker", "controllers": [{"name": "scsi1", "type": "lsilogicsas"}]}, "type paravirtual"),
        ({"node_defaults": {"advanced_settings": {"disk.enableUUID": False}}}, "needs disk.EnableUUID = TRUE"),
    ],
)
def test_a_bad_declaration_is_refused(vsphere, change, message):
    assert message in refused(vsphere, DEMO | change)


def test_a_declaration_as_people_type_it_means_the_same(vsphere):
    run(vsphere, DEMO)
    spelled = [" 36000D310000000000000000000000001 ", {"lun": "wwn-0x" + lun(2)[4:], "slot": "SCSI(2:0)"}]
    unchanged(vsphere, DEMO | {"profile": " WSFC", "state": "Started", "nodes": "sql1, sql2", "shared_luns": spelled})


def test_pacemaker_keeps_its_reservations_on_every_shared_controller(vsphere):
    converge(vsphere, DEMO | {"profile": "pacemaker", "template": "linux", "shared_luns": [lun(1)]})

    settings = node(vsphere, "sql1")["advanced_settings"]
    assert [settings[f"scsi{number}.releaseResvOnPowerOff"] for number in (1, 2, 3)] == ["FALSE"] * 3
    assert set(controllers(vsphere, "sql1").values()) == {("ParaVirtualSCSIController", "physicalSharing")}


@pytest.mark.parametrize("profile", ["wsfc", "pacemaker_sbd"])
@pytest.mark.parametrize("datastore", ["vmfs2", "vsan1"])
def test_virtual_disks_are_shared_on_vmfs_and_on_vsan(vsphere, profile, datastore):
    storage = {"shared_luns": [], "shared_disks": [{"name": "quorum", "size": "1GB"}]}
    result = converge(vsphere, DEMO | storage | {"profile": profile, "placement": {"datastore": datastore}})

    assert shared(result) == {"quorum": "scsi1:0"}
    assert disks(result, "sql1")["quorum"]["source"].startswith(f"[{datastore}]")


def test_private_disks_are_made_per_node_and_keep_their_controller(vsphere):
    nodes = ["sql1", {"name": "sql2", "disks": [{"name": "tools", "size": "2GB"}]}]
    private = {"disks": [{"name": "tempdb", "size": "5GB", "slot": "scsi1:0"}]}
    result = converge(vsphere, DEMO | {"nodes": nodes, "node_defaults": private})

    assert shared(result) == {"quorum": "scsi2:0", "data1": "scsi3:0", "data2": "scsi2:1"}
    assert disks(result, "sql1")["tempdb"]["source"] != disks(result, "sql2")["tempdb"]["source"]
    assert "tools" in disks(result, "sql2").keys() - disks(result, "sql1").keys()


def test_listed_controllers_are_the_only_ones(vsphere):
    result = converge(vsphere, DEMO | {"controllers": [{"name": "scsi2", "type": "paravirtual"}]})

    assert per_controller(result) == {"scsi2": 3}
    assert controllers(vsphere, "sql1") == {"scsi2": ("ParaVirtualSCSIController", "physicalSharing")}


def test_running_vms_become_a_cluster_only_with_consent(start_lab):
    rig = start_lab(
        "vsphere", estate={"vms": [{"name": f"rac{n}", "host": f"esx{n}", "power": "started"} for n in (1, 2)]}
    )
    declaration = {"profile": "oracle_rac", "nodes": ["rac1", "rac2"], "shared_disks": RAC["shared_disks"][:2]}

    assert "allow_power_off" in refused(rig, declaration)
    result = converge(rig, declaration | {"allow_power_off": True})
    assert shared(result) == {"asm0": "scsi1:0", "asm1": "scsi2:0"}
    assert [each["vm"] for each in result["changes"] if each["action"] == "power_off"] == ["rac1", "rac2"]
