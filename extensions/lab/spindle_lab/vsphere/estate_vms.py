"""Builds an estate's VMs, through the same code and rules as a client's calls."""

import re
from collections.abc import Mapping
from typing import Any

from pyVmomi import vim, vmodl

from ..estate import EstateError
from . import controllers
from .datastores import file_stem
from .estate_inventory import Inventory
from .estate_keys import lun_name, named, numbered_entries, size_bytes
from .hosts import Host
from .inventory import Pool
from .luns import DEVICES
from .machine import Disk, Placement, Settings, Vm
from .networks import Network
from .power import power_on
from .reconfigure import configure
from .snapshots import take_snapshot
from .soap import frozen


def add_vms(inventory: Inventory) -> None:
    world = inventory.world
    for key in ("templates", "vms"):
        for entry in numbered_entries(world.estate[key]):
            try:
                _add_vm(inventory, entry, template=key == "templates" and not world.standalone)
            except vmodl.MethodFault as fault:
                reasons = " ".join([fault.msg, *(message.message for message in fault.faultMessage)])
                raise EstateError(f"in vsphere: {entry['name']} cannot be built: {reasons}") from fault
    _add_extra_vms(inventory, world.site.extra_vms)


def _placement(inventory: Inventory, entry: Mapping[str, Any]) -> Placement:
    hosts = inventory.hosts
    if entry["datacenter"]:
        hosts = {name: h for name, h in hosts.items() if h.datacenter is inventory.datacenter(entry["datacenter"])}
    host: Host = named("host", entry["host"], hosts)
    pools = {pool.name: pool for pool in host.compute.descendants() if isinstance(pool, Pool)} if entry["pool"] else {}
    return Placement(
        host.datacenter.vm_folder.subfolder(filter(None, entry["folder"].split("/"))),
        named("pool", entry["pool"], pools) if entry["pool"] else host.compute.root_pool,
        host,
        named("datastore", entry["datastore"], {datastore.name: datastore for datastore in host.datastores}),
    )


def _add_vm(inventory: Inventory, entry: Mapping[str, Any], *, template: bool) -> None:
    placement = _placement(inventory, entry)
    if entry["name"] in placement.folder.children:
        raise EstateError(f"in vsphere: {entry['name']!r} is in the folder {placement.folder.path} twice")
    settings = Settings(hardware_version=entry["hardware_version"], guest_id=entry["guest_id"], tools=entry["tools"])
    vm = Vm(entry["name"], placement, settings)
    configure(vm, _config_spec(vm, entry))
    for name in entry["snapshots"]:
        take_snapshot(vm, name)
    if template:
        vm.pool = None
    if entry["power"] == "started":
        power_on(vm, vm.host)
    vm.connection_state = entry["connection_state"]
    vm.commit()


def _config_spec(vm: Vm, entry: Mapping[str, Any]) -> Any:
    networks = {network.name: network for network in reversed(vm.host.networks)}
    wanted = (
        vm.host.networks[:1]
        if entry["networks"] is None
        else [named("network", n, networks) for n in entry["networks"]]
    )
    others = _controllers(entry)
    others += [_nic(network, -4000 - index) for index, network in enumerate(wanted)]
    cdrom = vim.vm.device.VirtualCdrom
    others.append(cdrom(key=-3002, controllerKey=201, unitNumber=0, backing=cdrom.RemotePassthroughBackingInfo()))
    changes = [vim.vm.device.VirtualDeviceSpec(operation="add", device=device) for device in others]
    return vim.vm.ConfigSpec(
        numCPUs=entry["cpus"],
        memoryMB=size_bytes(entry["memory"]) >> 20,
        cpuHotAddEnabled=entry["cpu_hot_add"],
        memoryHotAddEnabled=entry["memory_hot_add"],
        uuid=entry["uuid"],
        extraConfig=[vim.option.OptionValue(key=k, value=str(v)) for k, v in entry["advanced_settings"].items()],
        deviceChange=changes + [_disk(disk, -1 - index) for index, disk in enumerate(entry["disks"])],
    )


def _bus(name: str) -> tuple[controllers.Family, int]:
    match = re.fullmatch(r"(scsi|sata|nvme|ide)(\d)", name.strip().lower())
    if match is None:
        raise EstateError(f"in vsphere: {name!r} is not a controller such as scsi1")
    return controllers.FAMILIES[match[1]], int(match[2])


