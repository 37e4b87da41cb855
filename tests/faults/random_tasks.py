"""Random tasks. Most make sense for the VMs as they are; some do not, and must be refused."""

from faults.scenarios import appliance
from support.platforms import platform
from support.rig import GIB
from support.vsphere import lun

VM_NAMES = ("a", "b", "c")
PRIVATE_NAMES, SHARED_NAMES = ("data", "logs", "temp"), ("quorum", "voting")
SLOTS = (*(f"scsi{bus}:{unit}" for bus in range(3) for unit in range(1, 4)), "sata0:1", "nvme0:0")
WRITING = ("multi_writer", "reservations")


class Author:
    def __init__(self, rig, chance):
        self.rig, self.chance, self.platform = rig, chance, platform(rig.provider)
        self.vms = {}

    def task(self, vms):
        """A module and its arguments. `vms` is what vm_disk_info shows."""
        self.vms = vms
        weights = {self._create: 2, self._power: 2, self._resize: 1, self._delete: 2, self._keep_apart: 0.5}
        weights |= {self._private_disks: 7, self._shared_disks: 4, self._order: 3, self._destroy_loose: 0.5}
        if self.rig.provider == "vsphere":
            weights |= {self._luns: 4, self._controllers: 1}
        if self.rig.provider in ("vsphere", "vcd"):
            weights |= {self._deploy: 0.5}
        (write,) = self.chance.choices(list(weights), list(weights.values())) if len(vms) > 1 else [self._create]
        module, arguments = write()
        consent = {"allow_power_off": self._often(0.85), "allow_cluster_outage": self._often(0.7)}
        return module, _stated(**arguments, **consent)

    def _often(self, odds):
        return self.chance.random() < odds

    def _maybe(self, odds, choices):
        return self.chance.choice(list(choices)) if choices and self._often(odds) else None

    def _some_vms(self, *counts):
        return self.chance.sample(sorted(self.vms), min(self.chance.choice(counts), len(self.vms)))

    def _disks_of(self, names, boot=False):
        held = (each for name in names for each in self.vms[name]["disks"] + self.vms[name]["detached_disks"])
        return [each for each in held if boot or not each["boot"]]

    def _size(self, odds):
        return self._maybe(odds, ("10GB", "10GB", "20GB", "30GB"))

    def _slot(self, odds):
        return self._maybe(odds, SLOTS) if self.platform.slots else None

    def _create(self):
        missing = [name for name in VM_NAMES if name not in self.vms]
        disks = [self._new_disk(name) for name in self.chance.sample(PRIVATE_NAMES, self.chance.randint(0, 3))]
        group = {"server_group": "apart"} if self.rig.provider == "huawei" else {}
        state = self.chance.choice(("started", "stopped"))
        return "vm", {"vms": missing or self._some_vms(1), "state": state, "disks": disks, **self.platform.vm, **group}

    def _power(self):
        return "vm", {"vms": self._some_vms(1, 2, 3), "state": self.chance.choice(("started", "stopped"))}

    def _resize(self):
        return "vm", {"vms": self._some_vms(1, 2, 3), **self.platform.resize}

    def _delete(self):
        return "vm", {"vms": self._some_vms(1, 1, 2), "state": "absent"}

    def _deploy(self):
        name = next((name for name in VM_NAMES if name not in self.vms), "a")
        arguments = appliance(self.rig, self.rig.lab.site.directory)
        del arguments["name"]
        return "ovf_deploy", arguments | {"vms": [name], "disks": [self._new_disk("data")]}

    def _keep_apart(self):
        return "vm_anti_affinity", {"rule": "apart", "vms": sorted(self.vms), "state": self._maybe(0.3, ["absent"])}

    def _new_disk(self, name):
        return _stated(
            name=name, size=self._size(1), slot=self._slot(0.25), auto_delete=self._maybe(0.6, (True, False))
        )

    def _identity(self, disk):
        ways = [{key: disk[key]} for key in ("name", "name", "source", "slot") if disk[key]]
        return self.chance.choice(ways)

    def _removal(self, disk):
        identity, destroy = self._identity(disk), self._often(0.4)
        size = f"{disk['size_bytes'] // GIB}GB" if destroy and "slot" in identity and disk["size_bytes"] else None
        return _stated(**identity, state="absent", destroy=destroy, size=size)

    def _edit(self, disk):
        settings = {"size": self._size(0.4), "slot": self._slot(0.25), "auto_delete": self._maybe(0.4, (True, False))}
        settings |= {"name": self._maybe(0.2, PRIVATE_NAMES), "sharing": self._maybe(0.1, ("none", *WRITING))}
        if self.rig.provider == "vsphere":
            modes = ("persistent", "independent_persistent")
            settings |= {"mode": self._maybe(0.15, modes), "iops_limit": self._maybe(0.15, (0, 500))}
        return _stated(**settings) | self._identity(disk)

    def _loose_sources(self):
        attached = {each["source"] for vm in self.vms.values() for each in vm["disks"]}
        ours = (each for each in sorted(self.rig.service.disk_contents()) if each not in attached)
        templates = ("linux/", "windows/")
        return [each for each in ours if not (any(t in each for t in templates) or each.partition("/")[0] in VM_NAMES)]

    def _private_disks(self):
        names = self._some_vms(1, 1, 1, 2)
        own = self._disks_of(names[:1], boot=self._often(0.15))
        entries = [
            self._removal(disk) if self._often(0.45) else self._edit(disk)
            for disk in self.chance.sample(own, min(len(own), self.chance.randint(0, 2)))
        ]
        anybodys = [each["source"] for each in self._disks_of(self.vms, boot=True) if each["source"]]
        if source := self._maybe(0.4, self._loose_sources()) or self._maybe(0.05, anybodys):
            entries.append(_stated(source=source, name=self._maybe(0.5, PRIVATE_NAMES), slot=self._slot(0.2)))
        if not entries or self._often(0.3):
            entries.append(self._new_disk(self.chance.choice(PRIVATE_NAMES)))
        return "vm_disk", {"vms": names, "disks": self.chance.sample(entries, len(entries))}

    def _shared_disks(self):
        name = self.chance.choice(SHARED_NAMES)
        known = [each for each in self._disks_of(self.vms) if each["name"] == name]
        if known and self._often(0.4):
            return "vm_disk", {"vms": self._some_vms(1, 2, 3), "disks": [self._removal(known[0])]}
        sharing = self._maybe(0.6 if known else 1, [WRITING[SHARED_NAMES.index(name)]])
        entry = _stated(name=name, sharing=sharing, size=self._size(0.5 if known else 1), slot=self._slot(0.2))
        return "vm_disk", {"vms": self._some_vms(2, 2, 3), "disks": [entry]}

    def _luns(self):
        entries = []
        for number in self.chance.sample(range(1, 5), self.chance.randint(1, 2)):
            if self._often(0.3):
                entries.append({"lun": lun(number), "state": "absent", "destroy": self._often(0.5)})
                continue
            settings = {"sharing": self._maybe(0.7, WRITING), "compatibility_mode": self._maybe(0.15, ["virtual"])}
            name = self._maybe(0.5, [f"lun{number}"])
            entries.append(_stated(lun=lun(number), name=name, slot=self._slot(0.3), **settings))
        return "vm_rdm", {"vms": self._some_vms(1, 2, 2, 3), "luns": entries}

    def _controllers(self):
        kind, bus_sharing = self._maybe(0.5, ("paravirtual", "lsilogicsas")), self._maybe(0.6, ("none", "physical"))
        controller = _stated(name=f"scsi{self.chance.randint(1, 3)}", type=kind, bus_sharing=bus_sharing)
        return "vm_disk", {"vms": self._some_vms(1, 2, 3), "controllers": [controller]}

    def _order(self):
        names = self._some_vms(1, 1, 2, 3)
        entries = [entry for each in self._disks_of(names[:1]) if (entry := each["name"] or each["source"])]
        entries += filter(None, [self._maybe(0.2, self._loose_sources())])
        order = self.chance.sample(entries, self.chance.randint(min(2, len(entries)), len(entries))) or ["data"]
        return "disk_order", {"vms": names, "order": order, "start_slot": self._slot(0.2)}

    def _destroy_loose(self):
        sources = self._loose_sources() + [each["source"] for each in self._disks_of(self.vms) if each["source"]]
        if not sources:
            return self._private_disks()
        return "vm_disk", {"disks": [{"source": self.chance.choice(sources), "state": "absent", "destroy": True}]}


def _stated(**options):
    return {name: value for name, value in options.items() if value is not None}
