"""The role clustered_vms without Ansible: the same look, steps and modules, in this process."""

import yaml
from ansible_collections.spindle.virt.plugins.module_utils._cluster.declaration import declared
from ansible_collections.spindle.virt.plugins.module_utils._cluster.layout import Layout
from ansible_collections.spindle.virt.plugins.module_utils._cluster.outcome import outcome
from ansible_collections.spindle.virt.plugins.module_utils._cluster.steps import steps

from .rig import ROOT


def unprefixed(variables):
    return {name.removeprefix("clustered_vms_"): value for name, value in variables.items()}


def prefixed(declaration):
    return {f"clustered_vms_{name}": value for name, value in declaration.items()}


DEMO = unprefixed(yaml.safe_load((ROOT / "playbooks/vars/demo.yml").read_text()))


def attempt(rig, declaration, check=False, approved=False):
    """The role's result, or that of the step that failed. With `approved`, each step is held to its plan."""
    look = rig.attempt("cluster_layout", declaration=declaration)
    if look.get("failed"):
        return look
    chain = steps(declared(declaration), Layout(**look["layout"]))
    planned = []
    for step in chain:
        foreseen = planned[-1]["foreseen"] if planned else {}
        planned.append(rig.attempt(step["module"], check=True, foreseen=foreseen, **step["arguments"]))
        if planned[-1].get("failed"):
            return planned[-1]
    if check or not outcome(planned)["changed"]:
        return outcome(planned)
    applied = []
    for step, plan in zip(chain, planned, strict=True):
        expected = plan["plan_id"] if approved else None
        applied.append(rig.attempt(step["module"], expected_plan_id=expected, **step["arguments"]))
        if applied[-1].get("failed"):
            return applied[-1]
    return outcome(applied)


def run(rig, declaration, **options):
    result = attempt(rig, declaration, **options)
    assert not result.get("failed"), result["msg"]
    return result


def converge(rig, declaration):
    """Run it, and show that each step did just what was planned and that a second run does nothing."""
    result = run(rig, declaration, approved=True)
    unchanged(rig, declaration)
    return result


def unchanged(rig, declaration):
    with rig.no_writes():
        result = run(rig, declaration)
    assert result["changes"] == []
    return result


def refused(rig, declaration):
    with rig.no_writes():
        result = attempt(rig, declaration)
    assert result.get("failed"), result
    return result["msg"]


def shared(result):
    """{disk: slot}, having shown that every node is running and has the same disks in the same slots."""
    views = [
        {d["name"] or d["lun"] or d["source"]: (d["slot"], d["source"]) for d in vm["disks"] if d["sharing"] != "none"}
        for vm in result["vms"].values()
    ]
    assert {vm["power_state"] for vm in result["vms"].values()} == {"running"}
    assert all(view == views[0] for view in views)
    return {name: slot for name, (slot, _source) in views[0].items()}


def stopped(result):
    return [each["vm"] for each in result["changes"] if each["action"] == "power_off"]
