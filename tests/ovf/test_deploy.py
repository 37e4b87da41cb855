"""The first run: everything holds before the first power-on."""

import json

import pytest
from ovf.packages import files_of, fixture, ova, stand_in, web_server, write_ova, write_ovf
from ovf.reading_back import environment, networks, properties, received, size, sums, with_properties
from support.rig import actions, perform
from support.vsphere import connected


def test_properties_and_overrides_all_hold_before_the_first_power_on(vsphere, vc, gateway):
    seen = []

    def look(call):
        if call.name == "PowerOnVM_Task":
            seen.append((size(vc, "gw"), properties(vc, "gw")["workers"], vc.advanced("gw")["tools.syncTime"]))

    vsphere.wire.intercept = look
    disks = [{"slot": "scsi0:1", "size": "5GB"}, {"name": "data", "size": "7GB"}]
    stated = with_properties(gateway, workers=9, ssh=True, ip0="192.0.2.7")
    result = vsphere.converge(
        "ovf_deploy", **stated, cpus=6, memory="12GB", disks=disks, advanced_settings={"tools.syncTime": 0}
    )
    assert seen == [((6, 12288, {"scsi0:0": 16, "scsi0:1": 5, "scsi0:2": 7}), "9", "0")]
    assert (actions(result)[0], actions(result)[-1]) == (("create_vm", "gw", "vm"), ("power_on", "gw", "vm"))
    assert environment(vc, "gw") == {
        "guestinfo.hostname": "",
        "guestinfo.root": "first-s3cret",
        "api_token": "",
        "ssh": "True",
        "role": "Edge",
        "workers": "9",
        "autoconfig": "False",
        "vami.ip0.Gateway_2.1": "192.0.2.7",
        "vami.mtu.Gateway_2.1": "1500",
        "uplink.mtu.1": "9000",
    }
    assert vsphere.service.open_sessions() == 1  # the test's own


def test_the_deployment_option_goes_to_the_import_and_what_is_not_stated_stays(vsphere, vc, gateway):
    vsphere.converge("ovf_deploy", **gateway, deployment_option="small", memory="3GB")
    assert size(vc, "gw") == (2, 3072, {"scsi0:0": 16, "scsi0:1": 2})
    assert vc.vm("gw").config.cpuAllocation.reservation == 2000
    assert vc.advanced("gw")["snapshot.maxSnapshots"] == "0"


def test_an_option_brings_its_own_adapters_disks_and_defaults(vsphere, vc, gateway):
    gateway["networks"]["uplink"] = "heartbeat"
    vsphere.converge("ovf_deploy", **gateway, deployment_option="large")
    assert (size(vc, "gw")[2], properties(vc, "gw")["workers"]) == ({"scsi0:0": 16, "scsi0:1": 8}, "16")
    assert networks(vc, "gw") == ["VM Network", "heartbeat"]


@pytest.mark.parametrize(
    ("stated", "expected"), [(None, (True, False)), ("thick", (False, False)), ("eagerZeroedThick", (False, True))]
)
def test_disk_provisioning(vsphere, vc, gateway, stated, expected):
    vsphere.converge("ovf_deploy", **gateway, disk_provisioning=stated, ip_allocation_policy="dhcp")
    assert {(d.backing.thinProvisioned, bool(d.backing.eagerlyScrub)) for d in vc.disks("gw").values()} == {expected}
    assert vc.vm("gw").config.vAppConfig.ipAssignment.ipAllocationPolicy == "dhcpPolicy"


def test_a_hidden_property_needs_the_opt_in(vsphere, vc, gateway):
    stated = with_properties(gateway, autoconfig=True)
    message = vsphere.refused("ovf_deploy", **stated)
    assert "autoconfig is hidden" in message and "enable_hidden_properties" in message
    vsphere.converge("ovf_deploy", **stated, enable_hidden_properties=True)
    assert environment(vc, "gw")["autoconfig"] == "True"


