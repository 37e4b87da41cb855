"""Once the VM exists: correct what is stated, and never deploy again."""

import pytest
from ovf.reading_back import environment, leases, networks, size, with_properties
from support.rig import actions


@pytest.fixture
def deployed(vsphere, gateway):
    vsphere.run("ovf_deploy", **gateway, deployment_option="small")
    return gateway | {"src": "/gone/package.ova"}


def test_hardware_properties_and_networks_are_corrected_without_the_package(vsphere, vc, deployed):
    before, data = environment(vc, "gw"), vsphere.service.disk_contents()
    stated = with_properties(deployed, role="core, spare") | {"networks": {"management": "heartbeat"}, "memory": "4GB"}
    assert "allow_power_off" in vsphere.refused("ovf_deploy", **stated)
    vsphere.converge("ovf_deploy", **stated, deployment_option="Small", allow_power_off=True)
    assert (size(vc, "gw")[:2], networks(vc, "gw")) == ((2, 4096), ["heartbeat"])
    assert environment(vc, "gw") == before | {"role": "Core, spare"}
    assert (len(leases(vsphere)), vsphere.service.disk_contents()) == (1, data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"deployment_option": "large"}, "deployed with the deployment option 'small', and cannot become 'large'"),
        ({"properties": {"wokers": 2}}, "Did you mean 'workers'?"),
        ({"properties": {"workers": 0}}, "at least 1"),
        ({"properties": {"role": "x"}}, "one of: Edge, Core, spare"),
        ({"properties": {"autoconfig": True}}, "enable_hidden_properties"),
        ({"networks": {"Managment": "heartbeat"}}, "Did you mean 'Management'?"),
    ],
)
def test_a_later_run_is_checked_as_strictly_as_the_first(vsphere, deployed, change, message):
    assert message in vsphere.refused("ovf_deploy", **deployed | change)


def test_a_password_is_written_again_only_on_request(vsphere, vc, deployed):
    stated = with_properties(deployed, **{"guestinfo.root": "second-s3cret"}) | {"allow_power_off": True}
    vsphere.unchanged("ovf_deploy", **stated)
    assert environment(vc, "gw")["guestinfo.root"] == "first-s3cret"
    predicted = vsphere.check("ovf_deploy", **stated, update_password="always")
    result = vsphere.run("ovf_deploy", **stated, update_password="always")
    assert ("set", "gw", "guestinfo.root") in actions(result) == actions(predicted)
    assert environment(vc, "gw")["guestinfo.root"] == "second-s3cret"


def test_power_is_left_alone_unless_power_on_is_true(vsphere, vc, deployed):
    vsphere.unchanged("ovf_deploy", **deployed, power_on=False)
    vc.power_off("gw")
    vsphere.unchanged("ovf_deploy", **deployed)
    assert actions(vsphere.converge("ovf_deploy", **deployed, power_on=True)) == [("power_on", "gw", "vm")]


def test_a_vm_from_elsewhere_is_never_replaced_and_what_cannot_be_verified_is_refused(vsphere, vc, gateway):
    vc.clone("gw")
    assert "has no property" in vsphere.refused("ovf_deploy", **gateway)
    del gateway["properties"]
    assert "did not deploy it" in vsphere.unchanged("ovf_deploy", **gateway)["warnings"][0]
    assert "option is unknown" in vsphere.refused("ovf_deploy", **gateway, deployment_option="small")
    assert "none of its adapters" in vsphere.refused(
        "ovf_deploy", **gateway | {"networks": {"Management": "heartbeat"}}
    )


def test_the_vm_module_deletes_an_appliance_with_its_disks(vsphere, deployed):
    vsphere.converge("vm", name="gw", state="absent", allow_power_off=True)
    assert [source for source in vsphere.service.disk_contents() if "gw" in source] == []
