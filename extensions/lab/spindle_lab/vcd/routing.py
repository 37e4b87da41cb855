"""The table of calls, which each area of the API adds to."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..wire import Request
from .markup import Element
from .state import Cloud, Entity


@dataclass(frozen=True)
class Context:
    cloud: Cloud
    request: Request
    system: bool  # whether the login is a system administrator's
    body: Element
    tail: str  # what `*` matched in the path


Handler = TypeVar("Handler", bound=Callable[[Context, Any], object])


@dataclass(frozen=True)
class Route:
    name: str
    method: str
    pattern: re.Pattern[str]
    kind: type[Entity] | None
    root: str | None
    media: str | None
    handler: Callable[[Context, Any], object]


ROUTES: list[Route] = []


def route(
    call: str, kind: type[Entity] | None = None, root: str | None = None, media: str | None = None
) -> Callable[[Handler], Handler]:
    """Register `METHOD path`. `{}` is the href of an entity of `kind`, and `{id}` its bare id.

    The handler gets that entity, and returns an element, a task or None. `root` and `media` describe the body.
    """
    method, path = call.split()
    prefix = f"/api/{kind.PATH}" if kind else ""
    pattern = path.replace("{}", prefix + "{id}").replace("{id}", "(?P<id>[0-9a-f-]{36})").replace("*", "(?P<tail>.+)")
    name = f"{method} {path.replace('{}', kind.MEDIA if kind else '')}"

    def register(handler: Handler) -> Handler:
        ROUTES.append(Route(name, method, re.compile(pattern + "/?"), kind, root, media, handler))
        return handler

    return register
