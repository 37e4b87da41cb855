"""VMs on Cloud Director: templates, vApps, networks, hardware and power."""

import pytest
from spindle_lab.vcd.sections import properties
from spindle_lab.vcd.state import Rule, Template, TemplateVm, Vapp, Vm
from support.rig import GIB, actions, disks

FAST = [{"name": "vdc1", "fast_provisioning": True}]
CONSOLIDATE = "vApp: VM Migrate, Force Undeploy, Relocate, Consolidate"
BIG_BOOT = {"name": "db1", "template": "linux", "disks": [{"name": "boot", "size": "50GB"}]}


@pytest.mark.parametrize("consolidate", [True, False])
def test_new_creation_options_and_one_more_cpu_change_the_cpu_alone(vcd, consolidate):
    rig = vcd(vdcs=FAST, templates=[{"name": "linux"}, {"name": "newer", "memory_mb": 4096}])
    before = rig.run("vm", name="db1", template="linux", cpus=2)["vms"]["db1"]
    contents = rig.service.disk_contents()
    result = rig.converge("vm", name="db1", template="newer", cpus=3, consolidate_disks=consolidate)
    assert result["diff"]["prepared"].split() == ["~", "db1", "set", "cpus", "2", "->", "3"]
    assert (result["vms"]["db1"], rig.service.disk_contents()) == (before | {"cpus": 3}, contents)


def test_a_larger_boot_disk_on_a_linked_clone_is_refused_first_and_consolidation_is_offered(vcd):
    rig = vcd(vdcs=FAST)
    message = rig.refused("vm", **BIG_BOOT)
    assert "consolidate_disks" in message and CONSOLIDATE in message
    result = rig.converge("vm", consolidate_disks=True, **BIG_BOOT)
    assert [action for action, _vm, _target in actions(result)] == ["create_vm", "consolidate", "grow"]
    assert (disks(result, "db1")["boot"]["size_bytes"], rig.vm("db1").description) == (50 * GIB, "")


def test_a_login_that_cannot_see_fast_provisioning_leaves_no_undersized_vm(vcd):
    rig = vcd(vdcs=FAST, denied_rights=["Organization vDC: View"])
    assert "consolidate_disks" in rig.attempt("vm", **BIG_BOOT)["msg"]
    assert rig.cloud.all(Vm) == []


def test_a_consolidation_that_lacks_its_right_names_it_and_is_finished_later(vcd):
    rig = vcd(vdcs=FAST, denied_rights=[CONSOLIDATE])
    assert CONSOLIDATE in rig.attempt("vm", consolidate_disks=True, **BIG_BOOT)["msg"]
    rig.cloud.denied_rights.clear()
    assert disks(rig.converge("vm", consolidate_disks=True, **BIG_BOOT), "db1")["boot"]["size_bytes"] == 50 * GIB


def test_an_existing_linked_clone_is_never_consolidated_to_grow(vcd):
    rig = vcd(vdcs=FAST, vms=[{"name": "db1"}])
    assert "Consolidate the VM" in rig.refused("vm", consolidate_disks=True, **BIG_BOOT)


def test_a_template_is_found_by_name_catalog_or_urn(vcd):
    rig = vcd(templates=[{"name": "linux"}, {"name": "linux", "catalog": "gold", "cpus": 8}])
    assert "catalog1" in rig.refused("vm", name="a", template="linux")
    gold, gold_vm = rig.cloud.all(Template)[1], rig.cloud.all(TemplateVm)[1]
    ways = [{"template": "LINUX", "catalog": "Gold"}, {"template": gold.urn.upper()}, {"template": gold_vm.urn}]
    for number, way in enumerate([*ways, {"template": f"urn:vcloud:catalogitem:{gold.id}"}]):
        assert rig.run("vm", name=f"vm{number}", **way)["vms"][f"vm{number}"]["cpus"] == 8


def test_a_vm_inside_a_template_is_not_a_vm(vcd):
    assert "no VM 'linux'" in vcd().refused("vm_disk_info", name="linux")


def test_namesakes_are_listed_and_told_apart_by_vapp_or_id(vcd):
    rig = vcd(vms=[{"name": "db", "vapp": "test"}, {"name": "db", "vapp": "prod"}])
    test, prod = rig.cloud.all(Vm)
    message = rig.refused("vm", name="db", state="absent")
    assert test.urn in message and prod.urn in message
    assert rig.run("vm_disk_info", uuid=test.id.upper())["vms"]["db"]["id"] == test.urn
    rig.converge("vm", name="db", vapp="Test", state="absent")
    assert rig.cloud.all(Vm) == [prod]


