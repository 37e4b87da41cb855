"""Appliances on Cloud Director."""

import hashlib
import json
import re

import pytest
from ovf.packages import files_of, fixture, ova, stand_in, web_server, write_ova
from spindle_lab.vcd.sections import properties
from spindle_lab.vcd.state import Template, TemplateVm, Vm
from support.rig import GIB, actions, disks

GATEWAY = {"name": "gw", "networks": {"Management": "net1", "Uplink": "net2"}}


@pytest.fixture
def appliance(tmp_path):
    return write_ova(tmp_path, files_of(fixture("appliance")))


def templates(rig):
    return [template.name for template in rig.cloud.all(Template)]


@pytest.mark.parametrize("vapp", [None, "edge"])
def test_option_properties_and_hardware_all_hold_at_the_first_boot(vcd, appliance, vapp):
    rig = vcd()
    stated = {"guestinfo.hostname": "gw<1>", "guestinfo.root": "canary-secret", "ip0": "10.0.1.9", "autoconfig": True}
    task = {"src": appliance, "deployment_option": "large", "properties": stated, "enable_hidden_properties": True}
    entries = [{"name": "boot", "size": "20GB"}, {"name": "data", "size": "5GB"}]
    result = rig.converge("ovf_deploy", vapp=vapp, memory="12GB", disks=entries, **GATEWAY, **task)
    vm, seen = rig.vm("gw"), rig.vm("gw").first_boot_properties
    assert (vm.cpus, vm.memory_mb, vm.boots, vm.description) == (8, 12288, 1, "")
    assert [(nic.network, nic.adapter) for nic in vm.nics] == [("net1", "VMXNET3"), ("net2", "E1000")]
    assert [each["size_bytes"] for each in disks(result, "gw").values()] == [20 * GIB, 8 * GIB, 5 * GIB]
    assert (seen["guestinfo.hostname"], seen["guestinfo.root"]) == ("gw<1>", "canary-secret")
    assert (seen["vami.ip0.Gateway_2.1"], seen["workers"], seen["autoconfig"]) == ("10.0.1.9", "16", "True")
    assert actions(result)[-1] == ("power_on", "gw", "vm")
    assert "canary" not in json.dumps([result, vm.metadata])
    assert (templates(rig), rig.service.open_sessions()) == (["linux"], 0)


def test_a_later_run_converges_without_the_package(vcd, appliance):
    rig = vcd()
    rig.run("ovf_deploy", src=appliance, properties={"guestinfo.root": "long enough"}, **GATEWAY)
    task = {"name": "gw", "src": "/nowhere.ova", "networks": {"Management": "net2"}, "properties": {"workers": 9}}
    rig.converge("ovf_deploy", **task)
    vm = rig.vm("gw")
    assert (properties(vm)["workers"], properties(vm)["guestinfo.root"]) == ("9", "long enough")
    assert vm.nics[0].network == "net2"


def test_files_arrive_whole_in_pieces_unpacked_and_joined(vcd, monkeypatch):
    rig, size, received = vcd(), 2_500_000, {}
    monkeypatch.setattr("ansible_collections.spindle.virt.plugins.module_utils._vcd.uploading.PIECE_BYTES", 1 << 20)

    def note_files(call):
        if call.name.startswith("DELETE"):
            received.update({name: file.digest.digest() for name, file in rig.cloud.all(Template)[1].files.items()})

    rig.wire.intercept = note_files
    descriptor = fixture("media").replace(b'chunkSize="3000"', b'chunkSize="700000"')
    with web_server({"media.ova": ova(files_of(descriptor, size))}) as site:
        rig.run("ovf_deploy", name="media", src=f"{site.url}/media.ova")
    names = ["tools.iso", "packed disk.vmdk.gz", "磁盘.vmdk", "firmware.nvram"]
    assert {hashlib.sha256(stand_in(name, size)).digest() for name in names} < set(received.values())
    assert sum(each.call.startswith("PUT /transfer") for each in rig.wire.log) > 2 * len(names)


def test_a_package_of_several_systems_becomes_several_vms(vcd, tmp_path):
    rig = vcd()
    source = write_ova(tmp_path, files_of(fixture("collection")))
    task = {"name": "shop", "vapp": "shop", "networks": {"Front": "net1", "Back": "net2"}}
    result = rig.converge("ovf_deploy", src=source, properties={"domain": "shop.example"}, **task)
    assert sorted(result["vms"]) == ["shop-db", "shop-web"]
    assert (rig.vm("shop-web").first_boot_properties["domain"], templates(rig)) == ("shop.example", ["linux"])


def test_a_damaged_file_leaves_nothing_and_does_not_block_the_next_run(vcd, tmp_path):
    rig, files = vcd(), files_of(fixture("appliance"))
    damaged = write_ova(tmp_path, files | {"system.vmdk": files["system.vmdk"][:-1] + b"!"})
    assert "system.vmdk" in rig.attempt("ovf_deploy", src=damaged, **GATEWAY)["msg"]
    assert (templates(rig), rig.cloud.all(Vm)) == (["linux"], [])
    assert rig.run("ovf_deploy", src=write_ova(tmp_path, files), **GATEWAY)["vms"]["gw"]["power_state"] == "running"


def test_a_descriptor_that_the_server_rejects_is_reported_in_its_words(vcd, tmp_path):
    rig = vcd()
    source = write_ova(tmp_path, files_of(fixture("appliance").replace(b"<rasd:Parent>3<", b"<rasd:Parent>99<")))
    assert "has no controller" in rig.attempt("ovf_deploy", src=source, **GATEWAY)["msg"]
    assert templates(rig) == ["linux"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "catalog1, other"),
        ({"catalog": "nosuch"}, "nosuch"),
        ({"catalog": "other", "networks": {"Management": "net9"}}, "net1, net2"),
        ({"catalog": "other", "disk_provisioning": "thick"}, "disk_provisioning"),
    ],
)
def test_a_deployment_that_cannot_work_is_refused_before_the_upload(vcd, appliance, options, cause):
    rig = vcd(templates=[{"name": "linux"}, {"name": "linux", "catalog": "other"}])
    assert cause in rig.refused("ovf_deploy", src=appliance, **GATEWAY | options)


def test_a_deployment_option_that_the_server_ignores_fails_the_task(vcd, appliance):
    rig = vcd()

    def keep_the_default_size(call):
        for vm in rig.cloud.all(TemplateVm)[1:]:
            vm.cpus = 4

    rig.wire.intercept = keep_the_default_size
    assert "did not apply" in rig.attempt("ovf_deploy", src=appliance, deployment_option="small", **GATEWAY)["msg"]
    assert (templates(rig), rig.cloud.all(Vm)) == (["linux"], [])


def test_an_option_is_chosen_in_a_descriptor_whose_attributes_have_no_prefix(vcd, tmp_path):
    descriptor = re.sub(rb" ovf:(id|default|configuration)=", rb" \1=", fixture("appliance"))
    source = write_ova(tmp_path, files_of(descriptor))
    assert vcd().run("ovf_deploy", src=source, deployment_option="small", **GATEWAY)["vms"]["gw"]["cpus"] == 2
