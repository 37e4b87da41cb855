"""Shared disks, snapshots and DRS rules in the vSphere lab."""

import pytest
from pyVmomi import vim, vmodl
from support.vsphere import GIB, change, controller, fresh_lab, lun, wait

NODES = ("node1", "node2")


@pytest.fixture
def vc():
    with fresh_lab(vms=[{"name": f"node{n}", "host": f"esx{n}"} for n in (1, 2)]) as client:
        yield client


def share(vc, bus="noSharing", path="[vmfs2]", provisioning="eager", multi_writer=(False, False)):
    for node in NODES:
        vc.add_controller(node, "scsi1", sharing=bus)
    path = vc.add_disk("node1", "scsi1:0", path=path, provisioning=provisioning, multi_writer=multi_writer[0])
    vc.attach_disk("node2", "scsi1:0", path, multi_writer=multi_writer[1])
    return path


def edit(vc, vm, slot, backing=(), **fields):
    device = vc.disks(vm)[slot]
    for target, values in ((device, fields), (device.backing, dict(backing))):
        for name, value in values.items():
            setattr(target, name, value)
    vc.reconfigure(vm, change("edit", device))


def keep_apart(vc, modify=True, **fields):
    rule = vim.cluster.AntiAffinityRuleSpec(name="apart", vm=[vc.vm(node) for node in NODES], **fields)
    spec = vim.cluster.ConfigSpecEx(rulesSpec=[vim.cluster.RuleSpec(operation="add", info=rule)])
    wait(vc.cluster().ReconfigureComputeResource_Task(spec, modify))


@pytest.mark.parametrize(
    "setup",
    [
        {"multi_writer": (True, True)},
        {"multi_writer": (True, True), "path": "[vsan1]", "provisioning": "thin"},
        {"bus": "physicalSharing"},
        {"bus": "physicalSharing", "path": "[vsan1]", "provisioning": "thin"},
    ],
)
def test_both_nodes_run_on_a_properly_shared_disk(vc, setup):
    share(vc, **setup)
    vc.power_on(*NODES)
    assert [vc.power_state(node) for node in NODES] == ["poweredOn"] * 2


@pytest.mark.parametrize(
    "setup",
    [
        {},
        {"multi_writer": (True, False)},
        {"multi_writer": (False, True)},
        {"bus": "virtualSharing"},
        {"bus": "physicalSharing", "path": "[vmfs1]"},
    ],
)
def test_a_sharing_mistake_shows_only_when_the_second_node_starts(vc, setup):
    share(vc, **setup)
    vc.power_on("node1")
    with pytest.raises(vim.fault.FileLocked, match="Failed to lock the file"):
        vc.power_on("node2")


def test_multi_writer_needs_eager_zeroing_and_the_refusal_leaves_the_file(vc):
    with pytest.raises(vim.fault.InvalidDeviceBacking):
        vc.add_disk("node1", "scsi0:1", provisioning="lazy", multi_writer=True)
    assert "[vmfs1] node1/node1_1.vmdk" in vc.service.disk_contents()


def test_a_thin_boot_disk_on_a_shared_bus_stops_the_power_on(vc):
    boot = vc.controllers("node1")["scsi0"]
    boot.sharedBus = "physicalSharing"
    vc.reconfigure("node1", change("edit", boot))
    with pytest.raises(vim.fault.GenericVmConfigFault, match="for clustering"):
        vc.power_on("node1")


def test_change_tracking_locks_a_shared_disk(vc):
    share(vc, multi_writer=(True, True))
    vc.reconfigure("node1", changeTrackingEnabled=True)
    vc.power_on("node1")
    with pytest.raises(vim.fault.FileLocked):
        vc.power_on("node2")


def test_a_running_node_takes_a_disk_on_its_shared_bus_and_little_else(vc):
    share(vc, bus="physicalSharing")
    vc.power_on(*NODES)
    vc.attach_rdm("node2", "scsi1:1", vc.add_rdm("node1", "scsi1:1", lun(1)))
    with pytest.raises(vim.fault.DeviceHotPlugNotSupported):
        vc.add_controller("node1", "scsi2")
    shared = vc.controllers("node1")["scsi1"]
    shared.sharedBus = "noSharing"
    with pytest.raises(vim.fault.InvalidPowerState):
        vc.reconfigure("node1", change("edit", shared))
    with pytest.raises(vim.fault.InvalidPowerState):
        edit(vc, "node1", "scsi1:0", unitNumber=5)
    with pytest.raises(vim.fault.InvalidPowerState):
        edit(vc, "node1", "scsi1:0", {"diskMode": "independent_persistent"})
    with pytest.raises(vim.fault.InvalidDeviceOperation):
        edit(vc, "node1", "scsi1:0", capacityInBytes=2 * GIB)
    with pytest.raises(vim.fault.DisallowedMigrationDeviceAttached):
        vc.migrate("node1", host="esx2")
    vc.migrate("node1", host="esx3")
    assert vc.vm("node1").runtime.host.name == "esx3"


