"""The Cloud Director lab, through plain HTTP: each way in which the real service catches a careless client."""

import re

import pytest
import requests
from lxml import etree
from spindle_lab.estate import EstateError
from spindle_lab.lab import running
from spindle_lab.vcd.state import Catalog, NamedDisk, Rule, Template, TemplateVm, Vapp, Vdc, Vm

NAMESPACES = 'xmlns="http://www.vmware.com/vcloud/v1.5" xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1"'
VERSION = "<HardwareVersion>vmx-19</HardwareVersion>"
DESCRIPTOR = b"""<Envelope xmlns="http://schemas.dmtf.org/ovf/envelope/1"
  xmlns:ovf="http://schemas.dmtf.org/ovf/envelope/1">
  <References><File ovf:id="f" ovf:href="a b.vmdk" ovf:size="10"/></References><VirtualSystem ovf:id="one"/>
</Envelope>"""


class Client:
    def __init__(self, rig):
        variables = rig.service.environment()
        self.service, self.cloud, self.url = rig.service, rig.service.cloud, rig.service.server.url
        self.http = requests.Session()
        self.http.trust_env, self.http.verify = False, variables["VCD_CA_PATH"]
        token = self.log_in(variables["VCD_PASSWORD"]).headers["X-VMWARE-VCLOUD-ACCESS-TOKEN"]
        self.http.headers.update(Authorization=f"Bearer {token}", Accept="application/*+xml;version=38.0")

    def log_in(self, password, version="38.0"):
        accept = {"Accept": f"application/json;version={version}"}
        return self.http.post(f"{self.url}/cloudapi/1.0.0/sessions", auth=("lab-user@org1", password), headers=accept)

    def href(self, kind, name):
        return self.cloud.href(self.cloud.named(kind, name))

    def get(self, href):
        return etree.fromstring(self.http.get(href).content)

    def send(self, href, kind=None, body=None, method="POST"):
        """The reply's root element, whether that is an entity, a task or an error."""
        data = body and re.sub(r"^<\w+", rf"\g<0> {NAMESPACES}", body)
        headers = {"Content-Type": f"application/vnd.vmware.vcloud.{kind}+xml"} if kind else {}
        return etree.fromstring(self.http.request(method, href, data=data, headers=headers).content)

    def outcome(self, *request, **details):
        """`success`, or the message of the reply's error or of the task's."""
        reply = self.send(*request, **details)
        reply = self.get(reply.get("href")) if reply.tag.endswith("Task") else reply
        error = next(reply.iter("{*}Error"), None)
        return reply.get("status") if error is None else f"{error.get('minorErrorCode')} {error.get('message')}"

    def reconfigure(self, name, spec, modified=' Modified="true"'):
        body = f'<Vm name="{name}"><VmSpecSection{modified}>{spec}</VmSpecSection></Vm>'
        return self.outcome(f"{self.href(Vm, name)}/action/reconfigureVm", "vm", body)

    def set_disks(self, name, *disks):
        same = "<NumCpus>2</NumCpus><MemoryResourceMb><Configured>2048</Configured></MemoryResourceMb>"
        return self.reconfigure(name, f"<ovf:Info/>{same}<DiskSection>{''.join(disks)}</DiskSection>{VERSION}")

    def plug(self, action, name, disk, bus=1):
        place = f'<Disk href="{self.href(NamedDisk, disk)}"/><BusNumber>{bus}</BusNumber>'
        body = f"<DiskAttachOrDetachParams>{place}</DiskAttachOrDetachParams>"
        return self.outcome(f"{self.href(Vm, name)}/disk/action/{action}", "diskAttachOrDetachParams", body)

    def power_on(self, name):
        return self.outcome(f"{self.href(Vm, name)}/power/action/powerOn")

    def begin_upload(self):
        upload = f"{self.href(Catalog, 'catalog1')}/action/upload"
        return self.send(upload, "uploadVAppTemplateParams", '<UploadVAppTemplateParams name="new"/>')

    def upload_links(self, template):
        return [link.get("href") for link in self.get(template).iterfind("{*}Files/{*}File/{*}Link")]


def settings(unit, size_mb, disk_id=None):
    known = f"<DiskId>{disk_id}</DiskId>" if disk_id else ""
    place = f"<UnitNumber>{unit}</UnitNumber><BusNumber>0</BusNumber><AdapterType>5</AdapterType>"
    return (
        f"<DiskSettings>{known}<SizeMb>{size_mb}</SizeMb>{place}<ThinProvisioned>true</ThinProvisioned></DiskSettings>"
    )


BOOT = settings(0, 10240, 2000)


