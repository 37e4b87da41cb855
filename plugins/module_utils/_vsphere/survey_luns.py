"""The LUNs of some hosts: which are free, which hold VMFS, and which VMs have the rest."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._model.errors import Refused
from .facts import Host, Lun
from .holders import Holders, Holding
from .host_paths import read_paths
from .host_plan import Paths
from .inventory import Inventory
from .lun_ids import canonical, spellings
from .luns import Luns


def canonical_names(texts: Iterable[str], luns: Luns) -> dict[str, str | None]:
    """For each id, the LUN that it means on the hosts that were read. An index keeps this quick for hundreds."""
    index: dict[str, set[str]] = {}
    for table in luns.by_host.values():
        for lun in table.values():
            for alias in (lun.name, *lun.aliases):
                index.setdefault(alias.lower(), set()).add(lun.name)
    return {
        text: canonical(text, [(name, [each]) for each in spellings(text) for name in index.get(each, ())])
        for text in texts
    }


def read_partitions(luns: Luns, hosts: Iterable[Host], names: set[str]) -> None:
    """Each LUN is read once, on the first host that can use it."""
    for host in hosts:
        table = luns.by_host[host.moid]
        luns.read_partitions(host.moid, [name for name in names if name in table and not table[name].unusable])


def survey_luns(
    inventory: Inventory, hosts: Sequence[Host], ids: Sequence[str] | None, partitions: bool, multipathing: bool
) -> list[dict[str, Any]]:
    luns = Luns(inventory)
    luns.load(host.moid for host in hosts)
    names = _chosen(ids, luns)
    holders = Holders(inventory, luns)
    holders.search_for_luns()
    datastores = {extent.diskName: each.name for each in luns.vmfs_volumes.values() for extent in each.extent}
    if partitions:
        read_partitions(luns, hosts, {name for name in names if name not in datastores and not holders.of(name)})
    in_use = luns.in_use()
    paths = read_paths(inventory.session, hosts) if multipathing else None
    described = []
    for name in names:
        views = [(host, luns.by_host[host.moid][name]) for host in hosts if name in luns.by_host[host.moid]]
        use = _use([lun for _host, lun in views], datastores.get(name), in_use.get(name), holders.of(name))
        described.append(_identity(views[0][1]) | use | _reach(hosts, views) | _multipathing(views, paths))
    return described


def _chosen(ids: Sequence[str] | None, luns: Luns) -> list[str]:
    if ids is None:
        return sorted({name for table in luns.by_host.values() for name in table})
    names = canonical_names(ids, luns)
    for text, name in names.items():
        if name is None:
            raise Refused(f"None of these hosts sees a LUN '{text}'. Check the id, or rescan with host_lun.")
    return list(dict.fromkeys(map(str, names.values())))


def _identity(lun: Lun) -> dict[str, Any]:
    return {"lun": lun.name, "display_name": lun.display_name, "size_bytes": lun.size_bytes}


def _use(views: Sequence[Lun], datastore: str | None, in_use: str | None, held: Sequence[Holding]) -> dict[str, Any]:
    unusable = views[0].unusable if all(lun.unusable for lun in views) else None
    reason = in_use or (None if held else unusable)
    return {
        "state": "vmfs" if datastore else "mapped" if held else "unusable" if reason else "free",
        "reason": f"It {reason}." if reason else None,
        "datastore": datastore,
        "vms": sorted(map(_mapping, held), key=lambda each: (each["name"], each["id"])),
    }


def _mapping(holding: Holding) -> dict[str, Any]:
    held = holding.attachment
    return {
        "name": holding.holder.name,
        "id": holding.moid,
        "slot": str(held.slot) if held.slot else None,
        "mapping_file": held.disk.source,
        "compatibility_mode": held.disk.kind.removeprefix("rdm_"),
        "sharing": held.sharing.value,
    }


def _reach(hosts: Sequence[Host], views: Sequence[tuple[Host, Lun]]) -> dict[str, Any]:
    seeing = {host.moid for host, _lun in views}
    return {
        "hosts": [host.name for host, _lun in views],
        "missing_on": [host.name for host in hosts if host.moid not in seeing],
        "unusable_on": [host.name for host, lun in views if lun.unusable],
        "perennially_reserved_on": [host.name for host, lun in views if lun.perennially_reserved],
        "vml_ids": sorted({f"vml.{lun.uuid}" for _host, lun in views}),
    }


def _multipathing(views: Sequence[tuple[Host, Lun]], paths: Mapping[tuple[str, str], Paths] | None) -> dict[str, Any]:
    if paths is None:
        return {}
    found = ((host.name, paths.get((host.moid, lun.key))) for host, lun in views)
    return {
        "multipathing": {
            name: {"path_policy": each.policy, "paths": each.count, "working_paths": len(each.working)}
            for name, each in found
            if each
        }
    }
