"""The execution environment, and the playbook that sets AWX up."""

import json
import shutil

from awx.controller import DEFINITIONS, TEMPLATES, definitions
from release.awx_api import awx_api
from release.installing import Machine
from support.environments import environment
from support.rig import ROOT


def test_ansible_builder_makes_a_context_and_finds_our_libraries(tmp_path, tarball):
    """Building the image itself needs a container engine and a registry."""
    machine = Machine(tmp_path, environment("ansible-builder", "ansible-builder", "ansible-core"))
    shutil.copy(DEFINITIONS / "execution-environment.yml", tmp_path)
    shutil.copy(tarball, tmp_path / "spindle-virt.tar.gz")
    machine.run("ansible-builder", "create", "--output-filename", "Containerfile")
    assert "ansible-galaxy collection install" in (tmp_path / "context/Containerfile").read_text()
    # The next two steps are those of the Containerfile, in the directory that it copies.
    builder = Machine(tmp_path / "context/_build", machine.bin)
    builder.run(
        "ansible-galaxy", "collection", "install", "--offline", "-r", "requirements.yml", "-p", tmp_path / "image"
    )
    found = builder.run("python", "scripts/introspect.py", "introspect", tmp_path / "image")
    assert all(name in found for name in ("pyvmomi", "requests", "defusedxml", "google-auth", "pyvcloud==")), found


def test_the_set_up_playbook_creates_what_the_definitions_say(tmp_path):
    """The modules are awx.awx's own, from PyPI's `ansible` package."""
    machine = Machine(tmp_path, environment("awx-modules", "ansible"))
    names = {"organization": "ops", "project": "storage", "inventory": "fleet", "execution_environment": "spindle"}
    stated = {f"spindle_awx_{key}": name for key, name in names.items()}
    stated |= {"spindle_awx_credentials": ["vcenter"], "spindle_awx_slices": 4}
    with awx_api() as (store, login):
        organization = store.add("organizations", name="ops")["id"]
        existing = {"projects": "storage", "inventories": "fleet", "execution_environments": "spindle"}
        for kind, name in (existing | {"credentials": "vcenter"}).items():
            store.add(kind, name=name, organization=organization)
        machine.run("ansible-playbook", DEFINITIONS / "install.yml", "-e", json.dumps(stated), variables=login)

    for kind in definitions("credential_types"):
        assert store.find("credential_types", name=kind["name"])[0].items() >= kind.items()
    for template in TEMPLATES.values():
        (made,) = store.find("job_templates", name=template["name"])
        assert (ROOT / made["playbook"]).is_file() and made["job_slice_count"] == (4 if "per_host" in template else 1)
        assert store.below.get((made["id"], "survey_spec"), {"spec": []})["spec"] == template["questions"]
        if "workflow" in template:
            assert made["ask_job_type_on_launch"] and made["ask_variables_on_launch"], "or AWX drops the nodes' prompts"
            assert_checks_approves_and_applies(store, template["workflow"], made["id"])


def assert_checks_approves_and_applies(store, name, template_id):
    (workflow,) = store.find("workflow_job_templates", name=name)
    check, approve, apply = store.find("workflow_job_template_nodes", workflow_job_template=str(workflow["id"]))
    assert [store.below[node["id"], "success_nodes"] for node in (check, approve)] == [[approve["id"]], [apply["id"]]]
    assert (check["unified_job_template"], check["job_type"]) == (template_id, "check")
    assert store.objects[approve["unified_job_template"] - 1]["type"] == "workflow_approval"
    assert (apply["unified_job_template"], apply["extra_data"]) == (template_id, {"approval_required": True})
