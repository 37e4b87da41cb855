# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from collections.abc import Callable, Mapping
from typing import Any

from ..module_utils._cluster.declaration import declared
from ..module_utils._cluster.layout import Layout
from ..module_utils._cluster.steps import Step, steps

DOCUMENTATION = r"""
name: cluster_steps
short_description: Turn a cluster's declaration into calls of the modules
description: A step of the role C(spindle.virt.clustered_vms).
positional: layout
options:
  _input:
    description: The role's variables, without the prefix C(clustered_vms_).
    type: dict
    required: true
  layout:
    description: What M(spindle.virt.cluster_layout) returned for them.
    type: dict
    required: true
"""

EXAMPLES = r"""
steps: "{{ declaration | spindle.virt.cluster_steps(looked.layout) }}"
"""

RETURN = r"""
_value:
  description: The calls in order, each with C(title), C(module) and C(arguments). They hold the nodes' C(user_data).
  type: list
  elements: dict
"""


def cluster_steps(variables: Mapping[str, Any], layout: Mapping[str, Any]) -> list[Step]:
    return steps(declared(variables), Layout(**layout))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"cluster_steps": cluster_steps}
