"""Does to a vSphere lab what an administrator would do by hand, over plain pyVmomi.

    with connected(lab) as vc:
        node = vc.clone("node1")
        vc.add_controller(node, "scsi1", sharing="physicalSharing")
        vc.add_rdm(node, "scsi1:0", lun(1))
        assert vc.disks(node)["scsi1:0"].backing.compatibilityMode == "physicalMode"

Wherever a VM is expected, its name will do. A refused task raises its fault.
"""

import itertools
import ssl
import time
from contextlib import contextmanager

from pyVim.connect import SmartConnect
from pyVmomi import SoapStubAdapter, pbm, vim, vmodl
from spindle_lab.lab import running

GIB = 1 << 30
Devices = vim.vm.device
Collector = vmodl.query.PropertyCollector
_FIRST_KEYS = {"scsi": 1000, "sata": 15000, "nvme": 31000, "ide": 200}
_CONTROLLER_TYPES = {
    "scsi": Devices.ParaVirtualSCSIController,
    "sata": Devices.VirtualAHCIController,
    "nvme": Devices.VirtualNVMEController,
}
_temporary_keys = itertools.count(-100, -1)


def lun(number):
    """The id of one of the default estate's free LUNs, 1 to 8."""
    return f"naa.6000d3100000000000000000{number:08x}"


def controller_key(name):
    return _FIRST_KEYS[name[:-1]] + int(name[-1])


def change(operation, device, file_operation=None, **fields):
    return Devices.VirtualDeviceSpec(operation=operation, device=device, fileOperation=file_operation, **fields)


def controller(name, kind=None, sharing="noSharing"):
    device = (kind or _CONTROLLER_TYPES[name[:-1]])(key=next(_temporary_keys), busNumber=int(name[-1]))
    if name.startswith("scsi") or sharing != "noSharing":
        device.sharedBus = sharing
    return device


def disk(slot, backing, size_gb=0):
    name, unit = slot.split(":")
    size_bytes = int(size_gb * GIB)
    return Devices.VirtualDisk(
        key=next(_temporary_keys),
        controllerKey=controller_key(name),
        unitNumber=int(unit),
        backing=backing,
        capacityInKB=size_bytes // 1024,
        capacityInBytes=size_bytes,
    )


def flat_backing(path="", provisioning="thin", mode="persistent", multi_writer=False, **fields):
    """`provisioning` is thin, lazy or eager."""
    return Devices.VirtualDisk.FlatVer2BackingInfo(
        fileName=path,
        diskMode=mode,
        thinProvisioned=provisioning == "thin",
        eagerlyScrub=provisioning == "eager",
        sharing="sharingMultiWriter" if multi_writer else None,
        **fields,
    )


def rdm_backing(lun_id=None, path="", compatibility="physicalMode", mode="independent_persistent", multi_writer=False):
    """Without a LUN, the backing that attaches the mapping file at `path`."""
    return Devices.VirtualDisk.RawDiskMappingVer1BackingInfo(
        fileName=path,
        deviceName=lun_id and f"/vmfs/devices/disks/{lun_id}",
        compatibilityMode=lun_id and compatibility,
        diskMode=mode,
        sharing="sharingMultiWriter" if multi_writer else None,
    )


def wait(task):
    while (info := task.info).state not in ("success", "error"):
        time.sleep(0.01)
    if info.error:
        raise info.error
    return info.result


@contextmanager
def connected(lab):
    """Logs out at the end, so that `open_sessions` counts only the product's logins."""
    client = Client(lab.environment())
    try:
        yield client
    finally:
        client.close()


