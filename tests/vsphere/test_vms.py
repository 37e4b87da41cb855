"""Cloning, resizing, powering and deleting."""

import base64

import pytest
from pyVmomi import vim
from support.rig import actions, disks


def cards(vm):
    return [each for each in vm.config.hardware.device if isinstance(each, vim.vm.device.VirtualEthernetCard)]


def test_a_clone_goes_where_the_task_says(site):
    rig = site()
    place = {"cluster": "Cluster1", "host": "esx3", "resource_pool": "pool1", "datastore": "vmfs2", "folder": "prod/db"}
    rig.converge("vm", name="a", template="linux", cpus=8, cores_per_socket=4, memory="1.5g", **place)
    vm = rig.vc.vm("a")
    assert (vm.runtime.host.name, vm.resourcePool.name, vm.parent.name, vm.datastore[0].name) == (
        "esx3",
        "pool1",
        "db",
        "vmfs2",
    )
    assert (vm.config.hardware.numCPU, vm.config.hardware.numCoresPerSocket, vm.config.hardware.memoryMB) == (
        8,
        4,
        1536,
    )
    assert vm.runtime.powerState == "poweredOff"


def test_new_vms_are_spread_over_the_hosts_that_can_take_them(site):
    rig = site(hosts=[{"name": "esx{n}", "count": 3}, {"name": "resting", "state": "maintenance"}])
    rig.converge("vm", vms=["a", "b"], template="linux")
    rig.converge("vm", vms=["c", "a", "b"], template="linux", datastore="pod1")
    assert sorted(rig.vc.vm(name).runtime.host.name for name in "abc") == ["esx1", "esx2", "esx3"]


@pytest.mark.parametrize(
    "option", ["cluster", "esxi_hostname", "resource_pool", "datastore", "folder", "datacenter", "customization_spec"]
)
def test_a_place_that_does_not_exist_is_named(site, option):
    assert "nosuch" in site().refused("vm", name="a", template="linux", **{option: "nosuch"})


@pytest.mark.parametrize("template", ["linux", "windows"])
@pytest.mark.parametrize("named_spec", [True, False])
def test_a_clone_comes_up_on_its_networks_with_its_address(site, template, named_spec):
    rig = site()
    networks = [{"name": "vm network", "ip": "192.0.2.7/24", "gateway": "192.0.2.1"}, {"name": "heartbeat"}]
    task = {"template": template, "customization_spec": template if named_spec else None, "networks": networks}
    result = rig.converge("vm", name="a", state="started", wait_for_ip_address=True, **task)
    first, second = cards(rig.vc.vm("a"))
    assert (first.backing.deviceName, result["vms"]["a"]["ip_address"]) == ("VM Network", "192.0.2.7")
    assert second.backing.port.portgroupKey == rig.vc.find(vim.Network, "heartbeat").key


def test_another_address_is_refused_and_not_ignored(site):
    rig = site("by-hand")
    rig.vc.power_on("by-hand")
    rig.run("vm", name="a", template="linux", networks=[{"name": "VM Network", "ip": "192.0.2.7/24"}])
    for name in ("a", "by-hand"):
        assert "inside the guest" in rig.refused(
            "vm", name=name, networks=[{"name": "VM Network", "ip": "192.0.2.8/24"}]
        )


def test_an_approval_covers_what_a_new_vm_is_born_with(site):
    rig = site()
    tasks = [
        {},
        {"folder": "prod"},
        {"advanced_settings": {"x": 1}},
        {"advanced_settings": {"x": 2}},
        {"user_data": "#cloud"},
    ]
    assert len({rig.check("vm", name="a", template="linux", **task)["plan_id"] for task in tasks}) == len(tasks)


def test_a_fleet_is_spread_over_a_datastore_cluster(site):
    result = site().converge("vm", vms=["a", "b"], template="linux", datastore="pod1")
    assert {disks(result, vm)["boot"]["source"].split()[0] for vm in "ab"} == {"[vmfs1]", "[vmfs2]"}


def test_nics_change_in_place_and_keep_their_address(site):
    rig = site("a")
    mac = cards(rig.vc.vm("a"))[0].macAddress
    assert "heartbeat" in rig.refused("vm", name="a", cpus=4, networks=[{"name": "hartbeat"}])
    rig.converge("vm", name="a", networks=[{"name": "heartbeat"}, {"name": "VM Network", "device_type": "e1000e"}])
    first, second = cards(rig.vc.vm("a"))
    assert first.macAddress == mac and isinstance(second, vim.vm.device.VirtualE1000e)
    rig.unchanged("vm", name="a", networks=[{"name": "heartbeat"}])


