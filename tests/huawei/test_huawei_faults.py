"""Logins, and what the network and the platform can do to a run."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._huawei import login, signing
from spindle_lab.huawei.errors import ApiError
from spindle_lab.huawei.state import PROJECT_ID
from spindle_lab.wire import Cut, Response

ADD = {"name": "db1", "disks": [{"name": "data", "size": "10GB"}]}
THROTTLED = ApiError(429, "APIGW.0308", "The throttling threshold has been reached").response()
HTML = b"<html><body>Bad gateway</body></html>"


def test_the_signature_equals_that_of_the_sdk():
    url = f"https://ecs.example.test/v1/pid/cloudservers/detail?{signing.query_text({'name': 'db 1', 'limit': 100})}"
    headers = {"Content-Type": "application/json", "X-Sdk-Date": "20260101T000000Z"}
    signed = signing.signed_headers(signing.Keys("AK", "SKEXAMPLE"), "GET", url, headers, b"")
    assert signed["Authorization"].endswith("babfe01a130771a63967743208b7b900c9e16673894d4749eeadcd0cb1560e58")


def test_endpoints_come_from_the_region_the_cloud_or_an_override():
    options = dict.fromkeys(f"{service}_endpoint" for service in ("ecs", "evs", "ims", "vpc"))
    options |= {"region": "EU-West-101", "cloud": "example.test", "iam_endpoint": "HTTPS://iam.example.test:443/v3/"}
    found = login.endpoints(options)
    assert (found["evs"], found["iam"]) == ("https://evs.eu-west-101.example.test", "https://iam.example.test")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"region": "region1/x"}, "'region' must look like"),
        ({"region": "region2"}, "one project called region2"),
        ({"ecs_endpoint": "http://127.0.0.1:1"}, "HTTPS"),
        ({"project_id": "my project"}, "'project_id'"),
        ({"project_id": "f" * 32}, "Check 'project_id'"),
        ({"project_id": "f" * 32, "project": "region1"}, f"has the id {PROJECT_ID}"),
        ({"secret_key": "two words"}, "'secret_key' has a space"),
    ],
)
def test_a_bad_connection_option_is_named(cloud, options, cause):
    assert cause in cloud("db1").refused("vm_disk", **ADD, **options)


def test_a_missing_key_is_named_before_any_request(cloud, monkeypatch):
    rig = cloud("db1")
    monkeypatch.setenv("HW_SECRET_KEY", "")
    assert "HW_SECRET_KEY" in rig.refused("vm_disk", **ADD)
    assert rig.wire.log == []


def test_temporary_keys_work_as_pasted_and_a_project_id_spares_iam(cloud):
    rig = cloud("db1", security_token="token", denied=["iam:*"])
    secret_key = f"\ufeff{rig.service.environment()['HW_SECRET_KEY']}\r\n"
    rig.converge("vm_disk", project_id=PROJECT_ID.upper(), secret_key=secret_key, **ADD)


@pytest.mark.parametrize("project_id", [None, PROJECT_ID])
@pytest.mark.parametrize("option", ["access_key", "secret_key", "security_token"])
def test_a_wrong_key_is_tried_once_and_never_shown(cloud, option, project_id):
    rig = cloud("a", "b", "c")
    result = rig.attempt("vm_disk_info", vms=["a", "b", "c"], project_id=project_id, **{option: " canary-key\n"})
    assert "Check 'access_key'" in result["msg"] and "canary" not in json.dumps(result)
    assert rig.service.gateway.rejected_logins == 1


def test_a_token_that_expires_during_the_run_ends_it_with_a_message(cloud):
    rig = cloud("db1", security_token="first")
    rig.wire.intercept = lambda call: rig.console.region.settings.update(security_token="2") if call.write else None
    assert "temporary keys expire" in rig.attempt("vm_disk", **ADD)["msg"]
    assert rig.service.gateway.rejected_logins == 1


def test_a_missing_permission_is_named_and_the_result_says_what_was_done(cloud):
    result = cloud("db1", denied=["ecs:cloudServers:attach"]).attempt("vm_disk", **ADD)
    assert "ecs:cloudServers:attach" in result["msg"] and "IAM" in result["msg"]
    assert ([each["action"] for each in result["changes"]], list(result["failed_vms"])) == (["create"], ["db1"])


@pytest.mark.parametrize("answer", [THROTTLED, Response(502, HTML), Response(503)])
def test_passing_errors_are_ridden_out(cloud, answer):
    rig = cloud("db1")
    turns = itertools.cycle([answer, answer, None])
    rig.wire.intercept = lambda call: next(turns)
    rig.run("vm_disk", **ADD)
    assert rig.console.guest_order("db1") == rig.console.volume_names() == ["db1-data"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (THROTTLED, "throttling"),
        (Response(502, HTML), "HTTP 502"),
        (Response(200, HTML), "not the API's"),
        (Response(200, b"{}"), "not the API's"),
        (Response(404, HTML), "HTTP 404"),
        (Response(302, b"", {"Location": "/elsewhere"}), "HTTP 302"),
    ],
)
def test_a_lasting_error_ends_in_one_message_and_is_never_taken_for_absence(cloud, answer, cause):
    rig = cloud("db1")
    rig.wire.intercept = lambda call: answer if call.name in ("ListServersDetails", "ShowServer") else None
    for which in ({"name": "db1"}, {"uuid": rig.console.server("db1").id}):
        message = rig.refused("vm", state="absent", timeout=1, **which)
        assert cause in message and "<html>" not in message


def test_a_hung_socket_is_given_up_and_the_call_repeated(cloud):
    rig = cloud("db1")
    release, hangs = threading.Event(), iter([True])

    def hang_once(call):
        if call.name == "CreateVolume" and next(hangs, False):
            reply = call.run()
            release.wait(30)
            return reply
        return None

    rig.wire.intercept = hang_once
    try:
        rig.run("vm_disk", timeout=1, **ADD)
    finally:
        release.set()
    assert rig.console.volume_names() == ["db1-data"]


def test_a_job_that_never_ends_meets_the_timeout_and_so_does_the_rerun(cloud):
    rig = cloud("db1", task_ms=600_000)
    assert "job to create volume db1-data" in rig.attempt("vm_disk", timeout=1, **ADD)["msg"]
    assert "db1-data (creating)" in rig.refused("vm_disk", timeout=1, **ADD)


def test_a_shutdown_that_never_arrives_is_no_ground_to_cut_the_power(cloud):
    rig = cloud("db1")

    def lose_the_first_call_and_its_repeats(call):
        if call.write and rig.wire.writes <= 3:
            raise Cut

    rig.wire.intercept = lose_the_first_call_and_its_repeats
    assert "No answer" in rig.attempt("vm", name="db1", state="stopped", force=True).get("msg", "")
    assert rig.console.server("db1").status == "ACTIVE"


def test_a_quota_that_fails_only_the_job_is_reported(cloud):
    assert "EVS.1042" in cloud("db1", quota_gb=45).attempt("vm_disk", **ADD)["msg"]


def test_nodes_that_attach_one_volume_from_separate_runs_take_turns(cloud):
    names = ["a", "b", "c", "d"]
    rig = cloud(*names, volumes=[{"name": "shared", "shared": True}], task_ms=50)
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: rig.run("vm_disk", name=name, disks=[{"source": "shared"}]), names))
    assert len(rig.console.region.holders(rig.console.volume("shared"))) == len(names)
