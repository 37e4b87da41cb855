"""The assumptions of docs/vsphere.md and docs/appliances.md that the contract suite does not reach."""

from pathlib import Path

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._ovf.package import Package
from ansible_collections.spindle.virt.plugins.module_utils._vsphere import appliance_library
from ansible_collections.spindle.virt.plugins.module_utils._vsphere.options import PLACEMENT
from ansible_collections.spindle.virt.plugins.module_utils._waiting import polling
from ovf.reading_back import properties
from pyVmomi import vim
from support.rig import actions, disks
from support.vsphere import Client, Devices


class Administrator(Client):
    def __init__(self, session):
        self.content = session.content


@pytest.fixture
def vc(rig):
    with rig.logged_in() as provider:
        yield Administrator(provider.session)


def test_a_new_disk_keeps_the_uuid_that_it_is_given(rig, vc):
    rig.make("db1")
    uuid = f"6000c290-0000-0000-0000-000000{rig.territory.prefix[-7:-1]}"
    vc.add_disk(f"{rig.territory.prefix}db1", "scsi2:0", uuid=uuid)
    assert disks(rig.run("vm_disk_info", name="db1"), "db1")["scsi2:0"]["uuid"].lower() == uuid


def test_a_disks_uuid_survives_a_storage_migration(rig, vc, setting):
    datastore = setting("other_datastore")
    before = disks(rig.make("db1", disks=[{"name": "data", "size": "1GB"}]), "db1")["data"]
    vc.migrate(f"{rig.territory.prefix}db1", datastore=datastore)
    after = disks(rig.unchanged("vm_disk", name="db1", disks=[{"name": "data"}]), "db1")["data"]
    assert after["uuid"] == before["uuid"] and after["source"] != before["source"]


@pytest.mark.parametrize("mode", ["physical", "virtual"])
def test_a_loose_mapping_files_mode_is_known_before_it_is_attached(rig, setting, mode):
    entry = {"lun": setting("spare_lun"), "compatibility_mode": mode}
    rig.make("a", "b")
    planned = [action for action, _vm, _target in actions(rig.check("vm_rdm", name="a", luns=[entry]))]
    assert "create" in planned, "'spare_lun' has a mapping file already, which is not ours to delete"
    made = rig.run("vm_rdm", name="a", luns=[entry])["vms"]["a"]["disks"][-1]
    rig.run("vm_rdm", name="a", luns=[{"lun": entry["lun"], "state": "absent"}])
    foreseen = rig.check("vm_rdm", name="b", luns=[{"mapping_file": made["source"]}])["vms"]["b"]["disks"][-1]
    assert foreseen["kind"] == made["kind"]


def test_the_partitions_of_a_datastores_lun_are_named(rig, vc):
    """It only reads."""
    rig.make("db1")
    host = vc.vm(f"{rig.territory.prefix}db1").runtime.host
    volumes = [each.info.vmfs for each in host.datastore if isinstance(each.info, vim.host.VmfsDatastoreInfo)]
    if not volumes:
        pytest.skip("the VM's host has no VMFS datastore")
    device = f"/vmfs/devices/disks/{volumes[0].extent[0].diskName}"
    (info,) = host.configManager.storageSystem.RetrieveDiskPartitionInfo([device])
    assert "vmfs" in [each.type for each in info.spec.partition]


def test_a_friendly_vsan_path_means_the_same_disk(rig, setting):
    datastore = setting("vsan_datastore")
    rig.make("a", "b")
    entry = {"name": "asm", "size": "1GB", "sharing": "multi_writer", "datastore": datastore}
    source = disks(rig.converge("vm_disk", vms=["a", "b"], disks=[entry]), "a")["asm"]["source"]
    friendly = f"[{datastore}] spindle-shared/{source.rpartition('/')[2]}"
    rig.territory.sources[friendly] = None
    assert friendly != source
    rig.unchanged("vm_disk", vms=["a", "b"], disks=[{"source": friendly}])


@pytest.fixture
def probe(rig, setting):
    """The arguments that deploy an appliance which has no files and no guest, where the other VMs go."""
    placement = {key: value for key, value in rig.platform.vm.items() if key in PLACEMENT}
    package = {"src": str(Path(__file__).with_name("probe.ovf")), "networks": {"any": setting("network")}}
    return {"name": "gw", "power_on": False, **package, **placement}


@pytest.fixture
def during_the_import(rig, vc, monkeypatch):
    """Has a function called with the VM while the lease holds it: verifying is the last step before completion."""
    return lambda look: monkeypatch.setattr(Package, "verify", lambda package: look(vc.vm(f"{rig.territory.prefix}gw")))


def test_an_import_sets_a_hidden_property(rig, vc, probe, during_the_import):
    seen = {}
    during_the_import(lambda vm: seen.update(properties(vc, vm)))
    rig.converge("ovf_deploy", **probe, properties={"hidden": "stated"}, enable_hidden_properties=True)
    assert seen == {"hidden": "stated"}


def test_an_import_keeps_our_record(rig, vc, probe, during_the_import):
    seen = {}
    during_the_import(lambda vm: seen.update(vc.advanced(vm)))
    rig.run("ovf_deploy", **probe)
    assert "importing" in seen["spindle.appliance"]


def test_an_import_blocks_power_on_and_deletion(rig, probe, during_the_import):
    blocked = set()
    during_the_import(lambda vm: blocked.update(vm.disabledMethod))
    rig.run("ovf_deploy", **probe)
    assert blocked >= {"PowerOnVM_Task", "Destroy_Task"}


def test_cancelling_an_imports_task_ends_it(rig, vc, probe, during_the_import):
    ended = []

    def cancel(vm):
        name = vm.name
        for task in vm.recentTask:
            if task.info.state == "running" and task.info.cancelable:
                task.CancelTask()
        ended.append(any(name not in vc.vm_names() for _attempt in polling("the import to end", 60)))

    during_the_import(cancel)
    assert rig.attempt("ovf_deploy", **probe).get("failed") and ended == [True]


def test_only_a_vm_that_has_run_lists_a_log_file(rig, vc, probe):
    def has_log():
        return any(file.type == "log" for file in vc.vm(f"{rig.territory.prefix}gw").layoutEx.file)

    rig.run("ovf_deploy", **probe)
    assert not has_log()
    rig.run("vm", name="gw", state="started")
    rig.run("vm", name="gw", state="stopped", force=True, shutdown_timeout=1)
    assert has_log()


def test_adapters_are_numbered_by_their_addresses(rig, vc, probe):
    rig.run("ovf_deploy", **probe)
    devices = sorted(vc.vm(f"{rig.territory.prefix}gw").config.hardware.device, key=lambda device: device.key)
    cards = [type(each) for each in devices if isinstance(each, Devices.VirtualEthernetCard)]
    assert cards == [Devices.VirtualVmxnet3, Devices.VirtualE1000]


def test_a_library_deployment_takes_a_property_by_its_full_key(rig, vc, setting, monkeypatch):
    """The module sets the properties again at once, so look just before it does."""
    stated, seen, edit_spec = {setting("plain_property"): "stated"}, {}, appliance_library.edit_spec

    def look_and_edit(*arguments):
        seen.update(properties(vc, f"{rig.territory.prefix}gw"))
        return edit_spec(*arguments)

    monkeypatch.setattr(appliance_library, "edit_spec", look_and_edit)
    rig.run("ovf_deploy", name="gw", power_on=False, **setting("package") | {"properties": stated})
    assert seen.items() >= stated.items()
