"""What a test does to a lab behind the API's back, the same way for every provider."""

import itertools
import os
from contextlib import contextmanager
from unittest import mock

from support.rig import started

PLUGINS = "ansible_collections.spindle.virt.plugins.module_utils"


def set_task_seconds(rig, seconds):
    """How long the tasks take that start from now on."""
    match rig.provider:
        case "vsphere":
            rig.lab.site.task_seconds = seconds
        case "vcd":
            rig.service.cloud.task_seconds = seconds
        case "gce":
            rig.service.operations.seconds = seconds
        case "huawei":
            rig.service.region.jobs.task_seconds = seconds


def expire_logins(rig):
    """Huawei Cloud has none: each request is signed."""
    match rig.provider:
        case "vsphere":
            rig.service.expire_sessions()
        case "vcd":
            rig.service.sessions.expire()
        case "gce":
            rig.service.accounts.expire_tokens()


@contextmanager
def quick_lab(provider, estate=None):
    """A rig whose clients make the same retries, but at once: an injected fault does not pass with time."""
    with (
        mock.patch(f"{PLUGINS}._vsphere.transport.RETRY_PAUSES_SECONDS", (0, 0)),
        mock.patch("urllib3.util.Retry.sleep"),
        mock.patch.dict(os.environ, no_proxy="127.0.0.1"),  # spares each request a search of the environment
        started(provider, estate) as rig,
    ):
        yield rig


def forbid_new_disks(rig):
    """Take away a privilege that adding a disk needs. Return words that the message must have."""
    match rig.provider:
        case "vsphere":
            rig.service.deny(privilege := "VirtualMachine.Config.AddNewDisk")
        case "vcd":
            rig.service.cloud.denied_rights.add(privilege := "Organization vDC Named Disk: Create")
        case "gce":
            rig.service.cloud.denied_permissions.append(privilege := "compute.instances.attachDisk")
        case "huawei":
            rig.service.region.settings["denied"] = [privilege := "ecs:cloudServers:attach"]
    return privilege


def meanwhile(rig, number, work, writes_only=False):
    """Hold that request back until `work` is done. Return a list that gets what it returns."""
    counter, outcomes = itertools.count(1), []

    def intercept(call):
        if (call.write or not writes_only) and next(counter) == number:
            outcomes.append(work())

    rig.wire.intercept = intercept
    return outcomes
