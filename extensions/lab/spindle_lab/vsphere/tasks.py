"""Tasks: work that ends `site.task_seconds` after its turn comes."""

import time
import traceback
from collections.abc import Callable
from typing import Any

from pyVmomi import vim, vmodl

from . import faults
from .inventory import Entity
from .world import Managed, now, references

RECENT_TASKS = 20


class Task(Managed):
    type_name = "vim.Task"
    cached = frozenset({"info"})

    def __init__(self, target: Managed, name: str) -> None:
        super().__init__(target.world, target.world.new_moid("task-"))
        self.target = target
        self.info = vim.TaskInfo(
            key=self.moid,
            task=self.ref,
            descriptionId=f"{target.kind._wsdlName}.{name.removesuffix('_Task')}",
            state="running",
            reason=vim.TaskReasonUser(userName="lab"),
            queueTime=now(),
            startTime=now(),
        )
        if isinstance(target, Entity):
            self.info.entity, self.info.entityName = target.ref, target.get_name()
        target.tasks = [*target.tasks[1 - RECENT_TASKS :], self]

    def get_info(self) -> Any:
        return self.info

    def carry_out(self, work: Callable[[], Any]) -> None:
        try:
            if not self.target.exists:
                raise faults.not_found(self.target.ref)
            self.info.result = references(work())
        except vmodl.MethodFault as fault:
            self.info.error = fault
        except Exception as error:  # a bug in the lab must not leave the client waiting
            traceback.print_exc()
            self.world.site.servers[0].crashes.append(traceback.format_exc())
            self.info.error = vmodl.fault.SystemError(msg=f"The lab crashed: {error!r}", reason=repr(error))
        self.info.state = "error" if self.info.error else "success"
        self.info.completeTime = now()
        self.touch()


def start_task(target: Managed, name: str, work: Callable[[], Any], *, queued: bool = True) -> Task:
    """vCenter queues the operations on one entity; a host that is asked directly refuses the second (unconfirmed)."""
    world = target.world
    delay = world.site.task_seconds
    if queued and isinstance(target, Entity):
        running = [task for task in target.tasks if task.info.state == "running"]
        if running and world.standalone:
            raise vim.fault.TaskInProgress(msg="Another task is already in progress.", task=running[0].ref)
        delay += max(target.busy_until - time.monotonic(), 0)
        target.busy_until = time.monotonic() + delay if delay else 0
    task = Task(target, name)
    world.later(delay, lambda: task.carry_out(work))
    return task