def test_user_data_reaches_cloud_init_and_no_result(site):
    rig = site()
    text = "#cloud-config\npassword: <s3cret&>\n"
    assert "s3cret" not in str(rig.converge("vm", name="a", template="linux", user_data=text))
    assert base64.b64decode(rig.vc.advanced("a")["guestinfo.userdata"]).decode() == text


def test_cpus_and_memory_grow_hot_where_the_vm_allows(site):
    rig = site(vms=[{"name": "a", "cpu_hot_add": True, "memory_hot_add": True, "power": "started"}])
    assert actions(rig.converge("vm", name="a", cpus=4, memory="8GB")) == [("set", "a", "cpus"), ("set", "a", "memory")]
    assert "allow_power_off" in rig.refused("vm", name="a", cpus=2)
    assert "cores_per_socket" in rig.refused("vm", name="a", cpus=5, cores_per_socket=2)


def test_advanced_settings_are_set_and_removed_one_by_one(site):
    rig = site("a")
    result = rig.converge(
        "vm", name="a", advanced_settings={"x.flag": True, "x.count": 3, "guestinfo.password": "s3cret"}
    )
    assert "s3cret" not in str(result)
    rig.converge("vm", name="a", advanced_settings={"X.Count": ""})
    assert {key: value for key, value in rig.vc.advanced("a").items() if key.lower().startswith("x.")} == {
        "x.flag": "TRUE"
    }
    assert "'cpus'" in rig.refused("vm", name="a", advanced_settings={"numvcpus": 4})
    assert "records" in rig.refused("vm", name="a", advanced_settings={"spindle.vm": ""})


def test_check_mode_does_not_shut_a_vm_down(site):
    rig = site(vms=[{"name": "a", "power": "started"}])
    assert rig.check("vm", name="a", state="stopped")["changed"]
    assert rig.vc.power_state("a") == "poweredOn"
    assert not rig.check("vm", name="a", state="started")["changed"]


def test_a_vm_without_tools_is_stopped_only_by_force(site):
    rig = site(vms=[{"name": "a", "power": "started", "tools": "none"}])
    assert "force" in rig.refused("vm", name="a", state="stopped")
    rig.converge("vm", name="a", cpus=4, allow_power_off=True, force=True)
    assert rig.vc.power_state("a") == "poweredOn"


def test_a_guest_that_ignores_the_shutdown_is_left_running_unless_forced(site):
    rig = site(vms=[{"name": "a", "power": "started", "tools": "unresponsive"}])
    assert "shutdown_timeout" in rig.attempt("vm", name="a", state="stopped", shutdown_timeout=1)["msg"]
    assert rig.vc.power_state("a") == "poweredOn"
    rig.run("vm", name="a", state="stopped", shutdown_timeout=1, force=True)
    assert rig.vc.power_state("a") == "poweredOff"


def test_borrowed_and_lent_disks_outlive_a_vm(site):
    rig = site("a", "b")
    borrowed = rig.vc.add_disk("b", "scsi0:1")
    rig.vc.detach("b", "scsi0:1")
    rig.vc.attach_disk("a", "scsi0:1", borrowed)
    lent = rig.vc.add_disk("a", "scsi0:2")
    rig.vc.attach_disk("b", "scsi0:2", lent)
    own = rig.vc.add_disk("a", "scsi0:3", path="[vmfs2]")
    result = rig.converge("vm", name="a", state="absent")
    assert [each["source"] for each in result["kept_disks"]] == [borrowed, lent]
    assert {borrowed, lent} <= set(rig.service.disk_contents()) and own not in rig.service.disk_contents()


def test_a_deletion_is_refused_when_a_kept_disk_cannot_be_detached(site):
    rig = site("a")
    rig.run("vm_disk", name="a", disks=[{"name": "data", "size": "1GB", "auto_delete": False}])
    rig.vc.snapshot("a")
    assert "must outlive" in rig.refused("vm", name="a", state="absent")


def test_a_failed_deletion_puts_the_vm_back_as_it_was(site):
    rig = site()
    entries = [{"slot": "scsi0:4", "size": "1GB", "auto_delete": False, "iops_limit": 100}]
    before = rig.run("vm", name="a", template="linux", disks=entries, state="started", wait_for_ip_address=True)
    rig.wire.intercept = lambda call: call.refuse() if call.name == "Destroy_Task" else None
    assert rig.attempt("vm", name="a", state="absent", allow_power_off=True)["failed"]
    after = rig.unchanged("vm", name="a", state="started")
    assert disks(after, "a") == disks(before, "a")


def test_a_template_is_never_changed_or_deleted(site):
    assert "template" in site().refused("vm", name="linux", state="absent")