def test_a_vm_of_another_vdc_is_out_of_reach(vcd):
    rig = vcd(vdcs=[{"name": "vdc1"}, {"name": "vdc2"}], vms=[{"name": "db", "vdc": "vdc2"}])
    rig.unchanged("vm", name="db", state="absent")
    rig.unchanged("vm", uuid=rig.vm("db").urn, state="absent")
    assert rig.run("vm_disk_info", name="db", vdc="vdc2")["vms"]["db"]


@pytest.mark.parametrize("name", ["a;b,c(d)", "db*", "<x> & 'y' 100%", "数据库"])
def test_a_name_stays_text(vcd, name):
    rig = vcd(vms=[{"name": "db1"}, {"name": "a"}])
    result = rig.converge("vm", name=name, vapp=name, template="linux", disks=[{"name": name, "size": "1GB"}])
    assert list(disks(result, name)) == ["boot", name]
    assert rig.vm(name).vapp.name == name


def test_a_fleet_is_looked_up_in_bulk_across_pages(vcd):
    rig = vcd(extra_vms=300)
    names = [f"extra-{number:05}" for number in range(0, 300, 15)]
    with rig.recording() as calls:
        assert list(rig.run("vm_disk_info", vms=names)["vms"]) == names
    assert sum(each.call == "GET /api/query" for each in calls) == 5  # the VDC, its disks, and three pages of VMs


@pytest.mark.parametrize("vapp", [None, "shop"])
def test_networks_get_pool_dhcp_or_manual_addresses_and_change_in_place(vcd, vapp):
    rig = vcd()
    networks = [{"name": "NET1"}, {"name": "net1", "mode": "dhcp"}, {"name": "net1", "ip": "10.0.1.7"}]
    task = {"name": "web 1", "vapp": vapp, "template": "linux", "state": "started"}
    result = rig.converge("vm", networks=networks, **task)
    vm = rig.vm("web 1")
    assert [(nic.mode, nic.address) for nic in vm.nics] == [
        ("POOL", "10.0.1.100"),
        ("DHCP", ""),
        ("MANUAL", "10.0.1.7"),
    ]
    assert (result["vms"]["web 1"]["ip_address"], vm.computer_name) == ("10.0.1.100", "web-1")
    before = list(vm.nics)
    rig.converge("vm", networks=[{"name": "net1"}, {"name": "net2", "ip": "10.0.2.9"}], **task)
    assert (vm.nics[0], vm.nics[2], vm.boots) == (before[0], before[2], 1)
    assert (vm.nics[1].network, vm.nics[1].address, vm.nics[1].mac) == ("net2", "10.0.2.9", before[1].mac)


def test_copies_of_a_template_get_the_stated_computer_name_and_storage_profile(vcd):
    rig = vcd()
    rig.converge("vm", name="db1", template="linux", computer_name="sql-01", storage_profile="GOLD")
    vm = rig.vm("db1")
    assert (vm.computer_name, vm.customize, vm.profile.name) == ("sql-01", True, "gold")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"networks": [{"name": "net9"}]}, "net1, net2"),
        ({"networks": [{"name": "net1", "ip": "10.0.1.7/24"}]}, "netmask"),
        ({"storage_profile": "tin"}, "gold, standard"),
        ({"computer_name": "no_underscores"}, "computer_name"),
        ({"cpus": 3, "cores_per_socket": 2}, "cores per socket"),
        ({"memory": "1025MB"}, "multiple of 4"),
        ({"properties": {"motd": "bell\a"}}, "control character"),
        ({"folder": "prod"}, "vapp"),
        ({"user_data": "#cloud-config"}, "properties"),
        ({"template": None}, "template"),
        ({"name": "x" * 129}, "128"),
        ({"vdc": "vdc9"}, "vdc1"),
    ],
)
def test_a_bad_wish_is_refused_before_the_vm_is_made(vcd, options, cause):
    assert cause in vcd().refused("vm", **{"name": "db1", "template": "linux", **options})


def test_hot_add_spares_a_running_vm_only_when_it_grows(vcd):
    rig = vcd(templates=[{"name": "linux", "hot_add": True}], vms=[{"name": "db1", "power": "on"}])
    result = rig.converge("vm", name="db1", cpus=4, memory="4GB")
    assert actions(result) == [("set", "db1", "cpus"), ("set", "db1", "memory")]
    assert "allow_power_off" in rig.refused("vm", name="db1", cpus=2)
    assert "allow_power_off" in rig.refused("vm", name="db1", cores_per_socket=2)


