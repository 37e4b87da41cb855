"""The assumptions of docs/vcd.md that the contract suite does not reach."""

import secrets

from ansible_collections.spindle.virt.plugins.module_utils._vcd import lookup, rules
from ansible_collections.spindle.virt.plugins.module_utils._vcd.names import like
from support.rig import actions, disks


def test_a_detached_disk_with_the_longest_name_is_found_again(rig):
    entry = {"name": "n" * 63, "size": "1GB"}
    rig.make("db1", disks=[entry])
    rig.run("vm_disk", name="db1", disks=[{"name": entry["name"], "state": "absent"}])
    assert actions(rig.converge("vm_disk", name="db1", disks=[entry])) == [("attach", "db1", entry["name"])]


def test_a_linked_clones_disk_is_known_not_to_grow(rig, setting):
    rig.connection["vdc"] = setting("fast_vdc")
    size_bytes = disks(rig.make("db1"), "db1")["boot"]["size_bytes"]
    assert "linked clone" in rig.refused(
        "vm_disk", name="db1", disks=[{"name": "boot", "size": f"{size_bytes // 2**29}GB"}]
    )


def test_a_package_is_uploaded_and_gets_its_deployment_option(rig, setting):
    """The module itself fails if the imported hardware is not that of the option."""
    result = rig.converge("ovf_deploy", name="gateway", power_on=False, **setting("package"))
    assert ("create_vm", "gateway", "vm") in actions(result)


def test_changing_one_property_leaves_a_password_alone(rig, setting):
    password = {setting("password_property"): f"Aa1-{secrets.token_hex(6)}"}
    other = {setting("plain_property"): "changed"}
    rig.run("ovf_deploy", name="gateway", power_on=False, **setting("package") | {"properties": password})
    assert rig.run("ovf_deploy", name="gateway", properties=other)["changed"]
    read_back = rig.check("vm", name="gateway", properties=password | other)
    assert not read_back["changed"], "The password is masked or lost. Only a look inside the guest can tell which."


def test_a_vms_record_says_whether_tools_run(rig):
    def status():
        with rig.logged_in() as provider:
            (row,) = lookup.vm_rows(provider.api, like(f"{rig.territory.prefix}db1"))
        return row.get("vmToolsStatus", "").replace("_", "").lower()

    rig.make("db1")
    assert "notrunning" in status(), "A system administrator's record has no status."
    rig.run("vm", name="db1", state="started")
    assert "notrunning" not in status()


def test_a_running_vm_refuses_a_disk_with_reservations(rig, monkeypatch):
    rig.make("a", "b", state="started")
    monkeypatch.setattr(rules, "needs_power_off", lambda vm, change: False)
    result = rig.attempt(
        "vm_disk", vms=["a", "b"], disks=[{"name": "quorum", "size": "1GB", "sharing": "reservations"}]
    )
    assert result.get("failed_vms"), result.get("msg", "It was attached, so shutting the VMs down is needless.")
