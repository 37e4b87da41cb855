"""Clusters as an administrator builds them, with plain pyVmomi and none of our records."""

from pyVmomi import vim
from support.vsphere import Devices, lun, wait


def nodes_on_own_hosts(vc, names, template, **clone):
    for number, name in enumerate(names):
        vc.clone(name, template, host=f"esx{number % len(vc.all(vim.HostSystem)) + 1}", **clone)


def keep_apart(vc, names, rule="apart", enabled=True):
    info = vim.cluster.AntiAffinityRuleSpec(name=rule, enabled=enabled, vm=list(map(vc.vm, names)))
    spec = vim.cluster.ConfigSpecEx(rulesSpec=[vim.cluster.RuleSpec(operation="add", info=info)])
    wait(vc.cluster().ReconfigureComputeResource_Task(spec, True))


def mark(vc, lun_ids, reserved=True, hosts=None):
    for name, host in vc.all(vim.HostSystem):
        if hosts is None or name in hosts:
            system = host.configManager.storageSystem
            for device in system.storageDeviceInfo.scsiLun:
                if device.canonicalName in lun_ids:
                    system.MarkPerenniallyReserved(device.uuid, reserved)


def share_lun(vc, names, slot, lun_id, **backing):
    path = vc.add_rdm(names[0], slot, lun_id, **backing)
    for name in names[1:]:
        vc.attach_rdm(name, slot, path, multi_writer=backing.get("multi_writer", False))
    return path


def share_disk(vc, names, slot, path="", **backing):
    backing = {"provisioning": "eager", "mode": "independent_persistent", **backing}
    path = vc.add_disk(names[0], slot, path=path, **backing)
    for name in names[1:]:
        vc.attach_disk(name, slot, path, **backing)
    return path


def wsfc(vc, names=("sql1", "sql2"), luns=(1, 2), template="windows", rule=True, sharing="physicalSharing", **clone):
    nodes_on_own_hosts(vc, names, template, **clone)
    for name in names:
        vc.add_controller(name, "scsi1", Devices.ParaVirtualSCSIController, sharing)
    for unit, number in enumerate(luns):
        share_lun(vc, names, f"scsi1:{unit}", lun(number))
    mark(vc, list(map(lun, luns)))
    if rule:
        keep_apart(vc, names, f"{names[0]} apart")
    return names


def wsfc_on_disks(vc, datastore="vmfs2", names=("sql1", "sql2"), **backing):
    wsfc(vc, names, luns=())
    for name in names:
        vc.set_advanced(name, {"disk.EnableUUID": "true"})
    share_disk(vc, names, "scsi1:0", f"[{datastore}]", **backing)
    return names


def pacemaker(vc, names=("ha1", "ha2")):
    wsfc(vc, names, luns=(3,), template="linux")
    for name in names:
        vc.set_advanced(name, {"scsi1.releaseResvOnPowerOff": "FALSE"})
    return names


def rac(vc, names=("db1", "db2", "db3"), disks=2):
    nodes_on_own_hosts(vc, names, "linux", folder="prod/db")
    for name in names:
        vc.set_advanced(name, {"disk.EnableUUID": "true"})
    for unit in range(disks):
        share_disk(vc, names, f"scsi1:{unit}", multi_writer=True)
    keep_apart(vc, names, f"{names[0]} apart")
    return names