def test_a_resize_keeps_the_description_and_everything_unstated(vcd):
    rig = vcd(vms=[{"name": "db1", "disks": [{"slot": "scsi0:1"}]}])
    rig.vm("db1").description = "Payroll & <billing>"
    before = rig.service.snapshot()["vms"][0]
    rig.converge("vm", name="db1", memory="8GB")
    assert rig.service.snapshot()["vms"][0] == before | {"hardware": (2, 1, 8192)}


def test_properties_are_set_before_the_first_boot_and_others_stay(vcd):
    rig = vcd(templates=[{"name": "linux", "properties": {"hostname": "", "ntp": "pool"}}])
    stated = {"hostname": "db1", "motd": "a < b\n& c"}
    rig.converge("vm", name="db1", template="linux", state="started", properties=stated)
    assert rig.vm("db1").first_boot_properties == {"ntp": "pool", **stated}
    rig.converge("vm", name="db1", properties={"ntp": "local"})
    assert properties(rig.vm("db1")) == {"ntp": "local", **stated}


@pytest.mark.parametrize(
    ("task", "power"), [({"state": "stopped"}, "off"), ({"state": "started"}, "on"), ({"cpus": 4}, "off")]
)
def test_a_partly_off_vm_needs_no_consent(vcd, task, power):
    rig = vcd(vms=[{"name": "db1", "power": "halted"}])
    assert rig.unchanged("vm", name="db1")["vms"]["db1"]["power_state"] == "stopped"
    assert rig.converge("vm", name="db1", **task)["changed"]
    assert rig.vm("db1").power == power


def test_deleting_a_partly_off_vm_leaves_its_vapp_and_its_neighbours(vcd):
    rig = vcd(vms=[{"name": "a", "vapp": "shop", "power": "halted"}, {"name": "b", "vapp": "shop"}])
    rig.cloud.named(Vapp, "shop").description = "Ours"
    rig.converge("vm", name="a", state="absent")
    assert [(vm.name, vm.vapp.description) for vm in rig.cloud.all(Vm)] == [("b", "Ours")]


def test_power_is_cut_only_by_force(vcd):
    templates = [{"name": "linux"}, {"name": "bare", "tools": False}]
    vms = [{"name": "bare", "template": "bare", "power": "on"}, {"name": "asleep", "power": "suspended"}]
    rig = vcd(templates=templates, vms=[*vms, {"name": "deaf", "power": "on", "ignores_shutdown": True}])
    stop = {"state": "stopped", "shutdown_timeout": 1}
    assert all("force" in rig.refused("vm", name=name, **stop) for name in ("bare", "asleep"))
    assert "shutdown_timeout" in rig.attempt("vm", name="deaf", **stop)["msg"]
    assert rig.vm("deaf").power == "on"
    rig.converge("vm", vms=["bare", "asleep", "deaf"], force=True, **stop)
    assert {vm.power for vm in rig.cloud.all(Vm)} == {"off"}


def test_the_next_vm_goes_down_only_once_the_last_ones_guest_is_up(vcd):
    rig = vcd(task_ms=1, vms=[{"name": "a", "power": "on"}, {"name": "b", "power": "on"}])
    polls = []

    def slow_guest(call):
        a = rig.vm("a")
        if a.boots and call.name == "GET /api/query" and len(polls) < 3:
            polls.append(rig.vm("b").power)
            a.guest_up_at = float("inf") if len(polls) < 3 else 0

    rig.wire.intercept = slow_guest
    rig.run("vm", vms=["a", "b"], cpus=4, allow_power_off=True)
    assert polls == ["on"] * 3


def test_a_copy_inherits_neither_protection_nor_pending_work(vcd):
    other = '{"v":1,"owner":"urn:vcloud:vm:other","power_on":true}'
    metadata = {"spindle.virt.protection": other, "spindle.virt.pending": other}
    rig = vcd(templates=[{"name": "linux", "metadata": metadata}])
    assert rig.converge("vm", name="db1", template="linux")["vms"]["db1"]["power_state"] == "stopped"
    rig.converge("vm", name="db1", state="absent")


def test_a_rule_keeps_its_other_members_and_is_switched_on_again(vcd):
    rig = vcd(vms=[{"name": name} for name in "abc"])
    rig.run("vm_anti_affinity", rule="apart", vms=["a", "b"])
    rule = rig.cloud.named(Rule, "apart")
    rule.enabled = False
    rig.converge("vm_anti_affinity", rule="Apart", vms=["c"])
    assert (sorted(vm.name for vm in rule.vms), rule.enabled, rule.mandatory) == (["a", "b", "c"], True, True)
    rule.polarity = "Affinity"
    assert "together" in rig.refused("vm_anti_affinity", rule="apart", vms=["a", "b"])
