"""Catalogs, templates and the upload of OVF packages (go-vcloud-director, catalog.go and upload.go)."""

import math
import re
import time
from urllib.parse import quote, unquote

from . import descriptor, tasks
from .documents import entity_document, links, machine_sections, reference
from .faults import Fault, bad_request, no_access
from .markup import Element, children, media, node, text
from .routing import Context, route
from .state import Catalog, Cloud, Task, Template, TemplateVm, Upload, Vdc

UPLOAD = "vApp Template / Media: Create / Upload"
DESCRIPTOR = "descriptor.ovf"


def _item_href(cloud: Cloud, template: Template) -> str:
    return f"{cloud.public_url}/api/catalogItem/{template.id}"


def _machines(cloud: Cloud, template: Template) -> list[TemplateVm]:
    return [vm for vm in cloud.all(TemplateVm) if vm.template is template]


@route("GET {}", Catalog)
def read_catalog(context: Context, catalog: Catalog) -> Element:
    cloud = context.cloud
    items = [
        node("CatalogItem", href=_item_href(cloud, template), name=template.name, type=media("catalogItem"))
        for template in cloud.all(Template)
        if template.catalog is catalog
    ]
    upload = links("add", f"{cloud.href(catalog)}/action/upload", "uploadVAppTemplateParams")
    return entity_document(cloud, "Catalog", catalog, upload, node("CatalogItems", *items))


@route("GET /api/catalogItem/{id}", Template)
def read_item(context: Context, template: Template) -> Element:
    entity = reference(context.cloud, "Entity", template)
    return node("CatalogItem", entity, href=_item_href(context.cloud, template), name=template.name)


@route("GET {}", TemplateVm)
def read_machine(context: Context, vm: TemplateVm) -> Element:
    parent = links("up", context.cloud.href(vm.template), "vAppTemplate")
    return entity_document(context.cloud, "VAppTemplate", vm, parent, *machine_sections(context.cloud, vm), status=8)


@route("GET {}", Template)
def read_template(context: Context, template: Template) -> Element:
    cloud = context.cloud
    item = links("catalogItem", _item_href(cloud, template), "catalogItem")
    if template.ready:
        vms = [
            entity_document(cloud, "Vm", vm, [], *machine_sections(cloud, vm), status=8)
            for vm in _machines(cloud, template)
        ]
        return entity_document(cloud, "VAppTemplate", template, item, node("Children", *vms), status=8)
    files = [
        node(
            "File",
            *links("upload:default", f"{cloud.public_url}/transfer/{template.id}/{quote(name)}"),
            name=name,
            size=-1 if file.size is None else file.size,
            bytesTransferred=file.received,
        )
        for name, file in template.files.items()
    ]
    return entity_document(
        cloud,
        "VAppTemplate",
        template,
        item,
        node("Files", *files),
        status=-1 if template.failed else 0,
        ovfDescriptorUploaded=template.files[DESCRIPTOR].received > 0,
    )


@route("POST {}/action/upload", Catalog, "UploadVAppTemplateParams", "uploadVAppTemplateParams")
def begin_upload(context: Context, catalog: Catalog) -> Element:
    """An upload that failed or was abandoned keeps its name taken."""
    cloud, name = context.cloud, context.body.get("name", "")
    cloud.require(UPLOAD)
    if any(other.catalog is catalog and other.name.lower() == name.lower() for other in cloud.all(Template)):
        raise Fault(400, "DUPLICATE_NAME", f"The VCD entity {name} already exists.")
    template = Template(name=name, catalog=catalog, vdc=cloud.all(Vdc)[0], ready=False)
    template.description, template.files = text(context.body, "Description"), {DESCRIPTOR: Upload(None)}
    task = tasks.submit(cloud, "VDC_UPLOAD_OVF_CONTENTS", cloud.add(template), lambda: _import(template))
    task.due = math.inf
    return read_item(context, template)


def _import(template: Template) -> None:
    template.ready = True


@route("PUT /transfer/{id}/*", Template)
def transfer(context: Context, template: Template) -> None:
    cloud, name = context.cloud, unquote(context.tail)
    task = next((task for task in cloud.running if task.owner is template), None)
    if task is None or name not in template.files:
        raise no_access()
    if name == DESCRIPTOR:
        _take_descriptor(context, template, task)
    else:
        _take_piece(context, template.files[name])
    if all(file.received == file.size for file in template.files.values()):
        task.due = time.monotonic() + cloud.task_seconds


def _take_descriptor(context: Context, template: Template, task: Task) -> None:
    """A bad descriptor is accepted, and fails the task."""
    body = context.request.body
    if template.files[DESCRIPTOR].received:
        raise bad_request("The descriptor is already uploaded.")
    template.files[DESCRIPTOR] = Upload(len(body), len(body))
    try:
        envelope = descriptor.read(body)
        for vm in descriptor.machines(envelope, template):
            context.cloud.add(vm)
        template.has_eula = bool(children(envelope, ".//ovf:EulaSection"))
        template.files |= {name: Upload(size) for name, size in descriptor.file_sizes(envelope).items()}
    except Fault as fault:
        context.cloud.running.remove(task)
        task.status, task.error, template.failed = "error", fault, True


def _take_piece(context: Context, file: Upload) -> None:
    length = len(context.request.body)
    stated = context.request.headers.get("Content-Range", f"bytes 0-{length - 1}/{length}")
    piece = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", stated)
    first, last, total = map(int, piece.groups()) if piece else (-1, -1, -1)
    if first != file.received or last - first + 1 != length or last >= total or file.size not in (None, total):
        raise Fault(416, "BAD_REQUEST", f"{stated} does not continue a file of {file.size} bytes at {file.received}.")
    file.digest.update(context.request.body)
    file.size, file.received = total, last + 1


@route("DELETE /api/catalogItem/{id}", Template)
@route("DELETE {}", Template)
def delete(context: Context, template: Template) -> Task:
    def remove() -> None:
        for entity in (*_machines(context.cloud, template), template):
            context.cloud.remove(entity)

    return tasks.submit(context.cloud, "VDC_DELETE_TEMPLATE", template, remove)
