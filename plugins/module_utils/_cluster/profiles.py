"""What each kind of cluster needs. The role supplies it and the audit checks it. All but `sharing` is vSphere's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .._model.state import Sharing

ENABLE_UUID = "disk.EnableUUID"
KEEP_RESERVATIONS = "releaseResvOnPowerOff"
_WSFC_TYPES = ("paravirtual", "lsilogicsas", "nvme")


@dataclass(frozen=True)
class Profile:
    name: str
    sharing: Sharing
    controller_types: tuple[str, ...]  # the usual one first
    lun_modes: tuple[str, ...]
    nodes_at_most: int
    nodes_on_vsan_at_most: int
    disk_mode: str | None = None  # of shared virtual disks; None takes any
    vmfs_provisioning: str = "eagerzeroedthick"  # elsewhere the storage decides
    keeps_reservations: bool = False  # a node that powers off must not release them
    follows_boot_controller: bool = False  # its guests may lack the paravirtual driver

    @property
    def bus_sharing(self) -> str:
        return "physical" if self.sharing is Sharing.RESERVATIONS else "none"

    @property
    def perennial_reservation(self) -> bool:
        """A host that probes a reserved LUN stalls at every boot and rescan."""
        return self.sharing is Sharing.RESERVATIONS

    def node_limit(self, on_vsan: bool) -> int:
        return self.nodes_on_vsan_at_most if on_vsan else self.nodes_at_most

    def advanced_settings(self, controllers: Iterable[str], shares_virtual_disks: bool) -> dict[str, str]:
        """What a node needs, given its controllers with shared disks. A physical RDM shows the array's serial."""
        settings = {ENABLE_UUID: "TRUE"} if shares_virtual_disks else {}
        on_scsi = (name for name in sorted(controllers) if self.keeps_reservations and name.startswith("scsi"))
        return settings | {f"{name}.{KEEP_RESERVATIONS}": "FALSE" for name in on_scsi}


def _multi_writer(name: str) -> Profile:
    """KB 326781: at most eight hosts open one disk, and snapshots must leave it out."""
    types = ("paravirtual", "lsilogicsas", "lsilogic", "nvme")
    return Profile(name, Sharing.MULTI_WRITER, types, ("physical", "virtual"), 8, 8, disk_mode="independent_persistent")


PROFILES: Mapping[str, Profile] = {
    each.name: each
    for each in (
        # "Setup for Windows Server Failover Clustering". The node limits are unconfirmed.
        Profile("wsfc", Sharing.RESERVATIONS, _WSFC_TYPES, ("physical",), 5, 6, follows_boot_controller=True),
        _multi_writer("oracle_rac"),
        # KB 326919, for fence_scsi and fence_mpath.
        Profile("pacemaker", Sharing.RESERVATIONS, ("paravirtual",), ("physical",), 5, 5, keeps_reservations=True),
        _multi_writer("pacemaker_sbd"),
    )
}


def likely_profile(sharing: Sharing, windows: bool) -> Profile:
    """For a cluster that is seen only from outside. The two multi-writer profiles ask for the same."""
    if sharing is Sharing.RESERVATIONS:
        return PROFILES["wsfc" if windows else "pacemaker"]
    return PROFILES["oracle_rac"]
