"""Storage policies. Which disk has which is not in a VM's config: it is asked of SPBM, at /pbm/sdk."""

import uuid
from typing import Any

from pyVmomi import pbm, vim

from . import faults
from .machine import Vm
from .registry import Context, method, on_start
from .world import EPOCH, Managed, World

_MANAGERS = {
    "sessionManager": ("SessionManager", "pbm.auth.SessionManager"),
    "capabilityMetadataManager": ("CapabilityMetadataManager", "pbm.capability.CapabilityMetadataManager"),
    "profileManager": ("ProfileManager", "pbm.profile.ProfileManager"),
    "complianceManager": ("ComplianceManager", "pbm.compliance.ComplianceManager"),
    "placementSolver": ("PlacementSolver", "pbm.placement.PlacementSolver"),
}


def policy_names(world: World) -> dict[str, str]:
    """By id."""
    return {str(uuid.uuid5(uuid.NAMESPACE_URL, name)): name for name in world.estate["storage_policies"]}


def policy_of(world: World, profiles: list[Any], current: str | None = None) -> str | None:
    """The policy id that a list of ProfileSpecs leads to. An empty list changes nothing."""
    if not profiles:
        return current
    if not isinstance(profiles[0], vim.vm.DefinedProfileSpec):
        return None
    if profiles[0].profileId not in policy_names(world):
        raise faults.invalid_argument("profile", f"No storage policy has the id {profiles[0].profileId}.")
    return str(profiles[0].profileId)


@on_start
def _publish(world: World) -> None:
    for moid, type_name in [("ServiceInstance", "pbm.ServiceInstance"), *_MANAGERS.values()]:
        Managed(world, moid, type_name)


@method("PbmRetrieveServiceContent", anonymous=True)
def retrieve_service_content(context: Context, instance: Managed) -> Any:
    managers = {field: context.world.objects[f"pbm:{moid}"].ref for field, (moid, _type) in _MANAGERS.items()}
    return pbm.ServiceInstanceContent(aboutInfo=pbm.AboutInfo(name="PBM", version="2.0"), **managers)


@method("PbmQueryProfile")
def query_profile(context: Context, manager: Managed, resource_type: Any, profile_category: str | None) -> list[Any]:
    if resource_type.resourceType != "STORAGE":
        raise faults.invalid_argument("resourceType")
    ids = policy_names(context.world) if profile_category in (None, "REQUIREMENT") else {}
    return [pbm.profile.ProfileId(uniqueId=policy_id) for policy_id in ids]


@method("PbmRetrieveContent")
def retrieve_content(context: Context, manager: Managed, profile_ids: list[Any]) -> list[Any]:
    names = policy_names(context.world)
    if any(profile_id.uniqueId not in names for profile_id in profile_ids):
        raise faults.invalid_argument("profileIds")
    return [
        pbm.profile.CapabilityBasedProfile(
            profileId=profile_id,
            name=names[profile_id.uniqueId],
            creationTime=EPOCH,
            lastUpdatedTime=EPOCH,
            profileCategory="REQUIREMENT",
            resourceType=pbm.profile.ResourceType(resourceType="STORAGE"),
            constraints=pbm.profile.CapabilityConstraints(),
        )
        for profile_id in profile_ids
    ]


@method("PbmQueryAssociatedProfile")
def query_associated_profile(context: Context, manager: Managed, entity: Any) -> list[Any]:
    """A VM is `vm-1`, and one of its disks `vm-1:2000` (SPBM API reference, PbmServerObjectRef)."""
    moid, _colon, key = entity.key.partition(":")
    vm = context.world.objects.get(moid)
    if entity.objectType != ("virtualDiskId" if key else "virtualMachine"):
        raise faults.invalid_argument("entity")
    policy = None
    if isinstance(vm, Vm):
        by_key = {str(disk_key): disk.policy for disk_key, disk in vm.disks.items()}
        policy = by_key.get(key) if key else vm.settings.policy
    return [pbm.profile.ProfileId(uniqueId=policy)] if policy else []


@method("PbmQueryAssociatedProfiles")
def query_associated_profiles(context: Context, manager: Managed, entities: list[Any]) -> list[Any]:
    return [
        pbm.profile.QueryProfileResult(object=entity, profileId=query_associated_profile(context, manager, entity))
        for entity in entities
    ]
