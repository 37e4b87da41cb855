"""Logins, and servers that misbehave."""

import json
import threading

import pytest
from spindle_lab.certificates import Authority
from spindle_lab.vcd.state import NamedDisk, Vm
from spindle_lab.wire import Cut, Response

DB1 = [{"name": "db1"}]
ADD = {"name": "db1", "disks": [{"name": "data", "size": "1GB"}]}
TOKEN = {"vcd_api_token": "lab-vcd-api-token", "vcd_password": "not used"}
PAGE = b"<html><body><h1>Service Unavailable</h1><br></body></html>"


def html(status):
    return Response(status, PAGE, {"Content-Type": "text/html"})


def answering(rig, name, *replies):
    """Answer the next calls of that name in the lab's place."""
    waiting = list(replies)
    rig.wire.intercept = lambda call: waiting.pop(0) if call.name == name and waiting else None
    return waiting


@pytest.mark.parametrize(
    "login", [{}, TOKEN, {"vcd_sys_org": "System", "vcd_user": "administrator"}, {"vcd_sys_org": "system", **TOKEN}]
)
def test_every_kind_of_login_works_and_is_logged_out(vcd, login):
    rig = vcd()
    assert rig.converge("vm", template="linux", vapp="shop", org="ORG1", **ADD, **login)["changed"]
    assert (len(rig.cloud.all(Vm)), len(rig.cloud.all(NamedDisk)), rig.service.open_sessions()) == (1, 1, 0)


def test_a_password_may_hold_any_character(vcd):
    assert vcd(vms=DB1, password="pä:ß@€密").run("vm_disk_info", name="db1")["vms"]


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "HTTPS://127.0.0.1:{}/", "https://127.0.0.1:{}/tenant/org1/vdcs"])
def test_the_address_is_taken_as_people_copy_it(vcd, form):
    rig = vcd(vms=DB1)
    assert rig.run("vm_disk_info", name="db1", vcd_url=form.format(rig.service.server.port))["vms"]


@pytest.mark.parametrize("form", ["http://127.0.0.1:{}", "https://me:canary@127.0.0.1:{}"])
def test_an_address_that_would_expose_a_password_is_refused(vcd, form):
    rig = vcd(vms=DB1)
    message = rig.refused("vm_disk_info", name="db1", vcd_url=form.format(rig.service.server.port))
    assert "vcd_url" in message and "canary" not in message and rig.wire.log == []


@pytest.mark.parametrize("variable", ["VCD_URL", "VCD_ORG", "VCD_PASSWORD"])
def test_a_missing_setting_is_named(vcd, monkeypatch, variable):
    rig = vcd()
    with monkeypatch.context() as patch:
        patch.setenv(variable, "")
        assert variable in rig.refused("vm_disk_info", name="db1")


def test_the_highest_supported_version_is_chosen_by_number(vcd):
    rig = vcd(vms=DB1, api_versions=["37.0", "38.10", "38.9", "39.0.0-alpha", "40.0"])

    def accept_only_that_one(call):
        if call.name == "login":
            rig.service.sessions.versions = ["38.10"]

    rig.wire.intercept = accept_only_that_one
    assert rig.run("vm_disk_info", name="db1")["vms"]
    assert "35.0, 36.0" in vcd(api_versions=["35.0", "36.0"]).refused("vm_disk_info", name="db1")


@pytest.mark.parametrize("option", ["vcd_password", "vcd_api_token"])
def test_a_wrong_secret_is_tried_once_and_never_shown(vcd, option):
    rig = vcd(vms=DB1)
    result = rig.attempt("vm_disk", **ADD, **{option: "canary-secret"})
    assert "refused the login" in result["msg"] and "canary" not in json.dumps(result)
    assert rig.service.sessions.failed_logins == 1


def test_a_login_by_token_that_keeps_expiring_is_renewed(vcd):
    rig = vcd(vms=DB1)

    def expire_before_each_first_try(call):
        if call.write and rig.wire.writes % 2:
            rig.service.sessions.expire()

    rig.wire.intercept = expire_before_each_first_try
    rig.run("vm_disk", **ADD, **TOKEN)
    assert (len(rig.vm("db1").drives), len(rig.cloud.all(NamedDisk)), rig.service.open_sessions()) == (2, 1, 0)


def test_a_password_that_changes_during_a_run_is_tried_once_by_all_threads(vcd):
    rig = vcd(vms=[{"name": name} for name in "abcdef"])

    def change_password(call):
        if call.write:
            rig.service.sessions.password = "new"
            rig.service.sessions.expire()

    rig.wire.intercept = change_password
    assert "refused the login" in rig.attempt("vm", vms=list("abcdef"), cpus=4)["msg"]
    assert rig.service.sessions.failed_logins == 1