def test_growing_by_reconfigure_makes_a_shared_disk_lazy_until_it_is_zeroed(vc):
    path = share(vc, multi_writer=(True, True))
    edit(vc, "node1", "scsi1:0", capacityInBytes=2 * GIB)
    with pytest.raises(vim.fault.GenericVmConfigFault, match="multiwriter mode"):
        vc.power_on("node1")
    wait(vc.content.virtualDiskManager.EagerZeroVirtualDisk_Task(path, vc.datacenter))
    vc.power_on(*NODES)


def test_the_disk_manager_grows_a_shared_disk_behind_its_holders(vc):
    path = share(vc, multi_writer=(True, True))
    manager = vc.content.virtualDiskManager
    wait(manager.ExtendVirtualDisk_Task(path, vc.datacenter, 2 << 20, True))
    assert vc.disks("node2")["scsi1:0"].capacityInBytes == GIB
    vc.power_on(*NODES)
    assert vc.disks("node2")["scsi1:0"].capacityInBytes == 2 * GIB
    with pytest.raises(vim.fault.FileLocked):
        wait(manager.ExtendVirtualDisk_Task(path, vc.datacenter, 3 << 20, True))


def test_a_snapshot_renames_files_and_blocks_changes_until_it_is_removed(vc):
    path = vc.add_disk("node1", "scsi0:1")
    vc.snapshot("node1")
    backing = vc.disks("node1")["scsi0:1"].backing
    assert (backing.fileName, backing.parent.fileName) == ("[vmfs1] node1/node1_1-000001.vmdk", path)
    with pytest.raises(vim.fault.SharedBusControllerNotSupported):
        vc.reconfigure("node1", change("add", controller("scsi1", sharing="physicalSharing")))
    with pytest.raises(vim.fault.InvalidDeviceOperation, match="Disks with parents cannot be expanded"):
        edit(vc, "node1", "scsi0:1", capacityInBytes=2 * GIB)
    with pytest.raises(vim.fault.DisallowedDiskModeChange):
        edit(vc, "node1", "scsi0:1", {"diskMode": "independent_persistent"})
    with pytest.raises(vim.fault.InvalidDeviceSpec, match="part of a snapshot"):
        vc.detach("node1", "scsi0:1")
    vc.add_disk("node1", "scsi0:2")
    vc.detach("node1", "scsi0:2")
    vc.snapshot("node1", "second")
    vc.remove_snapshots("node1")
    assert (vc.disks("node1")["scsi0:1"].backing.fileName, vc.vm("node1").snapshot) == (path, None)
    assert not [name for name in vc.service.snapshot()["disks"] if "-0000" in name]


def test_a_snapshot_does_not_protect_a_disk_from_being_destroyed(vc):
    path = vc.add_disk("node1", "scsi0:1")
    vc.snapshot("node1")
    vc.detach("node1", "scsi0:1", destroy=True)
    vc.remove_snapshots("node1")
    assert path not in vc.service.disk_contents()


@pytest.mark.parametrize(
    ("setup", "fault"),
    [
        ({"bus": "physicalSharing"}, vim.fault.SnapshotIncompatibleDeviceInVm),
        ({"multi_writer": (True, True)}, vim.fault.GenericVmConfigFault),
    ],
)
def test_a_node_with_a_shared_disk_takes_no_snapshot(vc, setup, fault):
    share(vc, **setup)
    with pytest.raises(fault):
        vc.snapshot("node1")


@pytest.mark.parametrize(("enabled", "hosts"), [(None, 1), (True, 2)])
def test_only_an_enabled_rule_makes_drs_part_the_nodes(enabled, hosts):
    with fresh_lab() as vc:
        nodes = [vc.clone(name) for name in NODES]
        keep_apart(vc, enabled=enabled)
        vc.power_on(*nodes)
        assert len({node.runtime.host for node in nodes}) == hosts


def test_without_automated_drs_a_rule_blocks_the_power_on():
    with fresh_lab(clusters=[{"name": "cluster1", "drs": "manual"}], vms=[{"name": "node{n}", "count": 2}]) as vc:
        keep_apart(vc, enabled=True)
        vc.power_on("node1")
        with pytest.raises(vim.fault.RuleViolation):
            vc.power_on("node2")


def test_modify_false_resets_the_rest_of_the_cluster(vc):
    keep_apart(vc, enabled=True)
    keep_apart(vc, enabled=True, modify=False)
    config = vc.cluster().configurationEx
    assert (len(config.rule), config.drsConfig.enabled, config.dasConfig.enabled) == (1, False, False)


def test_a_rule_is_removed_by_its_key(vc):
    def remove(key):
        spec = vim.cluster.ConfigSpecEx(rulesSpec=[vim.cluster.RuleSpec(operation="remove", removeKey=key)])
        wait(vc.cluster().ReconfigureComputeResource_Task(spec, True))

    keep_apart(vc)
    with pytest.raises(vmodl.fault.InvalidArgument):
        remove("apart")
    remove(vc.cluster().configurationEx.rule[0].key)
    assert vc.cluster().configurationEx.rule == []
