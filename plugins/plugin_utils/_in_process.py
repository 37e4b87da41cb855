"""Runs a task in the controller's process when that is where the module would run anyway."""

import gc
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from importlib import import_module
from typing import Any, ClassVar

from ansible.plugins.action.normal import ActionModule as OrdinaryAction

from . import _bytecode  # noqa: F401

# isort: split
from ..module_utils._loop import Loop
from ..module_utils._tasks.task import Run, Task

with suppress(ImportError):  # pyVmomi is needed only by its users
    from ..module_utils._vsphere import preloading  # noqa: F401

_LOOP = Loop()  # each task has a process of its own, which its loop items share


def task_of(module: str) -> Task:
    """Imported here and not by the action plugins, so that the bytecode cache is in place first."""
    task: Task = import_module(f"..module_utils._tasks.{module}", __package__).TASK
    return task


class InProcessAction(OrdinaryAction):
    task: ClassVar[Task]

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Any:
        loop = self._loop()
        if not self._is_local(task_vars or {}):
            return super().run(tmp, task_vars)
        gc.freeze()  # or each collection would walk, and so copy, all that this fork shares with the controller
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        run = Run({}, bool(self._task.check_mode), bool(self._task.diff), self._display.display, loop)
        # A local module starts in the playbook's directory.
        with _environment(environment), chdir(self._loader.get_basedir()):
            self.task.perform(self._task.args, run)
        return {**run.result, "warnings": run.warnings} if run.warnings else run.result

    def _loop(self) -> Loop | None:
        """No item knows that it is the last, but Ansible closes the last one's connection before it reports."""
        if self._task.loop is None or self._task.until or self._task.retries:  # a retry must look afresh
            return None
        connection = self._connection

        def close() -> None:
            _LOOP.close()
            type(connection).close(connection)

        connection.close = close  # type: ignore[method-assign]
        return _LOOP

    def _is_local(self, task_vars: Mapping[str, Any]) -> bool:
        if self._connection.transport != "local" or self._task.async_val or self._connection.become:
            return False
        if self._task.delegate_to:
            task_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {})
        interpreter = str(self._templar.template(task_vars.get("ansible_python_interpreter") or "auto"))
        return interpreter.startswith("auto") or _is_ours(interpreter)


def _is_ours(interpreter: str) -> bool:
    """Virtual environments link to one binary, so the directory tells them apart."""
    ours, theirs = ((os.path.dirname(path), os.path.realpath(path)) for path in (sys.executable, interpreter))
    return ours == theirs


@contextmanager
def _environment(variables: Mapping[str, Any]) -> Iterator[None]:
    """The items of a loop share this process."""
    before = dict(os.environ)
    os.environ.update({name: str(value) for name, value in variables.items()})
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
