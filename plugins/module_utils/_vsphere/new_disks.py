"""Where a new disk or mapping file goes, and what kind it is. Pure."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from .._model.errors import Refused, listing
from .._model.spelling import matching
from .._model.state import Disk, Sharing, Vm
from .._model.wishes import DiskWish
from .facts import EAGER, FLAT, PHYSICAL_RDM, THIN, VIRTUAL_RDM, Datastore, DiskFacts, Estate, File
from .naming import digest, disk_file_name, file_safe, only, unescaped

# Outside every VM's folder, so that deleting or migrating the first node strands nobody.
MAPPING_DIRECTORY = "spindle-rdm"
SHARED_DIRECTORY = "spindle-shared"
_VMWARE_WWN = "6000c29"


def mapping_file_on(datastore: Datastore, lun: str) -> File:
    """Runs that map one LUN at the same time meet at this path."""
    name = lun if file_safe(lun) == lun else f"{file_safe(lun)}-{digest(lun)[:8]}"
    return datastore.file(f"{MAPPING_DIRECTORY}/{name}.vmdk")


def reachable_by(estate: Estate, hosts: Sequence[str]) -> list[Datastore]:
    """By name."""
    common = set.intersection(*(set(estate.hosts[host].datastores) for host in hosts))
    datastores = (estate.datastores[moid] for moid in common if moid in estate.datastores)
    return sorted((each for each in datastores if each.usable), key=lambda each: each.name)


def stated_datastore(name: str, reachable: Sequence[Datastore], where: str, home: str | None = None) -> Datastore:
    """In a datastore cluster: the VM's own datastore, as Storage DRS keeps disks together, or the emptiest."""
    members = matching(name, reachable, lambda each: each.cluster or "")
    if members and not matching(name, reachable, _name):
        return max(members, key=lambda each: (each.moid == home, each.free_bytes))
    return only(f"datastore within reach of {where} called", name, reachable, _name, lambda each: each.moid)


def _name(datastore: Datastore) -> str:
    return unescaped(datastore.name)


def unsuited(datastore: Datastore, raw: bool, sharing: Sharing | None) -> str | None:
    """Why a datastore cannot hold such a disk, as the end of "it ..."."""
    if raw:
        return None if datastore.holds_rdms else f"is {datastore.type}, and mapping files need VMFS"
    if sharing is not Sharing.RESERVATIONS or datastore.type in ("VSAN", "VVOL") or datastore.clustered_vmdks:
        return None
    if datastore.type == "VMFS":
        return "lacks clustered VMDK support, which reservations need"
    return f"is {datastore.type}, which carries no reservations"


def _datastore(estate: Estate, owners: Sequence[Vm], wish: DiskWish) -> Datastore:
    where = listing(vm.name for vm in owners)
    reachable = reachable_by(estate, [vm.facts.host for vm in owners])
    home = min(owners, key=lambda vm: vm.name).facts.home.datastore
    if wish.datastore:
        datastore = stated_datastore(wish.datastore, reachable, where, home)
        if (wish.shared or wish.raw) and _name(datastore).casefold() != wish.datastore.casefold():
            raise Refused(
                f"{wish.label} needs a datastore by name: Storage DRS must not move it within {wish.datastore}."
            )
        return datastore
    objections = {each: unsuited(each, wish.raw, wish.sharing) for each in reachable}
    suited = [each for each, objection in objections.items() if not objection]
    if not suited:
        reasons = listing(f"{each.name} {objection}" for each, objection in objections.items())
        raise Refused(f"No datastore within reach of {where} can hold {wish.label}: {reasons}.")
    # A lone node cannot know its peers' homes, so every such node must come to the same choice.
    preferred = None if wish.shared and len(owners) == 1 else home
    return max(suited, key=lambda each: (each.multi_host or not wish.shared, each.moid == preferred))


def new_disk(estate: Estate, owners: Sequence[Vm], wish: DiskWish) -> Disk:
    disk = _new_mapping(estate, owners, wish) if wish.lun else _new_flat(estate, owners, wish)
    if leftover := estate.leftovers.get(disk.id):
        return replace(leftover, lun=disk.lun)
    held = (each.disk for vm in owners for each in vm.attachments if each.disk.facts.file.name == disk.facts.file.name)
    return next((each for each in held if not each.lun), disk)


def _new_mapping(estate: Estate, owners: Sequence[Vm], wish: DiskWish) -> Disk:
    name = estate.lun_names.get(str(wish.lun))
    if name is None:
        hosts = listing({estate.hosts[vm.facts.host].name for vm in owners})
        raise Refused(
            f"No LUN '{wish.lun}' is visible on {hosts}. Check the id with lun_info, and present the LUN "
            "to these hosts and rescan them with host_lun."
        )
    sizes = (table[name].size_bytes for table in estate.luns.values() if name in table)
    file = mapping_file_on(_datastore(estate, owners, wish), name)
    kind = VIRTUAL_RDM if wish.compatibility_mode == "virtual" else PHYSICAL_RDM
    return Disk(file.id, None, kind, next(sizes, None), lun=name, facts=DiskFacts(file))


def _new_flat(estate: Estate, owners: Sequence[Vm], wish: DiskWish) -> Disk:
    datastore, first = _datastore(estate, owners, wish), min(owners, key=lambda vm: vm.name)
    at_home = datastore.moid == first.facts.home.datastore
    directory = SHARED_DIRECTORY if wish.shared else first.facts.home.path if at_home else file_safe(first.name)
    name = disk_file_name(first.name, wish.label, first.uuid or first.key, first.facts.files_made)
    file = datastore.file(f"{directory}/{name}".lstrip("/"))
    default = EAGER if wish.shared and datastore.type not in ("VSAN", "VVOL") else THIN
    return Disk(file.id, None, FLAT, wish.size_bytes, wish.type or default, facts=DiskFacts(file))


def with_uuid(disk: Disk) -> Disk:
    """We choose a new disk's UUID, so that the call that makes the disk can record it too."""
    digits = _VMWARE_WWN + digest(disk.id)[: 32 - len(_VMWARE_WWN)]
    return replace(disk, uuid=str(uuid.UUID(digits))) if disk.kind == FLAT else disk
