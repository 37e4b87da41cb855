"""One module's work, apart from where it runs. Here errors become failures, and secrets are masked."""

import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._loop import Loop
from .._model.errors import SpindleError
from .arguments import Spec, secrets_in, validated

MASK = "********"

Result = dict[str, Any]


@dataclass
class Run:
    """One run of a task. It fills in `result` as it goes, so that a failure still says what was done."""

    options: dict[str, Any]
    check_mode: bool
    diff_mode: bool
    show_progress: Callable[[str], None]
    loop: Loop | None = None  # whoever gives one closes it
    result: Result = field(default_factory=lambda: {"changed": False})
    warnings: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Task:
    spec: Spec
    work: Callable[[Run], None]

    def perform(self, arguments: Mapping[str, Any], run: Run) -> Run:
        run.secrets.update(secrets_in(arguments, self.spec))
        try:
            run.options = validated(arguments, self.spec)
            self.work(run)
        except SpindleError as error:
            run.result.update(failed=True, msg=str(error))
        except Exception as error:  # Ansible would print it unmasked
            message = f"Unexpected {type(error).__name__}: {error}. This is a fault in spindle.virt."
            run.result.update(failed=True, msg=message, traceback=traceback.format_exc())
        secrets = sorted(filter(None, run.secrets), key=len, reverse=True)
        run.result, run.warnings = masked(run.result, secrets), masked(run.warnings, secrets)
        return run


def masked(value: Any, secrets: Iterable[str]) -> Any:
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, MASK)
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): masked(each, secrets) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [masked(each, secrets) for each in value]
    return value
