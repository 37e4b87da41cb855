import pytest
from spindle_lab.huawei.state import PROJECT_ID
from spindle_lab.lab import running
from support.huawei_console import SERVERS, VOLUMES, Console

ESTATE = {
    "servers": [{"name": "db1"}, {"name": "db10"}, {"name": "rented", "prepaid": True}],
    "volumes": [
        *({"name": name} for name in "abc"),
        {"name": "both", "shared": True, "scsi": True},
        {"name": "far", "zone": "region1b"},
    ],
    "quota_gb": 1000,
}


@pytest.fixture
def console():
    with running(["huawei"], {"huawei": ESTATE}, extra_vms=30) as lab:
        yield Console(lab)


def code(reply):
    return reply.json()["error"]["code"]


def servers(console, query):
    return console.call("ecs", "GET", f"{SERVERS}/detail?{query}").json()["servers"]


def devices(console, server):
    listed = console.call("ecs", "GET", f"{SERVERS}/{console.server(server).id}/block_device").json()
    return {console.region.volumes[each["id"]].name: each for each in listed["volumeAttachments"]}


def test_the_name_filter_is_fuzzy_and_lists_deleted_servers(console):
    console.job("ecs", console.delete_server("db10"))
    found = [(each["name"], each["status"]) for each in servers(console, "name=d.1")]
    assert found == [("db1", "ACTIVE"), ("db10", "DELETED")]


def test_offset_counts_pages_on_ecs_and_items_on_evs(console):
    assert [len(servers(console, query)) for query in ("", "offset=1", "offset=2")] == [25, 25, 8]
    assert len(console.call("evs", "GET", f"{VOLUMES}/detail?offset=2").json()["volumes"]) == 36


def test_flags_are_read_as_strings(console):
    console.job("ecs", console.attach("db1", "a"))
    held = servers(console, "name=db1")[0]["os-extended-volumes:volumes_attached"]
    assert {(each["bootIndex"], each["delete_on_termination"]) for each in held} == {("0", "true"), ("-1", "false")}


def test_a_device_letter_is_rewritten_and_a_gap_is_refilled(console):
    console.job("ecs", console.attach("db1", "a", device="/dev/sdf"))
    console.job("ecs", console.attach("db1", "b"))
    console.job("ecs", console.detach("db1", "a"))
    console.job("ecs", console.attach("db1", "c", device="/dev/vdd"))
    assert "c" not in devices(console, "db1")  # the list lags behind the job
    found = devices(console, "db1")
    assert (found["c"]["device"], found["b"]["device"]) == ("/dev/vdb", "/dev/vdc")
    assert found["c"]["pciAddress"] < found["b"]["pciAddress"]


def test_jobs_end_in_an_order_that_the_seed_decides():
    def order(seed):
        with running(["huawei"], {"huawei": {"seed": seed}}) as lab:
            console = Console(lab)
            for name in "abcdefgh":
                console.create_volume(name)
            return "".join(each["name"] for each in console.call("evs", "GET", f"{VOLUMES}/detail").json()["volumes"])

    assert "abcdefgh" != order(1) == order(1) != order(2)


def test_a_server_and_a_volume_each_take_one_attach_at_a_time(console):
    assert console.attach("db1", "both").ok
    assert code(console.attach("db1", "a")) == "Ecs.0100"
    assert code(console.attach("db10", "both")) == "Ecs.0103"
    console.simulation.settle()
    assert code(console.attach("db1", "both")) == "Ecs.0057"
    assert console.job("ecs", console.attach("db10", "both"))["status"] == "SUCCESS"


def test_a_private_volume_has_one_holder_in_its_own_zone(console):
    console.job("ecs", console.attach("db1", "a"))
    assert code(console.attach("db10", "a")) == "Ecs.0103"
    assert code(console.attach("db1", "far")) == "Ecs.0005"
    assert code(console.call("evs", "DELETE", f"{VOLUMES}/{console.volume('a').id}")) == "EVS.1046"


def test_a_server_takes_23_vbd_data_volumes():
    volumes = [{"name": f"v{n}", "attached_to": ["db1"] if n else []} for n in range(24)]
    with running(["huawei"], {"huawei": {"servers": [{"name": "db1"}], "volumes": volumes}}) as lab:
        assert code(Console(lab).attach("db1", "v0")) == "Ecs.0104"


def test_an_attached_shared_volume_neither_grows_nor_takes_the_delete_flag(console):
    console.job("ecs", console.attach("db1", "both"))
    volume, server = console.volume("both").id, console.server("db1").id
    grow = {"os-extend": {"new_size": 20}}
    assert code(console.call("evs", "POST", f"/v2.1/{PROJECT_ID}/cloudvolumes/{volume}/action", grow)) == "EVS.1065"
    flag = {"block_device": {"delete_on_termination": True}}
    assert code(console.call("ecs", "PUT", f"{SERVERS}/{server}/block_device/{volume}", flag)) == "Ecs.0005"


def test_delete_volume_takes_every_data_disk_and_its_absence_takes_none(console):
    console.job("ecs", console.attach("db1", "a"))
    console.job("ecs", console.attach("db10", "b"))
    console.server("db10").attachments[-1].delete_on_termination = True
    console.job("ecs", console.delete_server("db1", delete_volume=True))
    console.job("ecs", console.delete_server("db10"))
    assert console.volume_names() == ["b", "both", "c", "far"]
    assert code(console.delete_server("rented")) == "Ecs.0005"


def test_a_server_job_gives_its_reason_only_in_a_sub_job(console):
    console.server("db1").ignores_shutdown = True
    stop = {"os-stop": {"servers": [{"id": console.server("db1").id}]}}
    job = console.job("ecs", console.call("ecs", "POST", f"{SERVERS}/action", stop))
    assert (job["status"], job["fail_reason"]) == ("FAIL", None)
    assert "did not shut down" in job["entities"]["sub_jobs"][0]["fail_reason"]


def test_a_volume_over_quota_is_accepted_and_then_fails(console):
    assert console.job("evs", console.create_volume("big", size=2000))["error_code"] == "EVS.1042"
    assert "big" not in console.volume_names()


def test_a_new_volume_is_not_found_while_its_job_runs():
    with running(["huawei"], task_ms=60_000) as lab:
        console = Console(lab)
        (volume,) = console.create_volume("a", metadata={"create_for_volume_id": "true"}).json()["volume_ids"]
        assert console.call("evs", "GET", f"{VOLUMES}/{volume}").status_code == 404


def test_a_metadata_value_holds_255_characters(console):
    path = f"{SERVERS}/{console.server('db1').id}/metadata"
    assert [console.call("ecs", "POST", path, {"metadata": {"k": "x" * n}}).ok for n in (255, 256)] == [True, False]


def test_group_names_repeat_and_a_running_server_cannot_join(console):
    body = {"server_group": {"name": "apart", "policies": ["anti-affinity"]}}
    made = [console.call("ecs", "POST", f"{SERVERS}/os-server-groups", body).json()["server_group"] for _ in "12"]
    assert made[0]["id"] != made[1]["id"]
    join = {"add_member": {"instance_uuid": console.server("db1").id}}
    assert code(console.call("ecs", "POST", f"{SERVERS}/os-server-groups/{made[0]['id']}/action", join)) == "Ecs.0100"
