"""The main jobs, written once for every provider: what exists beforehand, and the run that is to be disturbed."""

from functools import partial

from ovf.packages import files_of, fixture, write_ova
from support import cluster
from support.platforms import PROVIDERS, platform
from support.vsphere import lun

CONSENT = {"allow_power_off": True, "allow_cluster_outage": True}
SCENARIOS = {}


def scenario(*providers):
    """A scenario sets its rig up, and returns a function that makes one attempt at the job."""

    def register(prepare):
        SCENARIOS.update({(provider, prepare.__name__): prepare for provider in providers or PROVIDERS})
        return prepare

    return register


def make(rig, *names, **options):
    return rig.run("vm", **{"vms": list(names), "state": "stopped", **platform(rig.provider).vm, **options})


def disk(name, size="10GB", **settings):
    return {"name": name, "size": size, **settings}


def quorum(size="10GB"):
    return disk("quorum", size, sharing="reservations")


def nodes(rig, *names, **options):
    """VMs that may share disks, which on Huawei Cloud means members of one group."""
    make(rig, *names)
    rig.run("vm_anti_affinity", rule="apart", vms=list(names))
    return rig.run("vm", **{"vms": list(names), "state": "started", **options})


def declaration(rig, *names, **more):
    defaults = dict(platform(rig.provider).vm)
    return {"profile": "wsfc", "nodes": list(names), "node_defaults": defaults, "shared_disks": [disk("quorum")]} | more


def appliance(rig, directory):
    network, placement = ("net1", {}) if rig.provider == "vcd" else ("VM Network", {"datastore": "vmfs1"})
    return {
        "name": "gw",
        "src": write_ova(directory, files_of(fixture("appliance"))),
        "networks": {"Management": network},
        "properties": {"guestinfo.root": "long enough"},
        **placement,
    }


@scenario()
def build_a_cluster(rig):
    return partial(cluster.attempt, rig, declaration(rig, "a", "b"))


@scenario("vsphere")
def build_a_cluster_on_luns(rig):
    return partial(cluster.attempt, rig, cluster.DEMO)


@scenario()
def add_a_node(rig):
    cluster.run(rig, declaration(rig, "a", "b"))
    return partial(cluster.attempt, rig, declaration(rig, "a", "b", "c"))


@scenario()
def replace_the_first_node(rig):
    cluster.run(rig, declaration(rig, "a", "b"))
    replaced = declaration(rig, {"name": "a", "state": "absent"}, "b", "c", allow_power_off=True)
    return partial(cluster.attempt, rig, replaced)


@scenario()
def remove_a_cluster(rig):
    cluster.run(rig, declaration(rig, "a", "b"))
    return partial(cluster.attempt, rig, declaration(rig, "a", "b", state="absent", destroy_shared=True, **CONSENT))


@scenario()
def take_a_cluster_down_and_keep_its_disks(rig):
    cluster.run(rig, declaration(rig, "a", "b"))
    return partial(cluster.attempt, rig, declaration(rig, "a", "b", state="absent", **CONSENT))


@scenario("vsphere")
def remove_a_cluster_on_luns(rig):
    on_luns = declaration(rig, "a", "b", shared_luns=cluster.DEMO["shared_luns"][1:])
    cluster.run(rig, on_luns)
    return partial(cluster.attempt, rig, on_luns | {"state": "absent", "destroy_shared": True, **CONSENT})


@scenario()
def add_and_grow_a_clusters_disks(rig):
    cluster.run(rig, declaration(rig, "a", "b"))
    more = [disk("quorum", "20GB"), disk("data")]
    return partial(cluster.attempt, rig, declaration(rig, "a", "b", shared_disks=more, **CONSENT))


@scenario()
def create_a_vm(rig):
    disks = [disk("boot", "60GB"), disk("one", auto_delete=True), disk("two", auto_delete=False)]
    options = {"state": "started", "deletion_protection": True, "disks": disks, **platform(rig.provider).vm}
    return partial(rig.attempt, "vm", name="a", **options)


