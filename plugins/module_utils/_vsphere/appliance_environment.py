"""Properties on a server that keeps none, as standalone ESXi: our record of them, and the guest's OVF environment."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml.ElementTree import fromstring

from .._model.errors import Refused
from .._model.records import decode, encode
from .._ovf.properties import Property
from .records import PREFIX

PROPERTIES_KEY, ENVIRONMENT_KEY = f"{PREFIX}appliance.properties", "guestinfo.ovfEnv"
_NAMESPACE = "http://schemas.dmtf.org/ovf/environment/1"
_FIELDS = ("key", "short_key", "type", "default", "configurable", "password", "minimum", "maximum", "choices")


def settings_for(properties: Sequence[Property], values: Mapping[str, str]) -> dict[str, str]:
    """Passwords go only where the guest needs them."""
    kept = (replace(one, default="" if one.password else values[one.key]) for one in properties)
    rows = [[getattr(one, field) for field in _FIELDS] for one in kept]
    return {PROPERTIES_KEY: encode({"properties": rows}), ENVIRONMENT_KEY: _document(values)}


def stored(settings: Mapping[str, str], vm_name: str) -> tuple[Property, ...]:
    if not settings.get(PROPERTIES_KEY):
        return ()
    where = f"{PROPERTIES_KEY} of {vm_name}"
    try:
        rows = decode(settings[PROPERTIES_KEY], where)["properties"]
        values: list[Any] = [(*row[:-1], tuple(row[-1])) for row in rows]
        return tuple(Property(**dict(zip(_FIELDS, each, strict=True))) for each in values)
    except (LookupError, TypeError, ValueError) as error:
        raise Refused(f"The record {where} is damaged. Correct it or remove it.") from error


def updated(
    settings: Mapping[str, str], vm_name: str, edits: Mapping[str, str], stated: Mapping[str, str]
) -> dict[str, str]:
    """A password stays as the environment has it. If the host has dropped that, the task's own stands in."""
    properties = stored(settings, vm_name)
    passwords = {**stated, **_values_in(settings.get(ENVIRONMENT_KEY.lower(), ""))}
    values = {one.key: passwords.get(one.key, "") if one.password else one.default for one in properties}
    return settings_for(properties, values | dict(edits))


def _document(values: Mapping[str, str]) -> str:
    # The prefixes are written out, as appliances read this document with sed as often as with a parser.
    root = Element("Environment", {"xmlns": _NAMESPACE, "xmlns:oe": _NAMESPACE, "oe:id": ""})
    SubElement(SubElement(root, "PlatformSection"), "Kind").text = "VMware ESXi"
    section = SubElement(root, "PropertySection")
    section.text = "\n"
    for key, value in values.items():
        SubElement(section, "Property", {"oe:key": key, "oe:value": value}).tail = "\n"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'.replace('" />', '"/>')


def _values_in(document: str) -> dict[str, str]:
    try:
        elements = fromstring(document).iter(f"{{{_NAMESPACE}}}Property")
    except (ParseError, ValueError):  # gone, or overwritten by the guest
        return {}
    return {each.get(f"{{{_NAMESPACE}}}key", ""): each.get(f"{{{_NAMESPACE}}}value", "") for each in elements}
