"""A canary of every kind goes through ansible-runner, as in AWX, and must be found nowhere afterwards."""

import base64
import json
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import ansible_runner
import pytest
import yaml
from ovf.packages import files_of, fixture, ova, web_server
from spindle_lab.lab import running
from support.platforms import PROVIDERS, platform
from support.rig import BIN, other_interpreter

OWN = ("user_data", "setting", "root", "token", "property", "url_password", "signature", "userinfo", "mistyped")
LOGINS = {
    "vsphere": {"password": "VMWARE_PASSWORD"},
    "vcd": {"vcd_password": "VCD_PASSWORD"},
    "huawei": {"access_key": "HW_ACCESS_KEY", "secret_key": "HW_SECRET_KEY", "security_token": "HW_SECURITY_TOKEN"},
}
ESTATE = {
    "huawei": {"security_token": "canary-huawei-token"},
    "vcd": {"api_token": "canary-vcd-token", "templates": [{"name": "linux", "properties": {"licence": ""}}]},
}


def secret(name):
    return f"{{{{ canaries.{name} }}}}"


def canaries(lab):
    variables = lab.environment()
    found = {name: f"canary-{name}-x7" for name in OWN} | {"vcd_api_token": ESTATE["vcd"]["api_token"]}
    found |= {option: variables[name] for login in LOGINS.values() for option, name in login.items()}
    wrong = (entry for provider in PROVIDERS for entry in platform(provider).wrong_login.items())
    found |= {f"wrong_{option}": value for option, value in wrong if "canary" in value}
    key_file = Path(variables["GCP_SERVICE_ACCOUNT_FILE"]).read_text()
    return found | {"service_account_contents": key_file}


def task(module, fails=False, check_mode=False, **arguments):
    outcome = {"ignore_errors": fails}
    return {f"spindle.virt.{module}": arguments, "check_mode": check_mode, "name": f"fails={fails}", **outcome}


def tasks_for(provider):
    login = {"provider": provider} | {option: secret(option) for option in LOGINS.get(provider, ())}
    own = {"user_data": secret("user_data")}
    if provider == "vcd":
        own = {"properties": {"licence": secret("property")}}
    if provider in ("vsphere", "gce"):
        own["advanced_settings"] = {"admin-password": secret("setting")}
    wrong = {k: secret(f"wrong_{k}") if "canary" in v else v for k, v in platform(provider).wrong_login.items()}
    vm = {"vms": [{"name": "a", **own}], **platform(provider).vm, **login}
    return [
        task("vm", check_mode=True, foreseen={}, **vm),
        task("vm", **vm),
        task("vm", fails=True, **vm | wrong),
    ]


def tasks_for_packages(url):
    properties = {"guestinfo.root": secret("root"), "api_token": secret("token")}
    signed = f"{url}/package.ova?X-Amz-Signature={secret('signature')}"
    package = {"src": signed, "url_username": "reader", "url_password": secret("url_password")}
    deploy = {"name": "gw", "properties": properties, **package}
    on_vsphere = deploy | {"datastore": "vmfs1", "networks": {"Management": "VM Network"}}
    on_vcd = deploy | {"provider": "vcd", "vcd_api_token": secret("vcd_api_token"), "networks": {"Management": "net1"}}
    with_login = url.replace("//", f"//reader:{secret('userinfo')}@")
    return [
        task("ovf_deploy", **on_vsphere),
        task("ovf_deploy", **on_vcd),
        task(
            "ovf_deploy",
            check_mode=True,
            foreseen={},
            **on_vsphere | {"properties": {"api_token": secret("root")}, "allow_power_off": True},
        ),
        task("ovf_deploy", fails=True, **on_vsphere | {"name": "gw2", "src": signed.replace("package", "missing")}),
        task("ovf_info", fails=True, src=f"{with_login}/package.ova"),
    ]


def tasks_with_mistakes():
    key = secret("service_account_contents")
    return [
        task("vm", fails=True, name="a", pasword=secret("mistyped"), pwd=secret("password")),
        task("vm", fails=True, vms=[{"name": "a", "cpus": "many", "user_data": secret("user_data")}]),
        task("vm_disk_info", fails=True, provider="gce", name="missing", service_account_contents=key),
        task("vm_disk_info", fails=True, provider="gce", name="a", service_account_file=key),
    ]


