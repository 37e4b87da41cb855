import uuid
from contextlib import ExitStack

import pytest
from spindle_lab.lab import running
from support.gce_console import BOTH_ZONES, OTHER_ZONE, REGION, ZONE, Console

A, B, N4 = (f"{ZONE}/instances/{name}" for name in ("a", "b", "n4"))
DATA = {"source": f"{ZONE}/disks/data", "deviceName": "dev"}
IN_USE = "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"
ESTATE = {
    "vms": [
        {"name": "a"},
        {"name": "b"},
        {"name": "c"},
        {"name": "far", "zone": "us-central1-b"},
        {"name": "n4", "machine_type": "n4-standard-2"},
    ],
    "disks": [
        {"name": "data"},
        {"name": "mirror", "replica_zones": BOTH_ZONES},
        {"name": "many", "type": "hyperdisk-balanced", "access_mode": "READ_WRITE_MANY"},
        {"name": "pair", "type": "pd-ssd", "multi_writer": True},
    ],
}


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda task_ms=0, **estate: Console(
            stack.enter_context(running(["gce"], {"gce": ESTATE | estate}, task_ms=task_ms))
        )


@pytest.fixture
def gce(start):
    return start()


def new_instance(name, **boot):
    return {
        "name": name,
        "machineType": "zones/us-central1-a/machineTypes/n2-standard-2",
        "networkInterfaces": [{"network": "global/networks/default"}],
        "disks": [{"boot": True, "initializeParams": {"sourceImage": "global/images/linux", **boot}}],
    }


def new_disk(kind, **fields):
    return {"name": "new", "sizeGb": "10", "type": f"{ZONE}/diskTypes/{kind}", **fields}


def test_attaching_twice_fails_only_inside_the_operation(gce):
    gce.do(f"{A}/attachDisk", DATA)
    assert gce.attempt(f"{A}/attachDisk", DATA | {"deviceName": "other"}) == IN_USE
    assert gce.attempt(f"{B}/attachDisk", DATA) == IN_USE
    assert (gce.devices("a"), gce.devices("b")) == (["dev"], [])


def test_detach_takes_the_device_name_and_forgets_auto_delete(gce):
    gce.do(f"{A}/attachDisk", DATA | {"autoDelete": True})
    assert gce.attempt(f"{A}/detachDisk", deviceName="data") == "INVALID_USAGE"
    gce.do(f"{A}/detachDisk", deviceName="dev")
    gce.do(f"{A}/attachDisk", {"source": DATA["source"]})
    attached = gce.get(A)["disks"][1]
    assert (attached["deviceName"], attached["autoDelete"]) == ("persistent-disk-1", False)


def test_a_kept_boot_disk_is_silently_reused(gce):
    gce.do(f"{ZONE}/instances", new_instance("web"))
    contents = gce.service.disk_contents()
    gce.do(f"{ZONE}/instances/web", method="DELETE")
    gce.do(f"{ZONE}/instances", new_instance("web"))
    assert gce.service.disk_contents() == contents


def test_deleting_an_instance_takes_exactly_its_auto_delete_disks(gce):
    gce.do(f"{A}/attachDisk", DATA)
    gce.do(f"{A}/attachDisk", {"source": f"{REGION}/disks/mirror"})
    gce.do(f"{A}/setDiskAutoDelete", deviceName="dev", autoDelete="true")
    before = set(gce.disk_names())
    gce.do(A, method="DELETE")
    assert before - set(gce.disk_names()) == {"a", "data"}


def test_links_name_another_host_sizes_are_strings_and_empty_keys_are_missing(gce):
    disk = gce.get(DATA["source"])
    assert disk["selfLink"] == f"https://www.googleapis.com/compute/v1/{ZONE}/disks/data"
    assert disk["sizeGb"] == "10"
    assert not {"users", "labels"} & disk.keys()
    assert "items" not in gce.get(f"{ZONE}/disks", filter="name eq nothing")


def test_a_full_queue_is_a_403_that_looks_like_a_missing_permission(start):
    gce = start(task_ms=60_000)
    assert all(gce.send("POST", f"{A}/attachDisk", DATA).ok for _ in range(32))
    assert gce.attempt(f"{A}/attachDisk", DATA) == (403, "rateLimitExceeded")


