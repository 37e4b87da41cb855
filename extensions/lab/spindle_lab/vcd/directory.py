"""Reads that lead to everything else: the session, the organization, its VDCs and tasks."""

import math

from .documents import entity_document, links, reference, task_document
from .faults import bad_request
from .markup import Element, media, node
from .routing import Context, route
from .state import Entity, NamedDisk, Network, Org, Profile, Task, Template, Vapp, Vdc

ADMIN_VIEW = "Organization vDC: View"


@route("GET /api/session")
def session(context: Context, nothing: None) -> Element:
    cloud = context.cloud
    org = cloud.all(Org)[0]
    return node(
        "Session",
        *([] if context.system else links("down", cloud.href(org), "org")),
        *links("down", f"{cloud.public_url}/api/org/", "orgList"),
        *links("down", f"{cloud.public_url}/api/query", "query.queryList"),
        org="System" if context.system else org.name,
    )


@route("GET /api/org")
def org_list(context: Context, nothing: None) -> Element:
    return node("OrgList", *(reference(context.cloud, "Org", org) for org in context.cloud.all(Org)))


@route("GET {}", Org)
def org(context: Context, org: Org) -> Element:
    """Since API 33 an organization links to queries, not to its VDCs and catalogs (pyvcloud, org.py)."""
    kinds = ("adminOrgVdc", "adminCatalog") if context.system else ("orgVdc", "catalog")
    hrefs = [f"{context.cloud.public_url}/api/query?type={kind}&format=records" for kind in kinds]
    queries = [node("Link", rel="down", href=href, type=media("query.records")) for href in hrefs]
    return entity_document(context.cloud, "Org", org, queries)


@route("GET {}", Vdc)
def vdc(context: Context, vdc: Vdc) -> Element:
    cloud, href = context.cloud, context.cloud.href(vdc)
    entities: list[Entity] = [vapp for vapp in cloud.all(Vapp) if vapp.vdc is vdc]
    entities += [disk for disk in cloud.all(NamedDisk) if disk.vdc is vdc]
    networks = [reference(cloud, "Network", item) for item in cloud.all(Network) if item.vdc is vdc]
    profiles = [reference(cloud, "VdcStorageProfile", item) for item in cloud.all(Profile) if item.vdc is vdc]
    own_links = [
        *links("add", f"{href}/action/instantiateVmTemplate", "instantiateVmTemplateParams"),
        *links("add", f"{href}/action/composeVApp", "composeVAppParams"),
        *links("add", f"{href}/disk", "diskCreateParams"),
        *links("add", f"{href}/vmAffinityRules/", "vmaffinityrule"),
        *links("down", f"{href}/vmAffinityRules/", "vmaffinityrules"),
    ]
    return entity_document(
        cloud,
        "Vdc",
        vdc,
        own_links,
        node("ResourceEntities", *(reference(cloud, "ResourceEntity", entity) for entity in entities)),
        node("AvailableNetworks", *networks),
        node("VdcStorageProfiles", *profiles),
        status=1,
    )


@route("GET /api/admin/vdc/{id}", Vdc)
def admin_vdc(context: Context, vdc: Vdc) -> Element:
    """Only this view tells of fast provisioning (providerVdc.xsd)."""
    context.cloud.require(ADMIN_VIEW)
    return node("AdminVdc", node("UsesFastProvisioning", vdc.fast_provisioning), name=vdc.name)


@route("GET {}", Task)
def task(context: Context, task: Task) -> Element:
    return task_document(context.cloud, task)


@route("POST {}/action/cancel", Task)
def cancel(context: Context, task: Task) -> None:
    """Only a task that waits for somebody can be cancelled: an upload, or a shutdown."""
    if task.status != "running" or task.due < math.inf:
        raise bad_request("The task cannot be cancelled.")
    context.cloud.running.remove(task)
    task.status = "aborted"
    if isinstance(task.owner, Template):
        task.owner.failed = True
