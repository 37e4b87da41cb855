"""Spread placement policies. The rules are the placement guide's."""

from . import render
from .asked import Asked, Work, listing, number, only, valid_name
from .errors import ApiError, Json, OperationError, already_exists, in_use_text, invalid
from .state import Cloud, Instance, Policy, find


def get(asked: Asked) -> Json:
    return render.policy(find(asked.cloud.policies, asked.path), asked.version)


def list_(asked: Asked) -> Json:
    here = (policy for policy in asked.cloud.policies.values() if policy.scope == asked.scope)
    return listing(asked, "resourcePolicy", (render.policy(policy, asked.version) for policy in here))


def insert(asked: Asked) -> Work:
    cloud, body = asked.cloud, only(asked.body, "name", "description", "groupPlacementPolicy")
    placement = only(body.get("groupPlacementPolicy", {}), "availabilityDomainCount")
    domains = number("availabilityDomainCount", placement.get("availabilityDomainCount"))
    if not 1 <= domains <= 8:
        raise invalid("availabilityDomainCount", domains, "Must be between 1 and 8.")
    path = f"{asked.path}/{valid_name('resource.name', body.get('name'))}"
    if path in cloud.policies:
        raise already_exists(path)
    cloud.policies[path] = Policy(path, next(cloud.ids), domains, body.get("description", ""))
    return Work(cloud.policies[path])


def delete(asked: Asked) -> Work:
    policy = find(asked.cloud.policies, asked.path)
    if members := asked.cloud.members(policy):
        message = in_use_text("resource_policy", policy.path, members[0].path)
        raise ApiError(400, "resourceInUseByAnotherResource", message)
    del asked.cloud.policies[policy.path]
    return Work(policy)


def usable(cloud: Cloud, instance: Instance, url: str) -> Policy:
    policy = find(cloud.policies, cloud.resolve("resourcePolicies", url, "resourcePolicies"))
    if policy.scope != cloud.region_path(instance.zone):
        raise invalid("resourcePolicies", url, "The policy must be in the instance's region.")
    return policy


def join(cloud: Cloud, instance: Instance, policy: Policy) -> None:
    """Into the domain that has the fewest instances."""
    taken = [member.domain for member in cloud.members(policy)]
    instance.policy, instance.domain = policy, min(range(1, policy.domains + 1), key=taken.count)


def _named(asked: Asked) -> tuple[Instance, Policy]:
    instance = find(asked.cloud.instances, asked.path)
    urls = only(asked.body, "resourcePolicies").get("resourcePolicies", [])
    if len(urls) != 1:  # discovery
        raise invalid("resourcePolicies", urls, "Name exactly one policy.")
    return instance, usable(asked.cloud, instance, urls[0])


def add(asked: Asked) -> Work:
    instance, policy = _named(asked)

    def finish() -> None:
        if instance.policy:
            raise OperationError("INVALID_USAGE", "An instance can have only one placement policy.")
        join(asked.cloud, instance, policy)
        # Moving to its domain stops an instance that cannot migrate live.
        instance.stops += instance.status == "RUNNING" and instance.on_host_maintenance == "TERMINATE"

    return Work(instance, finish)


def remove(asked: Asked) -> Work:
    instance, policy = _named(asked)

    def finish() -> None:
        if instance.policy is not policy:
            raise OperationError("INVALID_USAGE", f"The policy '{policy.path}' is not applied to the instance.")
        instance.policy = instance.domain = None

    return Work(instance, finish)
