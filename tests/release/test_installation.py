"""What a new user does first."""

import importlib
import json
import tarfile

import pytest
import yaml
from ovf.packages import files_of, fixture, write_ova
from release.installing import Machine, interpreters
from spindle_lab.lab import running
from support.environments import environment
from support.platforms import PROVIDERS, platform
from support.rig import ROOT
from support.vsphere import lun

SHIPPED = {"docs", "extensions", "meta", "playbooks", "plugins", "roles", "requirements.txt"}
DESCRIPTIONS = {"FILES.json", "MANIFEST.json", "LICENSE", "README.md", "CHANGELOG.md"}


def packages(provider):
    module = f"ansible_collections.spindle.virt.plugins.module_utils._{provider}.options"
    return importlib.import_module(module).PACKAGES


def with_only(provider):
    return environment(f"only-{provider}", "ansible-core", *packages(provider).split())


def with_newest_core_only():
    """Each release of ansible-core has its own way to find the files that a module needs."""
    return environment("no-provider", "ansible-core", python=max(interpreters().items())[1])


def test_the_tarball_holds_the_product_and_nothing_else(tarball):
    with tarfile.open(tarball) as archive:
        members = archive.getmembers()
    assert {each.name.partition("/")[0] for each in members} == SHIPPED | DESCRIPTIONS
    assert [each.name for each in members if each.issym() or "__pycache__" in each.name] == []
    assert tarball.stat().st_size < 2_000_000, "Galaxy's default limit"


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_the_demo_runs_from_an_installed_collection(tmp_path, tarball, repository, source):
    machine = Machine(tmp_path, with_only("vsphere"))
    machine.install(tarball if source == "tarball" else f"git+file://{repository}")
    output = machine.run("ansible-playbook", "-vv", "spindle.virt.demo")
    assert all(lun(number) in output for number in (1, 2, 3)) and "Second run: changed=0" in output
    assert str(machine.collection) in output
    assert f"{ROOT}/roles" not in output and f"{ROOT}/.dev" not in output


def test_the_requirements_are_enough_for_an_appliance_in_the_users_directory(tmp_path, tarball, vsphere):
    lines = [line.partition("#")[0].strip() for line in (ROOT / "requirements.txt").read_text().splitlines()]
    machine = Machine(tmp_path, environment("all-providers", "ansible-core", *filter(None, lines))).install(tarball)
    write_ova(tmp_path, files_of(fixture("appliance")))
    stated = {
        "appliance_name": "gateway1",
        "appliance_src": "package.ova",
        "appliance_networks": {"Management": "VM Network"},
        "appliance_properties": {"guestinfo.root": "long enough"},
        "appliance_options": {"datastore": "vmfs1", "cpus": 6},
    }
    arguments = ("spindle.virt.appliance", "-e", json.dumps(stated))
    assert "changed=1" in machine.run("ansible-playbook", *arguments, variables=vsphere.lab.environment())
    assert "changed=0" in machine.run("ansible-playbook", *arguments, variables=vsphere.lab.environment())
    assert vsphere.run("vm_disk_info", name="gateway1")["vms"]["gateway1"]["cpus"] == 6


@pytest.mark.parametrize("mode", ["in process", "ordinary module"])
@pytest.mark.parametrize("installed", PROVIDERS)
def test_one_providers_libraries_are_enough_and_the_others_say_what_to_install(tmp_path, tarball, installed, mode):
    libraries = with_only(installed)
    controller = libraries if mode == "in process" else with_newest_core_only()
    wishes = [{"provider": each, "name": "db1", **platform(each).vm} for each in PROVIDERS]
    tasks = [{"spindle.virt.vm": wish, "register": wish["provider"], "ignore_errors": True} for wish in wishes]
    tasks += [
        {"spindle.virt.ovf_info": {"src": "package.ova"}, "register": "ovf", "ignore_errors": True},
        {"copy": {"content": f"{{{{ [{', '.join(PROVIDERS)}, ovf] | to_json }}}}", "dest": "results.json"}},
    ]
    variables = {"ansible_python_interpreter": str(libraries / "python")}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
    with running() as lab:
        machine = Machine(tmp_path, controller).install(tarball)
        output = machine.run("ansible-playbook", "-vvv", "play.yml", variables=lab.environment())
    assert ("AnsiballZ_vm.py" in output) == (mode == "ordinary module")
    *results, package = json.loads((tmp_path / "results.json").read_text())
    assert "pip install defusedxml" in package["msg"]
    for provider, result in zip(PROVIDERS, results, strict=True):
        if set(packages(provider).split()) <= set(packages(installed).split()):
            assert not result["failed"] and result["vms"]["db1"]["id"], result
        else:
            assert result["msg"].endswith(f"{libraries}/python -m pip install {packages(provider)}")
