"""Servers, proxies and networks that misbehave at one request of a job, or from that request on."""

import itertools
from functools import cache

from faults.backstage import expire_logins, meanwhile, quick_lab
from faults.interruptions import ending
from faults.scenarios import CONSENT, disk, make
from spindle_lab.wire import Cut, Response

PAGE = b"<html><body><h1>Please try later</h1></body></html>"
HTML = {"Content-Type": "text/html"}
JOB = {"name": "a", "disks": [disk("old"), disk("new"), {"name": "spent", "state": "absent", "destroy": True}]}


def hang_up(rig):
    raise Cut


PASSING = {
    "expired login": expire_logins,
    "throttled": lambda rig: Response(429, PAGE, HTML),
    "503 page": lambda rig: Response(503, PAGE, HTML),
    "closed connection": hang_up,
}
OUTAGES = PASSING | {
    "200 page": lambda rig: Response(200, PAGE, HTML),
    "404 page": lambda rig: Response(404, PAGE, HTML),
    "redirect": lambda rig: Response(302, PAGE, HTML | {"Location": "/portal"}),
    "empty 200": lambda rig: Response(200),
    "foreign JSON": lambda rig: Response(200, b'{"status": "maintenance"}', {"Content-Type": "application/json"}),
    "foreign XML": lambda rig: Response(200, b"<status>maintenance</status>", {"Content-Type": "text/xml"}),
}


def prepare(rig):
    make(rig, "a", disks=[disk("old"), disk("spent")])
    rig.wire.reset()
    return rig.service.disk_contents()


@cache
def in_calm(provider):
    """The job's ending, and its requests."""
    with quick_lab(provider) as rig:
        contents = prepare(rig)
        rig.run("vm_disk", **JOB)
        return ending(rig, contents), list(rig.wire.log)


def check_message(result):
    message = result["msg"]
    assert "\n" not in message and len(message) < 600, message
    assert "<html" not in message and "object at 0x" not in message, message


def rides_out(provider, outage, number, lasting=False):
    """The job succeeds or gives one message; either way, a rerun ends it. Return the first result."""
    expected, _requests = in_calm(provider)
    with quick_lab(provider) as rig:
        contents, counter = prepare(rig), itertools.count(1)

        def intercept(call):
            count = next(counter)
            return OUTAGES[outage](rig) if count == number or (lasting and count > number) else None

        rig.wire.intercept = intercept
        first = rig.attempt("vm_disk", timeout=1 if lasting else 20, **JOB)
        rig.wire.reset()
        if first.get("failed"):
            check_message(first)
            rig.run("vm_disk", **JOB)
        assert ending(rig, contents) == expected, first.get("msg", "the run said that it had succeeded")
        return first


def loses_its_vm(provider, number):
    """Somebody deletes the VM just before that request."""
    with quick_lab(provider) as rig:
        prepare(rig)
        deletions = meanwhile(rig, number, lambda: rig.attempt("vm", name="a", state="absent", **CONSENT))
        result = rig.attempt("vm_disk", timeout=20, **JOB)
        assert [each.get("msg") for each in deletions] == [None]
        if result.get("failed"):
            check_message(result)
            assert "Gave up" not in result["msg"]
        assert rig.service.open_sessions() == 0
        return result