def test_text_stays_text_and_an_empty_value_replaces_a_default(vsphere, vc, gateway, tmp_path):
    descriptor = fixture("appliance").replace(b'"api_token"', b'"api_token" ovf:value="preset"')
    gateway |= {"name": "a/b & <c> 100%", "src": write_ova(tmp_path, files_of(descriptor))}
    vsphere.converge("ovf_deploy", **with_properties(gateway, api_token="", **{"guestinfo.hostname": '<a&"é">\n'}))
    found = environment(vc, "a%2fb & <c> 100%25")
    assert (found["api_token"], found["guestinfo.hostname"]) == ("", '<a&"é">\n')


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"deployment_option": "smal"}, "Did you mean 'small'? It has: small, medium, large"),
        ({"networks": {"Managment": "VM Network"}}, "Did you mean 'Management'? It has: Management, Uplink"),
        ({"networks": None}, "Map the package's networks in 'networks': Management"),
        ({"networks": {"Management": "heartbeet"}}, "Did you mean 'heartbeat'?"),
        ({"properties": {"wokers": 2}}, "Did you mean 'workers'?"),
        ({"properties": {"workers": 99}}, "at most 64"),
        ({"properties": None}, "without a value for guestinfo.root"),
        ({"disks": [{"slot": "scsi0:0", "size": "1GB"}]}, "cannot shrink"),
        ({"cpus": 3, "cores_per_socket": 2}, "cores"),
        ({"src": "~no-such-user/a.ova"}, "does not exist"),
        ({"src": None}, "either 'src' or 'library_item'"),
        ({"checksum": "sha256:12"}, "checksum must be"),
    ],
)
def test_a_mistake_is_refused_before_any_write(vsphere, gateway, change, message):
    assert message in vsphere.refused("ovf_deploy", **gateway | change)


@pytest.mark.parametrize("provider", ["gce", "huawei"])
def test_the_clouds_refuse_it_by_name(gateway, provider):
    assert (
        f"ovf_deploy does not work with the provider '{provider}'"
        in perform("ovf_deploy", {**gateway, "provider": provider})["msg"]
    )


@pytest.mark.parametrize("api_version", ["8.0.3", "9.0.0"])
def test_iso_nvram_gzip_and_chunked_files_arrive_whole_at_a_host_with_its_own_certificate(
    start_lab, tmp_path, api_version
):
    rig = start_lab("vsphere", estate={"api_version": api_version})
    src = write_ovf(tmp_path, files_of(fixture("media")))
    rig.converge("ovf_deploy", name="m", src=src, datastore="vmfs1", networks={"None": "VM Network"})
    assert received(rig) == sums(
        {
            "/m/VirtualIDEController1:0": stand_in("tools.iso"),
            "/m/VirtualLsiLogicController0:0": stand_in("packed disk.vmdk.gz"),
            "/m/VirtualAHCIController0:1": stand_in("磁盘.vmdk"),
            "/m/nvram": stand_in("firmware.nvram"),
        }
    )


@pytest.mark.parametrize(("name", "ranges"), [("package.ova", True), ("package.ova", False), ("package.ovf", False)])
def test_a_package_is_streamed_from_a_url_and_not_read_again(vsphere, gateway, name, ranges):
    files = files_of(fixture("appliance"))
    with web_server({**files, "package.ova": ova(files)}, ranges=ranges, login="me:web-s3cret") as site:
        gateway |= {"src": f"{site.url}/{name}", "url_username": "me", "url_password": "web-s3cret"}
        vsphere.run("ovf_deploy", **gateway)
        site.requests.clear()
        vsphere.unchanged("ovf_deploy", **gateway)
    assert site.requests == []
    assert received(vsphere) == sums({"/gw/ParaVirtualSCSIController0:0": stand_in("system.vmdk")})


def test_a_network_is_looked_for_only_where_the_target_can_reach_it(start_lab, gateway):
    estate = {
        "datacenters": ["dc1", "dc2"],
        "clusters": [{"name": "cluster1"}, {"name": "far", "datacenter": "dc2"}],
        "hosts": [{"name": "esx1", "cluster": "cluster1"}, {"name": "esx9", "cluster": "far"}],
        "datastores": [{"name": "vmfs1", "datacenter": each} for each in ("dc1", "dc2")],
        "networks": [{"name": "VM Network", "datacenter": each} for each in ("dc1", "dc2")],
    }
    rig = start_lab("vsphere", estate=estate)
    assert "Give a 'cluster'" in rig.refused("ovf_deploy", **gateway)
    rig.converge("ovf_deploy", **gateway, datacenter="dc2")
    with connected(rig.lab) as vc:
        assert [network.parent.parent.name for network in vc.vm("gw").network] == ["dc2"]


