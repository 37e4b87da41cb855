"""A descriptor as plain data that tells a user what to write."""

from typing import Any

from .descriptor import Descriptor, System
from .hardware import hardware
from .properties import Property


def summary(descriptor: Descriptor, option: str | None) -> dict[str, Any]:
    """`systems`, `disks`, `networks` and the properties' defaults are those of the deployment option."""
    shapes = {system.id: hardware(descriptor, system, option) for system in descriptor.systems}
    used = {network for shape in shapes.values() for network in shape.networks}
    files = {reference.id: reference.name for reference in descriptor.files}
    return {
        "product": dict(descriptor.product),
        "deployment_options": [vars(one) | _totals(descriptor, one.id) for one in descriptor.deployment_options],
        "default_deployment_option": descriptor.default_deployment_option,
        "deployment_option": option,
        "networks": [vars(network) | {"used": network.name in used} for network in descriptor.networks],
        "properties": [_property(one, option) for one in descriptor.properties],
        "disks": [
            {
                "id": disk.image.id,
                "system": system,
                "slot": disk.slot,
                "size_bytes": disk.image.capacity_bytes,
                "file": files.get(disk.image.file_id or ""),
            }
            for system, shape in shapes.items()
            for disk in shape.disks
        ],
        "systems": [_system(descriptor, system, option) for system in descriptor.systems],
        "eulas": list(descriptor.eulas),
    }


def _totals(descriptor: Descriptor, option: str) -> dict[str, int]:
    shapes = [hardware(descriptor, system, option) for system in descriptor.systems]
    return {
        "cpus": sum(shape.cpus or 0 for shape in shapes),
        "memory_bytes": sum(shape.memory_bytes or 0 for shape in shapes),
        "disk_bytes": sum(disk.image.capacity_bytes or 0 for shape in shapes for disk in shape.disks),
    }


def _system(descriptor: Descriptor, system: System, option: str | None) -> dict[str, Any]:
    shape = hardware(descriptor, system, option)
    return {
        "id": system.id,
        "name": system.name,
        "guest": system.guest,
        "hardware_versions": list(system.hardware_versions),
        "cpus": shape.cpus,
        "memory_bytes": shape.memory_bytes,
        "networks": list(shape.networks),
    }


def _property(one: Property, option: str | None) -> dict[str, Any]:
    return {
        "key": one.key,
        "short_key": one.short_key,
        "type": one.type,
        "default": None if one.secret else one.default_in(option),
        "required": one.required_in(option),
        "user_configurable": one.configurable,
        "password": one.password,
        "minimum": one.minimum,
        "maximum": one.maximum,
        "choices": list(one.choices),
        "label": one.label,
        "description": one.description,
        "category": one.category,
    }