@pytest.fixture
def client(start_lab):
    def start(task_ms=0, extra_vms=0, **estate):
        return Client(start_lab("vcd", estate={"vms": [{"name": "a"}], **estate}, task_ms=task_ms, extra_vms=extra_vms))

    return start


def test_a_disk_that_a_request_leaves_out_is_destroyed(client):
    vcd = client(vms=[{"name": "a", "disks": [{"slot": "scsi0:1"}]}])
    before = vcd.service.disk_contents()
    assert vcd.set_disks("a", BOOT, settings(2, 50)) == "success"
    after = vcd.service.disk_contents()
    assert before["a/scsi0:1"] not in after.values() and after["a/scsi0:0"] == before["a/scsi0:0"]


def test_requests_are_held_to_the_schema_and_an_unmarked_section_is_ignored(client):
    vcd, cpus = client(), "<NumCpus>4</NumCpus>"
    for spec in (f"{cpus}{VERSION}", f"<ovf:Info/>{VERSION}{cpus}", f"<ovf:Info/>{cpus}"):
        assert "cvc-complex-type" in vcd.reconfigure("a", spec)
    assert "UNSUPPORTED_MEDIA" in vcd.outcome(f"{vcd.href(Vm, 'a')}/action/reconfigureVm", "disk", '<Vm name="a"/>')
    vm = vcd.cloud.named(Vm, "a")
    vm.description = "unsaid, so lost"
    assert vcd.reconfigure("a", f"<ovf:Info/>{cpus}{VERSION}", modified="") == "success"
    assert (vm.cpus, vm.description) == (2, "")
    assert vcd.reconfigure("a", f"<ovf:Info/>{cpus}{VERSION}") == "success"
    assert (vm.cpus, vm.memory_mb) == (4, 1024)


def test_gone_and_forbidden_look_alike(client):
    vcd = client(denied_rights=["vApp: Power Operations"])
    href, forbidden = vcd.href(Vm, "a"), vcd.power_on("a")
    assert vcd.outcome(href, method="DELETE") == "success"
    assert vcd.outcome(href, method="GET").split()[0] == forbidden.split()[0] == "ACCESS_TO_RESOURCE_IS_FORBIDDEN"


def test_busy_comes_as_a_reply_and_as_a_failed_task_that_lingers(client):
    vcd = client(task_ms=60_000, vms=[{"name": name, "vapp": "shop"} for name in "ab"])
    assert vcd.power_on("a") == "running"
    assert "BUSY_ENTITY" in vcd.power_on("a")
    assert re.match("INTERNAL_SERVER_ERROR .* currently busy", vcd.power_on("b"))
    vcd.service.settle()
    assert vcd.power_on("b") == "running"
    shown = vcd.get(vcd.href(Vm, "b")).iterfind("{*}Tasks/{*}Task")
    assert [task.get("status") for task in shown] == ["error", "running"]


def test_two_vms_collide_on_a_shared_disk(client):
    disks = [{"name": "d", "sharing_type": "DiskSharing"}]
    vcd = client(task_ms=60_000, vms=[{"name": "a"}, {"name": "b"}], disks=disks)
    assert vcd.plug("attach", "a", "d") == "running"
    assert "currently busy" in vcd.plug("attach", "b", "d")


def test_queries_page_and_return_namesakes_and_template_vms(client):
    vcd = client(extra_vms=200, vms=[{"name": "linux"}, {"name": "LINUX"}])
    query = f"{vcd.url}/api/query?type=vm&format=records"
    assert [len(vcd.get(query + size).findall("{*}VMRecord")) for size in ("", "&pageSize=999")] == [25, 128]
    assert vcd.get(vcd.get(query).find("{*}Link").get("href")).get("page") == "2"
    filters = ("name==linux", "name==lin*;isVAppTemplate==false", "name==a,b", "colour==red")
    assert [vcd.get(f"{query}&filter={each}").get("total") for each in filters] == ["3", "2", None, None]


def test_off_is_not_undeployed(client):
    vcd = client(vms=[{"name": "a", "power": "on"}])
    href = vcd.href(Vm, "a")
    assert "already running" in vcd.power_on("a")
    assert vcd.outcome(f"{href}/power/action/powerOff") == "success"
    assert (vcd.get(href).get("status"), vcd.get(href).get("deployed")) == ("8", "true")
    assert "Stop the VM" in vcd.outcome(href, method="DELETE")
    assert vcd.outcome(f"{href}/action/undeploy", "undeployVAppParams", "<UndeployVAppParams/>") == "success"
    assert vcd.outcome(href, method="DELETE") == "success"


