"""What the executor asks of a provider: reading, and carrying out. Each package has `provider.connect(options)`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ._model.changes import Change, Step
from ._model.rules import Rules
from ._model.state import Vm, World
from ._model.wishes import Request


class Provider(ABC):
    """One login, for one task. `apply` and `await_address` are called from several threads."""

    rules: Rules
    scope: str  # the endpoint and tenant: tasks in the same scope can collide
    parallel: int  # steps at once

    @abstractmethod
    def read(self, request: Request) -> World:
        """The task's VMs as they are now. It is called again after every wave of steps, so cache what cannot change.

        A key of `request.foreseen` stands for that VM (None: deleted) in place of the real one. A missing VM whose wish
        `may_create` gets a blueprint. A disk that no VM of the task holds comes with its outsiders.
        """

    def inspect(self, world: World, changes: Sequence[Change]) -> World:
        """Add what is too costly to read for a task that changes nothing, above all the outsiders of attached disks."""
        return world

    @abstractmethod
    def apply(self, world: World, step: Step) -> None:
        """Carry the step out, and return once a read shows it. Raise Conflict if the world has moved on."""

    def forget(self) -> None:  # noqa: B027
        """Drop every cache: somebody else has been at work."""

    def await_deletions(self, vms: Sequence[Vm]) -> bool:
        """Wait for any of these that somebody is deleting, unless `read` does so. True if one may have gone."""
        return False

    @abstractmethod
    def await_address(self, vm: Vm) -> None:
        """Return once a read shows an address for this running VM."""

    @abstractmethod
    def close(self) -> None:
        """Log out, unless the login belongs to the loop. Never raises."""
