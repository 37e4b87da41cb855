"""The lab's import specs, leases and uploads, over plain pyVmomi."""

import hashlib
import ssl
import time
from urllib.parse import urlsplit

import pytest
import requests
import urllib3
from ovf.packages import fixture, stand_in
from pyVmomi import vim
from support.vsphere import connected

DISK = {"Content-Type": "application/x-vnd.vmware-streamVmdk"}


@pytest.fixture
def vc(vsphere):
    with connected(vsphere.lab) as client:
        yield client


def import_spec(vc, descriptor="appliance", values=None, **parameters):
    mapping = [vim.KeyValue(key=key, value=value) for key, value in (values or {}).items()]
    cisp = vim.OvfManager.CreateImportSpecParams(entityName="a", propertyMapping=mapping, **parameters)
    pool = vc.all(vim.ResourcePool)[0][1]
    return vc.content.ovfManager.CreateImportSpec(fixture(descriptor).decode(), pool, vc.datastore("vmfs1"), cisp)


def lease_for(vc, result):
    return vc.all(vim.ResourcePool)[0][1].ImportVApp(result.importSpec, vc.folder())


def imported(vc, values):
    lease_for(vc, import_spec(vc, values=values)).HttpNfcLeaseComplete()
    return vc.vm("a")


def send(target, method, body, headers):
    with urllib3.PoolManager(cert_reqs="CERT_NONE", assert_fingerprint=target.sslThumbprint) as pool:
        return pool.request(method, target.url, body=body, headers=headers).status


def test_parse_descriptor_lists_options_networks_and_typed_properties(vc):
    found = vc.content.ovfManager.ParseDescriptor(fixture("appliance").decode(), vim.OvfManager.ParseDescriptorParams())
    assert (found.defaultDeploymentOption, [each.name for each in found.network]) == (
        "medium",
        ["Management", "Uplink"],
    )
    types = {each.id: each.type for each in found.property}
    assert (types["guestinfo.root"], types["workers"], types["ip0"]) == ("password(8..)", "int(1..64)", "ip")


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"deploymentOption": "huge"}, vim.fault.OvfInvalidPackage),
        ({"values": {"ssh": "true"}}, vim.fault.OvfPropertyValue),
        ({"descriptor": "version-2"}, vim.fault.OvfWrongNamespace),
    ],
)
def test_problems_come_in_the_result_and_are_not_raised(vc, arguments, fault):
    result = import_spec(vc, **arguments)
    assert (result.importSpec, type(result.error[0])) == (None, fault)


def test_a_short_key_is_lost_and_an_unmapped_network_is_picked_silently(vc):
    vm = imported(vc, {"ip0": "192.0.2.1"})
    assert {each.value for each in vm.config.vAppConfig.property} == {""}
    assert len(vm.network) == 1


def test_a_collection_gives_a_vapp_spec_without_a_config_spec(vc):
    spec = import_spec(vc, "collection").importSpec
    assert [type(child) for child in spec.child] == [vim.vm.VmImportSpec, vim.vApp.VAppImportSpec]


def test_failures_of_creation_arrive_in_the_lease_and_leave_nothing(vc):
    hidden = lease_for(vc, import_spec(vc, values={"autoconfig": "True"}))
    assert (hidden.state, type(hidden.error)) == ("error", vim.fault.NotUserConfigurableProperty)
    assert "a" not in vc.vm_names()
    vc.clone("a")
    assert isinstance(lease_for(vc, import_spec(vc)).error, vim.fault.DuplicateName)


def test_a_leased_vm_is_blocked_and_vanishes_when_the_lease_times_out(start_lab):
    with connected(start_lab("vsphere", estate={"lease_seconds": 1}).lab) as vc:
        lease = lease_for(vc, import_spec(vc))
        with pytest.raises(vim.fault.MethodDisabled):
            lease.info.entity.PowerOnVM_Task()
        while lease.state == "ready":
            time.sleep(0.1)
        assert "a" not in vc.vm_names()
        with pytest.raises(vim.fault.Timedout):
            lease.HttpNfcLeaseComplete()


def test_a_lease_ends_once(vc):
    lease = lease_for(vc, import_spec(vc))
    lease.HttpNfcLeaseComplete()
    with pytest.raises(vim.fault.InvalidState):
        lease.HttpNfcLeaseAbort()
    assert (lease.info, "a" in vc.vm_names()) == (None, True)


def test_the_host_has_its_own_address_and_certificate(vsphere, vc):
    target = lease_for(vc, import_spec(vc)).info.deviceUrl[0]
    port = urlsplit(target.url).port
    certificate = ssl.PEM_cert_to_DER_cert(ssl.get_server_certificate(("127.0.0.1", port)))
    assert port != vc.address["port"]
    assert hashlib.sha1(certificate).digest().hex(":").upper() == target.sslThumbprint
    with pytest.raises(requests.exceptions.SSLError):
        requests.post(target.url, verify=vsphere.lab.environment()["VMWARE_CA_PATH"])


def test_each_kind_of_file_has_its_own_method(vc):
    lease = lease_for(vc, import_spec(vc, "media"))
    targets = {each.importKey: each for each in lease.info.deviceUrl}
    disk, nvram, vmdk = targets["/a/VirtualLsiLogicController0:0"], targets["/a/nvram"], stand_in("a.vmdk")
    assert [send(nvram, "POST", b"x", DISK), send(nvram, "PUT", b"x", {})] == [405, 403]
    assert [send(disk, "POST", b"gzip", DISK), send(disk, "POST", vmdk, {})] == [500, 500]
    assert [send(nvram, "PUT", b"x", {"Overwrite": "t"}), send(disk, "POST", vmdk, DISK)] == [201, 200]
    lease.HttpNfcLeaseComplete()
    assert send(disk, "POST", vmdk, DISK) == 404


def test_a_password_reads_back_empty_but_reaches_the_guest(vc):
    vm = imported(vc, {"guestinfo.root": "long-enough"})
    assert "long-enough" not in str(vm.config.vAppConfig)
    vc.power_on(vm)
    assert 'oe:value="long-enough"' in vc.advanced(vm)["guestinfo.ovfEnv"]


def test_a_vm_does_not_start_without_a_required_property(vc):
    with pytest.raises(vim.fault.UnconfiguredPropertyValue):
        vc.power_on(imported(vc, {}))
    assert "log" not in [file.type for file in vc.vm("a").layoutEx.file]


def test_a_standalone_host_keeps_no_properties(start_lab):
    with connected(start_lab("vsphere", estate={"standalone": True}).lab) as vc:
        lease = lease_for(vc, import_spec(vc, values={"ssh": "True"}))
        assert lease.info.deviceUrl[0].url.startswith("https://*")
        lease.HttpNfcLeaseComplete()
        assert vc.vm("a").config.vAppConfig is None


def test_the_library_needs_a_login_of_its_own(vsphere):
    url = f"{vsphere.service.server.url}/rest/com/vmware/content/library"
    assert requests.get(url, verify=vsphere.lab.environment()["VMWARE_CA_PATH"]).status_code == 401
