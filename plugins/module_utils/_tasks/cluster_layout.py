"""The module `cluster_layout`."""

from collections.abc import Callable

from .._cluster import vsphere
from .._cluster.declaration import Declaration, declared
from .._cluster.layout import Layout
from .._cluster.refusals import check_departures
from .._cluster.survey import Survey, surveyed
from .arguments import secrets_in
from .connection import CONNECTION, connected, read_environment, require_provider
from .task import Run, Task
from .vm import PER_VM


def _born_in_the_group(layout: Layout, cluster: Declaration, survey: Survey) -> None:
    """A Huawei Cloud server is born running, and would have to stop to join."""
    for node in layout.nodes:
        node["server_group"] = layout.rule


_PARTICULARS: dict[str, Callable[[Layout, Declaration, Survey], None]] = {
    "vsphere": vsphere.lay_out,
    "huawei": _born_in_the_group,
}


def _work(run: Run) -> None:
    read_environment(run)
    variables = run.options["declaration"]
    for stated in (variables.get("node_defaults"), {"vms": variables.get("nodes")}):
        run.secrets.update(secrets_in(stated, PER_VM))
    cluster = declared(variables)
    if cluster.luns or cluster.controllers:
        what = "clustered_vms_shared_luns" if cluster.luns else "clustered_vms_controllers"
        require_provider(run, what, ("vsphere",), "List only disks, in clustered_vms_shared_disks.")
    with connected(run) as provider:
        survey = surveyed(provider, cluster, run.options)
    check_departures(cluster, survey)
    layout = Layout(
        nodes=[{} for _node in cluster.staying],
        shared=[{} for _entry in cluster.shared],
        leaving=[vm.key for vm in survey.leaving],
        rule=survey.rule,
        rule_exists=survey.group is not None,
        rule_has_outsiders=bool(survey.group and survey.group.outsiders),
        rule_lists_vms=not provider.rules.joins_groups_one_by_one,
        luns_in_use=[],
        luns_given_up=[],
    )
    if particulars := _PARTICULARS.get(run.options["provider"]):
        particulars(layout, cluster, survey)
    _warn_of_lost_names(run, cluster, survey)
    run.result.update(layout=vars(layout), check_mode=run.check_mode)


def _warn_of_lost_names(run: Run, cluster: Declaration, survey: Survey) -> None:
    doomed = cluster.taking_down and cluster.options["destroy_shared"]
    if doomed and not survey.leaving and not all(each.source for each in cluster.shared):
        run.warnings.append(
            "No node exists, so only shared disks with a 'source' and LUNs with a 'mapping_file' can be destroyed."
        )


TASK = Task({**CONNECTION, "declaration": {"type": "dict", "required": True}}, _work)
