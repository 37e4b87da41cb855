"""Each case starts from a healthy cluster and breaks one rule."""

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._audit.report import RULES
from storage.hand_built import keep_apart, mark, pacemaker, rac, share_disk, share_lun, wsfc, wsfc_on_disks
from support.rig import ROOT
from support.vsphere import Devices, change, lun

SQL, DB = ("sql1", "sql2"), ("db1", "db2", "db3")
CASES = {}


def breaks(rule, severity, also=(), **estate):
    """The case returns what the finding must blame."""

    def register(case):
        CASES[case.__name__] = (case, rule, severity, also, estate)

    return register


def edit(vc, vm, device, **fields):
    for name, value in fields.items():
        setattr(device, name, value)
    vc.reconfigure(vm, change("edit", device))


@breaks("slots_differ", "error")
def a_lun_at_another_slot(rig, vc):
    wsfc(vc)
    path = vc.disks("sql2")["scsi1:1"].backing.fileName
    vc.detach("sql2", "scsi1:1")
    vc.attach_rdm("sql2", "scsi1:5", path)
    return {"vms": ["sql2"], "disks": [lun(2)]}


@breaks("several_mapping_files", "error")
def a_second_mapping_file(rig, vc):
    wsfc(vc)
    vc.detach("sql2", "scsi1:1")
    vc.add_rdm("sql2", "scsi1:1", lun(2), path="[vmfs2]")
    return {"vms": ["sql2"], "disks": [lun(2)]}


@breaks("sharing_differs", "error")
def a_node_without_multi_writer(rig, vc):
    rac(vc)
    path = vc.disks("db3")["scsi1:1"].backing.fileName
    vc.detach("db3", "scsi1:1")
    vc.attach_disk("db3", "scsi1:1", path, mode="independent_persistent")
    return {"vms": ["db3"], "disks": [path]}


@breaks("sharing_differs", "error")
def no_node_shares_its_bus(rig, vc):
    wsfc(vc, sharing="noSharing")
    return {"vms": list(SQL), "disks": [lun(1), lun(2)]}


@breaks("both_kinds_of_sharing", "warning")
def multi_writer_on_a_shared_bus(rig, vc):
    wsfc(vc)
    share_lun(vc, SQL, "scsi1:2", lun(3), multi_writer=True)
    mark(vc, [lun(3)])
    return {"disks": [lun(3)]}


@breaks("not_on_every_node", "warning")
def a_disk_that_one_node_lacks(rig, vc):
    rac(vc)
    vc.detach("db3", "scsi1:1")
    return {"vms": ["db3"], "disks": [vc.disks("db1")["scsi1:1"].backing.fileName]}


@breaks("not_eager_zeroed", "error")
def a_thin_disk_on_a_shared_bus(rig, vc):
    wsfc_on_disks(vc, provisioning="thin")
    return {"disks": [vc.disks("sql1")["scsi1:0"].backing.fileName]}


@breaks("unsuited_datastore", "error")
def reservations_on_plain_vmfs(rig, vc):
    wsfc_on_disks(vc, "vmfs1")
    return {"disks": [vc.disks("sql1")["scsi1:0"].backing.fileName]}


@breaks("disk_mode", "warning")
def a_dependent_multi_writer_disk(rig, vc):
    rac(vc)
    return {"disks": [share_disk(vc, DB, "scsi1:2", multi_writer=True, mode="persistent")]}


@breaks("lun_not_seen", "warning", luns=[{"id": lun(1), "count": 2, "hosts": ["esx1", "esx2"]}])
def a_spare_host_without_the_luns(rig, vc):
    wsfc(vc)
    return {"hosts": ["esx3"], "vms": [], "disks": [lun(1), lun(2)]}


@breaks("lun_not_seen", "error")
def a_lun_taken_from_the_host_of_a_node(rig, vc):
    wsfc(vc)
    rig.service.present_lun(lun(2), hosts=["esx1", "esx3"])
    vc.host("esx2").configManager.storageSystem.RescanAllHba()
    return {"hosts": ["esx2"], "vms": ["sql2"], "disks": [lun(2)]}


@breaks("lun_numbers_differ", "error", luns=[{"id": lun(1)}, {"id": lun(2), "numbers": {"esx3": 40}}])
def another_lun_number_on_one_host(rig, vc):
    wsfc(vc)
    return {"hosts": ["esx3"], "disks": [lun(2)]}


@breaks("not_perennially_reserved", "warning")
def a_host_that_runs_no_node_lacks_the_mark(rig, vc):
    wsfc(vc)
    mark(vc, [lun(2)], False, hosts=["esx3"])
    return {"hosts": ["esx3"], "disks": [lun(2)]}


@breaks("lun_holds_vmfs", "error", datastores=[{"name": "vmfs1"}, {"name": "vmfs2", "extents": [lun(2)]}])
def a_datastore_on_a_mapped_lun(rig, vc):
    wsfc(vc)
    return {"disks": [lun(2)]}


@breaks("compatibility_mode", "error", also=["advanced_settings"])
def a_virtual_rdm_with_reservations(rig, vc):
    wsfc(vc)
    share_lun(vc, SQL, "scsi1:2", lun(3), compatibility="virtualMode")
    mark(vc, [lun(3)])
    return {"disks": [lun(3)]}


