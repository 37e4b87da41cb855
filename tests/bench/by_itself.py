"""Work that community.vmware has no equal for, against the time that the lab's tasks must take."""

from functools import partial

from support.platforms import platform
from support.vsphere import lun

from .stage import OURS, RUNS, TASK_MS, first_and_again, lab, middle, timed


def _row(title, first, again, unavoidable_seconds=None):
    row = {
        "work": title,
        "first (s)": first.seconds,
        "again (s)": again.seconds,
        "server CPU (s)": first.server_cpu_seconds,
    }
    if unavoidable_seconds:
        row |= {
            "unavoidable (s)": float(unavoidable_seconds),
            "first (x unavoidable)": first.seconds / unavoidable_seconds,
        }
    return row


def _after(setup, tasks, start_server):
    """Like first_and_again, once the untimed `setup` has run."""
    firsts, agains = [], []
    for _run in range(RUNS):
        with start_server() as server:
            timed(OURS, server, setup)
            firsts.append(timed(OURS, server, tasks))
            agains.append(timed(OURS, server, tasks))
    assert firsts[0].changed and not agains[0].changed
    return middle(firsts), middle(agains)


def twelve_disks(provider):
    """Twelve disks on each of ten VMs. One VM cannot do with less than a create and twelve attaches in a row."""
    common = {"provider": provider, "vms": [f"vm{number}" for number in range(10)]}
    disks = [{"name": f"d{number}", "size": "10GB"} for number in range(12)]
    setup = [{"spindle.virt.vm": {**common, **platform(provider).vm}}]
    start = partial(lab, provider, extra_vms=0, task_ms=3000)
    first, again = _after(setup, [{"spindle.virt.vm_disk": {**common, "disks": disks}}], start)
    yield _row(f"12 disks on each of 10 VMs, {provider}", first, again, 13 * 3)


def reversed_order():
    for count in (4, 60):
        names = [f"d{number}" for number in range(count)]
        setup = [
            {"spindle.virt.vm_disk": {"name": "extra-00001", "disks": [{"name": n, "size": "1GB"} for n in names]}}
        ]
        tasks = [{"spindle.virt.disk_order": {"name": "extra-00001", "order": names[::-1]}}]
        yield _row(f"disk_order reverses {count} disks", *_after(setup, tasks, lab))


def searches():
    """The two changes that must look at other VMs all over the inventory."""
    vm, disk = {"name": "extra-00001", "folder": "extra"}, {"name": "data", "size": "1GB"}
    detach = [{"spindle.virt.vm_disk": {**vm, "disks": [each]}} for each in (disk, {"name": "data", "state": "absent"})]
    works = {
        "attaching a detached disk by its name": (detach, detach[:1]),
        "mapping a new LUN": ([], [{"spindle.virt.vm_rdm": {**vm, "luns": [{"lun": lun(1)}]}}]),
    }
    for title, (setup, tasks) in works.items():
        for count in (10, 10_000):
            yield _row(f"{title}, among {count:,} VMs", *_after(setup, tasks, partial(lab, extra_vms=count)))


def clusters():
    estate = {"hosts": [{"name": "esx{n}", "count": 5}], "luns": [{"id": lun(1), "count": 30}]}
    for nodes, luns in ((2, 3), (5, 30)):
        variables = {
            "clustered_vms_profile": "wsfc",
            "clustered_vms_template": "windows",
            "clustered_vms_nodes": [f"node{number}" for number in range(nodes)],
            "clustered_vms_shared_luns": [{"lun": lun(number + 1)} for number in range(luns)],
        }
        tasks = [{"ansible.builtin.import_role": {"name": "spindle.virt.clustered_vms"}, "vars": variables}]
        first, again, _state = first_and_again(partial(lab, estate=estate), {OURS: {"tasks": tasks}})[OURS]
        yield _row(f"clustered_vms: {nodes} nodes, {luns} LUNs", first, again)


def surveys():
    """32 hosts, 500 LUNs and 2,000 VMs, with ten two-node clusters among them."""
    estate = {"hosts": [{"name": "esx{n}", "count": 32}], "luns": [{"id": lun(1), "count": 500}]}
    setup = [
        {
            "spindle.virt.vm_rdm": {
                "vms": [f"extra-{2 * pair + offset:05}" for offset in (1, 2)],
                "luns": [{"lun": lun(5 * pair + number), "sharing": "reservations"} for number in range(1, 6)],
            }
        }
        for pair in range(10)
    ]
    with lab(estate=estate, extra_vms=2000, task_ms=TASK_MS) as server:
        timed(OURS, server, setup)
        for module in ("lun_info", "shared_storage_info"):
            timing = middle(
                [timed(OURS, server, [{f"spindle.virt.{module}": {"cluster": "cluster1"}}]) for _run in range(RUNS)]
            )
            yield {
                "work": module,
                "seconds": timing.seconds,
                "server CPU (s)": timing.server_cpu_seconds,
                "peak (MB)": timing.peak_mb,
            }
