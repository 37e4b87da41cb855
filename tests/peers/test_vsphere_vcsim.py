"""Our `vm` and `vm_disk` against govmomi's vCenter simulator, which other people wrote."""

import pytest
from pyVmomi import vim
from support.rig import GIB, actions, disks, perform

VM, TEMPLATE = "DC0_H0_VM0", "DC0_C0_RP0_VM0"


class Simulator:
    def __init__(self, connection, content):
        self.connection, self.content = connection, content

    def run(self, module, check=False, **options):
        result = perform(module, self.connection | options, check)
        assert not result.get("failed"), result["msg"]
        return result

    def converge(self, module, **options):
        predicted, result = self.run(module, check=True, **options), self.run(module, **options)
        assert result["changes"] == predicted["changes"] != []
        assert self.run(module, **options)["changes"] == []
        return result

    def vm(self, name):
        return self.content.searchIndex.FindByInventoryPath(f"DC0/vm/{name}")

    def disks(self, name):
        """(file, bytes) by (bus, unit), as plain pyVmomi reads them."""
        devices = {device.key: device for device in self.vm(name).config.hardware.device}
        return {
            (devices[each.controllerKey].busNumber, each.unitNumber): (each.backing.fileName, each.capacityInKB * 1024)
            for each in devices.values()
            if isinstance(each, vim.vm.device.VirtualDisk)
        }


@pytest.fixture
def simulator(vcsim, vcsim_content):
    return Simulator(vcsim, vcsim_content)


def test_a_vm_is_found_by_name_folder_or_id(simulator):
    """This vcsim lacks FindAllByUuid, so `uuid` is not tried."""
    vm = simulator.vm(VM)
    ways = [{"name": VM}, {"name": VM, "folder": "/DC0/vm"}, {"moid": vm._moId}]
    for way in ways:
        assert simulator.run("vm_disk_info", **way)["vms"][VM]["id"] == vm._moId


def test_a_vm_is_resized_and_powered(simulator):
    simulator.converge("vm", name=VM, cpus=4, memory="2GB", state="started")
    vm = simulator.vm(VM)
    assert (vm.config.hardware.numCPU, vm.config.hardware.memoryMB, vm.runtime.powerState) == (4, 2048, "poweredOn")
    simulator.converge("vm", name=VM, state="stopped", force=True)
    assert vm.runtime.powerState == "poweredOff"


def test_a_vm_is_cloned_and_deleted(simulator):
    """vcsim ignores the CPUs of a clone spec, so reading the clone back must set them."""
    made = simulator.run("vm", name="db1", template=TEMPLATE, cluster="DC0_C0", datastore="LocalDS_0", cpus=2)
    assert (simulator.vm("db1")._moId, simulator.vm("db1").config.hardware.numCPU) == (made["vms"]["db1"]["id"], 2)
    simulator.converge("vm", name="db1", state="absent")
    assert simulator.vm("db1") is None and simulator.vm(TEMPLATE) is not None


def test_disks_are_made_on_new_controllers(simulator):
    before = simulator.disks(VM)
    entries = [{"name": "data", "size": "2GB", "slot": "scsi1:0"}, {"name": "log", "size": "1GB", "slot": "scsi2:3"}]
    made = disks(simulator.converge("vm_disk", name=VM, disks=entries), VM)
    added = {(1, 0): (made["data"]["source"], 2 * GIB), (2, 3): (made["log"]["source"], GIB)}
    assert simulator.disks(VM) == before | added


def test_a_disk_is_grown_detached_found_again_and_destroyed(simulator):
    before = simulator.disks(VM)
    entry = {"name": "data", "size": "1GB", "slot": "scsi0:1"}
    source = disks(simulator.converge("vm_disk", name=VM, disks=[entry]), VM)["data"]["source"]
    simulator.converge("vm_disk", name=VM, disks=[{"name": "data", "size": "3GB"}])
    assert simulator.disks(VM)[0, 1] == (source, 3 * GIB)
    simulator.converge("vm_disk", name=VM, disks=[{"name": "data", "state": "absent"}])
    assert simulator.disks(VM) == before
    assert actions(simulator.converge("vm_disk", name=VM, disks=[{"name": "data"}])) == [("attach", VM, "data")]
    assert simulator.disks(VM)[0, 1][0] == source
    simulator.converge("vm_disk", name=VM, disks=[{"name": "data", "state": "absent", "destroy": True}])
    assert simulator.disks(VM) == before


def test_two_vms_share_one_file(simulator):
    nodes = [TEMPLATE, "DC0_C0_RP0_VM1"]
    simulator.converge("vm_disk", vms=nodes, disks=[{"name": "asm", "size": "1GB", "sharing": "multi_writer"}])
    first, second = (simulator.disks(node)[1, 0] for node in nodes)
    assert first[0] == second[0] and first[1] == GIB
