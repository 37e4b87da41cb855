"""Creating, powering, migrating and destroying VMs in the vSphere lab, and its estate."""

import pytest
from pyVmomi import vim, vmodl
from spindle_lab.estate import EstateError
from support.vsphere import change, disk, flat_backing, fresh_lab, lun, wait


@pytest.fixture
def vc():
    with fresh_lab() as client:
        yield client


def test_a_clone_inherits_settings_but_no_ids(vc):
    source = vc.clone("source")
    vc.set_advanced(source, {"owner": "dba"})
    copy = vc.clone("copy", source, config=vim.vm.ConfigSpec(numCPUs=8))
    assert (vc.advanced(copy), copy.config.hardware.numCPU) == ({"owner": "dba"}, 8)
    assert copy.config.instanceUuid != source.config.instanceUuid
    assert vc.disks(copy)["scsi0:0"].backing.uuid != vc.disks(source)["scsi0:0"].backing.uuid
    with pytest.raises(vim.fault.DuplicateName):
        vc.clone("COPY")


def test_clones_may_share_disk_uuids():
    with fresh_lab(clones_keep_disk_uuids=True) as vc:
        assert vc.disks(vc.clone("copy"))["scsi0:0"].backing.uuid == vc.disks("linux")["scsi0:0"].backing.uuid


def test_a_failed_clone_leaves_nothing_and_takes_nothing(vc):
    path = vc.add_disk(vc.clone("owner"), "scsi0:1")
    before = vc.service.snapshot()
    changes = [change("add", disk("scsi0:1", flat_backing(path))), change("add", disk("scsi0:7", flat_backing()))]
    with pytest.raises(vim.fault.InvalidDeviceSpec):
        vc.clone("broken", config=vim.vm.ConfigSpec(deviceChange=changes))
    assert vc.service.snapshot() == before


def test_destroying_a_linked_clone_spares_its_base(vc):
    base = vc.clone("base")
    vc.snapshot(base)
    before = vc.service.disk_contents()
    linked = vc.clone("linked", base, linked=True)
    assert vc.disks(linked)["scsi0:0"].backing.parent.fileName == "[vmfs1] base/base.vmdk"
    vc.destroy(linked)
    assert vc.service.disk_contents() == before


def test_destroy_takes_a_borrowed_disk_and_needs_the_vm_off(vc):
    path = vc.add_disk(vc.clone("owner"), "scsi0:1")
    vc.attach_disk(vc.clone("borrower"), "scsi0:1", path)
    vc.power_on("borrower")
    with pytest.raises(vim.fault.InvalidPowerState):
        vc.destroy("borrower")
    vc.power_off("borrower")
    vc.destroy("borrower")
    assert path not in vc.service.disk_contents()


def test_storage_migration_renames_files_and_keeps_their_uuids_and_data(vc):
    vm = vc.clone("vm")
    path = vc.add_disk(vm, "scsi0:1", path="[vmfs1] vm/data.vmdk")
    uuid, data = vc.disks(vm)["scsi0:1"].backing.uuid, vc.service.disk_contents()[path]
    vc.snapshot(vm)
    vc.migrate(vm, datastore="vmfs2")
    assert [entry.diskFile[0] for entry in vm.layout.disk] == ["[vmfs2] vm/vm.vmdk", "[vmfs2] vm/vm_1.vmdk"]
    vc.remove_snapshots(vm)
    backing = vc.disks(vm)["scsi0:1"].backing
    assert (backing.uuid, vc.service.disk_contents()[backing.fileName]) == (uuid, data)
    assert vm.datastore == [vc.datastore("vmfs2")]
    assert all(file.name.startswith("[vmfs2] vm/") for file in vm.layoutEx.file)


def test_a_customized_guest_reports_its_address_once_it_runs(vc):
    spec = vc.content.customizationSpecManager.GetCustomizationSpec("linux").spec
    with pytest.raises(vmodl.fault.InvalidArgument, match="identity"):
        vc.clone("win", "windows", customization=spec)
    adapter = spec.nicSettingMap[0].adapter
    adapter.ip, adapter.subnetMask = vim.vm.customization.FixedIp(ipAddress="192.0.2.5"), "255.255.255.0"
    vm = vc.clone("vm", customization=spec)
    assert vm.guest.ipAddress is None
    vc.power_on(vm)
    assert (vm.guest.ipAddress, vm.guest.toolsRunningStatus) == ("192.0.2.5", "guestToolsRunning")


def test_a_shutdown_needs_tools_that_answer():
    kinds = ("installed", "unresponsive", "none")
    with fresh_lab(vms=[{"name": tools, "tools": tools, "power": "started"} for tools in kinds]) as vc:
        vc.vm("installed").ShutdownGuest()
        vc.vm("unresponsive").ShutdownGuest()
        with pytest.raises(vim.fault.ToolsUnavailable):
            vc.vm("none").ShutdownGuest()
        vc.service.settle()
        assert [vc.power_state(name) for name in kinds] == ["poweredOff", "poweredOn", "poweredOn"]


