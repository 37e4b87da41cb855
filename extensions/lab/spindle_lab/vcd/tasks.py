"""Tasks. A write takes effect when its task ends, and until then its entities are busy."""

import time
from collections.abc import Callable

from .faults import Fault
from .state import Cloud, Entity, Task, Vm


def ensure_idle(cloud: Cloud, entity: Entity) -> None:
    """go-vcloud-director, issue 616."""
    for task in cloud.running:
        if entity is task.owner or (isinstance(entity, Vm) and entity in task.holds):
            reference = f"com.vmware.vcloud.entity.{entity.KIND}:{entity.id}"
            raise Fault(400, "BUSY_ENTITY", f"The entity Ref: {reference} is busy completing an operation {task.name}.")


def neighbours_busy(cloud: Cloud, *entities: Entity) -> bool:
    return any(entity in task.holds for task in cloud.running for entity in entities)


def submit(cloud: Cloud, operation: str, owner: Entity, effect: Callable[[], object], *others: Entity) -> Task:
    """A collision on the parent vApp or on a disk is accepted, and then fails (govcd, vsphere_vcenter.go)."""
    holds = (owner, *others, *([owner.vapp] if isinstance(owner, Vm) else []))
    due = time.monotonic() + cloud.task_seconds
    task = cloud.add(Task(name=operation, owner=owner, holds=holds, due=due, effect=effect))
    if neighbours_busy(cloud, *holds):
        message = "The object you selected is currently busy. Try again in a few minutes."
        task.status, task.error = "error", Fault(500, "INTERNAL_SERVER_ERROR", message)
    else:
        cloud.running.append(task)
    return task


def finish_due(cloud: Cloud, now: float) -> None:
    for task in [task for task in cloud.running if task.due <= now]:
        cloud.running.remove(task)
        try:
            task.effect()
            task.status = "success"
        except Fault as fault:
            task.status, task.error = "error", fault


def shown_on(cloud: Cloud, entity: Entity) -> list[Task]:
    """Failed tasks linger under an entity's Tasks, ahead of the running one (unconfirmed)."""
    return [task for task in cloud.all(Task) if task.status in ("running", "error") and task.owner is entity]
