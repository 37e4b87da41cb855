"""Huawei's official SDK, unchanged, reads back what our modules made."""

import json
import subprocess
from pathlib import Path

from spindle_lab.huawei.state import PROJECT_ID
from support.environments import environment
from support.rig import GIB, disks

PACKAGES = [f"huaweicloudsdk{name}==3.1.219" for name in ("core", "ecs", "evs", "ims", "vpc")]


def read_with_sdk(rig, home):
    """Importing the SDK writes to the home directory."""
    variables = {**rig.service.environment(), "HW_PROJECT_ID": PROJECT_ID, "HOME": str(home)}
    command = [environment("huawei-sdk", *PACKAGES) / "python", Path(__file__).with_name("huawei_sdk_reader.py")]
    return json.loads(subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout)


def test_the_sdk_reads_the_cluster_that_our_modules_made(start_lab, tmp_path):
    rig = start_lab("huawei", estate={"security_token": "temporary"})
    entries = [
        {"name": "data", "size": "20GB", "type": "GPSSD"},
        {"name": "log", "size": "10GB", "auto_delete": True},
        {"name": "quorum", "size": "10GB", "sharing": "reservations"},
    ]
    nodes = ["node1", "node2"]
    rig.run("vm", vms=nodes, template="linux", machine_type="s6.xlarge.2", server_group="apart", disks=entries)
    ours = rig.run("disk_order", vms=nodes, order=["log", "data"], allow_power_off=True)

    theirs = read_with_sdk(rig, tmp_path)

    for node in nodes:
        server, held = theirs["servers"][node], disks(ours, node)
        assert (server["id"], server["status"]) == (ours["vms"][node]["id"], "ACTIVE")
        assert (server["flavor"]["vcpus"], server["image"]["id"]) == ("4", theirs["images"][0]["id"])
        assert server["metadata"] == {"charging_mode": "0", "vpc_id": theirs["subnets"][0]["vpc_id"]}
        flags = {each["id"]: each["delete_on_termination"] for each in server["os_extended_volumesvolumes_attached"]}
        assert flags == {each["source"]: str(each["auto_delete"]).lower() for each in held.values()}
        virtio = [each for each in theirs["devices"][node]["volume_attachments"] if each["bus"] == "virtio"]
        by_address = [each["volume_id"] for each in sorted(virtio, key=lambda each: each["pci_address"])]
        assert by_address == [held[name]["source"] for name in ("boot", "log", "data")]
        data = theirs["volumes"][held["data"]["source"]]
        assert (data["name"], data["size"] * GIB, data["volume_type"]) == (f"{node}-data", 20 * GIB, "GPSSD")
        assert json.loads(data["metadata"]["spindle.virt"])["name"] == "data"
    quorum = disks(ours, "node1")["quorum"]
    shared = theirs["volumes"][quorum["source"]]
    assert (shared["multiattach"], shared["metadata"]["hw:passthrough"]) == (True, "true")
    assert quorum["guest"]["linux_path"] == f"/dev/disk/by-id/scsi-3{shared['wwn']}"
    (group,) = theirs["groups"]
    assert set(group["members"]) == {each["server_id"] for each in shared["attachments"]} != set()
    assert (theirs["missing"], theirs["wrong_key"]) == ([404, "Ecs.0114"], [401, "APIGW.0301"])
