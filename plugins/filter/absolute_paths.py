# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

import os
from collections.abc import Callable, Mapping
from typing import Any

from ..module_utils._tasks.connection import CONNECTION, PROVIDERS

DOCUMENTATION = r"""
name: absolute_paths
short_description: Make the paths among a task's options start at the working directory
description:
  - A step of the collection's playbooks. Ansible takes a relative path from the playbook's directory, which for them
    is inside the collection.
  - It changes C(ca_path), C(service_account_file), their environment variables, and a C(src) that is no URL.
options:
  _input:
    description: Options of a module, or environment variables.
    type: dict
    required: true
"""

EXAMPLES = r"""
connection: "{{ {'ca_path': 'vcenter-ca.pem', 'timeout': 600} | spindle.virt.absolute_paths }}"
"""

RETURN = r"""
_value:
  description: The same keys.
  type: dict
"""

_OPTIONS = [name for name, option in CONNECTION.items() if option.get("type") == "path"]
_VARIABLES = [name for each in PROVIDERS.values() for option in _OPTIONS for name in each.ENVIRONMENT.get(option, ())]
_PATHS = {*_OPTIONS, *_VARIABLES, "src"}


def absolute_paths(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _absolute(value) if key in _PATHS else value for key, value in options.items()}


def _absolute(value: object) -> object:
    """The module expands `~` and `$HOME` itself, on the machine that runs it."""
    path = value.strip() if isinstance(value, str) else ""
    return value if not path or path.startswith(("~", "$")) or "://" in path else os.path.join(os.getcwd(), path)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"absolute_paths": absolute_paths}