def overhear_tokens(wire):
    """A set that fills with the session cookies and bearer tokens that the lab gives out."""
    tokens, carry = set(), wire.carry

    def listening(provider, request, call):
        for header in ("Cookie", "Authorization"):
            tokens.update(re.findall(r'(?:Bearer |Basic |session="?)([^\s";]{8,})', request.headers.get(header, "")))
        return carry(provider, request, call)

    wire.carry = listening
    return tokens


def spellings(value):
    if "PRIVATE KEY" in value:
        return json.loads(value)["private_key"].splitlines()[1:-2]
    return [value, quote(value, safe=""), base64.b64encode(value.encode()).decode().rstrip("=")]


def unpacked(text):
    """The text, and what its compressed parts hold: check mode hands VMs on in that form."""
    parts = [text]
    for packed in set(re.findall(r"eJ[\w+/]{20,}=*", text)):
        with suppress(ValueError, zlib.error):
            parts.append(zlib.decompress(base64.b64decode(packed)).decode())
    return "\n".join(parts)


def leaks(directory, values):
    files = (path for path in directory.rglob("*") if path.is_file())
    texts = {str(path.relative_to(directory)): unpacked(path.read_text(errors="replace")) for path in files}
    needles = {each for value in values for each in spellings(value)}
    return {name: found for name, text in texts.items() if (found := [each for each in needles if each in text])}


def run_like_awx(directory, plays, variables):
    for name in ("project", "tmp"):
        (directory / name).mkdir(parents=True)
    (directory / "project/play.yml").write_text(yaml.safe_dump(plays))
    places = dict.fromkeys(("HOME", "TMPDIR", "ANSIBLE_REMOTE_TMP"), str(directory / "tmp"))
    settings = {"ANSIBLE_LOG_PATH": str(directory / "ansible.log")}
    run = ansible_runner.run(
        private_data_dir=str(directory),
        playbook="play.yml",
        cmdline="--diff",
        verbosity=4,
        quiet=True,
        suppress_env_files=True,
        envvars={**variables, **places, **settings, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"},
    )
    (Path(run.config.artifact_dir) / "command").unlink()  # the runner's own copy of the environment that it was given
    return run


@pytest.mark.parametrize("as_module", [False, True], ids=["in process", "as a module"])
def test_no_secret_shows_in_output_events_or_files(tmp_path, as_module):
    package, login = {"package.ova": ova(files_of(fixture("appliance")))}, "reader:canary-url_password-x7"
    with running(estate=ESTATE) as lab:
        tls = lab.site.authority.issue("downloads").context
        with web_server(package, login=login, tls=tls) as site:
            values, tokens = canaries(lab), overhear_tokens(lab.wire)
            (tmp_path / "vault.json").write_text(json.dumps({"canaries": values}))
            by_provider = [each for provider in PROVIDERS[: 2 if as_module else None] for each in tasks_for(provider)]
            tasks = [*by_provider, *tasks_for_packages(site.url), *tasks_with_mistakes()]
            play = {"hosts": "localhost", "gather_facts": False, "vars_files": [str(tmp_path / "vault.json")]}
            interpreter = {"ansible_python_interpreter": other_interpreter(tmp_path)} if as_module else {}
            play |= {"tasks": tasks, "vars": interpreter}
            variables = lab.environment() | {"REQUESTS_CA_BUNDLE": str(lab.site.authority.path)}
            run = run_like_awx(tmp_path / "job", [play], variables)
        ends = [each for each in run.events if each["event"] in ("runner_on_ok", "runner_on_failed")]
        assert [f"fails={each['event'] == 'runner_on_failed'}" for each in ends] == [each["name"] for each in tasks], [
            each["event_data"]["res"].get("msg") for each in ends
        ]
        assert [service.open_sessions() for service in lab.services.values()] == [0] * len(PROVIDERS)
    assert not any("traceback" in each["event_data"]["res"] for each in ends)
    assert len(tokens) > len(PROVIDERS)
    assert leaks(tmp_path / "job", [*values.values(), *tokens]) == {}
    assert "ansible.log" in leaks(tmp_path / "job", ["create_vm"]), "the search must find what is there"
