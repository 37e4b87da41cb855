"""The same work through spindle.virt and through community.vmware."""

import ssl
from functools import partial

from pyVim.connect import Disconnect, SmartConnect
from pyVmomi import vim
from support.vsphere import connected, lun

from .stage import OURS, PEER, RUNS, Server, first_and_again, lab, middle, timed, vcsim

SLOTS = [(1, 0), (1, 1), (2, 0), (2, 1)]


def layouts(server, datacenter, folder, names):
    """Each VM's disks and SCSI controllers, read with plain pyVmomi."""
    variables = server.variables
    context = ssl.create_default_context(cafile=variables["VMWARE_CA_PATH"]) if "VMWARE_CA_PATH" in variables else None
    login = {
        key: variables[f"VMWARE_{name}"] for key, name in (("host", "HOST"), ("user", "USER"), ("pwd", "PASSWORD"))
    }
    si = SmartConnect(
        **login, port=int(variables["VMWARE_PORT"]), sslContext=context, disableSslCertValidation=not context
    )
    find = si.content.searchIndex.FindByInventoryPath
    state = {name: _layout(find(f"{datacenter}/vm/{folder}{name}").config.hardware.device) for name in names}
    Disconnect(si)
    return state


def _layout(devices):
    buses = {each.key: each for each in devices if isinstance(each, vim.vm.device.VirtualSCSIController)}
    return sorted(
        (
            (bus.busNumber, each.unitNumber, type(bus).__name__, bus.sharedBus, each.capacityInKB),
            (getattr(each.backing, "thinProvisioned", None), getattr(each.backing, "lunUuid", None)),
        )
        for each in devices
        if isinstance(each, vim.vm.device.VirtualDisk) and (bus := buses[each.controllerKey])
    )


def _four_disks(side, common):
    if side == OURS:
        disks = [{"slot": f"scsi{bus}:{unit}", "size_gb": 1, "type": "thin"} for bus, unit in SLOTS]
        return {"spindle.virt.vm_disk": {**common, "disks": disks}}
    each = {"size_gb": 1, "type": "thin", "scsi_type": "paravirtual"}
    disks = [{**each, "scsi_controller": bus, "unit_number": unit} for bus, unit in SLOTS]
    return {"community.vmware.vmware_guest_disk": {**common, "disk": disks}}


def _play(side, form, names, common):
    if form == "loop":
        return {"tasks": [_four_disks(side, {**common, "name": "{{ item }}"}) | {"loop": names}]}
    if form == "fleet" and side == OURS:
        return {"tasks": [_four_disks(side, {**common, "vms": names})]}
    if form == "one":
        return {"tasks": [_four_disks(side, {**common, "name": names[0]})]}
    return {"tasks": [_four_disks(side, {**common, "name": "{{ inventory_hostname }}"})], "hosts": names}


def compared(title, start_server, plays, read_state):
    sides = first_and_again(start_server, plays, read_state)
    (first, again, state), (peer_first, peer_again, peer_state) = sides[OURS], sides[PEER]
    assert state == peer_state, f"{title}: the two reached different states:\n{state}\n{peer_state}"
    assert first.changed and not again.changed
    return {
        "work": title,
        "first, ours (s)": first.seconds,
        "first, peer (s)": peer_first.seconds,
        "first (x)": peer_first.seconds / first.seconds,
        "again, ours (s)": again.seconds,
        "again, peer (s)": peer_again.seconds,
        "again (x)": peer_again.seconds / again.seconds,
        "server CPU in first, ours (s)": first.server_cpu_seconds,
        "server CPU in first, peer (s)": peer_first.server_cpu_seconds,
    }


WORK = {
    "one": ("1 VM", 1),
    "loop": ("8 VMs in a loop", 8),
    "hosts": ("16 VMs as hosts", 16),
    "fleet": ("100 VMs in one task", 100),
}


def extra_vms(count):
    return [f"extra-{number:05}" for number in range(1, count + 1)]


def disks_on_lab(form):
    title, count = WORK[form]
    names = extra_vms(count)
    plays = {side: _play(side, form, names, {"datacenter": "dc1"}) for side in (OURS, PEER)}
    yield compared(title, lab, plays, lambda server: layouts(server, "dc1", "extra/", names))


