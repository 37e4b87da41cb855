"""Volumes end in the listed order, though jobs end in any order and device letters are not honoured."""

import itertools
import random

import pytest
from support.rig import GIB, actions, disks


def attached(names, **settings):
    return [{"name": name, "attached_to": ["db1"], **settings} for name in names]


def listed_order(rig, result):
    return [rig.console.region.volumes[each["source"]].name for each in result["vms"]["db1"]["disks"][1:]]


@pytest.mark.parametrize("count", [2, 3, 12, 23])
def test_new_volumes_end_in_the_listed_order(cloud, count):
    rig = cloud("db1", seed=count)
    names = random.Random(count).sample([f"d{number}" for number in range(count)], count)
    result = rig.converge("vm_disk", name="db1", disks=[{"name": name, "size": "10GB"} for name in names])
    assert rig.console.guest_order("db1") == listed_order(rig, result) == [f"db1-{name}" for name in names]


@pytest.mark.parametrize("count", range(2, 24))
def test_volumes_partly_attached_end_in_the_listed_order(cloud, count):
    chance = random.Random(count)
    names = [f"v{number}" for number in range(count)]
    volumes = [{"name": name, "attached_to": ["db1"] if chance.random() < 0.4 else []} for name in names]
    rig = cloud("db1", volumes=volumes, seed=count, pci_addresses=count % 3 > 0)
    order = chance.sample(names, count)
    result = rig.run("disk_order", name="db1", order=order, allow_power_off=True)
    assert rig.console.guest_order("db1") == listed_order(rig, result) == order


def test_free_volumes_are_attached_by_size_as_listed_with_stable_paths(cloud):
    sizes = [128, 512, 256, 64]
    rig = cloud("db1", volumes=[{"name": f"v{size}", "size_gb": size} for size in sorted(sizes)])
    result = rig.converge("vm_disk", name="db1", disks=[{"source": f"v{size}"} for size in sizes])
    held = result["vms"]["db1"]["disks"][1:]
    assert [each["size_bytes"] // GIB for each in held] == sizes
    assert [each["guest"]["linux_path"] for each in held] == [
        f"/dev/disk/by-id/virtio-{rig.console.volume(f'v{size}').id[:20]}" for size in sizes
    ]


def test_the_pci_address_outranks_the_attach_time(cloud):
    rig = cloud("db1", volumes=[*attached("ab"), {"name": "c"}])
    rig.console.job("ecs", rig.console.detach("db1", "a"))
    rig.console.job("ecs", rig.console.attach("db1", "c"))
    assert listed_order(rig, rig.unchanged("disk_order", name="db1", order=["c", "b"])) == ["c", "b"]


@pytest.mark.parametrize("scsi", [False, True])
def test_a_volume_is_not_appended_into_a_gap(cloud, scsi):
    rig = cloud("db1", volumes=[*attached("axb", scsi=scsi), {"name": "c", "scsi": scsi}])
    rig.console.job("ecs", rig.console.detach("db1", "x"))
    rig.unchanged("disk_order", name="db1", order=["a", "b"])
    assert "allow_power_off" in rig.refused("disk_order", name="db1", order=["a", "b", "c"])
    result = rig.converge("disk_order", name="db1", order=["a", "b", "c"], allow_power_off=True)
    assert [action for action, _vm, _target in actions(result)] == ["detach", "attach", "attach"]
    assert rig.console.guest_order("db1") == ["a", "b", "c"]


def test_unlisted_volumes_stay_and_both_buses_share_one_order(cloud):
    rig = cloud("db1", volumes=[*attached("au"), *attached("s", scsi=True), *attached("b")])
    unlisted = rig.console.server("db1").attachment(rig.console.volume("u").id)
    for order in itertools.permutations("asb"):
        result = rig.converge("disk_order", name="db1", order=list(order), allow_power_off=True)
        assert tuple(name for name in listed_order(rig, result) if name != "u") == order
    assert rig.console.server("db1").attachment(rig.console.volume("u").id) is unlisted


def test_scsi_volumes_go_on_past_the_last_letter(cloud):
    names = [f"v{number:02}" for number in range(28)]
    rig = cloud("db1", volumes=[*attached(names[:-1], scsi=True), {"name": names[-1], "scsi": True}])
    result = rig.converge("disk_order", name="db1", order=names)
    assert (len(result["changes"]), listed_order(rig, result)) == (1, names)
    assert result["vms"]["db1"]["disks"][1]["guest"]["linux_path"].startswith("/dev/disk/by-id/scsi-3688860300")


def test_a_24th_vbd_volume_is_refused_with_the_way_out(cloud):
    entries = [{"name": f"d{number}", "size": "10GB"} for number in range(24)]
    assert "bus: scsi" in cloud("db1").refused("vm_disk", name="db1", disks=entries)


def test_a_name_in_the_order_is_not_confused_with_other_peoples_volumes(cloud):
    rig = cloud("db1", volumes=[{"name": "data"}, {"name": "data"}])
    rig.run("vm_disk", name="db1", disks=[{"name": name, "size": "10GB"} for name in ("log", "data")])
    result = rig.converge("disk_order", name="db1", order=["data", "log"], allow_power_off=True)
    assert list(disks(result, "db1")) == ["boot", "data", "log"]


def test_a_record_of_several_pieces_brings_back_every_volume(cloud):
    names = [f"v{number}" for number in range(23)]
    rig = cloud("db1", volumes=attached(names, delete_on_termination=True))
    rig.wire.cut_from_write = 24  # the record, and every detach
    rig.attempt("disk_order", name="db1", order=names[::-1], allow_power_off=True, timeout=1)
    rig.service.settle()
    rig.wire.reset()
    server = rig.console.server("db1")
    assert len(server.metadata) > 3 and rig.console.guest_order("db1") == []
    result = rig.run("vm", name="db1")
    assert (listed_order(rig, result), server.metadata) == (names[::-1], {})
    assert all(each.delete_on_termination for each in server.attachments)
