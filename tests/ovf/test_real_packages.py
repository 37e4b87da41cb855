"""Vendors' own descriptors, where a copy of them is at hand, and our fixtures of the same forms."""

import pytest
from ovf.packages import FIXTURES, OTHER_PEOPLES, files_of, write_ovf
from ovf.reading_back import environment, networks, properties, size
from support.rig import perform

PACKAGES = sorted([*FIXTURES.glob("*.ovf"), *OTHER_PEOPLES.glob("*.ov[af]")])
REFUSED = {
    "version-2.ovf": "Incorrect namespace",
    "virtualbox-ovf2.ovf": "Incorrect namespace",
    "gzip-disk.ovf": "Unsupported hardware family",
    "nested-vapp.ovf": "Unsupported virtual hardware device 'vmware.sata.ahci'",  # in a VM of version vmx-08
    "localised-bundles.ovf": "Missing child element",
}
vendors = pytest.mark.skipif(not OTHER_PEOPLES.exists(), reason="needs the vendors' descriptors")


def with_stand_ins(path, directory):
    return str(path) if path.suffix == ".ova" else write_ovf(directory, files_of(path.read_bytes()))


@pytest.mark.parametrize("path", PACKAGES, ids=lambda path: path.name)
def test_what_ovf_info_says_is_enough_to_deploy_and_is_what_comes_up(vsphere, tmp_path, path):
    info = perform("ovf_info", {"src": str(path)})
    arguments = {
        "name": "a",
        "src": with_stand_ins(path, tmp_path),
        "datastore": "vmfs1",
        "networks": {each["name"]: "VM Network" for each in info["networks"] if each["used"]},
        "properties": {each["key"]: "1" * (each["minimum"] or 1) for each in info["properties"] if each["required"]},
    }
    if path.name in REFUSED:
        assert REFUSED[path.name] in vsphere.refused("ovf_deploy", **arguments)
        return
    vms = vsphere.run("ovf_deploy", **arguments)["vms"].values()
    vsphere.unchanged("ovf_deploy", **arguments)
    assert sorted((vm["cpus"], vm["memory_bytes"], vm["power_state"]) for vm in vms) == sorted(
        (each["cpus"], each["memory_bytes"], "running") for each in info["systems"]
    )
    assert sorted(disk["size_bytes"] for vm in vms for disk in vm["disks"]) == sorted(
        disk["size_bytes"] // 1024 * 1024 for disk in info["disks"]
    )


@vendors
def test_the_vcenter_appliance_comes_up_right_in_one_run(vsphere, vc, tmp_path):
    stated = {
        "appliance.net.addr.family": "ipv4",
        "appliance.net.mode": "static",
        "appliance.net.addr": "192.0.2.10",
        "appliance.net.prefix": 24,
        "appliance.net.gateway": "192.0.2.1",
        "appliance.net.dns.servers": "192.0.2.2",
        "appliance.net.pnid": "vc.example.org",
        "appliance.ntp.servers": "ntp.example.org",
        "appliance.ssh.enabled": True,
        "appliance.time.tools-sync": False,
        "appliance.root.passwd": "root-s3cret",
        "vmdir.password": "sso-s3cret",
        "vmdir.domain-name": "lab.local",
        "vmdir.site-name": "one",
        "vmdir.first-instance": True,
        "ceip_enabled": False,
        "deployment.autoconfig": True,
    }
    stated = {f"guestinfo.cis.{key}": value for key, value in stated.items()}
    vsphere.converge(
        "ovf_deploy",
        name="vc",
        src=with_stand_ins(OTHER_PEOPLES / "vcsa-9.1.ovf", tmp_path),
        datastore="vmfs1",
        deployment_option="small",
        networks={"Network 1": "heartbeat"},
        properties=stated,
        enable_hidden_properties=True,
        cpus=6,
    )
    expected = {key: str(value) for key, value in stated.items()}
    assert environment(vc, "vc").items() >= expected.items()
    assert properties(vc, "vc").items() >= {key: text for key, text in expected.items() if "s3cret" not in text}.items()
    cpus, memory_mb, disks = size(vc, "vc")
    assert (cpus, memory_mb, len(disks), networks(vc, "vc")) == (6, 21504, 15, ["heartbeat"])


@vendors
def test_a_small_nsx_manager_keeps_the_reservation_of_its_size(vsphere, vc, tmp_path):
    src = with_stand_ins(OTHER_PEOPLES / "nsx-manager-9.1.ovf", tmp_path)
    place = {"datastore": "vmfs1", "networks": {"Network 1": "VM Network"}}
    vsphere.converge("ovf_deploy", name="nsx", src=src, deployment_option="small", power_on=False, **place)
    assert (size(vc, "nsx")[:2], vc.vm("nsx").config.cpuAllocation.reservation) == ((4, 16384), 4000)


@vendors
def test_nested_collections_deploy_once_their_hardware_version_has_sata(vsphere, tmp_path):
    descriptor = (OTHER_PEOPLES / "nested-vapp.ovf").read_bytes().replace(b"vmx-08", b"vmx-10")
    result = vsphere.converge("ovf_deploy", name="a", src=write_ovf(tmp_path, files_of(descriptor)), datastore="vmfs1")
    assert sorted(result["vms"]) == ["a-childVm", "a-grandVm", "a-nestedRootVm"]