def test_a_template_takes_no_hardware_change(vc):
    vm = vc.clone("vm")
    vm.MarkAsTemplate()
    vc.reconfigure(vm, annotation="golden")
    with pytest.raises(vmodl.fault.NotSupported):
        vc.reconfigure(vm, numCPUs=4)


def test_a_standalone_host_creates_but_does_not_clone_or_queue():
    with fresh_lab(standalone=True, task_ms=300) as vc:
        assert (vc.content.about.apiType, vc.datacenter._moId) == ("HostAgent", "ha-datacenter")
        with pytest.raises(vmodl.fault.NotSupported):
            vc.clone("copy")
        spec = vim.vm.ConfigSpec(name="new", files=vim.vm.FileInfo(vmPathName="[vmfs1]"))
        vm = wait(vc.folder().CreateVM_Task(spec, vim.ResourcePool("ha-root-pool")))
        first = vm.PowerOnVM_Task()
        with pytest.raises(vim.fault.TaskInProgress) as refused:
            vm.PowerOffVM_Task()
        assert refused.value.task == first


def test_vcenter_queues_the_tasks_of_one_vm():
    with fresh_lab(vms=[{"name": "vm"}], task_ms=30) as vc:
        vm = vc.vm("vm")
        tasks = [vm.PowerOnVM_Task(), vm.PowerOffVM_Task()]
        vc.service.settle()
        assert (vm.recentTask, [task.info.state for task in tasks]) == (tasks, ["success"] * 2)


def test_the_plain_state_does_not_depend_on_generated_ids():
    def build(detour):
        with fresh_lab() as vc:
            if detour:
                vc.destroy(vc.clone("vm", datastore="vsan1"))
            vm = vc.clone("vm", datastore="vsan1")
            boot = vc.disks(vm)["scsi0:0"].backing
            vc.set_advanced(vm, {"record": f"{vm.config.instanceUuid} {vm._moId} {boot.uuid} {boot.fileName}"})
            return vc.service.snapshot()

    assert build(detour=True) == build(detour=False)


def test_a_large_estate_is_short_to_state():
    estate = {"hosts": [{"name": "esx{n}", "count": 32}], "luns": [{"id": lun(1), "count": 500}]}
    with fresh_lab(**estate) as vc:
        names = [device.canonicalName for device in vc.host("esx32").config.storageDevice.scsiLun]
        assert (len(vc.cluster().host), len(names), lun(500) in names) == (32, 504, True)


def test_an_estate_can_hold_a_running_cluster():
    def node(name, host, **source):
        disks = [{"slot": "scsi0:0"}, {"slot": "scsi1:0", "lun": lun(1), **source}]
        return {"name": name, "host": host, "power": "started", "bus_sharing": {"scsi1": "physical"}, "disks": disks}

    with fresh_lab(vms=[node("a", "esx1"), node("b", "esx2", source="[vmfs1] a/a_1.vmdk")]) as vc:
        assert (vc.power_state("b"), vc.disks("b")["scsi1:0"].backing.fileName) == ("poweredOn", "[vmfs1] a/a_1.vmdk")


def test_letter_case_does_not_matter_in_choices_slots_and_lun_ids():
    def built(spell):
        disks = [{"slot": spell("scsi0:0")}, {"slot": spell("scsi1:0"), "lun": spell(lun(1))}]
        vm = {
            "name": "a",
            "power": spell("started"),
            "bus_sharing": {spell("scsi1"): spell("physical")},
            "disks": disks,
        }
        with fresh_lab(vms=[vm], datastores=[{"name": "san", "extents": [spell(lun(2))]}]) as vc:
            return vc.service.snapshot(), vc.datastore("san").info.vmfs.extent[0].diskName

    assert built(str.upper) == built(str.lower)


@pytest.mark.parametrize(
    ("estate", "message"),
    [
        ({"host": []}, "unknown key host"),
        ({"hosts": [{"name": "esx", "count": 2}]}, "its name needs {n}"),
        ({"luns": [{"id": "600"}]}, "the LUN id '600' is not"),
        ({"luns": [{"id": lun(1), "size": "100"}]}, "'100' is not a size"),
        ({"vms": [{"name": "a", "datastore": "x"}]}, "there is no datastore 'x'; there are: vmfs1, vmfs2"),
        ({"vms": [{"name": "a", "disks": [{"slot": "scsi0:7"}]}]}, "a cannot be built: .* Unit 7"),
    ],
)
def test_a_mistake_in_the_estate_is_named(estate, message):
    with pytest.raises(EstateError, match=message), fresh_lab(**estate):
        pass