@pytest.mark.parametrize("call", ["versions", "GET /api/query", "GET task"])
def test_reads_outlast_throttling_and_error_pages(vcd, call):
    rig = vcd(vms=DB1)
    waiting = answering(rig, call, html(503), Response(429), html(502))
    assert rig.run("vm_disk", **ADD)["changed"] and not waiting


def test_a_write_that_is_throttled_or_over_the_limit_is_sent_again(vcd):
    rig = vcd(vms=DB1)
    waiting = answering(rig, "POST vdc/disk", Response(429), rig.service.refusal(400, "OPERATION_LIMITS_EXCEEDED"))
    rig.run("vm_disk", **ADD)
    assert (waiting, len(rig.cloud.all(NamedDisk))) == ([], 1)


def test_a_write_whose_task_cannot_be_polled_for_throttling_is_not_sent_again(vcd):
    rig = vcd(vms=DB1)
    waiting = answering(rig, "GET task", *[Response(429)] * 10)
    rig.run("vm_disk", **ADD)
    assert (waiting, [each.call for each in rig.wire.log if each.write].count("POST vdc/disk")) == ([], 1)


def test_an_entity_that_stays_busy_ends_the_task_at_its_timeout(vcd):
    rig = vcd(vms=DB1)
    answering(rig, "POST vdc/disk", *[rig.service.refusal(400, "BUSY_ENTITY")] * 100)
    assert "in 1 s" in rig.attempt("vm_disk", timeout=1, **ADD)["msg"]


@pytest.mark.parametrize("call", ["versions", "login", "GET /api/session", "GET vm", "POST vdc/disk"])
@pytest.mark.parametrize(
    "reply", [html(503), html(200), Response(200, b"{]"), Response(302, headers={"Location": "/elsewhere"})]
)
def test_a_server_that_stays_broken_gives_one_clear_message(vcd, call, reply):
    rig = vcd(vms=DB1)
    answering(rig, call, *[reply] * 20)
    result = rig.attempt("vm_disk", **ADD)
    assert result["failed"] and "127.0.0.1" in result["msg"] and "<" not in result["msg"]
    calls = [each.call for each in rig.wire.log]
    assert calls.count("POST vdc/disk") <= 1 and calls.count("login") <= 1
    assert rig.service.open_sessions() == 0 and not any(each.startswith("unknown") for each in calls)


def test_a_write_that_hangs_ends_at_its_deadline_and_is_not_sent_again(vcd):
    rig = vcd(vms=DB1)
    released = threading.Event()

    def hang(call):
        if call.write:
            released.wait(30)
            raise Cut

    rig.wire.intercept = hang
    result = rig.attempt("vm_disk", timeout=1, **ADD)
    released.set()
    assert "No answer from 127.0.0.1" in result["msg"]
    assert (rig.wire.writes, rig.service.open_sessions()) == (1, 0)


def test_a_task_that_never_ends_is_given_up(vcd):
    rig = vcd(vms=DB1, task_ms=3_600_000)
    assert "Gave up waiting" in rig.attempt("vm_disk", timeout=1, **ADD)["msg"]


def test_terraforms_variable_cannot_switch_verification_off(vcd, tmp_path, monkeypatch):
    rig = vcd(vms=DB1)
    monkeypatch.setenv("VCD_ALLOW_UNVERIFIED_SSL", "true")
    assert "certificate" in rig.refused("vm_disk_info", name="db1", ca_path=str(Authority(tmp_path, "other").path))


def test_the_token_stays_with_the_given_address_whatever_the_hrefs_say(vcd):
    rig = vcd(vms=DB1)
    seen = []
    other = rig.lab.site.listen("vcd", lambda request: seen.append(request.path))
    rig.cloud.public_url = other.url
    assert rig.converge("vm_disk", **ADD)["changed"] and seen == []


@pytest.mark.parametrize("call", ["GET vm", "GET disk"])
def test_forbidden_is_never_taken_for_absent(vcd, call):
    rig = vcd(vms=DB1)
    rig.run("vm_disk", **ADD)
    rig.run("vm_disk", name="db1", disks=[{"name": "data", "state": "absent"}])
    answering(rig, call, *[rig.service.refusal(403, "ACCESS_TO_RESOURCE_IS_FORBIDDEN")] * 20)
    assert "lacks a right" in rig.refused("vm", template="linux", **ADD)
    assert "lacks a right" in rig.refused("vm", name="db1", state="absent")


def test_an_error_page_in_answer_to_a_shutdown_is_no_ground_to_cut_the_power(vcd):
    rig = vcd(vms=[{"name": "db1", "power": "on"}])
    answering(rig, "POST vm/action/undeploy", html(502))
    assert rig.attempt("vm", name="db1", state="stopped", force=True)["failed"]
    assert rig.vm("db1").power == "on"
