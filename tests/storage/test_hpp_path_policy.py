"""Path policies of LUNs that the high-performance plug-in (HPP) claims."""

import pytest
from pyVmomi import vim, vmodl
from support.vsphere import lun

Multipath = vim.host.MultipathInfo
HPP, NATIVE = lun(1), lun(2)
LUNS = [{"id": HPP, "multipathing": "hpp"}, {"id": NATIVE}]


def storage_system(vc, host="esx1"):
    return vc.host(host).configManager.storageSystem


def unit(vc, lun_id, host="esx1"):
    info = storage_system(vc, host).storageDeviceInfo
    (key,) = (device.key for device in info.scsiLun if device.canonicalName == lun_id)
    return next(each for each in info.multipathInfo.lun if each.lun == key)


def test_one_task_gives_each_lun_the_policy_of_its_own_plugin(site):
    rig, vc = site(luns=LUNS)
    for policy, expected in [("fixed", ["FIXED", "VMW_PSP_FIXED"]), ("round_robin", ["LB-RR", "VMW_PSP_RR"])]:
        rig.converge("host_lun", cluster="cluster1", luns=[HPP, NATIVE], path_policy=policy)
        for host in ("esx1", "esx2", "esx3"):
            assert [unit(vc, each, host).policy.policy for each in (HPP, NATIVE)] == expected


@pytest.mark.parametrize("former", ["LB-IOPS", "LB-BYTES", "LB-Latency"])
def test_another_way_of_balancing_is_replaced_by_round_robin(site, former):
    rig, vc = site(luns=LUNS)
    storage_system(vc).UpdateHppMultipathLunPolicy(unit(vc, HPP).id, Multipath.HppLogicalUnitPolicy(policy=former))
    result = rig.converge("host_lun", hosts=["esx1"], luns=[HPP], path_policy="round_robin")
    assert f"{former} -> round_robin" in result["diff"]["prepared"]
    assert unit(vc, HPP).policy.policy == "LB-RR"


def test_a_policy_that_hpp_lacks_is_refused_before_any_lun_changes(site):
    rig, _vc = site(luns=LUNS)
    luns = [{"lun": NATIVE, "path_policy": "fixed"}, {"lun": HPP, "path_policy": "most_recently_used"}]
    assert f"{HPP} through HPP" in rig.refused("host_lun", cluster="cluster1", luns=luns)


def test_a_lun_that_shows_only_after_the_rescan_is_set_through_hpp(site):
    rig, vc = site(luns=LUNS)
    rig.service.present_lun(lun(9), multipathing="hpp")
    rig.converge("host_lun", hosts=["esx1"], luns=[lun(9)], path_policy="fixed")
    assert unit(vc, lun(9)).policy.policy == "FIXED"


@pytest.mark.parametrize(
    ("method", "lun_id", "policy", "fault"),
    [
        ("SetMultipathLunPolicy", HPP, {"policy": "FIXED"}, vim.fault.HostConfigFault),
        ("SetMultipathLunPolicy", NATIVE, {"policy": "LB-RR"}, vmodl.fault.InvalidArgument),
        ("UpdateHppMultipathLunPolicy", NATIVE, {"policy": "FIXED"}, vim.fault.HostConfigFault),
        ("UpdateHppMultipathLunPolicy", HPP, {"policy": "VMW_PSP_RR"}, vmodl.fault.InvalidArgument),
        ("UpdateHppMultipathLunPolicy", HPP, {"policy": "FIXED", "path": "vmhba9:C0:T0:L1"}, vim.fault.NotFound),
        ("UpdateHppMultipathLunPolicy", HPP, {"policy": "LB-IOPS", "iops": 1}, vmodl.fault.NotImplemented),
    ],
)
def test_the_lab_keeps_the_two_plugins_apart(site, method, lun_id, policy, fault):
    rig, vc = site(luns=LUNS)
    with pytest.raises(fault):
        getattr(storage_system(vc), method)(unit(vc, lun_id).id, Multipath.HppLogicalUnitPolicy(**policy))
    assert rig.service.snapshot()["hosts"]["esx1"]["path_policies"] == {}