def test_attaches_that_queue_up_end_in_another_order(start):
    gce = start(task_ms=60_000, disks=[{"name": name} for name in "xyz"])
    for name in "xyz":
        gce.send("POST", f"{A}/attachDisk", {"source": f"{ZONE}/disks/{name}", "deviceName": name})
    gce.service.operations.seconds = next(iter(gce.service.operations.by_path.values())).due = 0
    assert gce.devices("a") == ["x", "z", "y"]


def test_only_beta_sets_and_shows_multi_writer(gce):
    gce.do(f"{ZONE}/disks", new_disk("pd-ssd", multiWriter=True))
    assert "multiWriter" not in gce.get(f"{ZONE}/disks/new", version="beta")
    assert "multiWriter" not in gce.get(f"{ZONE}/disks/pair")
    assert gce.get(f"{ZONE}/disks/pair", version="beta")["multiWriter"] is True


def test_a_multi_writer_persistent_disk_takes_two_instances(gce):
    pair = {"source": f"{ZONE}/disks/pair"}
    assert [gce.attempt(f"{ZONE}/instances/{vm}/attachDisk", pair) for vm in "abc"] == [None, None, IN_USE]


def test_readers_share_a_disk_and_keep_a_writer_out(gce):
    for vm in (A, B):
        gce.do(f"{vm}/attachDisk", DATA | {"mode": "READ_ONLY"})
    assert gce.attempt(f"{ZONE}/instances/c/attachDisk", DATA) == IN_USE


def test_a_regional_disk_and_its_operation_are_not_under_the_zone(gce):
    operation = gce.send("POST", f"{REGION}/disks/mirror/resize", {"sizeGb": "20"}).json()
    assert gce.send("GET", f"{ZONE}/disks/mirror").status_code == 404
    assert gce.send("GET", f"{ZONE}/operations/{operation['name']}").status_code == 404
    assert gce.get(f"{REGION}/operations/{operation['name']}")["status"] == "DONE"


def test_force_attach_counts_only_in_the_query(gce):
    mirror, far = {"source": f"{REGION}/disks/mirror", "deviceName": "m"}, f"{OTHER_ZONE}/instances/far"
    gce.do(f"{A}/attachDisk", mirror)
    assert gce.attempt(f"{far}/attachDisk", mirror | {"forceAttach": True}) == IN_USE
    gce.do(f"{far}/attachDisk", mirror, forceAttach="true")
    assert (gce.devices("a"), gce.devices("far")) == ([], ["m"])


def test_a_machine_type_change_needs_a_stop_and_can_still_fail(start):
    gce = start(exhausted_machine_types=["n2-standard-8"])

    def resize(name):
        return gce.attempt(f"{A}/setMachineType", {"machineType": f"{ZONE}/machineTypes/{name}"})

    assert resize("n2-standard-8") == "UNSUPPORTED_OPERATION"
    gce.do(f"{A}/stop")
    assert (resize("n4-standard-2"), resize("n2-standard-8")) == ("UNSUPPORTED_OPERATION", None)
    assert gce.attempt(f"{A}/start") == "ZONE_RESOURCE_POOL_EXHAUSTED"
    assert gce.get(A)["status"] == "TERMINATED"


def test_a_wait_can_return_unfinished(start):
    gce = start(task_ms=60_000)
    finished = f"{ZONE}/operations/{gce.send('POST', f'{A}/start').json()['name']}"
    gce.service.operations.by_path[finished].due = 0
    assert {gce.send("POST", f"{finished}/wait").json()["status"] for _ in range(4)} == {"DONE"}
    running_now = f"{ZONE}/operations/{gce.send('POST', f'{A}/start').json()['name']}"
    assert gce.send("POST", f"{running_now}/wait").json()["status"] == "RUNNING"


def test_a_reused_request_id_replays_the_old_failure(gce):
    request_id = str(uuid.UUID(int=7))
    gce.do(f"{B}/attachDisk", DATA)
    assert gce.attempt(f"{A}/attachDisk", DATA, requestId=request_id) == IN_USE
    gce.do(f"{B}/detachDisk", deviceName="dev")
    assert gce.attempt(f"{A}/attachDisk", DATA, requestId=request_id) == IN_USE
    assert gce.attempt(f"{A}/attachDisk", DATA, requestId=str(uuid.UUID(int=8))) is None


def test_protection_without_the_parameter_turns_it_on(gce):
    gce.do(f"{A}/setDeletionProtection")
    assert gce.attempt(A, method="DELETE")[0] == 400


