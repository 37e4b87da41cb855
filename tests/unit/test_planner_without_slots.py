"""The planner and the executor on a platform that creates disks first and then attaches them one by one."""

from dataclasses import replace

from ansible_collections.spindle.virt.plugins.module_utils._executor import Execution, read_and_plan
from ansible_collections.spindle.virt.plugins.module_utils._model.disk_changes import (
    AttachDisk,
    CreateDisk,
    DestroyDisk,
    DetachDisk,
    GrowDisk,
)
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Failed, Refused
from ansible_collections.spindle.virt.plugins.module_utils._model.rules import Disruption, Rules
from ansible_collections.spindle.virt.plugins.module_utils._model.state import Disk, Power, Sharing, Vm, World
from ansible_collections.spindle.virt.plugins.module_utils._model.vm_changes import SetVm
from ansible_collections.spindle.virt.plugins.module_utils._model.wishes import Consent, DiskWish, Request, VmWish
from ansible_collections.spindle.virt.plugins.module_utils._provider import Provider
from hypothesis import given, settings
from hypothesis import strategies as st

NAMES = ("a", "b", "c", "shared")


class CloudRules(Rules):
    title = "The cloud"
    reorders_by_attaching = True

    def new_disk(self, world, owners, wish):
        return Disk(f"{owners[0].name}-{wish.name}", None, "volume", wish.size_bytes)

    def disruption(self, vm, change):
        if isinstance(change, GrowDisk) and change.alone:
            return Disruption.DETACH
        return Disruption.POWER_OFF if isinstance(change, SetVm) else Disruption.NONE


class Cloud(Provider):
    """Keeps disks apart from VMs, and refuses what a real cloud would."""

    rules, scope, parallel = CloudRules(), "cloud", 1

    def __init__(self):
        self.vms = {name: Vm(name, name, name, Power.ON, cpus=1) for name in ("x", "y")}
        self.disks, self.names = {}, {}
        self.writes_left = None

    def read(self, request):
        def current(attachments):
            return tuple(replace(each, disk=self.disks[each.disk.id]) for each in attachments)

        vms = {}
        for key, vm in self.vms.items():
            named = (each for (owner, _id), each in self.names.items() if owner == key and not vm.holding(each.disk))
            pending = replace(vm.pending, parted=current(vm.pending.parted))
            vms[key] = replace(vm, attachments=current(vm.attachments), detached=current(named), pending=pending)
        return World({wish.key: vms[wish.key] for wish in request.vms})

    def apply(self, world, step):
        for change in step.changes:
            if self.writes_left == 0:
                raise Failed("cut off")
            self.writes_left = self.writes_left and self.writes_left - 1
            self._write(change)

    def _write(self, change):
        holders = [vm for vm in self.vms.values() if hasattr(change, "disk") and vm.holding(change.disk)]
        if isinstance(change, CreateDisk):
            assert change.disk.id not in self.disks
            self.disks[change.disk.id] = replace(change.disk, source=change.disk.id)
            self.names |= {(owner, change.disk.id): change.attachment for owner in change.owners}
        elif isinstance(change, GrowDisk):
            assert not (change.alone and holders)
            self.disks[change.disk.id] = change.disk
        elif isinstance(change, DestroyDisk):
            assert not holders
            del self.disks[change.disk.id]
            self.names = {key: each for key, each in self.names.items() if key[1] != change.disk.id}
        else:
            vm = self.vms[change.vm]
            assert not isinstance(change, AttachDisk) or (change.disk.id in self.disks and vm not in holders)
            assert not isinstance(change, DetachDisk) or vm in holders
            assert not (isinstance(change, SetVm) and vm.running)
            change.enact(self.vms)

    def await_address(self, vm):
        raise NotImplementedError

    def close(self):
        raise NotImplementedError


@st.composite
def requests(draw):
    names = draw(st.lists(st.sampled_from(NAMES), unique=True, min_size=1))
    if draw(st.integers(0, 2)) == 0:
        wish = {"order": tuple(names)}
    else:
        entries = (
            st.builds(DiskWish, name=st.just(name), absent=st.just(True), destroy=st.booleans())
            | st.builds(
                DiskWish,
                name=st.just(name),
                size_bytes=st.integers(1, 3),
                sharing=st.just(Sharing.MULTI_WRITER if name == "shared" else None),
            )
            for name in names
        )
        wish = {"disks": tuple(map(draw, entries)), "cpus": draw(st.integers(1, 2))}
    return Request((VmWish("x", **wish), VmWish("y", **wish)), consent=Consent(True, True))


def carry_out(cloud, request):
    planned = read_and_plan(cloud, request)
    execution = Execution(cloud, request, timeout_seconds=5, approved=True)
    return planned.plan, execution, execution.run(planned)


def layout(world):
    return {
        key: (vm.power, vm.cpus, vm.pending, [(each.name, each.disk.size_bytes) for each in vm.attachments])
        for key, vm in world.vms.items()
    }


@settings(max_examples=150)
@given(st.lists(st.tuples(requests(), st.integers(1, 12)), min_size=2, max_size=5))
def test_a_plan_is_the_truth_and_an_interrupted_one_reaches_the_same_end(tasks):
    calm, troubled = Cloud(), Cloud()
    everything = tuple(DiskWish(name, size_bytes=1) for name in NAMES[:3])
    for request, cut_after in [(Request((VmWish("x", disks=everything), VmWish("y", disks=everything))), 2), *tasks]:
        try:
            read_and_plan(calm, request)
        except Refused:
            continue
        plan, execution, world = carry_out(calm, request)
        assert execution.applied == plan.changes
        assert layout(world) == layout(plan.foreseen)
        troubled.writes_left = cut_after
        try:
            carry_out(troubled, request)
        except Failed as error:
            assert "cut off" in str(error)
        troubled.writes_left = None
        assert layout(carry_out(troubled, request)[2]) == layout(world)
        assert troubled.disks == calm.disks
