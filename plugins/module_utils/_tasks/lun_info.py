"""The module `lun_info`."""

from .arguments import Spec, check_count
from .connection import CONNECTION
from .host_scope import LUNS_AT_MOST, SCOPE, lun_text, read_scope, vsphere_inventory
from .task import Run, Task

_OWN: Spec = {
    "luns": {"type": "list", "elements": "raw"},
    "state": {"type": "str", "choices": ["free", "mapped", "vmfs", "unusable"]},
    "read_partitions": {"type": "bool", "default": True},
    "multipathing": {"type": "bool", "default": False},
}


def _work(run: Run) -> None:
    options, ids = run.options, run.options["luns"]
    if ids is not None:
        check_count(ids, "luns", LUNS_AT_MOST)
        ids = [lun_text(entry, number) for number, entry in enumerate(ids, 1)]
    with vsphere_inventory(run, "lun_info") as inventory:
        from .._vsphere.survey_luns import survey_luns

        hosts = read_scope(run, inventory, {}).hosts
        luns = survey_luns(inventory, hosts, ids, options["read_partitions"], options["multipathing"])
    run.result["changes"] = []
    run.result["hosts"] = [host.name for host in hosts]
    run.result["luns"] = [lun for lun in luns if options["state"] in (None, lun["state"])]


TASK = Task({**CONNECTION, **SCOPE, **_OWN}, _work)
