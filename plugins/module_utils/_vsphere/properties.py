"""The vApp properties of a VM, which an appliance reads as its OVF environment."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from pyVmomi import vim

VAPP_CONFIG = "config.vAppConfig"


def by_full_key(vapp_config: Any) -> dict[str, Any]:
    """Only `class.id.instance` is unique."""
    infos: Sequence[Any] = vapp_config.property if vapp_config else ()
    return {".".join(filter(None, (each.classId, each.id, each.instanceId))): each for each in infos}


def read_properties(vapp_config: Any) -> dict[str, str]:
    """An empty value stands for the default. Passwords always read back empty."""
    return {key: each.value or each.defaultValue or "" for key, each in by_full_key(vapp_config).items()}


def edit_spec(vapp_config: Any, values: Mapping[str, str]) -> Any:
    """Properties that are left out stay as they are."""
    known, edits = by_full_key(vapp_config), []
    for key, value in values.items():
        info = copy.copy(known[key])
        info.value, info.userConfigurable = value, True
        if not value:
            info.defaultValue = ""
        edits.append(vim.vApp.PropertySpec(operation="edit", info=info))
    return vim.vApp.VmConfigSpec(property=edits)
