import pytest
from spindle_lab.estate import EstateError
from spindle_lab.huawei.gateway import signature
from spindle_lab.lab import running
from spindle_lab.wire import Wire
from support.huawei_console import SERVERS, Console, lab_request

TOKEN = {"X-Client-Token": "46436810-d999-454c-bd85-e515fd258600"}


@pytest.fixture
def console():
    with running(["huawei"]) as lab:
        yield Console(lab)


@pytest.mark.parametrize(
    ("method", "target", "body", "expected"),
    [
        (
            "GET",
            "/v1/pid/cloudservers/detail?limit=100&name=db%201",
            b"",
            "babfe01a130771a63967743208b7b900c9e16673894d4749eeadcd0cb1560e58",
        ),
        (
            "POST",
            "/v1/pid/cloudservers/sid/attachvolume",
            b'{"volumeAttachment":{"volumeId":"vid"}}',
            "b05109a3ad4a115c6c4459d5686d37c6822e828c7592983e5244176d603e359c",
        ),
    ],
)
def test_signatures_equal_those_of_the_sdk(method, target, body, expected):
    headers = {"Content-Type": "application/json", "Host": "ecs.example.test", "X-Sdk-Date": "20260101T000000Z"}
    request = lab_request(method, target, headers, body)
    assert signature(request, "SKEXAMPLE", "content-type;host;x-sdk-date") == expected


@pytest.mark.parametrize(
    "fault",
    [{"secret_key": "wrong"}, {"headers": {"X-Sdk-Date": "20200101T000000Z"}}, {"headers": {"X-Security-Token": "x"}}],
)
def test_a_wrong_key_an_old_date_and_a_wrong_token_are_rejected(console, fault):
    reply = console.call("ecs", "GET", f"{SERVERS}/detail", **fault)
    assert (reply.status_code, reply.json()["error_code"]) == (401, "APIGW.0301")


def test_unknown_calls_fields_filters_and_projects_are_errors(console):
    assert console.call("evs", "GET", f"{SERVERS}/detail").json()["error_code"] == "APIGW.0101"
    assert console.create_volume("a", colour="red").status_code == 400
    assert console.call("ecs", "GET", f"{SERVERS}/detail?colour=red").status_code == 400
    assert console.call("ecs", "GET", "/v1/other/cloudservers/detail").json()["error"]["code"] == "Common.0018"


def test_a_token_repeats_the_first_reply_and_without_one_a_name_repeats(console):
    assert console.create_volume("a", TOKEN).json() == console.create_volume("a", TOKEN).json()
    assert console.create_volume("a", TOKEN, size=20).json()["error"]["code"] == "Ecs.0122"
    assert console.volume_names() == ["a"]
    console.create_volume("a")
    assert console.volume_names() == ["a", "a"]


def test_a_denied_permission_is_named():
    with running(["huawei"], {"huawei": {"denied": ["evs:*:create"]}}) as lab:
        reply = Console(lab).create_volume("a")
    assert reply.status_code == 403
    assert "evs:volumes:create" in reply.text


def test_a_refused_write_fails_inside_its_job_and_changes_nothing():
    with running(["huawei"], wire=Wire(fail_write=1)) as lab:
        console = Console(lab)
        assert console.job("evs", console.create_volume("a"))["status"] == "FAIL"
        assert console.volume_names() == []


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"server": []}, "unknown key"),
        ({"zones": []}, "zones cannot be empty"),
        ({"servers": [{"name": "a", "zone": "mars"}]}, "zone mars"),
        ({"servers": [{"name": "a", "flavor": "huge"}]}, "unknown flavor huge"),
        ({"volumes": [{"name": "v", "attached_to": ["nobody"]}]}, "one server nobody"),
    ],
)
def test_a_mistake_in_the_estate_is_named(section, message):
    with pytest.raises(EstateError, match=message), running(["huawei"], {"huawei": section}):
        pass