@scenario("vsphere", "vcd", "huawei")
def reorder(rig):
    make(rig, "a", state="started", disks=[disk("x", auto_delete=True), disk("y", auto_delete=False), disk("z")])
    return partial(rig.attempt, "disk_order", name="a", order=["z", "x", "y"], **CONSENT)


@scenario("vsphere", "vcd", "huawei")
def reorder_shared_disks(rig):
    nodes(rig, "a", "b", disks=[disk(name, sharing="multi_writer") for name in "xy"])
    return partial(rig.attempt, "disk_order", vms=["a", "b"], order=["y", "x"], **CONSENT)


@scenario("vsphere")
def reorder_shared_luns(rig):
    make(rig, "a", "b")
    luns = [{"name": name, "lun": lun(number), "sharing": "reservations"} for number, name in enumerate("xy", 1)]
    rig.run("vm_rdm", vms=["a", "b"], luns=luns)
    rig.run("vm", vms=["a", "b"], state="started")
    return partial(rig.attempt, "disk_order", vms=["a", "b"], order=["y", "x"], allow_power_off=True)


@scenario()
def attach_in_order(rig):
    make(rig, "a", state="started", disks=[disk("x", auto_delete=True), disk("y", auto_delete=False)])
    rig.run("vm_disk", name="a", disks=[{"name": name, "state": "absent"} for name in "xy"], **CONSENT)
    return partial(rig.attempt, "disk_order", name="a", order=["y", "x"], **CONSENT)


@scenario()
def grow_private_disks(rig):
    make(rig, "a", state="started", disks=[disk("data", auto_delete=True), disk("logs")])
    return partial(rig.attempt, "vm_disk", name="a", disks=[disk("boot", "60GB"), disk("data", "20GB")], **CONSENT)


@scenario()
def grow_a_shared_disk(rig):
    nodes(rig, "a", "b", disks=[quorum()])
    return partial(rig.attempt, "vm_disk", vms=["a", "b"], disks=[quorum("20GB")], **CONSENT)


@scenario()
def resize_node_by_node(rig):
    nodes(rig, "a", "b", disks=[quorum()])
    sees_guests_boot = rig.provider in ("vsphere", "vcd")
    consent = CONSENT | {"allow_cluster_outage": not sees_guests_boot}
    return partial(rig.attempt, "vm", vms=["a", "b"], **consent, **platform(rig.provider).resize)


@scenario()
def hand_a_disk_over(rig):
    source = make(rig, "a", disks=[disk("data", auto_delete=True)])["vms"]["a"]["disks"][1]["source"]
    make(rig, "b")
    vms = [
        {"name": "a", "disks": [{"source": source, "state": "absent"}]},
        {"name": "b", "disks": [{"source": source, "name": "archive"}]},
    ]
    return partial(rig.attempt, "vm_disk", vms=vms)


@scenario()
def destroy_disks(rig):
    nodes(rig, "a", "b", disks=[quorum(), disk("data"), disk("spared")])
    doomed = [{"name": name, "state": "absent", "destroy": True} for name in ("quorum", "data")]
    return partial(rig.attempt, "vm_disk", vms=["a", "b"], disks=doomed, **CONSENT)


@scenario()
def delete_a_vm(rig):
    private = [disk("one", auto_delete=True), disk("kept", auto_delete=False), disk("two", auto_delete=True)]
    nodes(rig, "a", "b", vms=[{"name": "a", "disks": private}, "b"], disks=[quorum()])
    return partial(rig.attempt, "vm", name="a", state="absent", allow_power_off=True)


@scenario("vsphere", "vcd")
def deploy(rig):
    # On vSphere a new file is named after its VM's UUID, which a second import changes, so the states would differ.
    disks = [disk("boot", "200GB") if rig.provider == "vsphere" else disk("more")]
    return partial(rig.attempt, "ovf_deploy", **appliance(rig, rig.lab.site.directory), cpus=6, disks=disks)
