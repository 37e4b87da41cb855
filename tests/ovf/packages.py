"""Builds OVF packages around a descriptor, with stand-ins for its files, and serves them."""

import base64
import gzip
import hashlib
import io
import random
import re
import struct
import tarfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

FIXTURES = Path(__file__).parent / "fixtures"
OTHER_PEOPLES = Path(__file__).parents[3] / "shared" / "ovf"
VMDK_HEADER = b"KDMV" + struct.pack("<II", 3, 0x30001)  # version 3, with compressed grains and markers


def fixture(name):
    return (FIXTURES / f"{name}.ovf").read_bytes()


def stand_in(name, size=5000):
    noise = random.Random(name).randbytes(size)
    return (VMDK_HEADER + noise)[:size] if ".vmdk" in name else noise


def files_of(descriptor, size=5000, algorithm="sha256"):
    """A package's files by name, in the standard's order."""
    stored = {}
    for element in ElementTree.fromstring(descriptor).findall("{*}References/{*}File"):
        stated = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        name = unquote(stated["href"])
        data = gzip.compress(stand_in(name, size), mtime=0) if "compression" in stated else stand_in(name, size)
        if step := int(stated.get("chunkSize", 0)):
            stored |= {f"{name}.{at // step:09}": data[at : at + step] for at in range(0, len(data), step)}
        else:
            stored[name] = data
    listed = {"package.ovf": descriptor, **stored}
    return {"package.ovf": descriptor, **({"package.mf": manifest(listed, algorithm)} if algorithm else {}), **stored}


def manifest(files, algorithm="sha256"):
    lines = (
        f"{algorithm.upper()}({name})= {hashlib.new(algorithm, data).hexdigest()}\n" for name, data in files.items()
    )
    return "".join(lines).encode()


def ova(files, tar_format=tarfile.PAX_FORMAT):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tar_format) as tar:
        for name, data in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))
    return archive.getvalue()


def write_ova(directory, files):
    (directory / "package.ova").write_bytes(ova(files))
    return str(directory / "package.ova")


def write_ovf(directory, files):
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return str(directory / "package.ovf")


class _Site(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, unquote(urlsplit(self.path).path[1:])
        site.requests.append((name, self.headers))
        if site.login and self.headers["Authorization"] != f"Basic {base64.b64encode(site.login.encode()).decode()}":
            return self._head(401)
        if name in site.redirects:
            return self._head(302, Location=site.redirects[name])
        if name not in site.files:
            return self._head(404)
        data = site.files[name]
        asked = site.ranges and re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        start = int(asked[1]) if asked else 0
        headers = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if asked else {}
        if site.lengths:
            headers["Content-Length"] = str(len(data) - start)
        self._head(206 if asked else 200, ETag=f'"{hash(data)}"', **headers)
        end = site.cuts.pop() if site.cuts else None
        with suppress(OSError):
            self.wfile.write(data[start:end])
        return None

    def _head(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_args):
        pass


@contextmanager
def web_server(files, *, ranges=True, lengths=True, login=None, tls=None):
    """`cuts` holds offsets at which the next replies break off; `redirects` maps a name to a URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as site:
        vars(site).update(files=files, ranges=ranges, lengths=lengths, login=login, requests=[], redirects={}, cuts=[])
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        site.url = f"{'https' if tls else 'http'}://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
