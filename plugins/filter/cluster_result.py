# Copyright: The spindle.virt contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from collections.abc import Callable
from typing import Any

from ..module_utils._cluster.outcome import outcome

DOCUMENTATION = r"""
name: cluster_result
short_description: Join the results of several modules into one
description: A step of the role C(spindle.virt.clustered_vms).
options:
  _input:
    description: Results of this collection's modules, in the order in which they ran.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = r"""
result: "{{ chain.results | spindle.virt.cluster_result }}"
"""

RETURN = r"""
_value:
  description:
    C(changed), C(changes), C(plan) (lines of text), C(plan_id), the last C(vms), C(deleted_disks) and C(kept_disks).
  type: dict
"""


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"cluster_result": outcome}
