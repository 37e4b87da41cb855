"""No default and no creation-only option may plan a change to a VM that exists, whatever options are added later."""

import importlib
import re
from copy import deepcopy

import pytest
import yaml
from ansible_collections.spindle.virt.plugins.module_utils._tasks import ovf_deploy, vm
from faults.backstage import PLUGINS, quick_lab
from faults.scenarios import appliance, disk, make
from support.platforms import PROVIDERS, platform
from support.rig import ROOT
from support.vsphere import lun

# These say how to work, or whether the thing is there; none is a setting of a VM. Any other default could
# undo what somebody set, so it must be applied where a new thing is made, and not in the argument spec.
MAY_HAVE_A_DEFAULT = {
    *("provider", "validate_certs", "timeout", "shutdown_timeout", "stall_timeout", "wait_for_ip_address"),
    *("allow_power_off", "allow_cluster_outage", "force", "enable_hidden_properties", "update_password"),
    *("state", "disks.state", "disks.destroy", "luns.state", "luns.destroy", "read_partitions", "multipathing"),
}
SAMPLES = {"bool": [True, False], "int": [7], "list": [["another"]], "dict": [{"another": "value"}]}
NAMES = ["plain", "tuned"]


def specs():
    """Every module that talks to a provider."""
    names = (path.stem for path in sorted((ROOT / "plugins/modules").glob("[a-z]*.py")))
    tasks = (name for name in names if (ROOT / f"plugins/module_utils/_tasks/{name}.py").exists())
    return {name: importlib.import_module(f"{PLUGINS}._tasks.{name}").TASK.spec for name in tasks}


def walk(spec, prefix=""):
    """An argument spec, or the options of a DOCUMENTATION."""
    for name, option in spec.items():
        yield prefix + name, option
        yield from walk(option.get("options") or option.get("suboptions") or {}, f"{prefix}{name}.")


def documented_as_creation_only(module):
    source = importlib.import_module(f"ansible_collections.spindle.virt.plugins.modules.{module}")
    documents = [yaml.safe_load(source.DOCUMENTATION)]
    for fragment in documents[0].get("extends_documentation_fragment", ()):
        file, _dot, part = fragment.removeprefix("spindle.virt.").partition(".")
        holder = importlib.import_module(f"ansible_collections.spindle.virt.plugins.doc_fragments.{file}")
        documents.append(yaml.safe_load(getattr(holder.ModuleDocFragment, part.upper() or "DOCUMENTATION")))
    options = (option for each in documents for option in walk(each.get("options") or {}))
    return {path for path, option in options if re.search("creation only", str(option["description"]), re.IGNORECASE)}


def creation_only(module):
    declared = {"vm": vm.CREATION, "ovf_deploy": [*ovf_deploy.CREATION, "src"]}.get(module, ())
    return {*declared, *documented_as_creation_only(module)}


@pytest.fixture(scope="module", params=PROVIDERS)
def estate(request):
    """A rig with a plain VM and one that differs in all it can; and for each module, the least that names them."""
    with quick_lab(request.param) as rig:
        make(rig, "plain", disks=[disk("data", auto_delete=False)])
        tuned = {"state": "started", "deletion_protection": True, **platform(rig.provider).resize}
        make(rig, "tuned", disks=[disk("data", "20GB", auto_delete=True)], **tuned)
        yield rig, _least_tasks(rig)


