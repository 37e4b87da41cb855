from ovf.reading_back import environment, with_properties
from support.rig import playbook


def test_it_deploys_in_process_and_as_a_module_and_no_secret_is_printed(vsphere, vc, gateway, tmp_path, monkeypatch):
    monkeypatch.setenv("ROOT_PASSWORD", "env-s3cret")
    stated = with_properties(gateway, ssh=True, **{"guestinfo.root": "{{ lookup('env', 'ROOT_PASSWORD') }}"})
    as_module = {"async": 120, "poll": 1}
    tasks = [
        {"spindle.virt.ovf_deploy": stated | {"src": "package.ova"}},
        {"spindle.virt.ovf_deploy": stated | {"name": "gw2"}, **as_module},
        {"spindle.virt.ovf_deploy": stated | {"cpus": "many"}, "ignore_errors": True, **as_module},
    ]
    ran = playbook(tmp_path, [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], "-vvv", "--diff")
    assert ran.returncode == 0 and "ignored=1" in ran.stdout, ran.stdout
    assert "s3cret" not in ran.stdout
    assert environment(vc, "gw") == environment(vc, "gw2")
    assert environment(vc, "gw")["guestinfo.root"] == "env-s3cret"