def test_the_task_that_makes_a_standalone_vm_is_owned_by_a_hidden_vapp(client):
    vcd = client()
    item = f'<SourcedVmTemplateItem><Source href="{vcd.href(TemplateVm, "linux")}"/></SourcedVmTemplateItem>'
    body = f'<InstantiateVmTemplateParams name="a">{item}</InstantiateVmTemplateParams>'
    task = vcd.send(f"{vcd.href(Vdc, 'vdc1')}/action/instantiateVmTemplate", "instantiateVmTemplateParams", body)
    assert vcd.get(task.find("{*}Owner").get("href")).findtext("{*}autoNature") == "true"
    assert [vm.name for vm in vcd.cloud.all(Vm)] == ["a", "a"]


def test_a_vapp_must_have_a_network_before_its_vm_uses_it(client):
    vcd = client(vms=[{"name": "a", "vapp": "shop"}, {"name": "alone"}])
    index, connected = "<NetworkConnectionIndex>0</NetworkConnectionIndex>", "<IsConnected>true</IsConnected>"
    mode = "<IpAddressAllocationMode>POOL</IpAddressAllocationMode><NetworkAdapterType>VMXNET3</NetworkAdapterType>"
    primary = index.replace("NetworkConnectionIndex", "PrimaryNetworkConnectionIndex")
    nic = f'<NetworkConnection network="net1">{index}{connected}{mode}</NetworkConnection>'
    body = f'<Vm name="a"><NetworkConnectionSection><ovf:Info/>{primary}{nic}</NetworkConnectionSection></Vm>'
    assert vcd.cloud.named(Vapp, "shop").networks == {}
    assert "does not exist" in vcd.outcome(f"{vcd.href(Vm, 'a')}/action/reconfigureVm", "vm", body)
    assert vcd.outcome(f"{vcd.href(Vm, 'alone')}/action/reconfigureVm", "vm", body) == "success"


def test_a_new_disk_carries_its_task_and_bus_type_5_is_ide(client):
    vcd = client(vms=[{"name": "a", "power": "on"}])
    body = '<DiskCreateParams><Disk name="d" sizeMb="5" busType="5" busSubType="{}"/></DiskCreateParams>'
    create = f"{vcd.href(Vdc, 'vdc1')}/disk", "diskCreateParams"
    assert "Invalid bus type" in vcd.outcome(*create, body.format("VirtualSCSI"))
    disk = vcd.send(*create, body.format("ide"))
    assert (disk.get("status"), disk.find("{*}Tasks/{*}Task").get("status")) == ("0", "running")
    assert "powered off" in vcd.plug("attach", "a", "d")


def test_growth_is_refused_on_linked_clones_under_snapshots_and_while_attached(client):
    vdcs = [{"name": "vdc1"}, {"name": "fast", "fast_provisioning": True}]
    vms = [{"name": "linked", "vdc": "fast"}, {"name": "frozen", "snapshot": True}, {"name": "a"}]
    vcd, grown = client(vdcs=vdcs, vms=vms, disks=[{"name": "d", "vms": ["a"]}]), settings(0, 20480, 2000)
    assert "Consolidate" in vcd.set_disks("linked", grown)
    assert vcd.outcome(f"{vcd.href(Vm, 'linked')}/action/consolidate") == vcd.set_disks("linked", grown) == "success"
    assert "smaller" in vcd.set_disks("linked", BOOT)
    assert "snapshot" in vcd.set_disks("frozen", grown)
    grow = vcd.href(NamedDisk, "d"), "disk", '<Disk name="d" sizeMb="2048"/>'
    assert "attached" in vcd.outcome(*grow, method="PUT")
    assert "only be detached" in vcd.set_disks("a", BOOT)
    assert "named disks" in vcd.outcome(vcd.href(Vm, "a"), method="DELETE")
    assert vcd.plug("detach", "a", "d") == vcd.outcome(*grow, method="PUT") == "success"


def test_only_a_shared_disk_has_two_holders_and_a_shared_bus_holds_nothing_else(client):
    disks = [{"name": "own", "vms": ["a"]}, {"name": "quorum", "sharing_type": "ControllerSharing", "vms": ["b"]}]
    vcd = client(vms=[{"name": "a"}, {"name": "b"}], disks=disks)
    assert "already attached" in vcd.plug("attach", "b", "own", bus=2)
    assert "cannot mix" in vcd.plug("attach", "a", "quorum", bus=1)
    assert vcd.plug("attach", "a", "quorum", bus=2) == "success"


def test_hrefs_carry_the_public_address(client):
    vcd = client(public_host="localhost")
    assert vcd.get(f"{vcd.url}/api/org").find("{*}Org").get("href").startswith("https://localhost:")


