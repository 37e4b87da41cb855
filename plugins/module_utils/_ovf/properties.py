"""An appliance's properties, and turning what a user wrote into the keys and strings that OVF expects."""

import difflib
import ipaddress
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._model.errors import Refused
from .names import folded, unknown

_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_SECRET_KEY = re.compile(r"pass(w|phrase|[^a-z]|$)|pwd|secret|token|credential|private.?key|api.?key|user.?data", re.I)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Property:
    key: str  # class.key.instance
    short_key: str
    type: str = "string"  # or boolean, ip, int, uint8 ... sint64, real, real32, real64
    default: str = field(default="", repr=False)
    option_defaults: Mapping[str, str] = field(default_factory=dict, repr=False)
    configurable: bool = True
    password: bool = False  # a platform never gives its value back
    minimum: int | None = None  # of a number's value, or of a text's length
    maximum: int | None = None
    choices: tuple[str, ...] = ()
    follows: str | None = None  # the key of the collection's property whose value it takes
    label: str = ""
    description: str = ""
    category: str = ""

    @property
    def secret(self) -> bool:
        """Never to be shown. Vendors often declare a password as a plain string, so the key counts too."""
        return self.password or (self.type == "string" and looks_secret(self.key))

    def default_in(self, option: str | None) -> str:
        return self.option_defaults.get(option or "", self.default)

    def required_in(self, option: str | None) -> bool:
        """Whether it has no default, and its type does not allow it to be empty."""
        may_be_empty = self.type in ("boolean", "ip") or (self.type == "string" and not self.minimum)
        return self.configurable and not may_be_empty and not self.default_in(option)


def looks_secret(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


def resolve_properties(wanted: Mapping[str, object], offered: Sequence[Property], *, hidden: bool) -> dict[str, str]:
    """Full keys with checked values. A null is the same as leaving the key out. `hidden` is the user's opt-in."""
    resolved: dict[str, str] = {}
    for typed, value in wanted.items():
        found = find_property(str(typed), offered)
        if value is None:
            continue
        if not found.configurable and not hidden:
            raise Refused(
                f"Property {found.key} is hidden: the package does not mark it as user-configurable. "
                "Set enable_hidden_properties: true to set it all the same."
            )
        text = as_ovf_value(found, value)
        if resolved.setdefault(found.key, text) != text:
            raise Refused(f"Property {found.key} is given twice, with different values. Keep one.")
    return resolved


def find_property(typed: str, offered: Sequence[Property]) -> Property:
    for matches in (
        [one for one in offered if one.key == typed],
        [one for one in offered if one.short_key == typed],
        [one for one in offered if folded(one.key) == folded(typed)],
        [one for one in offered if folded(one.short_key) == folded(typed)],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            keys = ", ".join(one.key for one in matches)
            raise Refused(f"Property {typed!r} is ambiguous. Use one of the full keys: {keys}.")
    spellings = {spelling: one.key for one in offered for spelling in (one.short_key, one.key)}
    near = [key for key in spellings if key.endswith(f".{typed}")] or difflib.get_close_matches(typed, spellings, 1)
    keys_shown = [one.key if one.configurable else f"{one.key} (hidden)" for one in offered]
    raise unknown("property", typed, keys_shown, spellings[near[0]] if near else None)


def as_ovf_value(found: Property, value: object) -> str:
    try:
        if not isinstance(value, str | int | float):
            raise _Needs("one value, not a list or a dict (for JSON, use the to_json filter)")
        if found.type == "boolean":
            return _boolean(value)
        if found.type.startswith(("int", "uint", "sint", "real")):
            return _chosen(found, _number(found, value))
        return _text(found, value)
    except _Needs as need:
        given = "" if found.secret or isinstance(value, list | dict) else f" It was given {str(value)[:80]!r}."
        raise Refused(f"Property {found.key} needs {need}.{given}") from None


class _Needs(Exception):
    """What a value lacks, said without the value."""


def _boolean(value: object) -> str:
    if folded(str(value)) not in _TRUE + _FALSE:
        raise _Needs("true or false")
    return str(folded(str(value)) in _TRUE)


def _number(found: Property, value: object) -> str:
    text = str(value).strip()
    if found.type.startswith("real"):
        if not re.fullmatch(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?", text) or math.isinf(float(text)):
            raise _Needs("a number")
        _within(float(text), found.minimum, found.maximum, "a number")
        return text
    whole = re.fullmatch(r"([+-]?[0-9]{1,20})(\.0*)?", text)
    if not whole:
        raise _Needs("a whole number")
    _within(int(whole[1]), found.minimum, found.maximum, "a whole number")
    if sized := re.fullmatch(r"([us])int(8|16|32|64)", found.type):
        lowest = 0 if sized[1] == "u" else -(1 << int(sized[2]) - 1)
        _within(int(whole[1]), lowest, lowest + (1 << int(sized[2])) - 1, "a whole number")
    return str(int(whole[1]))


def _text(found: Property, value: str | int | float) -> str:
    if isinstance(value, bool) and found.choices:
        value = next((one for one in found.choices if folded(one) in (_TRUE if value else _FALSE)), value)
    if isinstance(value, float) and str(value) not in found.choices:
        raise _Needs("text: put the number in quotes, as YAML reads 1.10 as 1.1")
    text = str(value)
    if _NOT_IN_XML.search(text):
        raise _Needs("text without control characters")
    if found.type == "ip" and text:
        try:
            ipaddress.ip_address(text.strip())
        except ValueError:
            raise _Needs("an IP address") from None
        return text.strip()
    _within(len(text), found.minimum, found.maximum, "a length")
    return _chosen(found, text)


def _within(number: float, minimum: int | None, maximum: int | None, what: str) -> None:
    if (minimum is not None and number < minimum) or (maximum is not None and number > maximum):
        bounds = [
            f"{word} {bound}" for word, bound in (("at least", minimum), ("at most", maximum)) if bound is not None
        ]
        raise _Needs(f"{what} of {' and '.join(bounds)}")


def _chosen(found: Property, text: str) -> str:
    if not found.choices or text in found.choices:
        return text
    alike = [choice for choice in found.choices if folded(choice) == folded(text)]
    if len(alike) != 1:
        near = [] if found.secret else difflib.get_close_matches(text, found.choices, 1)
        raise _Needs(f"one of: {', '.join(found.choices)}" + (f" (did you mean {near[0]!r}?)" if near else ""))
    return alike[0]
