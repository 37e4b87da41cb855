"""Disturb one write of a scenario, run it again, and compare with a run that nothing disturbed."""

from dataclasses import dataclass
from functools import cache

from faults.backstage import quick_lab, set_task_seconds
from faults.scenarios import SCENARIOS

# These begin with a task that says `state: stopped`, which a later task's failure does not undo.
STOPPING = ("remove_a_cluster", "remove_a_cluster_on_luns", "take_a_cluster_down_and_keep_its_disks")


def refuse(rig, number):
    rig.wire.fail_write = number


def drop_reply(rig, number):
    rig.wire.drop_reply = number


def kill(rig, number):
    """The write is carried out, and nothing else of the run reaches the server, not even its cleaning up."""
    rig.wire.cut_from_write = number


def kill_mid_task(rig, number, seconds=0.4):
    """Likewise, and the write's task is still running when the next run starts."""
    kill(rig, number)
    rig.wire.intercept = lambda call: set_task_seconds(rig, seconds * (rig.wire.writes >= number))


FAULTS = {fault.__name__: fault for fault in (refuse, drop_reply, kill, kill_mid_task)}


@dataclass(frozen=True)
class Ending:
    state: dict
    disks_gone: int  # a disk that is destroyed and made again looks the same in `state`, but counts here


def ending(rig, contents_before):
    rig.service.settle()
    gone = set(contents_before.values()) - set(rig.service.disk_contents().values())
    return Ending(rig.service.snapshot(), len(gone))


def running_vms(rig):
    """{name: whether it runs}, of the VMs that scenarios use."""
    looks = {name: rig.attempt("vm_disk_info", name=name) for name in "ab"}
    return {name: look["vms"][name]["power_state"] == "running" for name, look in looks.items() if "vms" in look}


@cache
def undisturbed(provider, name):
    """The ending, and the number of writes."""
    with quick_lab(provider) as rig:
        attempt = SCENARIOS[provider, name](rig)
        contents = rig.service.disk_contents()
        rig.wire.reset()
        result, writes = attempt(), rig.wire.writes
        assert result["changed"] and not result.get("failed"), result.get("msg")
        assert not attempt()["changed"] and rig.wire.writes == writes
        assert rig.service.open_sessions() == 0
        return ending(rig, contents), writes


def survives(provider, name, fault, number):
    expected, _writes = undisturbed(provider, name)
    with quick_lab(provider) as rig:
        attempt = SCENARIOS[provider, name](rig)
        contents = rig.service.disk_contents()
        ran_before = running_vms(rig) if fault == "refuse" and name not in STOPPING else {}
        rig.wire.reset()
        FAULTS[fault](rig, number)
        first = attempt()
        assert rig.wire.writes >= number, "the write was never sent"
        rig.wire.reset()
        set_task_seconds(rig, 0)

        if not first.get("failed"):
            assert ending(rig, contents) == expected, "the run said that it had succeeded"
        if fault in ("refuse", "drop_reply"):
            assert rig.service.open_sessions() == 0
        if ran_before:
            left_off = [vm for vm, runs in running_vms(rig).items() if ran_before.get(vm) and not runs]
            assert not left_off, f"left off after: {first.get('msg')}"

        again = attempt()
        assert not again.get("failed"), again["msg"]
        assert ending(rig, contents) == expected


def outlives_its_task(provider, name, write, ends_at):
    """The killed run's last task ends just before the rerun's first request for which `ends_at(number, call)`."""
    expected, _writes = undisturbed(provider, name)
    with quick_lab(provider) as rig:
        attempt = SCENARIOS[provider, name](rig)
        contents = rig.service.disk_contents()
        rig.wire.reset()
        kill_mid_task(rig, write, seconds=1)
        attempt()
        rig.wire.reset()
        set_task_seconds(rig, 0)
        log = rig.wire.log
        rig.wire.intercept = lambda call: rig.service.settle() if ends_at(len(log) + 1, call.name) else None
        again = attempt()
        assert not again.get("failed"), again["msg"]
        assert ending(rig, contents) == expected
