"""The roles and playbooks, through ansible-playbook."""

import json
import os
import re

import pytest
from support.cluster import DEMO, prefixed, run, unchanged
from support.rig import ROOT, playbook
from support.vsphere import lun

DEMO_PLAYBOOK = [{"import_playbook": "spindle.virt.demo"}]
CLUSTER_PLAYBOOK = [{"import_playbook": "spindle.virt.cluster"}]
DEMO_VARIABLES = ("-e", f"@{ROOT / 'playbooks/vars/demo.yml'}")
LAB = "spindle.virt.lab"


def play(*tasks, **keywords):
    return [{"hosts": "localhost", "gather_facts": False, **keywords, "tasks": list(tasks)}]


def role(name, variables, **keywords):
    return {"import_role": {"name": name}, "vars": variables, **keywords}


def passed_on(done):
    """What set_stats gave to later jobs."""
    return json.loads(re.search(r"RUN: (\{.*\})", done.stdout)[1])


def test_the_demo_builds_in_its_own_lab_whatever_the_shell_points_at(vsphere, tmp_path):
    elsewhere = {"VMWARE_PROXY_HOST": "127.0.0.1", "VMWARE_PROXY_PORT": os.environ["VMWARE_PORT"]}
    done = playbook(tmp_path, DEMO_PLAYBOOK, environment={"TMPDIR": str(tmp_path), **elsewhere})

    assert done.returncode == 0, done.stdout
    rows = re.findall(r"(sql\d) +running +\w+ +(scsi\d:\d) +(naa\.(\w+)) +\4", done.stdout)
    assert [row[:3] for row in rows] == [(vm, f"scsi{n}:0", lun(n)) for vm in ("sql1", "sql2") for n in (1, 2, 3)]
    assert "Second run: changed=0" in done.stdout
    assert vsphere.wire.log == []
    assert [*tmp_path.glob("spindle-demo-*"), *tmp_path.glob("spindle-lab-*")] == []


def test_the_demo_stops_its_lab_after_a_failure(tmp_path):
    done = playbook(tmp_path, DEMO_PLAYBOOK, "-e", "clustered_vms_template=dos", environment={"TMPDIR": str(tmp_path)})

    assert done.returncode != 0
    assert "There is no template 'dos'" in done.stdout
    assert [*tmp_path.glob("spindle-demo-*"), *tmp_path.glob("spindle-lab-*")] == []


def test_a_plan_is_checked_approved_and_applied(vsphere, tmp_path):
    def cluster(*arguments):
        stats = {"ANSIBLE_SHOW_CUSTOM_STATS": "1"}
        return playbook(tmp_path, CLUSTER_PLAYBOOK, *DEMO_VARIABLES, *arguments, environment=stats)

    with vsphere.no_writes():
        checked = cluster("--check", "--diff")
        assert checked.returncode == 0, checked.stdout
        plan = passed_on(checked)
        approval = ("-e", json.dumps({"clustered_vms_expected_plan_id": f" {plan['cluster_plan_id'].upper()}"}))
        other = cluster(*approval, "-e", json.dumps({"clustered_vms_shared_luns": [lun(1), lun(2), lun(4)]}))
    assert re.search(r"^\+ +sql2 +attach +data2 .*scsi3:0", checked.stdout, re.MULTILINE)
    assert other.returncode != 0
    assert f"not the approved {plan['cluster_plan_id']}" in other.stdout

    applied = cluster(*approval, "--diff")
    assert applied.returncode == 0, applied.stdout
    result = passed_on(applied)["cluster_result"]
    assert (result["changes"], result["plan_id"]) == (plan["cluster_result"]["changes"], plan["cluster_plan_id"])
    assert len(re.findall(r"^\+ +sql2 +attach +data2", applied.stdout, re.MULTILINE)) == 1
    unchanged(vsphere, DEMO)


def test_the_role_takes_module_defaults_and_the_check_mode_keyword_and_keeps_secrets(vsphere, tmp_path):
    login = {option: os.environ[f"VMWARE_{name}"] for option, name in (("hostname", "HOST"), ("username", "USER"))}
    nodes = ["a", {"name": "b", "user_data": "{{ lookup('env', 'CANARY') }}"}]
    variables = prefixed(DEMO | {"nodes": nodes, "template": "linux"})
    foreseen = {"assert": {"that": "clustered_vms_result.changed and clustered_vms_result.vms.b.id is none"}}
    plays = play(
        role("spindle.virt.clustered_vms", variables, check_mode=True),
        foreseen,
        role("spindle.virt.clustered_vms", variables),
        module_defaults={"group/spindle.virt.all": login},
    )
    done = playbook(tmp_path, plays, "-vvv", environment={"VMWARE_HOST": "", "VMWARE_USER": "", "CANARY": "canary-7"})

    assert done.returncode == 0, done.stdout[-4000:]
    assert "canary-7" not in done.stdout
    assert "guestinfo.userdata" in vsphere.service.snapshot()["vms"]["/dc1/vm/b"]["advanced_settings"]


def test_after_a_failed_step_the_result_says_what_was_done(vsphere, tmp_path):
    run(vsphere, DEMO | {"state": "present"})
    vsphere.service.deny("VirtualMachine.Interact.PowerOn")
    grown = prefixed(DEMO | {"shared_luns": [lun(4)]})
    report = {"debug": {"msg": "did {{ clustered_vms_result.changes | map(attribute='action') | join(' ') }}"}}
    done = playbook(tmp_path, play({"block": [role("spindle.virt.clustered_vms", grown)], "always": [report]}))

    assert done.returncode != 0
    assert "did create attach" in done.stdout
    assert "power_on" not in re.search("did .*", done.stdout)[0]


@pytest.mark.parametrize(
    ("estate", "message"), [("vsphere: {hots: []}", "unknown key hots"), ("vsphere: [", "cannot read estate.yml")]
)
def test_a_mistake_in_an_estate_file_is_named(tmp_path, estate, message):
    (tmp_path / "estate.yml").write_text(estate)
    done = playbook(tmp_path, play(role(LAB, {"lab_estate": "estate.yml", "lab_directory": str(tmp_path / "lab")})))

    assert done.returncode != 0
    assert message in done.stdout
