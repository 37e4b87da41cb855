"""VMware's own Python classes against the lab, and its schema package against our requests."""

import ast
import importlib
import os
import re
from copy import deepcopy
from functools import cache
from importlib.metadata import distribution

import pytest
from lxml import etree
from ovf.packages import files_of, fixture, write_ova, write_ovf
from spindle_lab.vcd.routing import ROUTES
from support.rig import GIB, disks

CLUSTER = {
    "vms": ["a", "b"],
    "vapp": "shop",
    "template": "linux",
    "state": "started",
    "cpus": 4,
    "cores_per_socket": 2,
    "memory": "8GB",
    "deletion_protection": True,
    "properties": {"role": "node"},
    "networks": [{"name": "net1"}, {"name": "net2", "mode": "dhcp"}],
    "disks": [
        {"slot": "scsi0:1", "size": "5GB", "storage_profile": "gold"},
        {"name": "quorum", "size": "1GB", "sharing": "reservations"},
    ],
}


@pytest.fixture
def rig(start_lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # importing pyvcloud's high-level classes creates log files
    return start_lab("vcd", estate={"vdcs": [{"name": "vdc1", "fast_provisioning": True}]})


def sdk(path):
    module, name = path.split(".")
    return getattr(importlib.import_module(f"pyvcloud.vcd.{module}"), name)


@pytest.fixture
def org(rig, monkeypatch):
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(variable, raising=False)
    client = sdk("client.Client")(rig.service.server.url, "36.0", verify_ssl_certs=os.environ["VCD_CA_PATH"])
    client.set_credentials(sdk("client.BasicLoginCredentials")("lab-user", "org1", os.environ["VCD_PASSWORD"]))
    yield sdk("org.Org")(client, resource=client.get_org())
    client.logout()
    assert rig.service.open_sessions() == 0


def test_pyvcloud_reads_back_a_cluster(rig, org):
    result = rig.run("vm", **CLUSTER)
    vdc = sdk("vdc.VDC")(org.client, resource=org.get_vdc("vdc1"))
    vapp = sdk("vapp.VApp")(org.client, resource=vdc.get_vapp("shop"))
    assert [each.get("name") for each in vapp.get_all_vms()] in (["a", "b"], ["b", "a"])
    assert vapp.get_vapp_network_list() == [{"name": "net1"}, {"name": "net2"}]
    vm = sdk("vm.VM")(org.client, resource=vapp.get_vm("a"))
    assert (vm.get_cpus(), vm.get_memory()) == ({"num_cpus": 4, "num_cores_per_socket": 2}, 8192)
    assert vm.is_powered_on()
    nics = sorted(
        (nic["index"], nic["network"], nic["ip_address_mode"], nic.get("ip_address")) for nic in vm.list_nics()
    )
    assert nics == [(0, "net1", "POOL", result["vms"]["a"]["ip_address"]), (1, "net2", "DHCP", None)]
    assert sorted(each["name"] for each in vm.list_storage_profile()) == ["gold", "standard", "standard"]
    assert list(sdk("utils.metadata_to_dict")(vm.get_metadata())) == ["spindle.virt.protection"]
    quorum = vdc.get_disk(name="a-quorum")
    assert quorum.get("id") == disks(result, "b")["quorum"]["source"]
    assert (int(quorum.get("sizeMb")) << 20, quorum.get("sharingType")) == (GIB, "ControllerSharing")
    assert sorted(each.get("name") for each in quorum.attached_vms.VmReference) == ["a", "b"]


def test_pyvcloud_reads_back_an_appliance(rig, org, tmp_path):
    source = write_ova(tmp_path, files_of(fixture("appliance")))
    rig.run(
        "ovf_deploy", name="gw", vapp="edge", src=source, deployment_option="small", networks={"Management": "net1"}
    )
    vdc = sdk("vdc.VDC")(org.client, resource=org.get_vdc("vdc1"))
    vm = sdk("vm.VM")(org.client, resource=sdk("vapp.VApp")(org.client, resource=vdc.get_vapp("edge")).get_vm("gw"))
    assert (vm.get_cpus()["num_cpus"], vm.list_product_sections()[0]["Product"]) == (2, "Example Gateway")
    assert [each["name"] for each in org.list_catalog_items("catalog1")] == ["linux"]


def test_our_modules_use_a_template_that_pyvcloud_uploaded(rig, org, tmp_path):
    files = files_of(re.sub(rb'ovf:href="\w+\.\w+"', rb'\g<0> ovf:size="5000"', fixture("appliance")), algorithm=None)
    org.upload_ovf("catalog1", write_ova(tmp_path, files), item_name="theirs", chunk_size=2000)
    assert rig.run("vm", name="gw", template="theirs")["vms"]["gw"]["cpus"] == 4


@cache
def fields(kind):
    """Each field's type, by its name in lower case, in the schema's order.

    VMware generates vcd-api-schemas-type from the XML schemas of Cloud Director 10.3. Its classes are read as text,
    because importing them needs a library that the package does not declare.
    """
    module = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind).lower()
    path = distribution("vcd-api-schemas-type").locate_file(f"vcloud/api/rest/schema_v1_5/{module}.py")
    if not path.exists():
        return {}  # a base class from OVF, or `object`
    (declared,) = (each for each in ast.parse(path.read_text()).body if isinstance(each, ast.ClassDef))
    tables = {
        each.targets[0].id: ast.literal_eval(each.value) for each in declared.body if isinstance(each, ast.Assign)
    }
    own = {key.lower(): tables["swagger_types"][name] for name, key in tables["attribute_map"].items()}
    return fields(declared.bases[0].id) | own


