"""The hosts' side of a lease: each takes uploads at an address, and under a certificate, of its own."""

import zlib
from dataclasses import dataclass
from functools import partial
from typing import Any

from cryptography.hazmat.primitives import hashes
from pyVmomi import vim

from ..certificates import PEM, Authority
from ..server import Server
from ..wire import Call, Cut, Request, Response
from .machine import Vm
from .registry import route
from .world import Managed, World

_STREAM_VMDK = "application/x-vnd.vmware-streamVmdk"


@dataclass
class Target:
    """A file that a lease waits for. Its bytes are counted and summed, never kept."""

    import_key: str
    is_disk: bool
    open: bool = True
    size_bytes: int | None = None  # once it has come whole
    crc32: int = 0


class Transfers(Managed):
    """Made at the first import, so that other labs start no further listener."""

    type_name = "vim.ExtensibleManagedObject"
    moid = "lab-transfers"

    def __init__(self, world: World) -> None:
        super().__init__(world, self.moid)
        self.targets: dict[str, Target] = {}  # by path
        self._servers: dict[str, Server] = {}
        self._authority = Authority(world.site.directory, "hosts")  # not the one that clients are told to trust

    def server(self, host: str) -> Server:
        site = self.world.site
        if self.world.standalone:
            return next(server for server in site.servers if server.url == self.world.url)
        if host not in self._servers:
            self._servers[host] = site.listen("vsphere", partial(upload, self.world), self._authority.issue(host))
        return self._servers[host]


def _transfers(world: World) -> Transfers:
    with world.lock:
        found = world.objects.get(Transfers.moid)
        return found if isinstance(found, Transfers) else Transfers(world)


def device_url(vm: Vm, target: Target) -> Any:
    world, transfers = vm.world, _transfers(vm.world)
    server, name = transfers.server(vm.host.moid), "disk.vmdk" if target.is_disk else "file"
    path = f"/{'ha-nfc' if world.standalone else 'nfc'}/{world.new_uuid('ticket')}/{name}"
    transfers.targets[path] = target
    certificate = server.identity.certificate
    url = vim.HttpNfcLease.DeviceUrl(
        key=target.import_key.replace(f"/{vm.get_name()}/", f"/{vm.moid}/"),
        importKey=target.import_key,
        url=f"https://*:{server.port}{path}" if world.standalone else server.url + path,
        sslThumbprint=certificate.fingerprint(hashes.SHA1()).hex(":").upper(),
        disk=target.is_disk,
    )
    if world.at_least("9"):
        url.sslThumbprint, url.sslCertificate = "", certificate.public_bytes(PEM).decode()
    return url


@route("/ha-nfc/")
def upload(world: World, request: Request) -> Call:
    target = _transfers(world).targets.get(request.path)
    refusal = Response(503, b"The lab was told to refuse this write")
    return Call(f"{request.method} /nfc", True, lambda: _receive(request, target), lambda: refusal)


def _receive(request: Request, target: Target | None) -> Response:
    if target is None or not target.open:
        return Response(404, b"No such ticket")
    if refusal := _refusal(request, target):
        return refusal
    crc32 = 0
    for number, chunk in enumerate(request.chunks()):
        if not target.open:
            raise Cut
        if target.is_disk and number == 0 and not chunk.startswith(b"KDMV"):
            return Response(500, b"Not a supported disk format")
        crc32 = zlib.crc32(chunk, crc32)
    target.size_bytes, target.crc32 = request.bytes_read, crc32
    return Response(200 if target.is_disk else 201)


def _refusal(request: Request, target: Target) -> Response | None:
    """As govmomi's nfc/lease.go sends them, and as users of pyvmomi-community-samples report."""
    if "Content-Length" not in request.headers:
        return Response(411, b"Length Required", {"Connection": "close"})
    if request.method != ("POST" if target.is_disk else "PUT"):
        return Response(405, b"Disks are posted" if target.is_disk else b"Cannot POST to non-disk files")
    if not target.is_disk and request.headers["Overwrite"] != "t":
        return Response(403, b"Forbidden")
    if target.is_disk and (request.headers["Content-Type"] != _STREAM_VMDK or request.headers["Content-Length"] == "0"):
        return Response(500, b"Not a supported disk format")
    return None
