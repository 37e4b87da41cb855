"""Seeded sequences of random tasks. A failure prints the tasks that led to it."""

import random
from contextlib import contextmanager

from faults.backstage import quick_lab
from faults.judge import Judge, address, mentions
from faults.random_tasks import SLOTS, VM_NAMES, Author
from pyVmomi import vim
from support.vsphere import connected, lun


@contextmanager
def judging(rig):
    judge = Judge(rig)
    try:
        yield judge
    except AssertionError as error:
        error.add_note("\n".join(["after:", *map(repr, judge.history)]))
        raise


def random_sequence(provider, seed, length):
    """A third of the runs are killed, and half of those are never repeated. Return how many changed something."""
    chance = random.Random(f"{provider} {seed}")
    with quick_lab(provider) as rig, judging(rig) as judge:
        author, changed = Author(rig, chance), 0
        for _number in range(length):
            kill_at = chance.randint(1, 6) if chance.random() < 1 / 3 else None
            module, task = author.task(judge.vms)
            # vSphere locks the VM of an unfinished import, and only ovf_deploy clears that away.
            changed += judge.play(module, task, kill_at, repeat=chance.random() < 0.5 or module == "ovf_deploy")
        return changed


def random_estate(seed, length):
    """Tasks on VMs that somebody built by hand, also as the lab itself sees them. Return how many changed something."""
    chance = random.Random(seed)
    estate = {"rdm_move": chance.choice(("ignored", "refused", "works"))}
    estate |= {key: chance.random() < 0.7 for key in ("honours_disk_uuid", "reports_eager_zeroing")}
    with quick_lab("vsphere", estate) as rig, connected(rig.lab) as vc:
        _build_by_hand(vc, chance)
        with judging(rig) as judge:
            author, changed = Author(rig, chance), 0
            for _number in range(length):
                module, task = author.task(judge.vms)
                bystanders = _bystanders(rig, judge.vms, task)
                changed += judge.play(module, task)
                if task.get("state") != "absent":
                    assert bystanders.items() <= _bystanders(rig, judge.vms, {}).items()
            for name in judge.vms:
                if vc.power_state(name) != "poweredOn":
                    _power_on(vc, name)
            return changed


def _power_on(vc, name):
    try:
        vc.power_on(name)
    except vim.MethodFault as fault:
        raise AssertionError(
            f"{name} no longer starts: {fault.msg} {[e.message for e in fault.faultMessage]}"
        ) from None


def _bystanders(rig, vms, task):
    """The devices that the task does not mention, from the lab's own state."""
    devices = {path.rpartition("/")[2]: vm["disks"] for path, vm in rig.service.snapshot()["vms"].items()}
    return {
        (name, address(name, disk)): (disk["slot"], *devices[name][disk["slot"]].values())
        for name, vm in vms.items()
        for disk in vm["disks"]
        if not mentions(task, disk)
    }


def _build_by_hand(vc, chance):
    luns = chance.sample(range(1, 7), 6)
    sharers = chance.sample(VM_NAMES, chance.choice((0, 2, 3)))
    for number, name in enumerate(VM_NAMES, 1):
        datastore = chance.choice(("vmfs1", "vmfs1", "vmfs2", "vsan1", "nfs1"))
        vc.clone(name, chance.choice(("linux", "windows")), host=f"esx{number}", datastore=datastore)
        for slot in chance.sample(SLOTS, chance.randint(0, 4)):
            _add_disk(vc, chance, name, slot, luns if datastore.startswith("vmfs") else [])
    if sharers:
        _share_a_disk(vc, chance, sharers)
    for name in VM_NAMES:
        if name not in sharers and chance.random() < 0.25:
            vc.snapshot(name)
        if chance.random() < 0.5:
            vc.power_on(name)


def _add_disk(vc, chance, name, slot, luns):
    kind = chance.choice(("flat", "flat", "elsewhere", "mapped", "unknown"))
    if kind == "mapped" and len(luns) > 1 and slot.startswith("scsi"):
        vc.add_rdm(name, slot, lun(luns.pop()), compatibility=chance.choice(("physicalMode", "virtualMode")))
    elif kind == "unknown":
        vc.add_unknown_disk(name, slot, 10)
    else:
        path = f"[vmfs2] {name}-{slot.replace(':', '-')}.vmdk" if kind == "elsewhere" else ""
        mode = chance.choice(("persistent", "independent_persistent"))
        vc.add_disk(name, slot, 10, path=path, provisioning=chance.choice(("thin", "lazy", "eager")), mode=mode)


def _share_a_disk(vc, chance, names):
    on_a_shared_bus, mapped = chance.random() < 0.5, chance.random() < 0.5
    backing = {"mode": "independent_persistent", "multi_writer": not on_a_shared_bus}
    for name in names:
        vc.add_controller(name, "scsi3", sharing="physicalSharing" if on_a_shared_bus else "noSharing")
    path = "[vmfs2] shared.vmdk"
    if mapped:
        vc.add_rdm(names[0], "scsi3:0", lun(8), path=path, **backing)
    else:
        vc.add_disk(names[0], "scsi3:0", 10, path=path, provisioning="eager", **backing)
    for name in names[1:]:
        (vc.attach_rdm if mapped else vc.attach_disk)(name, "scsi3:0", path, **backing)
