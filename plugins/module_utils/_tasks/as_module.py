"""Runs a task as an ordinary Ansible module."""

from typing import Any, NoReturn

from ansible.module_utils.basic import AnsibleModule

from .arguments import tidied
from .task import Run, Task


class _Module(AnsibleModule):
    params: dict[str, Any]
    arguments: dict[str, Any]

    def _load_params(self) -> None:
        super()._load_params()
        self.params = tidied(self.params, self.argument_spec)
        self.arguments = {name: value for name, value in self.params.items() if not name.startswith("_ansible_")}

    def _log_invocation(self) -> None:
        """The system log gets no arguments: Ansible cannot see the secrets in entries of `vms` or in properties."""

    def fail_json(self, msg: str, **result: Any) -> NoReturn:
        """Also when Ansible itself rejects the arguments, it must not echo them."""
        super().fail_json(msg, **{**result, "invocation": {}})


def run_as_module(task: Task) -> None:
    module = _Module(argument_spec=dict(task.spec), supports_check_mode=True)
    run = task.perform(module.arguments, Run({}, module.check_mode, module._diff, module.log))
    for warning in run.warnings:
        module.warn(warning)
    if run.result.get("failed"):
        module.fail_json(**run.result)
    module.exit_json(**run.result, invocation={})  # or Ansible would echo the arguments there
