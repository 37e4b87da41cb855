"""The properties of a deployed VM, with the types that its package gave them (vim.vApp.PropertyInfo.type)."""

import re
from typing import Any

from .._ovf.properties import Property
from .properties import by_full_key, read_properties


def offered_by(vapp_config: Any) -> tuple[Property, ...]:
    values = read_properties(vapp_config)
    return tuple(_property(key, info, values[key]) for key, info in by_full_key(vapp_config).items())


def _property(key: str, info: Any, value: str) -> Property:
    """Types look like int(0..255), password(8..), string["a", "b"] or ip:network."""
    written = info.type or "string"
    kind = re.split(r"[(\[:]", written)[0].strip()
    bounds = re.fullmatch(r"\w+\((-?\d*)\.\.(-?\d*)\)", written.replace(" ", ""))
    minimum, maximum = (int(each) if each else None for each in (bounds.groups() if bounds else ("", "")))
    choices = re.findall(r'"((?:[^"\\]|\\.)*)"', written) if written.startswith("string[") else []
    return Property(
        key=key,
        short_key=info.id,
        type=kind if kind in ("int", "real", "boolean", "ip") else "string",
        default=value,
        configurable=bool(info.userConfigurable),
        password=kind == "password",
        minimum=minimum,
        maximum=maximum,
        choices=tuple(re.sub(r"\\(.)", r"\1", each) for each in choices),
    )
