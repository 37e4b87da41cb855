import base64

import pytest
from support.rig import actions

NEW = {"template": "linux", "machine_type": "s6.large.2"}
SUBNETS = [{"name": "front"}, {"name": "back"}, {"name": "far", "vpc": "vpc2"}]


def test_a_server_is_found_by_its_exact_name_past_deleted_ones_and_across_pages(cloud):
    rig = cloud("db.1", *(f"db.1{number}" for number in range(7)), "dbx1", page_size=3)
    rig.console.job("ecs", rig.console.delete_server("db.1"))
    made = rig.converge("vm", name="db.1", disks=[{"name": "data", "size": "10GB"}], **NEW)
    assert made["vms"]["db.1"]["id"] == rig.console.server("db.1").id


def test_namesakes_are_listed_and_told_apart_by_zone_or_id(cloud):
    rig = cloud("db1", {"name": "db1", "zone": "region1b"})
    first, second = rig.console.region.servers
    message = rig.refused("vm", name="db1", state="stopped")
    assert first in message and second in message
    assert rig.run("vm_disk_info", name="db1", zone="Region1B")["vms"]["db1"]["id"] == second
    assert rig.run("vm_disk_info", uuid=first.upper())["vms"]["db1"]["id"] == first
    assert "no VM" in rig.refused("vm_disk_info", uuid=first, zone="region1b")


def test_the_default_zone_does_not_hide_a_server_in_another(cloud):
    cloud({"name": "db1", "zone": "region1b"}).unchanged("vm", name="db1", **NEW)


def test_a_name_in_another_letter_case_makes_no_second_server(cloud):
    assert "there is 'db1'" in cloud("db1").refused("vm", name="DB1", **NEW)


def test_a_server_in_error_can_only_be_deleted(cloud):
    rig = cloud("db1")
    rig.console.server("db1").status = "ERROR"
    assert "ERROR" in rig.run("vm_disk_info", name="db1")["warnings"][0]
    assert "status ERROR" in rig.refused("vm", name="db1", state="started")
    rig.converge("vm", name="db1", state="absent")


def test_a_large_inventory_costs_no_request_per_server(cloud):
    rig = cloud("db1", extra_vms=300)
    with rig.recording() as requests:
        rig.run("vm_disk_info", name="db1")
    assert len(requests) <= 5


def test_a_new_server_gets_what_the_task_states(cloud):
    rig = cloud(subnets=SUBNETS, security_groups=["default", "sql"])
    rig.converge(
        "vm",
        name="db1",
        template="Linux",
        machine_type="S6.XLarge.4",
        zone="region1b",
        networks=[{"name": "Back"}, {"name": "front"}],
        security_groups=["sql"],
        key_name="ops",
        user_data="#cloud-config\n",
        disks=[{"name": "boot", "size": "60GB", "type": "gpssd"}],
    )
    server = rig.console.server("db1")
    boot = server.attachments[0].volume
    assert (server.zone, server.flavor["name"], boot.size_gb, boot.type) == ("region1b", "s6.xlarge.4", 60, "GPSSD")
    assert [each["name"] for each in server.subnets] == ["back", "front"]
    assert (server.security_groups, server.key_name) == (["sql"], "ops")
    assert base64.b64decode(server.user_data) == b"#cloud-config\n"
    assert "NICs are set at creation" in rig.refused("vm", name="db1", networks=[{"name": "far"}])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "db 1"}, "cannot be a server's name"),
        ({"machine_type": None}, "'machine_type'"),
        ({"machine_type": "s6.larg.2"}, "Did you mean 's6.large.2'"),
        ({"template": "lin"}, "linux, windows"),
        ({"zone": "mars"}, "offers no flavors"),
        ({"cpus": 4}, "machine_type"),
        ({"cluster": "cluster1"}, "'zone'"),
        ({"networks": None}, "back, far, front"),
        ({"networks": [{"name": "front"}, {"name": "far"}]}, "one VPC"),
        ({"networks": [{"name": "front", "ip": "10.0.0.5"}]}, "subnet sets"),
        ({"disks": [{"name": "boot", "size": "20GB"}]}, "40 GB or more"),
        ({"user_data": "x" * 40_000}, "32 KB"),
        ({"uuid": "../flavors"}, "not a server's id"),
    ],
)
def test_a_server_that_cannot_be_made_is_refused(cloud, options, cause):
    task = {"name": "db1", "networks": [{"name": "front"}], **NEW, **options}
    assert cause in cloud(subnets=SUBNETS).refused("vm", **task)


