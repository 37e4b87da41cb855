"""What `disk_order` does on every provider."""

import random

import pytest
from support.rig import actions, disks


def with_disks(rig, names, **options):
    return disks(rig.make("db1", disks=[{"name": name, "size": "10GB"} for name in names], **options), "db1")


def test_loose_disks_are_attached_in_the_listed_order(rig):
    held = with_disks(rig, "abc")
    rig.run("vm_disk", name="db1", disks=[{"name": name, "state": "absent"} for name in "abc"])
    result = rig.converge("disk_order", name="db1", order=["c", held["a"]["source"], "B"])
    assert list(disks(result, "db1")) == ["boot", "c", "a", "b"]


def test_disks_in_order_stay_where_they_are(rig):
    with_disks(rig, "abc", state="started")
    rig.unchanged("disk_order", name="db1", order=["a", "b", "c"])


def test_a_reorder_moves_few_disks_and_needs_consent_while_running(rig):
    with_disks(rig, "abc", state="started")
    task = {"name": "db1", "order": ["a", "c", "b"]}
    if not rig.platform.reorders:
        rig.unchanged("disk_order", **task)
        return
    assert "allow_power_off" in rig.refused("disk_order", **task)
    result = rig.converge("disk_order", allow_power_off=True, **task)
    assert list(disks(result, "db1")) == ["boot", "a", "c", "b"]
    assert {target for _action, _vm, target in actions(result)} <= {"b", "c", "vm"}
    assert result["vms"]["db1"]["power_state"] == "running"


@pytest.mark.parametrize(
    ("order", "cause"), [(["boot"], "boot disk"), (["a", "A"], "twice"), (["nosuch"], "nosuch"), (["scsi0:1"], "slot")]
)
def test_a_bad_order_is_refused(rig, order, cause):
    with_disks(rig, "a")
    assert cause in rig.refused("disk_order", name="db1", order=order)


@pytest.mark.parametrize("seed", range(4))
def test_a_reorder_interrupted_at_random_ends_in_order_with_every_disk_intact(rig, seed):
    if not rig.platform.reorders:
        pytest.skip("attached disks never move here")
    chance = random.Random(seed)
    names = [f"d{number}" for number in range(chance.randint(3, 7))]
    slots = chance.sample([f"scsi{bus}:{unit}" for bus in (0, 1) for unit in range(1, 7)], len(names))
    entries = [
        {"name": name, "size": "10GB", "auto_delete": chance.random() < 0.5}
        | ({"slot": slot} if rig.platform.slots else {})
        for name, slot in zip(names, slots, strict=True)
    ]
    before = disks(rig.make("db1", disks=entries, state="started"), "db1")
    contents = rig.service.disk_contents()
    order = chance.sample(names, len(names) - 1)
    task = {"name": "db1", "order": order, "allow_power_off": True}
    foreseen = disks(rig.check("disk_order", **task), "db1")
    for _interruption in range(2):
        rig.wire.reset()
        setattr(rig.wire, chance.choice(["fail_write", "drop_reply", "cut_from_write"]), chance.randint(1, 7))
        rig.attempt("disk_order", **task)
        rig.service.settle()
    rig.wire.reset()
    result = rig.run("disk_order", **task)
    after = disks(result, "db1")
    assert [name for name in after if name in order] == order
    assert {name: each["slot"] for name, each in after.items()} == {
        name: each["slot"] for name, each in foreseen.items()
    }
    kept = ("source", "size_bytes", "auto_delete")
    assert all(after[name][key] == before[name][key] for name in before for key in kept)
    assert (rig.service.disk_contents(), result["vms"]["db1"]["power_state"]) == (contents, "running")
    rig.unchanged("disk_order", **task)
