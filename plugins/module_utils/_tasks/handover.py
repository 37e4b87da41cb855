"""In check mode, the VMs as one task would leave them, in a form that a playbook can hand to the next task."""

import base64
import binascii
import json
import sys
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any

from .._model.errors import Refused
from .._model.state import Vm
from .task import Run

_PACKAGE = __name__.rpartition("._tasks")[0]
_COLLECTIONS = {"tuple": tuple, "frozenset": frozenset}


def pack(vms: Mapping[str, Vm | None]) -> dict[str, str]:
    """Settings and properties stay behind, as they can hold secrets."""
    bare = {key: vm and replace(vm, advanced_settings={}, properties={}) for key, vm in vms.items()}
    return {key: base64.b64encode(zlib.compress(json.dumps(_plain(vm)).encode())).decode() for key, vm in bare.items()}


def foreseen_by(run: Run) -> dict[str, Vm | None]:
    packed = run.options["foreseen"] or {}
    if packed and not run.check_mode:
        raise Refused("'foreseen' is for check mode only: a real run acts on what it reads.")
    try:
        return {key: _revived(json.loads(zlib.decompress(base64.b64decode(text)))) for key, text in packed.items()}
    except (binascii.Error, zlib.error, KeyError, AttributeError, TypeError, ValueError) as error:
        raise Refused("'foreseen' takes only the value that an earlier task of this run returned.") from error


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return [_class_name(value), value.value]
    if is_dataclass(value):
        return [_class_name(value), {field.name: _plain(getattr(value, field.name)) for field in fields(value)}]
    if isinstance(value, (tuple, frozenset)):
        return [type(value).__name__, [_plain(each) for each in value]]
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return value


def _class_name(value: object) -> str:
    return f"{type(value).__module__.removeprefix(_PACKAGE)}:{type(value).__name__}"


def _revived(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _revived(each) for key, each in value.items()}
    if not isinstance(value, list):
        return value
    name, content = value
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](map(_revived, content))
    module, class_name = name.split(":")
    kind = getattr(sys.modules[_PACKAGE + module], class_name)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(content)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**_revived(content))
    raise TypeError(name)
