"""Storage policies. A VM's configuration does not show them: they live in a service of their own."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pyVmomi import pbm, vim

from .._model.errors import Refused
from .._model.state import Vm
from .naming import only
from .session import Session
from .transport import Stub


class Policies:
    def __init__(self, session: Session) -> None:
        self._session = session

    @cached_property
    def _manager(self) -> Any:
        session = self._session
        if session.standalone:
            raise Refused("A standalone ESXi host has no 'storage_policy'. Connect to vCenter, or give a 'datastore'.")
        login = {"vcSessionCookie": session.stub.cookie.split('"')[1]}
        stub = Stub(
            session.options, session.context, path="/pbm/sdk", version="pbm.version.version2", requestContext=login
        )
        stub.cookie = session.stub.cookie
        return pbm.ServiceInstance("ServiceInstance", stub).RetrieveContent().profileManager

    @cached_property
    def _names(self) -> dict[str, str]:
        ids = self._manager.PbmQueryProfile(pbm.profile.ResourceType(resourceType="STORAGE"), "REQUIREMENT")
        return {each.profileId.uniqueId: each.name for each in (self._manager.PbmRetrieveContent(ids) if ids else ())}

    def spec(self, name: str) -> Any:
        profile_id = only("storage policy", name, self._names, self._names.__getitem__, str)
        return vim.vm.DefinedProfileSpec(profileId=profile_id)

    def with_policies(self, vms: Iterable[Vm]) -> list[Vm]:
        """The same VMs, with the policy of each disk."""
        existing = [vm for vm in vms if vm.id]
        keys = [f"{vm.id}:{each.facts.device_key}" for vm in existing for each in vm.attachments if each.facts]
        disks = [pbm.ServerObjectRef(objectType="virtualDiskId", key=key) for key in keys]
        results = self._manager.PbmQueryAssociatedProfiles(disks) if disks else ()
        names = {each.object.key: self._names.get(each.profileId[0].uniqueId) for each in results if each.profileId}
        return [
            replace(
                vm,
                attachments=tuple(
                    replace(each, storage_policy=names.get(f"{vm.id}:{each.facts.device_key}")) if each.facts else each
                    for each in vm.attachments
                ),
            )
            for vm in existing
        ]
