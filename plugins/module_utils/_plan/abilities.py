"""Refusing by name what a provider lacks."""

from dataclasses import fields, replace

from .._model.errors import Refused
from .._model.rules import Rules
from .._model.wishes import DiskWish, Request, VmWish


def accepted(request: Request, rules: Rules) -> Request:
    wishes: list[VmWish | DiskWish] = [*request.vms, *request.disks]
    for wish in wishes:
        _check_fields(wish, rules)
    return replace(request, vms=tuple(rules.accept(wish) for wish in request.vms))


def check_creation(wish: VmWish, rules: Rules) -> None:
    for option in wish.creation:
        if option not in rules.creation_options:
            raise _lacking(option, rules)


def _check_fields(wish: VmWish | DiskWish, rules: Rules) -> None:
    for field in fields(wish):
        if field.name in rules.lacks and getattr(wish, field.name) != field.default:
            raise _lacking(field.name, rules)


def _lacking(option: str, rules: Rules) -> Refused:
    return Refused(
        f"{rules.title} has no '{option.removesuffix('_bytes')}'. {rules.lacks.get(option, 'Leave it out.')}"
    )
