"""The kinds of key that an estate has, as entries of an Ansible argument spec."""

from typing import Any

Key = dict[str, Any]
REQUIRED: Key = {"type": "str", "required": True}
MAPPING: Key = {"type": "dict", "default": {}}


def text(default: str | None = None) -> Key:
    return {"type": "str", "default": default}


def choice(default: str, *others: str) -> Key:
    return text(default) | {"choices": list(dict.fromkeys([default, *others]))}


def flag(default: bool = False) -> Key:
    return {"type": "bool", "default": default}


def number(default: int | None = None) -> Key:
    return {"type": "int", "default": default}


def names(default: list[str] | None = None) -> Key:
    return {"type": "list", "elements": "str", "default": default}


def entries(default: list[dict[str, Any]], /, **options: Key) -> Key:
    return {"type": "list", "elements": "dict", "default": default, "options": options}
