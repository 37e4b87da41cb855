"""The query service: filters, paging and records (queryRecordView.xsd; pyvcloud, client.py)."""

import re
import time
from collections.abc import Callable, Iterator
from urllib.parse import quote, urlencode

from .documents import disk_attributes
from .faults import bad_request
from .markup import Element, media, node, number
from .routing import Context, route
from .state import Catalog, Cloud, Entity, NamedDisk, Org, Template, TemplateVm, Vapp, Vdc, Vm

Row = tuple[Entity, dict[str, object]]
_STATUS = {"on": "POWERED_ON", "off": "POWERED_OFF", "halted": "PARTIALLY_POWERED_OFF", "suspended": "SUSPENDED"}


def _vms(cloud: Cloud) -> Iterator[Row]:
    """The VMs of templates are in the same result (go-vcloud-director, vdc.go)."""
    for source in cloud.all(TemplateVm):
        yield source, _placed(cloud, source.template) | {"isVAppTemplate": True, "status": "POWERED_OFF"}
    for vm in cloud.all(Vm):
        status = _STATUS[vm.power] if vm.ready else "UNRESOLVED"
        guest_up = vm.power == "on" and time.monotonic() >= vm.guest_up_at
        tools = "toolsNotInstalled" if not vm.tools else "toolsOk" if guest_up else "toolsNotRunning"
        own = {"isVAppTemplate": False, "status": status, "isAutoNature": vm.vapp.hidden, "vmToolsStatus": tools}
        yield vm, _placed(cloud, vm.vapp) | own


def _placed(cloud: Cloud, container: Vapp | Template) -> dict[str, object]:
    return {"container": cloud.href(container), "containerName": container.name, "vdc": cloud.href(container.vdc)}


def _disks(cloud: Cloud) -> Iterator[Row]:
    attached = [drive.named for vm in cloud.all(Vm) for drive in vm.drives if drive.named]
    for disk in cloud.all(NamedDisk):
        yield (
            disk,
            disk_attributes(disk)
            | {
                "vdc": cloud.href(disk.vdc),
                "description": disk.description,
                "status": "RESOLVED" if disk.ready else "UNRESOLVED",
                "storageProfileName": disk.profile.name,
                "isAttached": disk in attached,
                "attachedVmCount": attached.count(disk),
            },
        )


def _templates(cloud: Cloud) -> Iterator[Row]:
    for template in cloud.all(Template):
        status = "FAILED_CREATION" if template.failed else "RESOLVED" if template.ready else "UNRESOLVED"
        yield template, {"catalogName": template.catalog.name, "status": status, "vdc": cloud.href(template.vdc)}


def _vapps(cloud: Cloud) -> Iterator[Row]:
    return ((vapp, {"vdc": cloud.href(vapp.vdc), "isAutoNature": vapp.hidden}) for vapp in cloud.all(Vapp))


def _of_org(kind: type[Entity]) -> Callable[[Cloud], Iterator[Row]]:
    return lambda cloud: ((entity, {"orgName": cloud.all(Org)[0].name}) for entity in cloud.all(kind))


# The tenant's type: the system administrator's type, both record names, and the rows.
_TYPES = {
    "vm": ("adminVM", "VMRecord", "AdminVMRecord", _vms),
    "vApp": ("adminVApp", "VAppRecord", "AdminVAppRecord", _vapps),
    "disk": ("adminDisk", "DiskRecord", "AdminDiskRecord", _disks),
    "vAppTemplate": ("adminVAppTemplate", "VAppTemplateRecord", "AdminVAppTemplateRecord", _templates),
    "orgVdc": ("adminOrgVdc", "OrgVdcRecord", "AdminVdcRecord", _of_org(Vdc)),
    "catalog": ("adminCatalog", "CatalogRecord", "AdminCatalogRecord", _of_org(Catalog)),
}


@route("GET /api/query")
def query(context: Context, nothing: None) -> Element:
    parameters, cloud = context.request.query, context.cloud
    if "type" not in parameters:
        return _query_list(context)
    for tenant_type, (admin_type, tenant_tag, admin_tag, rows) in _TYPES.items():
        if parameters["type"] == admin_type and not context.system:
            raise bad_request("Administrative queries need a system administrator.")
        if parameters["type"] in (tenant_type, admin_type):
            # A system administrator who asks for the tenant's type learns nothing, and gets no error.
            visible = (parameters["type"] == admin_type) == context.system
            found = [{"name": item.name, "href": cloud.href(item), "id": item.urn} | row for item, row in rows(cloud)]
            matching = _filtered(found, parameters.get("filter", "")) if visible else []
            return _page(context, admin_tag if context.system else tenant_tag, matching)
    raise bad_request(f"Unknown query type {parameters['type']}.")


def _query_list(context: Context) -> Element:
    base = f"{context.cloud.public_url}/api/query"
    names = [entry[0] if context.system else name for name, entry in _TYPES.items()]
    entries = [
        node("Link", rel="down", name=name, type=media(f"query.{form}"), href=f"{base}?type={name}&format={form}")
        for name in names
        for form in ("records", "idrecords")
    ]
    return node("QueryList", *entries)


def _filtered(rows: list[dict[str, object]], expression: str) -> list[dict[str, object]]:
    """`;` is AND. Values ignore case, may hold one `*`, and need a backslash before `(`, `)`, `,` and `;`."""
    for condition in filter(None, re.split(r"(?<!\\);", expression)):
        attribute, equals, value = condition.partition("==")
        if not equals or value.count("*") > 1 or re.search(r"(?<!\\)[(),]", value):
            raise bad_request(f"Bad request: invalid filter expression {condition}")
        if rows and not any(attribute in row for row in rows):
            raise bad_request(f"Bad request: unknown property name {attribute}")
        if urn := re.fullmatch(r"urn:vcloud:vdc:(.+)", value):  # a reference is given by its href or by its URN
            value = f"*/api/vdc/{urn[1]}"
        pattern = re.compile(".*".join(map(re.escape, re.sub(r"\\(.)", r"\1", value).split("*"))), re.I | re.S)
        rows = [row for row in rows if pattern.fullmatch(str(row.get(attribute)))]
    return rows


def _page(context: Context, tag: str, rows: list[dict[str, object]]) -> Element:
    parameters = context.request.query
    page, size = number(parameters.get("page", "1")), min(number(parameters.get("pageSize", "25")), 128)
    if "sortAsc" in parameters:
        rows = sorted(rows, key=lambda row: str(row.get(parameters["sortAsc"])))
    following = urlencode(parameters | {"page": str(page + 1)}, quote_via=quote)
    more = node("Link", rel="nextPage", href=f"{context.cloud.public_url}/api/query?{following}")
    # The records format gives an href and no id.
    hidden = "href" if parameters.get("format") == "idrecords" else "id"
    records = [node(tag, **row | {hidden: None}) for row in rows[(page - 1) * size : page * size]]
    return node(
        "QueryResultRecords",
        more if page * size < len(rows) else None,
        *records,
        total=len(rows),
        page=page,
        pageSize=size,
    )