def _least_tasks(rig):
    both, data = {"vms": NAMES, "allow_power_off": True}, {"disks": [{"name": "data"}]}
    tasks = {"vm": both | data, "vm_disk": both | data, "disk_order": both | {"order": ["data"]}}
    tasks |= {"vm_anti_affinity": both | {"rule": "apart"}}
    rig.run("vm_anti_affinity", **tasks["vm_anti_affinity"])
    if rig.provider in ("vsphere", "vcd"):
        rig.run("ovf_deploy", **appliance(rig, rig.lab.site.directory), cpus=6, disks=[disk("data")], power_on=False)
        tasks["ovf_deploy"] = {"name": "gw", **data}
        tasks["vm"] |= {"networks": [{"name": "net1" if rig.provider == "vcd" else "VM Network"}]}
    if rig.provider == "vsphere":
        entry = {"lun": lun(1), "compatibility_mode": "virtual", "mode": "independent_persistent"}
        rig.run("vm_rdm", name="plain", luns=[entry], controllers=[{"name": "scsi1", "type": "lsilogicsas"}])
        rig.run("host_lun", cluster="cluster1", luns=[lun(1)], perennially_reserved=True)
        tasks["vm_rdm"] = {"name": "plain", "luns": [{"lun": lun(1)}], "controllers": [{"name": "scsi1"}]}
        tasks["host_lun"] = {"cluster": "cluster1", "luns": [lun(1), lun(2)]}
    return tasks


@pytest.fixture
def existing(estate, monkeypatch):
    rig, tasks = estate
    for name, value in rig.lab.environment().items():
        monkeypatch.setenv(name, value)
    return rig, tasks


def stated(task, path, value):
    """The task with that option, at the top or in each entry of a list."""
    task, (outer, _dot, inner) = deepcopy(task), path.partition(".")
    for holder in task.get(outer, ()) if inner else [task]:
        holder[inner or outer] = value
    return task


def offences(rig, module, task, paths):
    """{option: what is planned}, under "defaults" for the task as it is. A refusal would stop a playbook, too."""
    variants, options = {"defaults": task}, dict(walk(specs()[module]))
    for path in sorted(paths):
        values = options[path].get("choices") or SAMPLES.get(options[path]["type"], ["another"])
        variants |= {f"{path}={value}": stated(task, path, value) for value in values}
    results = {name: rig.attempt(module, check=True, **variant) for name, variant in variants.items()}
    return {name: found for name, result in results.items() if (found := result.get("msg") or result["changes"])}


def unreviewed_defaults():
    options = (option for spec in specs().values() for option in walk(spec))
    return {path for path, option in options if option.get("default") is not None} - MAY_HAVE_A_DEFAULT


def test_no_setting_has_a_default():
    assert unreviewed_defaults() == set()


def test_no_default_and_no_creation_only_option_plans_a_change(existing):
    rig, tasks = existing
    if rig.provider == "vsphere":  # it has every module, so a new one that can write must be added above
        assert set(tasks) == {module for module, spec in specs().items() if "expected_plan_id" in spec}
    assert {"template", "user_data", "consolidate_disks", "disks.datastore"} <= creation_only("vm")
    found = {module: offences(rig, module, task, honoured(rig, module)) for module, task in tasks.items()}
    assert {module: each for module, each in found.items() if each} == {}


def honoured(rig, module):
    """Only vSphere has datastores; elsewhere an entry that names one is refused, new or not."""
    return {path for path in creation_only(module) if rig.provider == "vsphere" or not path.endswith(".datastore")}


@pytest.mark.parametrize(("path", "default"), [("deletion_protection", False), ("disks.auto_delete", True)])
def test_a_default_that_is_added_later_is_caught(existing, monkeypatch, path, default):
    rig, tasks = existing
    monkeypatch.setitem(dict(walk(specs()["vm"]))[path], "default", default)
    assert unreviewed_defaults() == {path}
    assert list(offences(rig, "vm", tasks["vm"], ())) == ["defaults"]


def test_a_creation_only_option_that_is_added_later_and_acts_on_existing_vms_is_caught(existing, monkeypatch):
    rig, tasks = existing
    monkeypatch.setitem(vm.CREATION, "deletion_protection", vm.PER_VM["deletion_protection"])
    added = creation_only("vm") & {"deletion_protection"}
    assert set(offences(rig, "vm", tasks["vm"], added)) == {"deletion_protection=True", "deletion_protection=False"}
