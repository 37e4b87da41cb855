"""The guest as VMware Tools reports it, and guest customization."""

import ipaddress
from typing import Any

from pyVmomi import vim

from . import faults
from .machine import Vm
from .registry import Context, method, on_start
from .world import Managed, World


def _address(vm: Vm, index: int) -> str:
    adapters = vm.customization.nicSettingMap if vm.customization else []
    fixed: str | None = getattr(adapters[index].adapter.ip, "ipAddress", None) if index < len(adapters) else None
    leased = ipaddress.ip_address("198.18.0.0") + (int(vm.moid.removeprefix("vm-")) * 10 + index) % (1 << 17)
    return fixed or str(leased)


def _host_name(vm: Vm) -> str:
    identity = vm.customization.identity if vm.customization else None
    generator = getattr(identity, "hostName", None) or getattr(
        getattr(identity, "userData", None), "computerName", None
    )
    return getattr(generator, "name", vm.name)


def guest_info(vm: Vm) -> Any:
    installed = vm.settings.tools != "none"
    info = vim.vm.GuestInfo(
        guestState="running" if vm.guest_up else "notRunning",
        toolsStatus="toolsOk" if vm.guest_up else "toolsNotRunning" if installed else "toolsNotInstalled",
        toolsRunningStatus="guestToolsRunning" if vm.guest_up else "guestToolsNotRunning",
        toolsVersionStatus2="guestToolsCurrent" if installed else "guestToolsNotInstalled",
    )
    if vm.guest_up:
        info.guestId, info.hostName = vm.settings.guest_id, _host_name(vm)
        info.net = [_nic_info(vm, index, nic) for index, nic in enumerate(vm.nics)]
        info.ipAddress = next((address for nic in info.net for address in nic.ipAddress), None)
    return info


def _nic_info(vm: Vm, index: int, nic: Any) -> Any:
    network = vm.network_of(nic)
    connected = bool(network and nic.connectable.connected)
    return vim.vm.GuestInfo.NicInfo(
        network=network.get_name() if network else None,
        macAddress=nic.macAddress,
        connected=connected,
        deviceConfigId=nic.key,
        ipAddress=[_address(vm, index)] if connected else [],
    )


def customize(vm: Vm, spec: Any) -> None:
    """API reference, CustomizationSpec: one adapter per NIC, and an identity that fits the guest."""
    if len(spec.nicSettingMap) != len(vm.nics):
        sent, found = len(spec.nicSettingMap), len(vm.nics)
        message = f"The number of network adapter settings ({sent}) does not match the virtual machine's ({found})."
        raise vim.fault.NicSettingMismatch(msg=message, numberOfNicsInSpec=sent, numberOfNicsInVM=found)
    kinds = vim.vm.customization
    if isinstance(spec.identity, kinds.Sysprep | kinds.SysprepText) != vm.settings.guest_id.startswith("win"):
        raise faults.invalid_argument("spec.identity", f"The identity does not fit the guest {vm.settings.guest_id}.")
    if vm.settings.tools == "none":
        message = "Customization is not supported: VMware Tools is not installed."
        raise vim.fault.UncustomizableGuest(msg=message, uncustomizableGuestOS=vm.settings.guest_id)
    for mapping in spec.nicSettingMap:
        if isinstance(mapping.adapter.ip, kinds.FixedIp) and not mapping.adapter.subnetMask:
            raise faults.invalid_argument("spec.nicSettingMap.adapter.subnetMask")
    vm.customization = spec


@method("CustomizeVM_Task", vcenter_only=True)
def customize_vm(context: Context, vm: Vm, spec: Any) -> None:
    vm.require_off()
    customize(vm, spec)
    vm.commit()


@method("DoesCustomizationSpecExist")
def spec_exists(context: Context, manager: Managed, name: str) -> bool:
    return any(entry["name"] == name for entry in context.world.estate["customization_specs"])


class SpecManager(Managed):
    type_name = "vim.CustomizationSpecManager"

    def get_info(self) -> list[Any]:
        specs = self.world.estate["customization_specs"]
        return [vim.CustomizationSpecInfo(name=each["name"], description="", type=each["os"].title()) for each in specs]


@on_start
def _publish_spec_manager(world: World) -> None:
    if not world.standalone:
        world.content.customizationSpecManager = SpecManager(world, "CustomizationSpecManager").ref


@method("GetCustomizationSpec")
def get_spec(context: Context, manager: Managed, name: str) -> Any:
    entry = next((entry for entry in context.world.estate["customization_specs"] if entry["name"] == name), None)
    if entry is None:
        raise vim.fault.NotFound(msg="The object or item referred to could not be found.")
    kinds = vim.vm.customization
    if entry["os"] == "windows":
        user = kinds.UserData(
            fullName="Administrator", orgName="Example", computerName=kinds.VirtualMachineNameGenerator()
        )
        identity = kinds.Sysprep(
            guiUnattended=kinds.GuiUnattended(timeZone=85),
            userData=user,
            identification=kinds.Identification(joinWorkgroup="WORKGROUP"),
        )
    else:
        identity = kinds.LinuxPrep(hostName=kinds.VirtualMachineNameGenerator(), domain="example.com")
    adapters = [kinds.AdapterMapping(adapter=kinds.IPSettings(ip=kinds.DhcpIpGenerator()))] * entry["nics"]
    return vim.CustomizationSpecItem(
        info=vim.CustomizationSpecInfo(name=name, type=entry["os"].capitalize(), changeVersion="1"),
        spec=kinds.Specification(identity=identity, globalIPSettings=kinds.GlobalIPSettings(), nicSettingMap=adapters),
    )
