"""The running simulation, and what a test may do to it behind the API's back."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..estate import validated
from ..service import Site
from . import estate_keys, sessions
from .datastores import Datastore
from .endpoint import recognise
from .estate_inventory import Inventory
from .estate_vms import add_vms
from .machine import Vm
from .plain_state import plain_state
from .registry import on_start
from .world import World


class VSphere:
    def __init__(self, site: Site, section: Mapping[str, Any]) -> None:
        self.world = world = World(site, estate_keys.read(section))
        with world.lock:
            self._inventory = Inventory(world)
            sessions.publish_content(world)
            add_vms(self._inventory)
            world.denied = set(world.estate["denied_privileges"])
            self.server = site.listen("vsphere", partial(recognise, world))
            world.url = self.server.url
            for hook in on_start:
                hook(world)

    def environment(self) -> dict[str, str]:
        return {
            "VMWARE_HOST": "127.0.0.1",
            "VMWARE_PORT": str(self.server.port),
            "VMWARE_USER": sessions.USER,
            "VMWARE_PASSWORD": sessions.PASSWORD,
            "VMWARE_CA_PATH": str(self.world.site.authority.path),
        }

    def snapshot(self) -> dict[str, Any]:
        with self.world.lock:
            return plain_state(self.world)

    def disk_contents(self) -> dict[str, str]:
        with self.world.lock:
            files = [file for datastore in self.world.every(Datastore) for file in datastore.disks.values()]
            return {file.path: file.content for file in files if not file.snapshot_delta}

    def open_sessions(self) -> int:
        return len(self.world.sessions)

    def settle(self) -> None:
        self.world.settle()

    def expire_sessions(self) -> None:
        with self.world.lock:
            for session in list(self.world.sessions.values()):
                session.end()

    def deny(self, *privileges: str) -> None:
        """From now on the user lacks exactly these privileges."""
        self.world.denied = set(privileges)

    def present_lun(self, lun_id: str, **keys: Any) -> None:
        """Add or change a LUN on the array, with the keys of an estate's `luns`. Hosts notice at their next rescan."""
        with self.world.lock:
            self._inventory.present(validated("the LUN", {"id": lun_id, **keys}, estate_keys.LUN_KEYS))

    def vm(self, name: str) -> Vm:
        """The lab's own object. Call its `commit` after changing it."""
        (found,) = (vm for vm in self.world.every(Vm) if vm.name == name)
        return found
