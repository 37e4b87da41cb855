"""What an import has left in the vSphere lab."""

import zlib
from xml.etree import ElementTree

from pyVmomi import vim
from spindle_lab.vsphere.ovf_lease import Lease


def properties(vc, name):
    """As the API shows them."""
    infos = vc.vm(name).config.vAppConfig.property
    return {".".join(filter(None, (e.classId, e.id, e.instanceId))): e.value or e.defaultValue for e in infos}


def environment(vc, name):
    """As the running guest sees them."""
    document = ElementTree.fromstring(vc.advanced(name)["guestinfo.ovfEnv"])
    return dict(element.attrib.values() for element in document.findall(".//{*}Property"))


def size(vc, name):
    hardware = vc.vm(name).config.hardware
    disks = {slot: disk.capacityInBytes >> 30 for slot, disk in vc.disks(name).items()}
    return hardware.numCPU, hardware.memoryMB, disks


def networks(vc, name):
    cards = (each for each in vc.vm(name).config.hardware.device if isinstance(each, vim.vm.device.VirtualEthernetCard))
    groups = {group._moId: group_name for group_name, group in vc.all(vim.Network)}
    return [groups[e.backing.port.portgroupKey] if hasattr(e.backing, "port") else e.backing.deviceName for e in cards]


def leases(rig):
    return list(rig.service.world.every(Lease))


def received(rig):
    """The sum of each uploaded file, by its import key."""
    targets = (target for lease in leases(rig) if lease.state == "done" for target in lease.imported.targets)
    return {target.import_key: target.crc32 for target in targets if target.size_bytes is not None}


def sums(files):
    return {key: zlib.crc32(data) for key, data in files.items()}


def with_properties(arguments, **more):
    return {**arguments, "properties": {**arguments["properties"], **more}}
