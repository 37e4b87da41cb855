"""Carrying out changes to server groups."""

import threading

from .._model.errors import Failed
from .._model.state import Vm
from .client import Call
from .inventory import GROUPS, group_called
from .writing import Write, Writer


class GroupWrites:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._turn = threading.Lock()

    def ensure(self, name: str) -> str:
        """The group's id. Its creation takes no token and names can repeat, so it is never sent twice."""
        body = {"server_group": {"name": name, "policies": ["anti-affinity"]}}
        with self._turn:
            if group_id := self._id(name):
                return group_id
            try:
                call = Call(f"create server group {name}", "ecs", "POST", GROUPS, body, repeatable=False)
                return str(self._writer.client.send(call)["server_group"]["id"])
            except Failed:
                if group_id := self._id(name):
                    return group_id
                raise

    def delete(self, name: str, group_id: str) -> None:
        call = Call(f"delete server group {name}", "ecs", "DELETE", f"{GROUPS}/{group_id}")
        self._writer.carry_out(Write(call, lambda seen: not self._id(name)))

    def set_member(self, vm: Vm, name: str, group_id: str, member: bool) -> None:
        def is_member() -> bool:
            return any(vm.id in each["members"] for each in self._writer.inventory.groups() if each["id"] == group_id)

        what = f"add {vm.name} to server group {name}" if member else f"take {vm.name} out of server group {name}"
        body = {"add_member" if member else "remove_member": {"instance_uuid": vm.id}}
        call = Call(what, "ecs", "POST", f"{GROUPS}/{group_id}/action", body)
        self._writer.carry_out(Write(call, lambda seen: is_member() == member, vm.id))

    def _id(self, name: str) -> str | None:
        group = group_called(self._writer.inventory.groups(), name)
        return group["id"] if group else None