def misfits(element, kind):
    known, positions = fields(kind), []
    yield from (f"{kind}@{name}" for name in element.attrib if "{" not in name and name.lower() not in known)
    for child in element:
        tag = etree.QName(child)
        name = tag.localname
        if "dmtf" in tag.namespace or name == "IopsAllocation":  # OVF's own; newer than the package
            continue
        key = "section" if name.endswith("Section") and name.lower() not in known else name.lower()
        if key not in known:
            yield f"{kind}/{name}"
            continue
        positions.append(list(known).index(key))
        declared = f"{name}Type" if key == "section" else known[key].removeprefix("list[").removesuffix("]")
        declared = child.get("{http://www.w3.org/2001/XMLSchema-instance}type", declared)
        if len(child) or child.attrib:
            yield from misfits(child, declared)
    if positions != sorted(positions):
        yield f"the order in {kind}"


def test_every_kind_of_request_fits_the_vendors_schema(rig, tmp_path):
    bodies = []
    rig.service.on_request = lambda call, body: bodies.append(deepcopy(body))
    consent = {"allow_power_off": True, "allow_cluster_outage": True}
    rig.run("vm", **CLUSTER)
    rig.run("vm_anti_affinity", rule="apart", vms=["a", "b"])
    rig.run(
        "vm_disk",
        vms=["a", "b"],
        disks=[{"name": "quorum", "size": "2GB"}, {"slot": "scsi0:1", "size": "6GB"}],
        **consent,
    )
    rig.run("vm", name="a", networks=[{"name": "net2", "ip": "10.0.2.5"}], deletion_protection=False)
    rig.run("vm", name="a", state="absent", **consent)
    source = write_ovf(tmp_path, files_of(fixture("appliance")))
    rig.run("ovf_deploy", name="gw", src=source, networks={"Management": "net1"}, storage_profile="gold")
    roots = {etree.QName(body).localname for body in bodies}
    assert roots == {route.root for route in ROUTES if route.root}
    assert {each for body in bodies for each in misfits(body, f"{etree.QName(body).localname}Type")} == set()


def test_the_schema_check_finds_a_wrong_name_and_a_wrong_order():
    body = '<P xmlns="v" colour="red"><UnitNumber>1</UnitNumber><BusNumber>1</BusNumber><Slot/></P>'
    assert len(list(misfits(etree.fromstring(body), "DiskAttachOrDetachParamsType"))) == 3