@pytest.mark.parametrize(
    ("server", "options", "cause"),
    [
        ({}, {"machine_type": "kc1.large.2"}, "can change to"),
        ({"prepaid": True}, {"machine_type": "s6.xlarge.2"}, "prepaid"),
        ({"prepaid": True}, {"state": "absent"}, "prepaid"),
        ({"locked": True}, {"disks": [{"name": "data", "size": "10GB"}]}, "locked"),
    ],
)
def test_a_change_that_the_platform_forbids_is_refused_before_the_shutdown(cloud, server, options, cause):
    assert cause in cloud({"name": "db1", **server}).refused("vm", name="db1", allow_power_off=True, **options)


def test_a_reason_that_only_a_sub_job_gives_is_reported_and_the_server_runs_again(cloud):
    rig = cloud("db1", flavors=[{"name": "s6.large.2"}, {"name": "s6.xlarge.2", "sold_out": True}])
    result = rig.attempt("vm", name="db1", machine_type="s6.xlarge.2", allow_power_off=True)
    assert "sold out (Ecs.0044" in result["msg"]
    assert (rig.console.server("db1").status, rig.console.server("db1").metadata) == ("ACTIVE", {})


def test_power_is_cut_only_by_force(cloud):
    rig = cloud({"name": "db1", "ignores_shutdown": True})
    assert "force: true" in rig.attempt("vm", name="db1", state="stopped")["msg"]
    assert rig.console.server("db1").status == "ACTIVE"
    rig.converge("vm", name="db1", state="stopped", force=True)


def test_new_servers_start_in_their_group_with_a_reserved_disk_and_no_restart(cloud):
    rig = cloud()
    quorum = {"name": "quorum", "size": "10GB", "sharing": "reservations"}
    create = {"vms": ["a", "b", "c"], "server_group": "apart", "disks": [quorum], **NEW}
    foreseen = rig.check("vm", foreseen={}, **create)["foreseen"]
    assert not rig.check("vm_anti_affinity", rule="apart", vms=["a", "b", "c"], foreseen=foreseen)["changed"]
    assert "power_off" not in [each[0] for each in actions(rig.converge("vm", **create))]
    assert rig.service.snapshot()["groups"] == [{"name": "apart", "members": ["a", "b", "c"]}]


def test_running_servers_join_a_group_one_at_a_time_with_consent(cloud):
    rig = cloud("a", "b", {"name": "taken", "group": "other"})
    assert "allow_power_off" in rig.refused("vm_anti_affinity", rule="apart", vms=["a", "b"])
    assert "only one" in rig.refused("vm_anti_affinity", rule="apart", vms=["a", "taken"], allow_power_off=True)
    result = rig.converge("vm_anti_affinity", rule="apart", vms=["a", "b"], allow_power_off=True)
    steps = [(action, vm) for vm in "ab" for action in ("power_off", "join_rule", "power_on")]
    assert [each[:2] for each in actions(result)] == [("set_rule", None), *steps]


def test_two_groups_of_one_name_are_refused(cloud):
    rig = cloud({"name": "a", "group": "apart"}, {"name": "b", "group": "twin"})
    for group in rig.console.region.groups.values():
        group.name = "apart"
    assert "2 server groups" in rig.refused("vm_anti_affinity", rule="apart", vms=["a", "b"])
