"""Metadata in the GENERAL domain (go-vcloud-director, metadata_v2.go; limits from the API Programming Guide)."""

from urllib.parse import unquote

from . import tasks
from .faults import bad_request, no_access
from .markup import Element, child, children, node, qualified, text
from .routing import Context, route
from .state import Entity, NamedDisk, Task, Vm


@route("GET {}/metadata", Vm)
@route("GET {}/metadata", NamedDisk)
def read(context: Context, entity: Entity) -> Element:
    kind = {"xsi:type": "MetadataStringValue"}
    entries = [
        node("MetadataEntry", node("Key", key), node("TypedValue", node("Value", value), **kind))
        for key, value in entity.metadata.items()
    ]
    return node("Metadata", *entries)


@route("POST {}/metadata", Vm, "Metadata", "metadata")
@route("POST {}/metadata", NamedDisk, "Metadata", "metadata")
def merge(context: Context, entity: Entity) -> Task:
    merged = dict(entity.metadata)
    for entry in children(context.body, "MetadataEntry"):
        key, value = text(entry, "Key"), text(entry, "TypedValue/Value")
        if child(entry, "TypedValue").get(qualified("xsi:type")) != "MetadataStringValue":
            raise bad_request("The lab knows only MetadataStringValue.")
        if not 0 < len(key) <= 256 or ";" in key or not value:  # that a value cannot be empty is unconfirmed
            raise bad_request("A key has 1 to 256 characters and no semicolon, and needs a value.")
        merged[key] = value
    if len(merged) > 1024 or sum(len((key + value).encode()) for key, value in merged.items()) > 128 * 1024:
        raise bad_request("An object's metadata is limited to 1024 entries and 128 KB.")
    return tasks.submit(context.cloud, "METADATA_UPDATE", entity, lambda: entity.metadata.update(merged))


@route("DELETE {}/metadata/*", Vm)
@route("DELETE {}/metadata/*", NamedDisk)
def delete(context: Context, entity: Entity) -> Task:
    key = unquote(context.tail)
    if key not in entity.metadata:
        raise no_access()
    return tasks.submit(context.cloud, "METADATA_DELETE", entity, lambda: entity.metadata.pop(key))
