import pytest
from spindle_lab.vsphere.hosts import Host
from support.rig import actions
from support.vsphere import lun

HOSTS = ["esx1", "esx2", "esx3"]
RESERVE = {"cluster": "cluster1", "perennially_reserved": True}


def reserved(rig):
    return {name: host["perennially_reserved"] for name, host in rig.service.snapshot()["hosts"].items()}


def policies(rig):
    return {name: host["path_policies"] for name, host in rig.service.snapshot()["hosts"].items()}


def rescanned(result):
    return [target for action, _vm, target in actions(result) if action == "rescan"]


def test_settings_reach_every_host_and_entries_override_the_task(vsphere):
    luns = [lun(1), {"lun": lun(2)[4:].upper(), "perennially_reserved": False, "path_policy": "VMW_PSP_FIXED"}]
    result = vsphere.converge("host_lun", **RESERVE, luns=luns, path_policy="Round Robin")
    assert reserved(vsphere) == {host: [lun(1)] for host in HOSTS}
    assert policies(vsphere) == {host: {lun(1): "VMW_PSP_RR", lun(2): "VMW_PSP_FIXED"} for host in HOSTS}
    assert rescanned(result) == []
    assert "most_recently_used -> round_robin" in result["diff"]["prepared"]


def test_many_luns_are_marked_in_one_call_a_host_and_can_be_unmarked(vsphere):
    luns = [lun(n) for n in range(1, 9)]
    with vsphere.recording() as requests:
        vsphere.run("host_lun", **RESERVE, luns=luns)
    assert sum(each.write for each in requests) == 3
    vsphere.converge("host_lun", hosts=["esx2"], luns=luns[1:], perennially_reserved=False)
    assert reserved(vsphere) == {"esx1": luns, "esx2": luns[:1], "esx3": luns}


def test_a_new_lun_is_found_and_marked_in_one_run(vsphere):
    vsphere.service.present_lun(lun(9))
    result = vsphere.converge("host_lun", **RESERVE, luns=["3" + lun(9)[4:]], path_policy="rr")
    assert rescanned(result) == HOSTS
    assert reserved(vsphere) == {host: [lun(9)] for host in HOSTS}
    assert policies(vsphere) == {host: {lun(9): "VMW_PSP_RR"} for host in HOSTS}


def test_only_hosts_that_lack_the_lun_are_rescanned(site):
    rig, _vc = site(luns=[{"id": lun(1), "hosts": ["esx1"]}])
    rig.service.present_lun(lun(1))
    assert rescanned(rig.converge("host_lun", cluster="cluster1", luns=[lun(1)])) == ["esx2", "esx3"]


def test_a_lun_of_part_of_the_cluster_is_rescanned_for_once(site):
    rig, _vc = site(luns=[{"id": lun(1), "hosts": ["esx1", "esx2"]}])
    assert rescanned(rig.run("host_lun", **RESERVE, luns=[lun(1)])) == ["esx3"]
    assert reserved(rig) == {"esx1": [lun(1)], "esx2": [lun(1)], "esx3": []}
    assert f"esx3 cannot see {lun(1)}" in rig.unchanged("host_lun", **RESERVE, luns=[lun(1)])["warnings"][0]
    rig.service.present_lun(lun(1))
    rig.run("host_lun", **RESERVE, luns=[lun(1)], rescan=True)
    assert reserved(rig)["esx3"] == [lun(1)]


def test_the_host_of_a_listed_vm_must_see_the_lun(site):
    rig, _vc = site(luns=[{"id": lun(1), "hosts": ["esx1"]}], vms=[{"name": "node", "host": "esx2"}])
    task = {"vms": ["node"], "luns": [lun(1)], "perennially_reserved": True}
    assert "not seen by esx2" in rig.refused("host_lun", **task, rescan=False)
    result = rig.attempt("host_lun", **task)
    assert "not seen by esx2, even after a rescan" in result["msg"]
    assert (result["changed"], rescanned(result)) == (True, ["esx2", "esx3"])
    assert not any(reserved(rig).values())


def test_a_forced_rescan_shows_a_grown_lun(vsphere):
    vsphere.service.present_lun(lun(1), size="1TB")
    assert rescanned(vsphere.run("host_lun", hosts=["esx1"], rescan=True)) == ["esx1"]
    assert vsphere.run("lun_info", hosts=["esx1"], luns=[lun(1)])["luns"][0]["size_bytes"] == 1 << 40


def test_a_vmfs_lun_is_never_marked_but_takes_a_path_policy(vsphere):
    vmfs = vsphere.run("lun_info", state="vmfs")["luns"][0]["lun"]
    assert "VMFS datastore vmfs1" in vsphere.refused("host_lun", **RESERVE, luns=[lun(1), vmfs])
    vsphere.converge("host_lun", cluster="cluster1", luns=[vmfs], path_policy="round_robin")
    assert policies(vsphere)["esx1"] == {vmfs: "VMW_PSP_RR"}


def test_a_foreign_vmfs_lun_is_never_marked_even_if_only_the_rescan_shows_it(vsphere):
    vsphere.service.present_lun(lun(9), partitions=["vmfs"])
    assert "vmfs partition" in vsphere.attempt("host_lun", **RESERVE, luns=[lun(1), lun(9)])["msg"]
    assert "vmfs partition" in vsphere.refused("host_lun", **RESERVE, luns=[lun(9)])
    assert not any(reserved(vsphere).values())


def test_each_host_is_given_its_own_id_of_the_lun(site):
    rig, _vc = site(luns=[{"id": lun(1), "numbers": {"esx2": 50}}])
    rig.converge("host_lun", **RESERVE, luns=[lun(1)])
    assert reserved(rig) == {host: [lun(1)] for host in HOSTS}