def test_a_package_of_several_vms_becomes_plain_vms_started_in_its_order(vsphere, vc, tmp_path):
    shop = {
        "name": "shop",
        "src": write_ova(tmp_path, files_of(fixture("collection"))),
        "datastore": "vmfs1",
        "networks": {"Front": "VM Network", "Back": "heartbeat"},
        "properties": {"db_address": "192.0.2.9", "theme": "dark"},
    }
    result = vsphere.converge("ovf_deploy", **shop)
    assert [vm for action, vm, _target in actions(result) if action == "power_on"] == ["shop-db", "shop-web"]
    assert environment(vc, "shop-db") == {"ip": "192.0.2.9", "db_address": "192.0.2.9", "domain": "example.org"}
    assert (environment(vc, "shop-web")["theme"], networks(vc, "shop-db")) == ("dark", ["heartbeat"])
    assert len(received(vsphere)) == 3

    vsphere.converge("ovf_deploy", name="shop", properties={"db_address": "192.0.2.10"}, allow_power_off=True)
    assert environment(vc, "shop-db")["ip"] == "192.0.2.10"

    vc.power_off("shop-web")
    vc.destroy("shop-web")
    del shop["properties"]["db_address"]
    assert {vm for _action, vm, _target in actions(vsphere.converge("ovf_deploy", **shop))} == {"shop-web"}


def test_four_appliances_go_side_by_side_and_report_their_addresses(start_lab, gateway):
    rig = start_lab("vsphere", task_ms=10)
    entries = [{"name": f"gw{n}", "properties": {"workers": n}} for n in range(1, 5)]
    result = rig.converge("ovf_deploy", **gateway | {"name": None}, vms=entries, wait_for_ip_address=True)
    assert len({vm["ip_address"] for vm in result["vms"].values()} - {None}) == 4
    with connected(rig.lab) as vc:
        assert [environment(vc, f"gw{n}")["workers"] for n in range(1, 5)] == ["1", "2", "3", "4"]
        assert len({vc.vm(f"gw{n}").runtime.host for n in range(1, 5)}) == 3


def test_no_secret_is_in_a_result_or_in_our_records(vsphere, vc, gateway):
    stated = with_properties(gateway, api_token="token-s3cret") | {"power_on": False}
    results = [vsphere.check("ovf_deploy", **stated), vsphere.run("ovf_deploy", **stated)]
    results.append(
        vsphere.run("ovf_deploy", **with_properties(gateway, api_token="new-s3cret"), update_password="always")
    )
    assert "s3cret" not in json.dumps([results, vc.advanced("gw")])


def test_standalone_esxi_gets_the_environment_injected_and_kept(start_lab, gateway):
    rig = start_lab("vsphere", estate={"standalone": True})
    rig.converge("ovf_deploy", **with_properties(gateway, **{"guestinfo.hostname": "<gw & co>"}))
    with connected(rig.lab) as vc:
        first = environment(vc, "gw")
        assert (first["guestinfo.hostname"], first["guestinfo.root"]) == ("<gw & co>", "first-s3cret")
        assert first["workers"] == "4"
        gateway["src"] = None
        assert "at most 64" in rig.refused("ovf_deploy", **with_properties(gateway, workers=65))
        rig.converge("ovf_deploy", **with_properties(gateway, workers=5), cpus=2, allow_power_off=True)
        assert environment(vc, "gw") == first | {"workers": "5"}
        assert "s3cret" not in vc.advanced("gw")["spindle.appliance.properties"]


def test_a_library_item_is_deployed_by_the_server(start_lab, gateway):
    items = [{"name": "gateway", "path": gateway.pop("src")}]
    rig = start_lab("vsphere", estate={"libraries": [{"name": name, "items": items} for name in ("tested", "new")]})
    gateway = with_properties(gateway, autoconfig=True) | {"library_item": "gateway", "enable_hidden_properties": True}
    assert "in the libraries new, tested" in rig.refused("ovf_deploy", **gateway)
    assert "Did you mean 'tested'?" in rig.refused("ovf_deploy", **gateway, library="testd")
    assert "no item 'x'" in rig.refused("ovf_deploy", **gateway | {"library_item": "x"})
    rig.converge("ovf_deploy", **gateway, library="tested", deployment_option="small", cpus=3)
    assert (received(rig), rig.service.open_sessions()) == ({}, 0)
    with connected(rig.lab) as vc:
        assert (size(vc, "gw")[:2], vc.vm("gw").config.annotation) == ((3, 2048), "")
        assert environment(vc, "gw").items() >= {"guestinfo.root": "first-s3cret", "autoconfig": "True"}.items()
