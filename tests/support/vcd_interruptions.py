"""The changes that take Cloud Director several calls, and a way to cut one short and run it again."""

from ovf.packages import files_of, fixture, write_ova

from .rig import started

FAULTS = ("cut_from_write", "fail_write", "drop_reply")
NAMED = [{"name": name, "size": "1GB", "auto_delete": name != "kept"} for name in ("one", "two", "kept")]
NODE = {"name": "db1", "template": "linux", "state": "started", "disks": NAMED}
QUORUM = {"name": "quorum", "size": "1GB", "sharing": "reservations"}
CONSENT = {"allow_power_off": True, "allow_cluster_outage": True}
CLONE = {"name": "db1", "template": "linux", "consolidate_disks": True, "networks": [{"name": "net1"}]}
DEPLOY = {"name": "gw", "networks": {"Management": "net1"}, "properties": {"guestinfo.root": "long enough"}, "cpus": 6}

# What exists beforehand, then the module and its options.
SCENARIOS = {
    "create": (None, "vm", CLONE | {"vapp": "shop", "disks": [{"name": "boot", "size": "50GB"}, NAMED[0]]}),
    "create_standalone": (None, "vm", CLONE),
    "delete": (NODE, "vm", {"name": "db1", "state": "absent", **CONSENT}),
    "move": (NODE, "vm_disk", {"name": "db1", "disks": [{"name": "one", "slot": "scsi2:0"}], **CONSENT}),
    "deploy": (None, "ovf_deploy", DEPLOY),
}


def outcome(scenario, directory, fault=None, write=0):
    """The end state, and the number of writes of the first attempt."""
    before, module, options = SCENARIOS[scenario]
    options = options | (
        {"src": write_ova(directory, files_of(fixture("appliance")))} if module == "ovf_deploy" else {}
    )
    with started("vcd", {"vdcs": [{"name": "vdc1", "fast_provisioning": True}]}) as rig:
        if before:
            rig.run("vm", **before)
        rig.wire.reset()
        if fault:
            setattr(rig.wire, fault, write)
        rig.attempt(module, **options)
        writes = rig.wire.writes
        rig.wire.reset()
        rig.run(module, **options)
        return rig.service.snapshot(), writes
