"""What ovf_deploy asks of a platform. Each that deploys has `appliance.importer(provider, options)`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from .._model.changes import Step
from .._model.errors import Refused
from .._model.state import Blueprint, Vm, World
from .._model.wishes import VmWish
from .._provider import Provider
from .deployment import Appliance, Found, Record, Source

IMPORT_OPTIONS = ("disk_provisioning", "ip_allocation_policy", "ip_protocol")


class Importer(ABC):
    """`wish.creation` holds the placement, `disk_provisioning` and the other options that only an import reads."""

    provider: Provider
    warnings: list[str]
    import_options: ClassVar[frozenset[str]] = frozenset({"disk_provisioning"})  # those of IMPORT_OPTIONS that it has

    @abstractmethod
    def inspect(self, vm: Vm) -> Found:
        """Read afresh."""

    @abstractmethod
    def names_from(self, wish: VmWish, prefix: str) -> Iterable[str]:
        """The names that begin so, of the VMs in the wish's folder or vApp."""

    @abstractmethod
    def blueprint(self, wish: VmWish, appliance: Appliance) -> Blueprint:
        """The VM as `upload` would leave it: off, with the package's hardware. Refuses what it can; writes nothing."""

    @abstractmethod
    def upload(self, wish: VmWish, appliance: Appliance) -> None:
        """Make the VM with the stated properties and networks, and with `appliance.record` from its first moment.

        Call the package's `verify` before completing. After an error nothing is left.
        """

    @abstractmethod
    def record(self, vm: Vm, record: Record) -> None:
        """Replace the VM's record."""

    @abstractmethod
    def discard(self, vm: Vm) -> None:
        """Delete a VM that is off and was left at Stage.IMPORTING."""

    def hasten(self, vm: Vm) -> None:  # noqa: B027
        """End the import that holds the VM, if it is known to be dead. Otherwise the task waits for it to time out."""

    def apply(self, world: World, step: Step, wish: VmWish) -> None:
        """Any step but the creation."""
        self.provider.apply(world, step)

    def library_item(self, library: str | None, item: str) -> Source:
        raise Refused(f"{self.provider.rules.title} has no content library. Give the package in 'src'.")
