"""Estate files: what the lab holds when it starts. Each provider describes its own section."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

PROVIDERS = ("vsphere", "vcd", "gce", "huawei")


class EstateError(Exception):
    """A mistake in an estate."""


def load(path: Path) -> dict[str, Any]:
    try:
        estate = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise EstateError(f"cannot read {path}: {error}") from error
    return validated("the estate", {} if estate is None else estate, {name: {"type": "dict"} for name in PROVIDERS})


def validated(where: str, section: object, spec: Mapping[str, Any]) -> dict[str, Any]:
    """Check a section against an Ansible argument spec, whose defaults fill in what it leaves out."""
    if not isinstance(section, dict):
        raise EstateError(f"{where} must be a mapping with keys among: {', '.join(spec)}")
    result = ArgumentSpecValidator(spec).validate(section)
    if result.error_messages:
        prefix = "unknown key " if result.unsupported_parameters else ""
        raise EstateError(f"in {where}: {prefix}{result.error_messages[-1 if prefix else 0]}")
    return dict(result.validated_parameters)
