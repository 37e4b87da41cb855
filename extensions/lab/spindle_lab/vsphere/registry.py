"""How a module of this package adds API methods, HTTP routes and hooks."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from ..wire import Call, Request
    from .machine import Vm
    from .sessions import Session
    from .world import World

Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass
class Context:
    """Who is calling, and in which version of the API."""

    world: World
    version: str
    login: Session | None

    @property
    def session(self) -> Session:
        if self.login is None:
            raise self.world.not_authenticated()
        return self.login


@dataclass(frozen=True)
class Method:
    handler: Callable[..., Any]
    parameters: frozenset[str]
    write: bool
    task: bool
    queued: bool
    anonymous: bool
    vcenter_only: bool


class Hooks(list[Handler], Generic[Handler]):
    """A list of functions that is also the decorator that adds to it."""

    def __call__(self, hook: Handler) -> Handler:
        self.append(hook)
        return hook


METHODS: dict[str, Method] = {}
ROUTES: dict[str, Callable[[World, Request], Call]] = {}

on_start: Hooks[Callable[[World], None]] = Hooks()  # once the inventory stands
on_configure: Hooks[Callable[[Vm, Any], None]] = Hooks()  # with the ConfigSpec of a create, clone or reconfigure
on_power_on: Hooks[Callable[[Vm], None]] = Hooks()  # just before the VM runs; may refuse
on_power_off: Hooks[Callable[[Vm], None]] = Hooks()


def method(
    name: str,
    *,
    write: bool | None = None,
    queued: bool = True,
    anonymous: bool = False,
    vcenter_only: bool = False,
) -> Callable[[Handler], Handler]:
    """Serve the WSDL method `name` with `handler(context, this, **arguments)`, under the world's lock.

    The handler names the arguments that it wants, in snake case; references arrive as the lab's objects, and it may
    return such objects. It refuses by raising a pyVmomi fault. The handler of a `*_Task` method runs inside the task,
    which waits for earlier tasks of its object if `queued`. Unless stated, tasks are writes and other calls are not.
    """

    def register(handler: Handler) -> Handler:
        task = name.endswith("_Task")
        parameters = frozenset(list(inspect.signature(handler).parameters)[2:])
        is_write = task if write is None else write
        METHODS[name] = Method(handler, parameters, is_write, task, queued, anonymous, vcenter_only)
        return handler

    return register


def route(prefix: str) -> Callable[[Handler], Handler]:
    """Serve the paths below `prefix` on vCenter's port with `handler(world, request) -> Call`, which takes no lock."""

    def register(handler: Handler) -> Handler:
        ROUTES[prefix] = handler
        return handler

    return register