def test_a_stale_fingerprint_is_refused(gce):
    body = {"labels": {"k": "v"}, "labelFingerprint": gce.get(A)["labelFingerprint"]}
    assert [gce.attempt(f"{A}/setLabels", body) for _ in range(2)] == [None, (412, "conditionNotMet")]


def test_a_disk_over_quota_fails_in_its_operation_and_is_gone(start):
    gce = start(disk_quota_gb=95)
    assert gce.attempt(f"{ZONE}/disks", new_disk("pd-ssd")) == "QUOTA_EXCEEDED"
    assert "new" not in gce.disk_names()


def test_a_small_hyperdisk_grows_only_together_with_its_iops(gce):
    gce.do(f"{ZONE}/disks", new_disk("hyperdisk-balanced", sizeGb="4"))
    assert gce.attempt(f"{ZONE}/disks/new/resize", {"sizeGb": "10"}) == (400, "invalid")
    gce.do(f"{ZONE}/disks/new", {"sizeGb": "10", "provisionedIops": "3000"}, "PATCH", paths="sizeGb,provisionedIops")
    assert gce.disk("new").size_gb == 10


def test_a_spread_policy_gives_each_member_its_own_domain_and_cannot_go_while_used(gce):
    gce.do(f"{REGION}/resourcePolicies", {"name": "apart", "groupPlacementPolicy": {"availabilityDomainCount": 2}})
    policy = f"{REGION}/resourcePolicies/apart"
    for vm in (A, B):
        gce.do(f"{vm}/addResourcePolicies", {"resourcePolicies": [policy]})
    assert [gce.get(vm)["resourceStatus"]["scheduling"]["availabilityDomain"] for vm in (A, B)] == [1, 2]
    assert gce.attempt(policy, method="DELETE") == (400, "resourceInUseByAnotherResource")


@pytest.mark.parametrize(
    ("path", "body", "expected"),
    [
        (f"{ZONE}/disks", new_disk("hyperdisk-balanced", multiWriter=True), (400, "badRequest")),
        (f"{ZONE}/disks", new_disk("pd-balanced", multiWriter=True), (400, "invalid")),
        (f"{ZONE}/disks", new_disk("pd-ssd", accessMode="READ_WRITE_MANY"), (400, "invalid")),
        (f"{ZONE}/disks", new_disk("pd-ssd", type="pd-ssd"), (400, "invalid")),
        (f"{ZONE}/disks", new_disk("pd-ssd", name="Data_1"), (400, "invalid")),
        (f"{ZONE}/disks", new_disk("pd-ssd", labels={"k": "Upper"}), (400, "invalid")),
        (f"{ZONE}/disks", new_disk("pd-ssd", name="data"), (409, "alreadyExists")),
        (f"{ZONE}/disks/data/resize", {"sizeGb": "10"}, (400, "invalid")),
        (f"{ZONE}/disks/pair/resize", {"sizeGb": "20"}, (400, "badRequest")),
        (f"{ZONE}/instances", new_instance("a"), (409, "alreadyExists")),
        (f"{ZONE}/instances", new_instance("w", sourceImage="global/images/none"), (404, "notFound")),
        (f"{ZONE}/instances", new_instance("w", sourceImage="global/images/windows", diskSizeGb=20), (400, "invalid")),
        (f"{ZONE}/instances", new_instance("w", diskType=f"{ZONE}/diskTypes/hyperdisk-balanced"), (400, "badRequest")),
        (f"{A}/attachDisk", {"source": f"{ZONE}/disks/none"}, (404, "notFound")),
        (f"{OTHER_ZONE}/instances/far/attachDisk", DATA, (400, "invalid")),
        (f"{N4}/attachDisk", {"source": f"{ZONE}/disks/many", "autoDelete": True}, (400, "invalid")),
        (f"{N4}/attachDisk", DATA, "UNSUPPORTED_OPERATION"),
        (f"{A}/attachDisk", DATA | {"deviceName": "persistent-disk-0"}, "INVALID_USAGE"),
        (f"{A}/reset", None, (404, "notFound")),
        ("projects/project1/zones/mars1-a/disks", new_disk("pd-ssd"), (400, "invalid")),
    ],
)
def test_a_refused_write_changes_nothing(gce, path, body, expected):
    before = gce.service.snapshot()
    assert gce.attempt(path, body, version="beta") == expected
    assert gce.service.snapshot() == before