@breaks("boot_disk_shared", "error")
def a_shared_boot_controller(rig, vc):
    wsfc(vc)
    edit(vc, "sql2", vc.controllers("sql2")["scsi0"], sharedBus="physicalSharing")
    return {"vms": ["sql2"]}


@breaks("on_boot_controller", "warning")
def a_multi_writer_disk_beside_the_boot_disk(rig, vc):
    rac(vc)
    return {"vms": list(DB), "disks": [share_disk(vc, DB, "scsi0:1", multi_writer=True)]}


@breaks("controller_type", "warning")
def a_parallel_lsi_controller(rig, vc):
    wsfc(vc)
    vc.add_controller("sql1", "scsi2", Devices.VirtualLsiLogicController, "physicalSharing")
    vc.add_controller("sql2", "scsi2", Devices.ParaVirtualSCSIController, "physicalSharing")
    share_lun(vc, SQL, "scsi2:0", lun(3))
    mark(vc, [lun(3)])
    return {"vms": ["sql1"]}


@breaks("virtual_bus_sharing", "error")
def virtual_bus_sharing_across_hosts(rig, vc):
    wsfc(vc, sharing="virtualSharing")
    return {"vms": list(SQL)}


@breaks("virtual_bus_sharing", "warning", hosts=[{"name": "esx1"}])
def a_cluster_in_a_box(rig, vc):
    wsfc(vc, sharing="virtualSharing", rule=False)
    return {"vms": list(SQL)}


@breaks("snapshots", "warning")
def a_snapshot_that_leaves_the_shared_disks_out(rig, vc):
    rac(vc)
    vc.snapshot("db2")
    return {"vms": ["db2"]}


@breaks("snapshots", "error", also=["sharing_differs", "disk_mode"])
def a_snapshot_of_a_shared_disk(rig, vc):
    rac(vc)
    path = vc.disks("db3")["scsi1:1"].backing.fileName
    vc.detach("db3", "scsi1:1")
    vc.attach_disk("db3", "scsi1:1", path)
    vc.snapshot("db3")
    return {"vms": ["db3"]}


@breaks("change_tracking", "error")
def changed_block_tracking(rig, vc):
    rac(vc)
    for name in ("db1", "db2"):
        vc.reconfigure(name, changeTrackingEnabled=True)
    vc.set_advanced("db2", {"scsi1:0.ctkEnabled": "false", "scsi1:1.ctkEnabled": "false"})
    return {"vms": ["db1"]}


@breaks("advanced_settings", "warning")
def hidden_disk_serials(rig, vc):
    rac(vc)
    vc.set_advanced("db2", {"disk.EnableUUID": "false"})
    return {"vms": ["db2"]}


@breaks("advanced_settings", "warning")
def reservations_released_at_power_off(rig, vc):
    pacemaker(vc)
    vc.set_advanced("ha1", {"scsi1.releaseResvOnPowerOff": ""})
    return {"vms": ["ha1"]}


@breaks("nodes_on_one_host", "error", also=["not_kept_apart"], clusters=[{"name": "cluster1", "drs": "manual"}])
def two_running_nodes_on_one_host(rig, vc):
    wsfc(vc, rule=False)
    vc.migrate("sql2", host="esx1")
    vc.power_on(*SQL)
    return {"vms": list(SQL), "hosts": ["esx1"]}


@breaks("not_kept_apart", "warning")
def a_disabled_rule(rig, vc):
    keep_apart(vc, wsfc(vc, rule=False), enabled=False)
    return {}


@breaks("not_kept_apart", "warning")
def a_rule_that_misses_a_node(rig, vc):
    keep_apart(vc, wsfc(vc, (*SQL, "sql3"), rule=False)[:2])
    return {}


@breaks("too_many_nodes", "error", hosts=[{"name": "esx{n}", "count": 6}])
def six_nodes(rig, vc):
    wsfc(vc, [f"sql{n}" for n in range(6)], luns=(1,))
    return {}


@breaks("single_node", "warning")
def a_node_without_a_partner(rig, vc):
    wsfc(vc, ["sql1"], rule=False)
    return {"vms": ["sql1"]}


@pytest.mark.parametrize("name", CASES)
def test_a_broken_rule_is_found_and_blames_what_broke_it(site, name):
    case, rule, severity, also, estate = CASES[name]
    rig, vc = site(**estate)
    blamed = case(rig, vc)
    result = rig.unchanged("shared_storage_info", cluster="cluster1")
    assert sorted(each["rule"] for each in result["findings"]) == sorted([rule, *also])
    finding = next(each for each in result["findings"] if each["rule"] == rule)
    assert {key: finding[key] for key in ("severity", *blamed)} == {"severity": severity, **blamed}
    assert [cluster["healthy"] for cluster in result["clusters"]] == [False]


def test_every_rule_has_a_case_and_is_in_the_manual():
    rules, manual = {rule.__name__ for rule in RULES}, (ROOT / "docs/audit.md").read_text()
    assert rules == {case[1] for case in CASES.values()}
    assert [rule for rule in rules if f"| `{rule}` |" not in manual] == []
