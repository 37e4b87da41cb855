"""Turning a package into a template in a catalog (go-vcloud-director, catalog.go and upload.go)."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from lxml import etree

from .._model.errors import Failed, Refused
from .._ovf.deployment import Appliance
from .._ovf.document import attribute
from .._ovf.package import Content, Package
from .._ovf.progress import Progress
from .._waiting import polling
from .api import Api, Write
from .errors import ApiError, task_error
from .markup import Element, child, children, link, node, parse
from .names import one, same

PIECE_BYTES = 8 << 20
_READY, _FAILED = "8", "-1"
_NOTE = "Temporary: spindle.virt deploys a VM from it, and then deletes it."


def catalog_href(api: Api, name: str | None) -> str:
    """One of the organization's own, which this login may upload to."""
    rows = [row for row in api.query("catalog") if same(row.get("orgName", ""), api.org)]
    if not rows:
        raise Refused(f"A package goes through a catalog, but this login sees none of {api.org}. Create one.")
    href = one("catalog", name, rows)["href"].replace("/api/admin/", "/api/")
    link(api.read(href), "add", "uploadVAppTemplateParams")
    return href


def remove(api: Api, catalog: str, name: str) -> None:
    """Delete our temporary template, whole or not. A failed upload would keep its name taken."""
    for href in _items_called(api, catalog, name):
        try:
            _remove_item(api, href, name)
        except ApiError as error:  # an interrupted run's own deletion may have got there first
            if error.status != 403 or href in _items_called(api, catalog, name):
                raise


def _items_called(api: Api, catalog: str, name: str) -> list[str]:
    items = children(api.session.get(catalog), "CatalogItems/CatalogItem")
    return [item.get("href") for item in items if item.get("name") == name]


def _remove_item(api: Api, href: str, name: str) -> None:
    template = child(api.session.get(href), "Entity").get("href")
    with suppress(ApiError):  # a task that is past cancelling ends by itself
        api.tasks.cancel(template)
    api.write(f"delete the temporary template {name}", lambda: Write("DELETE", href))


def upload(api: Api, catalog: str, name: str, appliance: Appliance, show: Callable[[str], None]) -> str:
    """Return the href of the template's VM."""
    package = appliance.source.package
    if package is None:
        raise Refused("Cloud Director has no content library. Give the package in 'src'.")
    body = node("UploadVAppTemplateParams", node("Description", _NOTE), name=name)
    start = Write("POST", link(api.read(catalog), "add", "uploadVAppTemplateParams"), body, "uploadVAppTemplateParams")
    item = api.write(f"start the upload of {appliance.source.label}", lambda: start)
    href = child(item, "Entity").get("href")
    first = _links(_await(api, href, "ask for the descriptor", lambda template: bool(_links(template))))
    descriptor = _descriptor(appliance)
    api.session.upload(next(iter(first.values())), etree.tostring(descriptor), {"Content-Type": "text/xml"})
    if descriptor.find("{*}References/{*}File") is not None:
        links = _links(_await(api, href, "ask for the files", lambda template: len(_links(template)) > len(first)))
        _send_files(api, package, appliance, {file: links[file] for file in links if file not in first}, show)
    package.verify()
    template = _await(api, href, "import the package", lambda template: template.get("status") == _READY)
    return str(child(template, "Children/Vm").get("href"))


def _descriptor(appliance: Appliance) -> Element:
    """No call takes a deployment option, so the chosen one becomes the default. Files go up whole and unpacked."""
    envelope = parse(appliance.text.encode())
    ovf = envelope.tag.partition("}")[0] + "}"
    for option in envelope.iterfind("{*}DeploymentOptionSection/{*}Configuration"):
        _unset(option, "default")
        option.set(f"{ovf}default", str(attribute(option, "id") == appliance.record.option).lower())
    for file in envelope.iterfind("{*}References/{*}File"):
        _unset(file, "chunkSize", *(["compression", "size"] if attribute(file, "compression") == "gzip" else []))
    return envelope


def _unset(element: Element, *names: str) -> None:
    """With or without a prefix."""
    for key in [key for key in element.attrib if key.rpartition("}")[2] in names]:
        del element.attrib[key]


def _links(template: Element) -> dict[str, str]:
    """Where to send each file that the server asks for."""
    offered = children(template, "Files/File/Link[@rel='upload:default']")
    return {each.getparent().get("name"): each.get("href") for each in offered}


def _await(api: Api, href: str, what: str, reached: Callable[[Element], bool]) -> Element:
    for _attempt in polling(f"Cloud Director to {what}", api.timeout_seconds):
        template = api.session.get(href)
        ended = [task for task in children(template, "Tasks/Task") if task.get("status") in ("error", "aborted")]
        if ended or template.get("status") == _FAILED:
            raise Failed(f"Cloud Director could not import the package. {task_error(ended[0]) if ended else ''}")
        if reached(template):
            break
    return template


def _send_files(
    api: Api, package: Package, appliance: Appliance, links: dict[str, str], show: Callable[[str], None]
) -> None:
    """In the package's order, as an OVA on a web server can be read only once."""
    descriptor = appliance.source.descriptor
    asked = {descriptor.file(name): href for name, href in links.items()}
    progress = Progress(appliance.source.label, sum(map(package.expected_bytes, asked)), show)
    for reference in descriptor.files:
        if reference in asked:
            _send(api, asked[reference], progress.watching(package.content(reference)))


def _send(api: Api, href: str, content: Content) -> None:
    sent_bytes = 0
    for piece in _pieces(content):
        span = f"bytes {sent_bytes}-{sent_bytes + len(piece) - 1}/{len(content)}"
        api.session.upload(href, piece, {"Content-Range": span})
        sent_bytes += len(piece)


def _pieces(content: Content) -> Iterator[bytes]:
    """The last piece waits until the content has ended, which is when its digest is checked."""
    held = bytearray()
    for part in content:
        if len(held) >= PIECE_BYTES:
            yield bytes(held)
            held.clear()
        held += part
    if held:
        yield bytes(held)
