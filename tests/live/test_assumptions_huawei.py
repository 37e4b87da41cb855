"""The assumptions of docs/huawei.md that the contract suite does not reach."""

from ansible_collections.spindle.virt.plugins.module_utils._huawei.client import Client
from support.rig import disks


def volumes(names):
    return [{"name": name, "size": "10GB"} for name in names]


def test_an_attachment_takes_the_lowest_free_place(rig):
    rig.make("db1", disks=volumes("abc"))
    rig.run("vm_disk", name="db1", disks=[{"name": "b", "state": "absent"}])
    assert list(disks(rig.run("vm_disk", name="db1", disks=volumes("d")), "db1")) == ["boot", "a", "d", "c"]
    assert list(disks(rig.converge("disk_order", name="db1", order=["a", "c", "d"]), "db1")) == ["boot", "a", "c", "d"]


def test_a_volume_is_listed_while_it_is_being_created(rig, monkeypatch):
    rig.make("db1")
    send, listed = Client.send, []

    def send_and_look(client, call):
        reply = send(client, call)
        if call.what.startswith("create volume"):
            listed.extend(each["name"] for each in client.pages("evs", "/v2/{project}/cloudvolumes/detail", "volumes"))
        return reply

    monkeypatch.setattr(Client, "send", send_and_look)
    rig.run("vm_disk", name="db1", disks=volumes("a"))
    assert listed.count(f"{rig.territory.prefix}db1-a") == 1


def test_a_server_holds_the_record_of_a_long_reorder(rig):
    names = [f"d{number}" for number in range(20)]
    rig.make("db1", disks=volumes(names))
    assert list(disks(rig.converge("disk_order", name="db1", order=names[::-1]), "db1")) == ["boot", *names[::-1]]


def test_a_soft_stop_does_not_cut_the_power(rig, setting):
    rig.make("stubborn", template=setting("stubborn_template"), state="started")
    assert rig.attempt("vm", name="stubborn", state="stopped", shutdown_timeout=900).get("failed")
    assert rig.run("vm_disk_info", name="stubborn")["vms"]["stubborn"]["power_state"] == "running"
