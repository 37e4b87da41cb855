"""Google's own client, unchanged, against the lab."""

import json
import os
import subprocess
from pathlib import Path

from support.environments import environment
from support.gce_console import BOTH_ZONES
from support.rig import disks


def test_googles_client_and_our_modules_read_each_others_work(start_lab):
    python = environment("google-compute", "google-cloud-compute") / "python"
    gce = start_lab("gce", estate={"page_size": 1})
    quorum = {"name": "quorum", "size": "10GB", "sharing": "reservations"}
    own = [
        {"name": "data", "size": "20GB", "auto_delete": True},
        {"name": "mirror", "size": "30GB", "replica_zones": BOTH_ZONES},
    ]
    vms = [{"name": "a", "disks": own, "deletion_protection": True}, {"name": "b", "state": "stopped"}]
    gce.run("vm", vms=vms, template="linux", machine_type="n4-standard-2", disks=[quorum])
    gce.run("vm_anti_affinity", rule="apart", vms=["a", "b"])

    variables = {**os.environ, "REQUESTS_CA_BUNDLE": os.environ["GCP_CA_PATH"]}
    script = Path(__file__).with_name("gce_official_client.py")
    seen = json.loads(subprocess.run([python, script], env=variables, stdout=subprocess.PIPE, check=True).stdout)

    a, b = seen["instances"]["a"], seen["instances"]["b"]
    assert (a["status"], a["deletion_protection"], b["status"]) == ("RUNNING", True, "TERMINATED")
    assert [(each["device_name"], each["disk_size_gb"], each["auto_delete"]) for each in a["disks"][1:]] == [
        ("quorum", "10", False),
        ("data", "20", True),
        ("mirror", "30", True),
    ]
    assert sorted(seen["disks"]) == ["a", "a-data", "a-quorum", "b"]
    shared = seen["disks"]["a-quorum"]
    assert (shared["access_mode"], sorted(shared["users"])) == ("READ_WRITE_MANY", [a["self_link"], b["self_link"]])
    assert sorted(url.rpartition("/")[2] for url in seen["regional_disks"]["a-mirror"]["replica_zones"]) == BOTH_ZONES
    assert a["resource_policies"] == b["resource_policies"] == [seen["policies"]["apart"]["self_link"]]
    assert disks(gce.run("vm_disk_info", name="a"), "a")["mirror"]["auto_delete"] is True
