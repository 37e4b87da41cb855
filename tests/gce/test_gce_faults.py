"""A fault ends in a retry or in one clear message, and a rerun reaches the same state."""

import itertools
import threading

import pytest
from spindle_lab.gce.errors import ApiError
from spindle_lab.wire import Response
from support.gce_console import BOTH_ZONES, ZONE

DATA = {"name": "data", "size": "10GB"}
ADD = {"name": "a", "disks": [DATA]}
HTML = b"<html><body>Our apologies.</body></html>"


def answer(gce, name, times, response):
    """The next calls of that name get this response, or whatever this function does."""
    counter = itertools.count()

    def intercept(call):
        if call.name == name and next(counter) < times:
            return response() if callable(response) else response
        return None

    gce.wire.intercept = intercept


@pytest.mark.parametrize("call", ["instances.list", "disks.insert", "instances.attachDisk", "zoneOperations.wait"])
@pytest.mark.parametrize(
    "response",
    [
        ApiError(403, "rateLimitExceeded", "Rate Limit Exceeded").response(),
        ApiError(429, "rateLimitExceeded", "Too many requests").response(),
        Response(502, HTML),
    ],
    ids=lambda response: response.status,
)
def test_a_passing_fault_is_retried(gce, call, response):
    answer(gce, call, 1, response)
    gce.run("vm_disk", **ADD)
    assert (gce.console.devices("a"), gce.console.disk_names()) == (["data"], ["a", "a-data", "b", "free"])


@pytest.mark.parametrize(
    ("call", "response", "cause"),
    [
        ("disks.insert", Response(503, HTML), "HTTP 503"),
        ("instances.list", Response(200, HTML), "is not Compute Engine's"),
        ("instances.list", Response(200, b"{}"), "is not Compute Engine's"),
        ("instances.list", Response(302, b"", {"Location": "/elsewhere"}), "HTTP 302"),
        ("token", Response(403, HTML), "HTML page"),
        ("token", Response(200, HTML), "login to Google failed"),
        ("disks.insert", ApiError(429, "rateLimitExceeded", "Slow down").response(), "Slow down"),
        ("disks.insert", ApiError(403, "rateLimitExceeded", "Slow down").response(), "Slow down"),
    ],
)
def test_a_lasting_fault_ends_in_one_message(gce, call, response, cause):
    answer(gce, call, 1000, response)
    message = gce.attempt("vm_disk", timeout=1, **ADD)["msg"]
    assert cause in message and "<" not in message


def test_a_hung_socket_is_given_up_and_the_call_sent_again(gce):
    released = threading.Event()
    answer(gce, "disks.insert", 1, lambda: released.wait(30) and Response(500))
    gce.run("vm_disk", timeout=1, **ADD)
    released.set()
    assert gce.console.devices("a") == ["data"]


def test_a_failure_inside_a_finished_operation_fails_the_task(start):
    result = start(vms=["a"], disk_quota_gb=15).attempt("vm_disk", **ADD)
    assert "QUOTA_EXCEEDED" in result["msg"] and list(result["failed_vms"]) == ["a"]


def test_a_disk_that_another_vm_takes_meanwhile_stays_there(gce):
    body = {"source": f"{ZONE}/disks/free", "deviceName": "theirs"}

    def take_it():
        gce.console.do(f"{ZONE}/instances/b/attachDisk", body)

    answer(gce, "disks.get", 1, take_it)
    assert "attached to b" in gce.attempt("vm_disk", name="a", disks=[{"name": "mine", "source": "free"}])["msg"]
    assert (gce.console.devices("b"), gce.console.disk("free").labels.values) == (["theirs"], {})


@pytest.mark.parametrize("write", [1, 2, 3])
def test_a_lost_reply_is_made_good_in_the_same_run(start, write):
    gce = start()
    gce.wire.drop_reply = write
    gce.run("vm", template="linux", machine_type="n2-standard-2", **ADD)
    assert (gce.console.disk_names(), len(gce.service.operations.by_path)) == (["a", "a-data"], 3)


@pytest.mark.parametrize("fault", ["fail_write", "cut_from_write"])
@pytest.mark.parametrize("write", [1, 2])
def test_an_interrupted_failover_ends_like_an_undisturbed_one(start, fault, write):
    def failed_over(disturbed):
        gce = start(vms=["a", {"name": "far", "zone": "us-central1-b"}])
        gce.run("vm_disk", name="a", disks=[{**DATA, "replica_zones": BOTH_ZONES}])
        task = {"name": "far", "zone": "us-central1-b", "disks": [{**DATA, "source": "a-data", "force_attach": True}]}
        if disturbed:
            setattr(gce.wire, fault, gce.wire.writes + write)
            assert gce.attempt("vm_disk", **task)["failed"]
            gce.wire.reset()
        gce.run("vm_disk", **task)
        return gce.service.snapshot()

    assert failed_over(True) == failed_over(False)