def _controllers(entry: Mapping[str, Any]) -> list[Any]:
    sharing = {_bus(name): mode for name, mode in entry["bus_sharing"].items()}
    if any(family not in (controllers.SCSI, controllers.NVME) for family, _number in sharing):
        raise EstateError(f"in vsphere: {entry['name']} can share only SCSI and NVMe buses")
    buses = {(controllers.SCSI, 0), *sharing, *(_bus(disk["slot"].partition(":")[0]) for disk in entry["disks"])}
    return [
        _controller(family, number, entry["controller"], sharing.get((family, number)))
        for family, number in sorted(buses, key=lambda bus: (bus[0].name, bus[1]))
        if family is not controllers.IDE
    ]


def _controller(family: controllers.Family, bus: int, scsi_type: str, sharing: object) -> Any:
    kind = getattr(vim.vm.device, controllers.TYPES[scsi_type if family is controllers.SCSI else family.name])
    controller = kind(key=-family.first_key - bus, busNumber=bus)
    if family is controllers.SCSI or sharing is not None:
        modes = {"none": "noSharing", "physical": "physicalSharing", "virtual": "virtualSharing"}
        controller.sharedBus = named("bus sharing", str(sharing).lower(), modes)
    return controller


def _nic(network: Network, key: int) -> Any:
    connectable = vim.vm.device.VirtualDevice.ConnectInfo(startConnected=True, allowGuestControl=True)
    return vim.vm.device.VirtualVmxnet3(key=key, backing=network.nic_backing(), connectable=connectable)


def _disk(entry: Mapping[str, Any], key: int) -> Any:
    name, _colon, unit = entry["slot"].partition(":")
    family, bus = _bus(name)
    if not unit.isdecimal():
        raise EstateError(f"in vsphere: {entry['slot']!r} is not a slot such as scsi0:1")
    disk = vim.vm.device.VirtualDisk(key=key, controllerKey=family.first_key + bus, unitNumber=int(unit))
    if entry["lun"]:
        mode = f"{entry['compatibility_mode']}Mode"
        disk.backing = vim.vm.device.VirtualDisk.RawDiskMappingVer1BackingInfo(
            deviceName=DEVICES + lun_name(entry["lun"]), compatibilityMode=mode
        )
    else:
        thin, eager = entry["type"] == "thin", entry["type"] == "eager_zeroed"
        disk.backing = vim.vm.device.VirtualDisk.FlatVer2BackingInfo(thinProvisioned=thin, eagerlyScrub=eager)
        disk.capacityInBytes = size_bytes(entry["size"])
    disk.backing.fileName = entry["source"] or (f"[{entry['datastore']}]" if entry["datastore"] else "")
    disk.backing.diskMode = entry["mode"]
    disk.backing.sharing = "sharingMultiWriter" if entry["multi_writer"] else None
    creating = None if entry["source"] else "create"
    return vim.vm.device.VirtualDeviceSpec(operation="add", fileOperation=creating, device=disk)


def _add_extra_vms(inventory: Inventory, count: int) -> None:
    """Plain VMs spread over the hosts and datastores. They share their controller, and no XML is made until asked."""
    datacenter = inventory.datacenter(None)
    hosts = [host for host in inventory.hosts.values() if host.datacenter is datacenter and host.datastores]
    if not count:
        return
    if not hosts:
        raise EstateError(f"in vsphere: extra VMs need a host with a datastore in {datacenter.name}")
    folder = datacenter.vm_folder.subfolder([] if inventory.world.standalone else ["extra"])
    controller = vim.vm.device.ParaVirtualSCSIController(
        key=1000,
        controllerKey=controllers.PCI_CONTROLLER_KEY,
        unitNumber=3,
        sharedBus="noSharing",
        scsiCtlrUnitNumber=controllers.SCSI_OWN_UNIT,
        deviceInfo=controllers.description("SCSI controller 0"),
    )
    for number in range(count):
        host = hosts[number % len(hosts)]
        datastore = host.datastores[number // len(hosts) % len(host.datastores)]
        settings = Settings(cpus=2, memory_mb=4096, guest_id="rhel8_64Guest", tools="installed")
        vm = Vm(f"extra-{number + 1:05}", Placement(folder, host.compute.root_pool, host, datastore), settings)
        file = datastore.new_disk(f"{vm.home}/{file_stem(vm.name)}.vmdk", 20 << 30)
        vm.devices[1000], vm.disks[2000] = frozen(controller), Disk(1000, 0, file, file.size_bytes)
        vm.commit()
