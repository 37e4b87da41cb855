"""Starts jobs as AWX 24 does, after its awx/main/tasks/jobs.py and models/workflow.py, but with no container."""

import io
import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import ansible_runner
import yaml
from ansible.release import __version__ as core_version
from packaging.version import Version
from support.rig import BIN, ROOT

DEFINITIONS = ROOT / "extensions/awx"
SILENT_SECONDS = 120  # well within a test's own limit, which would lose the job's output
# What docs/awx.md tells the users of these versions to set.
OLD_CORE = {"ANSIBLE_WORKER_SHUTDOWN_POLL_COUNT": "50"} if Version(core_version) < Version("2.19.4") else {}


def definitions(name):
    return yaml.safe_load((DEFINITIONS / f"{name}.yml").read_text())


TEMPLATES = {each["playbook"].removesuffix(".yml"): each for each in definitions("job_templates")}
NODES = {each["identifier"]: each for each in definitions("workflow")["spindle_awx_nodes"]}


class _Untrusted(yaml.SafeDumper):
    """AWX marks every string of a launch, so that none is taken for a template."""

    def represent_str(self, value):
        return self.represent_scalar("!unsafe", value)


_Untrusted.add_representer(str, _Untrusted.represent_str)


@dataclass
class Job:
    status: str
    events: list

    @property
    def output(self):
        return "\n".join(each.get("stdout", "") for each in self.events)

    @property
    def artifacts(self):
        stats = [each["event_data"] for each in self.events if each["event"] == "playbook_on_stats"]
        return stats[0].get("artifact_data", {}) if stats else {}


def answered(template, answers):
    """A survey's variables: an optional question that is left out sets none."""
    questions = {each["variable"]: each for each in template["questions"]}
    values = {name: each["default"] for name, each in questions.items() if "default" in each} | answers
    assert {name for name, each in questions.items() if each["required"]} <= values.keys() <= questions.keys()
    for name, value in values.items():
        assert isinstance(value, str) and value in questions[name].get("choices", [value])
    return values


class Controller:
    def __init__(self, directory):
        self.directory = directory
        self.credentials = []  # each takes the private data directory, and gives variables
        self.hosts = {}
        self._ids = itertools.count(101)

    def launch(self, name, answers=None, variables=None, job_type="run", job_slice=(1, 1)):
        job_id, template = next(self._ids), TEMPLATES[name]
        private = self.directory / f"awx_{job_id}"
        shutil.copytree(DEFINITIONS / "playbooks", private / "project")
        (private / "env").mkdir()
        stated = answered(template, answers or {}) | (variables or {}) | _meta_variables(job_id, template)
        (private / "env/extravars").write_text(yaml.dump(stated, Dumper=_Untrusted))
        (private / "env/cmdline").write_text(f"{'--check ' if job_type == 'check' else ''}-u root --diff")
        (private / "env/settings").write_text(yaml.safe_dump({"idle_timeout": SILENT_SECONDS}))
        self._write_inventory(private, *job_slice)
        environment = _job_environment(job_id, private)
        for credential in self.credentials:
            environment |= credential(private)
        job = _through_the_mesh(private, playbook=template["playbook"], envvars=environment, ident=job_id)
        assert job.status != "timeout", f"The job hung after:\n{job.output}"
        return job

    def workflow(self, name, answers, variables=None, at_approval=lambda check: None):
        """The jobs by node. Each gets the artifacts of those before it, and only success leads on."""
        jobs, artifacts, node = {}, {}, NODES["check"]
        while node:
            if node["unified_job_template"]["type"] == "workflow_approval":
                at_approval(jobs["check"])
            else:
                stated = node.get("extra_data", {}) | artifacts | (variables or {})
                job = jobs[node["identifier"]] = self.launch(name, answers, stated, node["job_type"])
                if job.status != "successful":
                    break
                artifacts |= job.artifacts
            following = node.get("related", {}).get("success_nodes")
            node = following and NODES[following[0]["identifier"]]
        return jobs

    def _write_inventory(self, private, slice_number, slice_count):
        names = sorted(self.hosts)[slice_number - 1 :: slice_count]
        data = {"all": {"hosts": names}, "_meta": {"hostvars": {name: self.hosts[name] for name in names}}}
        script = private / "inventory/hosts"
        script.parent.mkdir()
        script.write_text(f"#! /usr/bin/env python3\nprint({json.dumps(data)!r})\n")
        script.chmod(0o700)


def _meta_variables(job_id, template):
    values = {"job_id": job_id, "job_launch_type": "manual", "job_template_name": template["name"], "user_id": 1}
    return {f"{prefix}_{name}": value for prefix in ("awx", "tower") for name, value in values.items()}


def _job_environment(job_id, private):
    collections = f"{private}/requirements_collections:~/.ansible/collections:/usr/share/ansible/collections"
    return {
        "JOB_ID": str(job_id),
        "INVENTORY_ID": "1",
        "MAX_EVENT_RES": "700000",
        "AWX_PRIVATE_DATA_DIR": str(private),
        "ANSIBLE_RETRY_FILES_ENABLED": "False",
        "ANSIBLE_COLLECTIONS_PATH": collections,
        "ANSIBLE_COLLECTIONS_PATHS": collections,
        **OLD_CORE,
    }


def _through_the_mesh(private, **job):
    """Transmit on the controller, work on a node that has nothing but the stream, and process the answer."""
    stream = io.BytesIO()
    stream.name = "receptor"
    ansible_runner.run(streamer="transmit", _output=stream, private_data_dir=str(private), **job)
    # The node unpacks to the same path, as both ends of AWX see /runner.
    shutil.rmtree(private)
    private.mkdir()
    node = {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(private),
        "PWD": str(private),
        "LANG": "C.UTF-8",
    }
    worker = [BIN / "ansible-runner", "worker", "--private-data-dir", private]
    answer = io.BytesIO(subprocess.run(worker, input=stream.getvalue(), stdout=subprocess.PIPE, env=node).stdout)
    events = []
    processed = ansible_runner.run(
        streamer="process", _input=answer, private_data_dir=str(private), event_handler=events.append, quiet=True
    )
    return Job(processed.status, events)