def test_a_host_in_maintenance_is_set_and_a_disconnected_one_is_reported(site):
    states = {"esx1": "connected", "esx2": "maintenance", "esx3": "disconnected"}
    rig, _vc = site(hosts=[{"name": name, "state": state} for name, state in states.items()])
    assert "no connection to esx3" in rig.converge("host_lun", **RESERVE, luns=[lun(1)])["warnings"][0]
    assert reserved(rig) == {"esx1": [lun(1)], "esx2": [lun(1)], "esx3": []}


def test_a_standalone_host_needs_no_name(site):
    rig, _vc = site(standalone=True)
    rig.converge("host_lun", luns=[lun(1)], perennially_reserved=True)
    assert list(reserved(rig).values()) == [[lun(1)]]


def test_hosts_come_from_vms_that_are_only_foreseen(vsphere):
    foreseen = vsphere.check("vm", vms=["new1", "new2"], template="linux", foreseen={})["foreseen"]
    task = {"vms": ["new1", "new2"], "luns": [lun(1)], "perennially_reserved": True}
    predicted = vsphere.check("host_lun", **task, foreseen=foreseen)
    assert predicted["foreseen"] == foreseen
    assert "check mode only" in vsphere.refused("host_lun", **task, foreseen=foreseen)
    vsphere.run("vm", vms=["new1", "new2"], template="linux")
    vsphere.run("host_lun", **task, expected_plan_id=predicted["plan_id"])
    assert reserved(vsphere) == {host: [lun(1)] for host in HOSTS}


def test_a_plan_other_than_the_approved_one_is_refused(vsphere):
    approved = vsphere.check("host_lun", **RESERVE, luns=[lun(1)])["plan_id"]
    assert "not the approved" in vsphere.refused("host_lun", **RESERVE, luns=[lun(2)], expected_plan_id=approved)


@pytest.mark.parametrize("fault", ["fail_write", "drop_reply"])
@pytest.mark.parametrize("write", [1, 4, 9])
def test_a_rerun_finishes_after_a_failed_write(vsphere, fault, write):
    vsphere.service.present_lun(lun(9))
    task = {**RESERVE, "luns": [lun(9)], "path_policy": "round_robin"}
    setattr(vsphere.wire, fault, write)
    result = vsphere.attempt("host_lun", **task)
    assert (result["failed"], result["changed"]) == (True, True)
    assert len(result["changes"]) < 9
    vsphere.wire.reset()
    vsphere.service.settle()
    vsphere.converge("host_lun", **task)
    assert reserved(vsphere) == {host: [lun(9)] for host in HOSTS}
    assert policies(vsphere) == {host: {lun(9): "VMW_PSP_RR"} for host in HOSTS}


def lab_host(rig, name):
    return next(host for host in rig.service.world.every(Host) if host.name == name)


def test_a_lun_that_fails_within_a_successful_task_fails_the_run(vsphere):
    def withdraw(call):
        if call.write:
            lab_host(vsphere, "esx2").devices.pop(lun(2), None)

    vsphere.wire.intercept = withdraw
    result = vsphere.attempt("host_lun", **RESERVE, luns=[lun(1), lun(2)])
    assert f"esx2 could not set the perennial reservation of {lun(2)} (NotFound" in result["msg"]
    assert len(result["changes"]) == 5
    assert reserved(vsphere) == {"esx1": [lun(1), lun(2)], "esx2": [lun(1)], "esx3": [lun(1), lun(2)]}


def test_a_setting_that_does_not_last_fails_the_run(vsphere):
    host = lab_host(vsphere, "esx2")

    def forget(call):
        host.path_policies.clear()
        host.touch()

    vsphere.wire.intercept = forget
    result = vsphere.attempt("host_lun", cluster="cluster1", luns=[lun(1)], path_policy="fixed")
    assert f"{lun(1)} on esx2, but does not show it" in result["msg"]


def test_an_hpp_device_is_read_by_its_own_policy_names(vsphere):
    host = lab_host(vsphere, "esx1")
    host.path_policies[lun(1)] = "LB-RR"
    host.touch()
    vsphere.unchanged("host_lun", hosts=["esx1"], luns=[lun(1)], path_policy="round_robin")
    assert "HPP" in vsphere.refused("host_lun", hosts=["esx1"], luns=[lun(1)], path_policy="most_recently_used")


def test_a_missing_privilege_is_named(vsphere):
    vsphere.service.deny("Host.Config.Storage")
    assert "Host.Config.Storage" in vsphere.attempt("host_lun", **RESERVE, luns=[lun(1)])["msg"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"luns": [lun(1)]}, "Say which hosts"),
        ({"cluster": "cluster1"}, "Give 'luns', or 'rescan: true'"),
        ({**RESERVE, "rescan": True}, "never applied to all LUNs"),
        ({**RESERVE, "luns": ["quorum"]}, "not the id of a LUN"),
        ({**RESERVE, "luns": ["mpx.vmhba0:C0:T0:L0"]}, "local device"),
        ({**RESERVE, "luns": [lun(1), ""]}, "Entry 2 of 'luns' is empty"),
        ({**RESERVE, "luns": [{"lun": lun(1), "slot": "scsi1:0"}]}, "Entry 1 of 'luns': Unsupported"),
        ({**RESERVE, "luns": [lun(1), {"lun": lun(1)[4:], "perennially_reserved": False}]}, "Two entries"),
        ({**RESERVE, "luns": [lun(1)], "path_policy": "round_robbin"}, "Did you mean 'round_robin'"),
        ({**RESERVE, "luns": [lun(9)], "rescan": False}, "not seen by esx1, esx2, esx3"),
    ],
)
def test_bad_input_is_refused_before_any_write(vsphere, arguments, message):
    assert message in vsphere.refused("host_lun", **arguments)
