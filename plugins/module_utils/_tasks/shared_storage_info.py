"""The module `shared_storage_info`."""

from .._audit.clusters import find_clusters
from .._audit.report import audited
from .._cluster.profiles import PROFILES
from .._model.errors import listing
from .connection import CONNECTION
from .host_scope import SCOPE, read_scope, stated_vms, vsphere_inventory, warn_of_offline
from .task import Run, Task


def _work(run: Run) -> None:
    with vsphere_inventory(run, "shared_storage_info") as inventory:
        from .._vsphere.survey_scope import Scopes
        from .._vsphere.survey_sharing import SharingSurvey

        reader, wishes = SharingSurvey(inventory), stated_vms(run.options)
        if wishes is None:
            survey = reader.of_hosts(read_scope(run, inventory, {}).hosts)
        else:
            survey = reader.of_vms(Scopes(inventory).hosts_by_vm(wishes, {}))
    warn_of_offline(run, reader.offline)
    if reader.unreadable:
        run.warnings.append(f"The disks of {listing(reader.unreadable)} cannot be read, and were not audited.")
    clusters = [audited(each) for each in find_clusters(survey, PROFILES.get(run.options["profile"]))]
    findings = [each for cluster in clusters for each in cluster["findings"]]
    run.result.update(changes=[], clusters=clusters, findings=findings, gaps=list(run.warnings))


TASK = Task({**CONNECTION, **SCOPE, "profile": {"type": "str", "choices": list(PROFILES)}}, _work)
