"""Arguments as people type them, checked against an argument spec."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._model.errors import Refused
from .._model.spelling import plain

Spec = Mapping[str, Mapping[str, Any]]


def _with_aliases(spec: Spec) -> dict[str, Mapping[str, Any]]:
    return {name: option for key, option in spec.items() for name in (key, *option.get("aliases", ()))}


def tidied(arguments: Mapping[str, Any], spec: Spec) -> dict[str, Any]:
    """Strip stray spaces, take empty text as unset, and find a choice whatever its letter case or separators."""
    options = _with_aliases(spec)
    values = {name: _tidied(value, options[name]) if name in options else value for name, value in arguments.items()}
    return {name: value for name, value in values.items() if value is not None or name not in options}


def _tidied(value: Any, option: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_tidied(each, option) for each in value]
    if isinstance(value, Mapping) and "options" in option:
        return tidied(value, option["options"])
    if isinstance(value, Mapping) and option.get("type") == "jsonarg":
        return json.dumps(_copied(value))  # or Ansible would mask each of its fields, the project's name among them
    if isinstance(value, Mapping):
        return _copied(value)
    if isinstance(value, str) and option.get("no_log"):
        return value or None
    if isinstance(value, str):
        text = value.strip().lstrip("\ufeff")
        return next((choice for choice in option.get("choices", ()) if plain(choice) == plain(text)), text or None)
    return value


def _copied(value: Any) -> Any:
    """The validator makes a deep copy, and with Ansible's lazy containers that takes the template engine along."""
    if isinstance(value, Mapping):
        return {key: _copied(each) for key, each in value.items()}
    return [_copied(each) for each in value] if isinstance(value, list) else value


def validated(arguments: Mapping[str, Any], spec: Spec, where: str = "") -> dict[str, Any]:
    result = ArgumentSpecValidator(spec).validate(tidied(arguments, spec))
    if result.unsupported_parameters:
        raise Refused(f"{where}Unsupported parameters: {result.error_messages[-1]}")
    if result.error_messages:
        raise Refused(f"{where}{result.error_messages[0]}")
    return {name: result.validated_parameters.get(name) for name in spec}


def secrets_in(arguments: object, spec: Spec) -> Iterator[str]:
    """The values of `no_log` options, also in entries of `vms`, and also where the arguments are not valid."""
    options = _with_aliases(spec)
    for name, value in arguments.items() if isinstance(arguments, Mapping) else ():
        option = options.get(name, {})
        for each in value if isinstance(value, list) else [value]:
            if option.get("no_log") and option["type"] == "jsonarg" and isinstance(each, Mapping):
                yield str(each.get("private_key", ""))  # a key file's other fields, such as its project, are no secret
            elif option.get("no_log") and each:
                yield from map(str, each.values() if isinstance(each, Mapping) else [each])
            elif name == "vms" or "options" in option:
                yield from secrets_in(each, option.get("options", spec))


def check_count(items: list[Any], option: str, at_most: int) -> None:
    if len(items) > at_most:
        raise Refused(f"'{option}' has {len(items)} entries; one task takes at most {at_most}.")
    if None in items:
        raise Refused(f"Entry {items.index(None) + 1} of '{option}' is empty.")
