"""Many tasks at once, and an organization that limits them."""

from spindle_lab.vcd.state import Vm
from spindle_lab.wire import Response


def named(count):
    return [{"name": f"d{number}", "size": "1GB"} for number in range(count)]


def shown_as(call, status):
    reply = call.run()
    body = reply.body.replace(b'status="success"', b'status="running"')
    return Response(200, body.replace(b'status="running"', f'status="{status}"'.encode()), reply.headers)


def test_disks_are_all_begun_before_the_first_is_finished(vcd):
    rig = vcd(vms=[{"name": "a"}, {"name": "b"}])
    rig.wire.intercept = lambda call: (
        shown_as(call, "running") if call.name == "GET task" and rig.wire.writes < 20 else None
    )
    rig.run("vm_disk", vms=["a", "b"], disks=named(10), timeout=20)
    assert [len(rig.vm(name).drives) for name in "ab"] == [11, 11]


def test_at_most_eight_templates_are_copied_at_once(vcd):
    rig = vcd()
    polls = []

    def hold_the_first_polls(call):
        if call.name == "GET task" and polls.count(8) < 24 and rig.wire.writes <= 8:
            polls.append(rig.wire.writes)
            return shown_as(call, "running")
        return None

    rig.wire.intercept = hold_the_first_polls
    rig.run("vm", vms=[f"vm{number}" for number in range(10)], template="linux")
    assert polls.count(8) >= 24 and len(rig.cloud.all(Vm)) == 10


def test_a_write_over_the_organizations_limit_outwaits_the_timeout_while_others_succeed(vcd):
    rig = vcd(task_ms=400, vms=[{"name": "a"}, {"name": "b"}])

    def no_room_until_a_is_done(call):
        full = call.name == "POST vm/action/reconfigureVm" and len(rig.vm("a").drives) < 9
        return rig.service.refusal(400, "OPERATION_LIMITS_EXCEEDED") if full else None

    rig.wire.intercept = no_room_until_a_is_done
    vms = [{"name": "a", "disks": named(8)}, {"name": "b", "disks": [{"slot": "scsi1:0", "size": "1GB"}]}]
    rig.run("vm_disk", vms=vms, timeout=2)
    assert len(rig.vm("b").drives) == 2 and rig.wire.writes > 17


def test_a_shutdown_that_is_still_queued_is_no_ground_to_cut_the_power(vcd):
    rig = vcd(vms=[{"name": "db1", "power": "on", "ignores_shutdown": True}])
    rig.wire.intercept = lambda call: shown_as(call, "queued") if call.name == "GET task" else None
    result = rig.attempt("vm", name="db1", state="stopped", force=True, shutdown_timeout=1, timeout=2)
    assert "leave the queue" in result["msg"] and rig.vm("db1").power == "on"
