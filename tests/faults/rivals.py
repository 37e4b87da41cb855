"""Two controllers run the same job. The file lock belongs to the process, so two runs in this one do not share it."""

import re

from faults.backstage import meanwhile, quick_lab
from faults.interruptions import ending, undisturbed
from faults.scenarios import SCENARIOS

JOBS = ("build_a_cluster", "reorder", "grow_a_shared_disk", "resize_node_by_node", "destroy_disks", "delete_a_vm")
RIVALLED = [(provider, name) for provider, name in SCENARIOS if name in (*JOBS, "build_a_cluster_on_luns")]
NAMESAKES = {"vcd": r"2 (VMs|rules) are called", "huawei": r"2 (servers|volumes|server groups)"}


def check_rivals(rig, attempt, results, contents, expected):
    """Either may fail, and one more run ends the job. Where names need not be unique, namesakes may stop that run."""
    rig.wire.reset()
    if not any(each.get("failed") for each in results):
        assert ending(rig, contents) == expected, "both runs said that they had succeeded"
    again = attempt()
    if rig.provider in NAMESAKES and again.get("failed"):
        assert re.search(NAMESAKES[rig.provider], again["msg"]), again["msg"]
        assert ending(rig, contents).disks_gone <= expected.disks_gone
    else:
        assert not again.get("failed"), again["msg"]
        assert ending(rig, contents) == expected, [each.get("msg") for each in results]
    assert rig.service.open_sessions() == 0


def is_overtaken(provider, name, number):
    """Between one run's read and its write, a rival does the whole job."""
    expected, _writes = undisturbed(provider, name)
    with quick_lab(provider) as rig:
        attempt = SCENARIOS[provider, name](rig)
        contents = rig.service.disk_contents()
        results = meanwhile(rig, number, attempt, writes_only=True)
        results.append(attempt())
        assert len(results) == 2
        check_rivals(rig, attempt, results, contents, expected)
