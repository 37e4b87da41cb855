"""Standard networks, distributed switches and their port groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyVmomi import vim

from .inventory import Datacenter, Entity

if TYPE_CHECKING:
    from .hosts import Host


class Network(Entity):
    type_name = "vim.Network"
    moid_prefix = "network-"

    def __init__(self, datacenter: Datacenter, name: str, hosts: list[Host]) -> None:
        world, folder = datacenter.world, datacenter.network_folder
        super().__init__(world, world.new_moid(self.moid_prefix), name, None)
        self.parent = folder
        # Networks are the one kind of entity whose name may repeat in a folder, on different switches.
        folder.children[self.moid if name in folder.children else name] = self
        self.hosts = hosts
        datacenter.networks.append(self)
        for host in hosts:
            host.networks.append(self)

    def get_host(self) -> list[Host]:
        return self.hosts

    def get_vm(self) -> list[Entity]:
        return [vm for host in self.hosts for vm in host.vms if self in vm.networks]

    def get_summary(self) -> Any:
        return vim.Network.Summary(network=self.ref, name=self.get_name(), accessible=True)

    def nic_backing(self) -> Any:
        return vim.vm.device.VirtualEthernetCard.NetworkBackingInfo(deviceName=self.get_name(), network=self.ref)


class Switch(Entity):
    type_name = "vim.dvs.VmwareDistributedVirtualSwitch"

    def __init__(self, datacenter: Datacenter, name: str) -> None:
        world = datacenter.world
        super().__init__(world, world.new_moid("dvs-"), name, datacenter.network_folder)
        digits = bytes.fromhex(world.new_uuid(self.path).replace("-", ""))
        self.uuid = f"{digits[:8].hex(' ')}-{digits[8:].hex(' ')}"
        self.portgroups: list[Portgroup] = []

    def get_uuid(self) -> str:
        return self.uuid

    def get_portgroup(self) -> list[Portgroup]:
        return self.portgroups

    def get_summary(self) -> Any:
        return vim.DistributedVirtualSwitch.Summary(name=self.get_name(), uuid=self.uuid)


class Portgroup(Network):
    type_name = "vim.dvs.DistributedVirtualPortgroup"
    moid_prefix = "dvportgroup-"

    def __init__(self, switch: Switch, name: str, hosts: list[Host]) -> None:
        super().__init__(switch.datacenter, name, hosts)
        self.switch = switch
        switch.portgroups.append(self)

    def nic_backing(self) -> Any:
        port = vim.dvs.PortConnection(portgroupKey=self.moid, switchUuid=self.switch.uuid)
        return vim.vm.device.VirtualEthernetCard.DistributedVirtualPortBackingInfo(port=port)

    def get_key(self) -> str:
        return self.moid

    def get_config(self) -> Any:
        return vim.dvs.DistributedVirtualPortgroup.ConfigInfo(
            key=self.moid,
            name=self.get_name(),
            numPorts=128,
            distributedVirtualSwitch=self.switch.ref,
            type="earlyBinding",
            policy=vim.dvs.DistributedVirtualPortgroup.PortgroupPolicy(),
            uplink=False,
        )