class Client:
    def __init__(self, environment):
        self.address = {"host": environment["VMWARE_HOST"], "port": int(environment["VMWARE_PORT"])}
        self.tls = ssl.create_default_context(cafile=environment["VMWARE_CA_PATH"])
        self.login = {"user": environment["VMWARE_USER"], "pwd": environment["VMWARE_PASSWORD"]}
        self.si = SmartConnect(**self.address, **self.login, sslContext=self.tls)
        self.content = self.si.content

    def close(self):
        if self.content.sessionManager.currentSession:
            self.content.sessionManager.Logout()
        self.si._stub.DropConnections()

    def all(self, kind):
        """(name, object) pairs."""
        view = self.content.viewManager.CreateContainerView(self.content.rootFolder, [kind], True)
        step = Collector.TraversalSpec(type=vim.view.ContainerView, path="view")
        spec = Collector.FilterSpec(
            objectSet=[Collector.ObjectSpec(obj=view, skip=True, selectSet=[step])],
            propSet=[Collector.PropertySpec(type=kind, pathSet=["name"])],
        )
        found = self.content.propertyCollector.RetrieveContents([spec])
        view.Destroy()
        return [(item.propSet[0].val, item.obj) for item in found]

    def find(self, kind, name):
        if not isinstance(name, str):
            return name
        matches = [found for found_name, found in self.all(kind) if found_name == name]
        if len(matches) != 1:
            raise LookupError(f"{len(matches)} objects of type {kind.__name__} are named {name}")
        return matches[0]

    def vm(self, name):
        return self.find(vim.VirtualMachine, name)

    def vm_names(self):
        return sorted(name for name, _vm in self.all(vim.VirtualMachine))

    def host(self, name):
        return self.find(vim.HostSystem, name)

    def datastore(self, name):
        return self.find(vim.Datastore, name)

    def cluster(self, name="cluster1"):
        return self.find(vim.ClusterComputeResource, name)

    @property
    def datacenter(self):
        return self.all(vim.Datacenter)[0][1]

    def folder(self, path=""):
        """A VM folder of the first datacenter, made if need be."""
        folder = self.datacenter.vmFolder
        for name in filter(None, path.split("/")):
            folder = self.content.searchIndex.FindChild(folder, name) or folder.CreateFolder(name)
        return folder

    def clone(self, name, template="linux", *, folder="", host=None, datastore=None, linked=False, **clone_spec):
        source = self.vm(template)
        host = host and self.host(host)
        location = vim.vm.RelocateSpec(
            pool=(host or source.runtime.host).parent.resourcePool,
            host=host,
            datastore=datastore and self.datastore(datastore),
        )
        if linked:
            location.diskMoveType = "createNewChildDiskBacking"
            clone_spec["snapshot"] = source.snapshot.currentSnapshot
        return wait(source.CloneVM_Task(self.folder(folder), name, vim.vm.CloneSpec(location=location, **clone_spec)))

    def reconfigure(self, vm, *changes, **config_spec):
        wait(self.vm(vm).ReconfigVM_Task(vim.vm.ConfigSpec(deviceChange=list(changes), **config_spec)))

    def set_advanced(self, vm, settings):
        self.reconfigure(vm, extraConfig=[vim.option.OptionValue(key=k, value=v) for k, v in settings.items()])

    def advanced(self, vm):
        return {option.key: option.value for option in self.vm(vm).config.extraConfig}

    def add_controller(self, vm, name, kind=None, sharing="noSharing"):
        self.reconfigure(vm, change("add", controller(name, kind, sharing)))

    def add(self, vm, slot, backing, size_gb=0, *, create=True):
        """Add a disk with any backing, and its controller if that is missing. Returns the disk's path."""
        vm, name = self.vm(vm), slot.split(":")[0]
        if name not in self.controllers(vm):
            self.add_controller(vm, name)
        self.reconfigure(vm, change("add", disk(slot, backing, size_gb), "create" if create else None))
        return self.disks(vm)[slot].backing.fileName

    def add_disk(self, vm, slot, size_gb=1, **backing):
        """Takes the keywords of `flat_backing`."""
        return self.add(vm, slot, flat_backing(**backing), size_gb)

    def add_rdm(self, vm, slot, lun_id, **backing):
        """Takes the keywords of `rdm_backing`."""
        return self.add(vm, slot, rdm_backing(lun_id, **backing))

    def add_unknown_disk(self, vm, slot, size_gb=1):
        return self.add(vm, slot, Devices.VirtualDisk.SeSparseBackingInfo(diskMode="persistent"), size_gb)

    def attach_disk(self, vm, slot, path, **backing):
        return self.add(vm, slot, flat_backing(path, **backing), create=False)

    def attach_rdm(self, vm, slot, path, **backing):
        return self.add(vm, slot, rdm_backing(None, path, **backing), create=False)

    def detach(self, vm, slot, *, destroy=False):
        self.reconfigure(vm, change("remove", self.disks(vm)[slot], "destroy" if destroy else None))

    def controllers(self, vm):
        """By name, such as scsi0."""
        names = {first + bus: f"{family}{bus}" for family, first in _FIRST_KEYS.items() for bus in range(4)}
        return {names[device.key]: device for device in self.vm(vm).config.hardware.device if device.key in names}

    def disks(self, vm):
        """VirtualDisk devices by slot, such as scsi0:0."""
        names = {first + bus: f"{family}{bus}" for family, first in _FIRST_KEYS.items() for bus in range(4)}
        return {
            f"{names[device.controllerKey]}:{device.unitNumber}": device
            for device in self.vm(vm).config.hardware.device
            if isinstance(device, Devices.VirtualDisk)
        }

    def snapshot(self, vm, name="backup"):
        return wait(self.vm(vm).CreateSnapshot_Task(name, None, False, False))

    def remove_snapshots(self, vm):
        wait(self.vm(vm).RemoveAllSnapshots_Task())

    def migrate(self, vm, *, datastore=None, host=None):
        spec = vim.vm.RelocateSpec(datastore=datastore and self.datastore(datastore), host=host and self.host(host))
        wait(self.vm(vm).RelocateVM_Task(spec))

    def power_on(self, *vms):
        for vm in vms:
            wait(self.vm(vm).PowerOnVM_Task())

    def power_off(self, *vms):
        for vm in vms:
            wait(self.vm(vm).PowerOffVM_Task())

    def power_state(self, vm):
        return self.vm(vm).runtime.powerState

    def destroy(self, vm):
        wait(self.vm(vm).Destroy_Task())

    def profile_manager(self):
        cookie = self.si._stub.cookie.split('"')[1]
        stub = SoapStubAdapter(
            **self.address,
            path="/pbm/sdk",
            version="pbm.version.version2",
            sslContext=self.tls,
            requestContext={"vcSessionCookie": cookie},
        )
        return pbm.ServiceInstance("ServiceInstance", stub).RetrieveContent().profileManager


@contextmanager
def fresh_lab(task_ms=0, extra_vms=0, **estate):
    """A client on a lab of its own, whose simulation is `client.service`. Fails if the lab crashed meanwhile."""
    with (
        running(["vsphere"], {"vsphere": estate}, task_ms=task_ms, extra_vms=extra_vms) as lab,
        connected(lab) as client,
    ):
        client.lab, client.service = lab, lab.services["vsphere"]
        yield client
        assert not client.service.server.crashes
