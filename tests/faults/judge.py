"""Holds any task to the promises. It knows the rules of the interface, and nothing of the planner."""

import re

from faults.random_tasks import VM_NAMES
from support.rig import GIB

SETTINGS = ("name", "slot", "size_bytes", "sharing", "mode", "auto_delete", "iops_limit", "lun")
FORESEEABLE = ("name", "slot", "size_bytes", "sharing", "auto_delete")  # a loose mapping file hides its LUN


class Judge:
    def __init__(self, rig):
        self.rig = rig
        self.history = []
        self.dies_with = {}  # the VM that each disk was last seen to die with, by the token of its data
        self.unfinished = set()  # VMs on which a run was killed and not repeated
        self.look()

    def look(self):
        looks = [self.rig.attempt("vm_disk_info", name=name) for name in VM_NAMES]
        assert all("There is no VM" in each["msg"] for each in looks if each.get("failed")), looks
        self.vms = {name: vm for each in looks for name, vm in each.get("vms", {}).items()}
        self.contents = self.rig.service.disk_contents()
        for name, vm in self.vms.items():
            for disk in vm["disks"]:
                self.dies_with[self.token(name, disk)] = name if disk["auto_delete"] else None

    def token(self, vm, disk):
        return self.contents.get(address(vm, disk))

    def play(self, module, task, kill_at=None, repeat=True):
        """Run a task, after a first attempt that is killed at that write. Return whether it changed anything."""
        self.history.append((module, task, kill_at, repeat))
        with self.rig.no_writes():
            predicted = self.rig.attempt(module, check=True, **task)
        if predicted.get("failed"):
            assert self.rig.refused(module, **task) == predicted["msg"]
            self.history.pop()
            return False
        before, contents, expendable = self.vms, self.contents, self._expendable(task)
        killed = bool(kill_at) and self._kill(module, task, kill_at, predicted)
        if killed and not repeat:
            self.unfinished |= set(task.get("vms", ()))
        elif killed or not kill_at:
            result = self.rig.run(module, **task)
            assert killed or result["changes"] == predicted["changes"], (predicted["changes"], result["changes"])
        self.look()
        lost = {source for source, token in contents.items() if token not in {*self.contents.values(), *expendable}}
        assert not lost, f"lost {lost}"
        if repeat or not killed:
            self._check_outcome(module, task, predicted, before, contents)
        return predicted["changed"]

    def _kill(self, module, task, kill_at, predicted):
        wire = self.rig.wire
        wire.reset()
        wire.cut_from_write = kill_at
        first = self.rig.attempt(module, **task)
        killed = wire.writes >= kill_at
        wire.reset()
        self.rig.service.settle()
        assert killed or not first.get("failed"), first["msg"]
        assert killed or first["changes"] == predicted["changes"], (predicted["changes"], first["changes"])
        return killed

    def _expendable(self, task):
        doomed = [entry for entry in entries_of(task) if entry.get("destroy")]
        tokens = {self.contents.get(entry.get("source")) for entry in doomed}
        for name in self.vms.keys() & set(task.get("vms", ())):
            known = self.vms[name]["disks"] + self.vms[name]["detached_disks"]
            tokens |= {self.token(name, disk) for disk in known if any(means(entry, disk) for entry in doomed)}
        tokens |= {token for source, token in self.contents.items() if any(e.get("lun", "?") in source for e in doomed)}
        if task.get("state") == "absent" and "rule" not in task:
            held_by_others = {
                self.token(name, disk) for name in self.vms.keys() - task["vms"] for disk in self.vms[name]["disks"]
            }
            tokens |= {token for token, vm in self.dies_with.items() if vm in task["vms"]} - held_by_others
        return tokens

    def _check_outcome(self, module, task, predicted, before, contents):
        listed = task.get("vms", ())
        self.rig.unchanged(module, **task)
        foreseen, real = layouts(predicted["vms"]), layouts({n: vm for n, vm in self.vms.items() if n in listed})
        assert foreseen == real, f"check mode foresaw {foreseen}, not {real}"
        attached = {self.token(name, disk) for name, vm in self.vms.items() for disk in vm["disks"]}
        orphans = {source for source, token in self.contents.items() if token not in {*contents.values(), *attached}}
        assert not orphans, f"made {orphans}, which no VM holds"
        for disk in predicted.get("deleted_disks", ()):
            assert contents.get(address(disk["vm"], disk), "?") not in self.contents.values(), f"left {disk}"
        # A shared disk is also meant by the name that any other listed VM has for it.
        shared = (d for n in before.keys() & set(listed) for d in before[n]["disks"] if d["sharing"] != "none")
        widened = task | {"order": [*task.get("order", ()), *(d["source"] for d in shared if mentions(task, d))]}
        for name in self.vms.keys() & before.keys() - self.unfinished:
            _check_unmentioned(module, widened if name in listed else {}, name, before[name], self.vms[name])
        for name in self.vms.keys() & set(listed):
            _check_stated(task, self.vms[name])
        self.unfinished -= set(listed)


def address(vm, disk):
    """The key of `disk_contents`. Under a snapshot, a disk's data starts in the file without a number."""
    return re.sub(r"-\d{6}\.vmdk$", ".vmdk", disk["source"]) if disk["source"] else f"{vm}/{disk['slot']}"


def entries_of(task):
    return [*task.get("disks", ()), *task.get("luns", ())]


def means(entry, disk):
    """By the surest identifier that the entry gives."""
    key = next(key for key in ("source", "lun", "name", "slot") if key in entry)
    return entry[key] == disk[key]


def mentions(task, disk):
    by_entry = (
        entry.get(key, "?") == disk[key] for entry in entries_of(task) for key in ("source", "lun", "name", "slot")
    )
    by_bus = (str(disk["slot"]).startswith(each["name"]) for each in task.get("controllers", ()))
    return any(by_entry) or any(by_bus) or bool({disk["name"], disk["source"]} & set(task.get("order", ())))


def layouts(vms):
    return {
        name: (vm["power_state"], sorted(([disk[key] for key in FORESEEABLE] for disk in vm["disks"]), key=str))
        for name, vm in vms.items()
    }


def _check_unmentioned(module, task, name, before, after):
    now = {address(name, disk): disk for disk in after["disks"]}
    for disk in (each for each in before["disks"] if not mentions(task, each)):
        assert address(name, disk) in now, f"{name} no longer holds {disk}"
        altered = {key: (disk[key], value) for key in SETTINGS if (value := now[address(name, disk)][key]) != disk[key]}
        assert not altered, f"{disk['source']} of {name} was not mentioned: {altered}"
    if module != "ovf_deploy" and task.get("state") not in ("started", "stopped"):
        assert after["power_state"] == before["power_state"]


def _check_stated(task, vm):
    for entry in entries_of(task):
        held = [disk for disk in vm["disks"] if means(entry, disk)]
        assert len(held) == (entry.get("state") != "absent"), f"{entry} does not hold: {vm['disks']}"
        for disk in held:
            shown = disk | {"size": f"{(disk['size_bytes'] or 0) // GIB}GB", "iops_limit": disk["iops_limit"] or 0}
            stated = entry.keys() & {"name", "slot", "size", "sharing", "auto_delete", "mode", "iops_limit"}
            assert all(shown[key] == entry[key] for key in stated), f"{entry} does not hold: {disk}"
    if task.get("state") in ("started", "stopped"):
        assert (vm["power_state"] == "running") == (task["state"] == "started")