def disks_on_vcsim(form):
    title, count = WORK[form]
    names = [f"DC0_H0_VM{number}" for number in range(count)]
    plays = {side: _play(side, form, names, {"datacenter": "DC0", "validate_certs": False}) for side in (OURS, PEER)}
    yield compared(f"{title}, vcsim", vcsim, plays, lambda server: layouts(server, "DC0", "", names))


def shared_luns():
    nodes, luns = ["node1", "node2"], [lun(number) for number in range(1, 9)]
    units = dict(zip(luns, (0, 1, 2, 3, 4, 5, 6, 8), strict=True))
    ours = [{"lun": name, "slot": f"scsi1:{unit}", "sharing": "reservations"} for name, unit in units.items()]
    rdm = {"type": "rdm", "scsi_controller": 1, "scsi_type": "paravirtual", "bus_sharing": "physicalSharing"}
    rdm |= {"compatibility_mode": "physicalMode", "disk_mode": "independent_persistent"}
    create = [{**rdm, "unit_number": unit, "rdm_path": f"/vmfs/devices/disks/{name}"} for name, unit in units.items()]
    made = "{{{{ first.disk_data['{}'].backing_filename }}}}"
    attach = [{**each, "cluster_disk": True, "filename": made.format(index)} for index, each in enumerate(create, 1)]
    peer = [
        {
            "community.vmware.vmware_guest_disk": {"datacenter": "dc1", "name": "node1", "disk": create},
            "register": "first",
        },
        {"community.vmware.vmware_guest_disk": {"datacenter": "dc1", "name": "node2", "disk": attach}},
    ]
    plays = {
        OURS: {"tasks": [{"spindle.virt.vm_rdm": {"datacenter": "dc1", "vms": nodes, "luns": ours}}]},
        PEER: {"tasks": peer},
    }
    estate = {"vms": [{"name": "node1", "host": "esx1"}, {"name": "node2", "host": "esx2"}]}
    yield compared(
        "2 nodes sharing 8 RDMs", partial(lab, estate=estate), plays, lambda server: layouts(server, "dc1", "", nodes)
    )


def large_inventory():
    """A run with nothing to change, by each way of naming the VM."""
    for count in (10, 10_000):
        with lab(extra_vms=count) as server:
            by_name = {"datacenter": "dc1", "name": "extra-00007"}
            timed(OURS, server, [_four_disks(OURS, by_name)])
            ways = {
                "folder": (OURS, {**by_name, "folder": "extra"}),
                **{key: (OURS, {key: value}) for key, value in _ids(server).items()},
                "name": (OURS, by_name),
                "name, peer": (PEER, by_name),
            }
            rounds = [
                {way: timed(side, server, [_four_disks(side, common)]) for way, (side, common) in ways.items()}
                for _run in range(RUNS * 3)
            ]
            seconds = {f"by {way} (s)": middle([each[way] for each in rounds]).seconds for way in ways}
            yield {"VMs in the inventory": count} | seconds


def _ids(server):
    with connected(server) as vc:
        vm = vc.content.searchIndex.FindByInventoryPath("dc1/vm/extra/extra-00007")
        return {"uuid": vm.config.instanceUuid, "moid": vm._moId}


def growing_fleet():
    for count in (100, 300, 1000):
        play = _play(OURS, "fleet", extra_vms(count), {"datacenter": "dc1"})
        first, again, _state = first_and_again(partial(lab, extra_vms=1000), {OURS: play})[OURS]
        yield {
            "VMs in the task": count,
            "first (s)": first.seconds,
            "again (s)": again.seconds,
            "peak (MB)": first.peak_mb,
        }


def empty_playbook():
    for side in (OURS, PEER):
        timed(side, Server({}), [])  # fills the caches
    plays = {
        "empty playbook (s)": {"tasks": []},
        "debug on 16 hosts (s)": {"tasks": [{"debug": {}}], "hosts": extra_vms(16)},
    }
    yield {
        title: middle([timed(OURS, Server({}), **play) for _run in range(RUNS * 3)]).seconds
        for title, play in plays.items()
    }
