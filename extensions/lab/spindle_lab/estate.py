"""Estate files: what the lab holds when it starts. Each provider describes its own section."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .keys import Key

PROVIDERS = ("vsphere", "vcd", "gce", "huawei")


class EstateError(Exception):
    """A mistake in an estate."""


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML would let the second of two equal keys win in silence."""
        node = super().compose_mapping_node(anchor)
        stated = [key for key, _value in node.value]
        for position, key in enumerate(stated):
            if key.value != "<<" and key.value in (earlier.value for earlier in stated[:position]):
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats the key {key.value}. Merge the two")
        return node


def load(path: Path) -> dict[str, Any]:
    try:
        estate = yaml.load(path.read_bytes(), _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise EstateError(f"cannot read {path}: {error}") from error
    return validated("the estate", {} if estate is None else estate, {name: {"type": "dict"} for name in PROVIDERS})


def validated(where: str, section: object, spec: Mapping[str, Key]) -> dict[str, Any]:
    """Check a section against an Ansible argument spec, whose defaults fill in what it leaves out."""
    result = ArgumentSpecValidator(spec).validate(_tidied(where, section, spec))
    if result.error_messages:
        raise EstateError(f"in {where}: {result.error_messages[0]}")
    return dict(result.validated_parameters)


def _tidied(where: str, section: object, spec: Mapping[str, Key]) -> dict[str, Any]:
    """Ansible's own messages about shapes name neither the entry nor the cure."""
    if not isinstance(section, dict):
        raise EstateError(f"{where} must be a mapping with keys among: {', '.join(spec)}")
    for name in section:
        if name not in spec:
            raise EstateError(f"in {where}: unknown key {name}. The keys are: {', '.join(spec)}")
    return {name: _tidied_value(f"{where}, {name}", value, spec[name]) for name, value in section.items()}


def _tidied_value(where: str, value: object, key: Key) -> object:
    if value is None:
        if key.get("required") or (key.get("default") is not None and key["type"] != "str"):
            cure = "Give one" if key.get("required") else "Give one, such as [] for an empty list, or remove the key"
            raise EstateError(f"{where} has no value. {cure}")
        return None
    if "options" in key:
        if not isinstance(value, list):
            raise EstateError(f"{where} must be a list")
        return [_tidied(f"{where}, entry {number}", entry, key["options"]) for number, entry in enumerate(value, 1)]
    if key["type"] == "dict":
        if not isinstance(value, dict):
            raise EstateError(f"{where} must be a mapping")
        return {str(name): item for name, item in value.items()}
    spellings = {choice.lower(): choice for choice in key.get("choices", ())}
    return spellings.get(str(value).strip().lower(), value)
