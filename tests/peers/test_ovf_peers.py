"""community.vmware's `vmware_deploy_ovf` deploys into our lab, and our `ovf_deploy` into govmomi's simulator."""

from xml.etree import ElementTree

from ovf.packages import files_of, fixture, stand_in, write_ova
from ovf.reading_back import environment, networks, received, size, sums
from support.rig import perform, playbook
from support.vsphere import connected


def test_their_module_deploys_into_our_lab_and_ours_takes_over(community_vmware, vsphere, tmp_path):
    stated = {"guestinfo.root": "their-s3cret", "vami.ip0.Gateway_2.1": "192.0.2.7"}
    task = {
        "name": "gw",
        "ova": write_ova(tmp_path, files_of(fixture("appliance"))),
        "datacenter": "dc1",
        "cluster": "cluster1",
        "datastore": "vmfs1",
        "deployment_option": "small",
        "networks": {"Management": "heartbeat"},
        "properties": stated,
        "validate_certs": False,  # it does not pin the host's own certificate
    }
    plays = [{"hosts": "localhost", "gather_facts": False, "tasks": [{"community.vmware.vmware_deploy_ovf": task}]}]
    ran = playbook(tmp_path, plays, bin_directory=community_vmware)
    assert ran.returncode == 0, ran.stdout
    assert received(vsphere) == sums({"/gw/ParaVirtualSCSIController0:0": stand_in("system.vmdk")})
    vsphere.unchanged("ovf_deploy", name="gw", properties=stated, networks=task["networks"], cpus=2)
    with connected(vsphere.lab) as vc:
        assert (size(vc, "gw")[:2], networks(vc, "gw")) == ((2, 2048), ["heartbeat"])
        assert environment(vc, "gw").items() >= stated.items()


def test_our_module_deploys_into_vcsim(vcsim, vcsim_content, tmp_path):
    """This vcsim cannot import blank disks or a collection, and keeps no vApp properties, so they are injected."""
    arguments = vcsim | {
        "name": "shop",
        "src": write_ova(tmp_path, files_of(fixture("collection"))),
        "cluster": "DC0_C0",
        "networks": {"Front": "VM Network", "Back": "DC0_DVPG0"},
        "properties": {"db_address": "192.0.2.9"},
        "cpus": 2,
        "disks": [{"name": "data", "size": "1GB"}],
    }
    predicted, result, again = (perform("ovf_deploy", arguments, check) for check in (True, False, False))
    assert result.get("changes") == predicted["changes"] != [], result.get("msg")
    assert again["changes"] == []

    db = vcsim_content.searchIndex.FindByInventoryPath("DC0/vm/shop-db")
    config, power = db.config, db.runtime.powerState
    document = {each.key: each.value for each in config.extraConfig}["guestinfo.ovfEnv"]
    values = dict(each.attrib.values() for each in ElementTree.fromstring(document).findall(".//{*}Property"))
    assert (config.hardware.numCPU, power, values["ip"]) == (2, "poweredOn", "192.0.2.9")