def test_logins_check_the_version_lock_out_and_end(client):
    vcd = client()
    assert vcd.log_in("lab-vcd-password", version="33.0").status_code == 406
    assert vcd.http.post(f"{vcd.url}/api/sessions").status_code == 404
    assert [vcd.log_in(each).status_code for each in [*"wrong", "lab-vcd-password"]] == [401] * 6
    assert vcd.service.open_sessions() == 1
    assert vcd.http.delete(f"{vcd.url}/api/session?force=False&recursive=False").status_code == 204
    assert (vcd.service.open_sessions(), vcd.http.get(f"{vcd.url}/api/org").status_code) == (0, 401)


def test_metadata_merges_within_its_limits(client):
    vcd = client()
    href = f"{vcd.href(Vm, 'a')}/metadata"

    def merge(key, value):
        kind = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:type="MetadataStringValue"'
        entry = f"<Key>{key}</Key><TypedValue {kind}><Value>{value}</Value></TypedValue>"
        return vcd.outcome(href, "metadata", f"<Metadata><MetadataEntry>{entry}</MetadataEntry></Metadata>")

    assert merge("one", "1") == merge("two", "x" * 100_000) == "success"
    assert "128 KB" in merge("three", "x" * 40_000) and "semicolon" in merge("a;b", "1")
    assert [vcd.outcome(f"{href}/two", method="DELETE")[:7] for _twice in range(2)] == ["success", "ACCESS_"]
    assert [key.text for key in vcd.get(href).iter("{*}Key")] == ["one"]


def test_an_upload_asks_for_the_descriptor_and_then_for_pieces_in_order(client):
    vcd = client()
    template = vcd.begin_upload().find("{*}Entity").get("href")
    (descriptor,) = vcd.upload_links(template)
    vcd.http.put(descriptor, DESCRIPTOR)
    file = vcd.upload_links(template)[1]

    def piece(span):
        return vcd.http.put(file, b"12345", headers={"Content-Range": f"bytes {span}"}).status_code

    assert [piece(span) for span in ("5-9/10", "0-4/11", "0-4/10")] == [416, 416, 200]
    assert vcd.get(template).get("status") == "0"
    assert piece("5-9/10") == 200
    assert (vcd.get(template).get("status"), vcd.get(template).find("{*}Children/{*}Vm").get("name")) == ("8", "one")


def test_a_failed_upload_blocks_its_name_until_it_is_deleted(client):
    vcd = client()
    item = vcd.begin_upload()
    assert "BUSY_ENTITY" in vcd.outcome(item.get("href"), method="DELETE")
    vcd.http.put(vcd.upload_links(vcd.href(Template, "new"))[0], b"not XML")
    assert vcd.get(vcd.href(Template, "new")).get("status") == "-1"
    assert vcd.begin_upload().get("minorErrorCode") == "DUPLICATE_NAME"
    assert vcd.outcome(item.get("href"), method="DELETE") == "success"
    assert vcd.begin_upload().tag.endswith("CatalogItem")


def test_a_rule_needs_two_vms_may_repeat_its_name_and_can_block_a_start(client):
    vcd = client(hosts=1, vms=[{"name": "a", "power": "on"}, {"name": "b"}])

    def create(*names):
        members = "".join(f'<VmReference href="{vcd.href(Vm, name)}"/>' for name in names)
        flags = "<IsEnabled>true</IsEnabled><IsMandatory>true</IsMandatory><Polarity>Anti-Affinity</Polarity>"
        body = f"<VmAffinityRule><Name>apart</Name>{flags}<VmReferences>{members}</VmReferences></VmAffinityRule>"
        return vcd.outcome(f"{vcd.href(Vdc, 'vdc1')}/vmAffinityRules/", "vmaffinityrule", body)

    assert "two or more" in create("a")
    assert create("a", "b") == create("a", "b") == "success" and len(vcd.cloud.all(Rule)) == 2
    assert "mandatory" in vcd.power_on("b")


@pytest.mark.parametrize(
    ("estate", "cause"),
    [
        ({"orgs": []}, "orgs"),
        ({"vdcs": []}, "must be a VDC"),
        ({"vms": [{"name": "a", "template": "nosuch"}]}, "nosuch"),
        ({"vms": [{"name": "a", "disks": [{"slot": "scsi0:0"}]}]}, "Two disks"),
        ({"disks": [{"name": "d", "slot": "sda"}]}, "not a slot"),
        ({"vms": [{"name": "a"}, {"name": "b"}], "disks": [{"name": "d", "vms": ["a", "b"]}]}, "needs a sharing_type"),
    ],
)
def test_a_mistake_in_the_estate_is_named(estate, cause):
    with pytest.raises(EstateError, match=cause), running(["vcd"], {"vcd": estate}):
        pass
