"""Importing a package through an HttpNfcLease: the VM is made at once, and its files go straight to the host."""

import copy
import hashlib
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import urllib3
from pyVmomi import vim, vmodl

from .._model.errors import Failed, SpindleError, root_cause
from .._ovf.package import Content, Package
from .._ovf.progress import Progress
from .._tls import untrusted
from .._waiting import polling
from .appliance_spec import Import
from .session import Session
from .transport import host_and_port, proxy_url
from .vms import settings_spec

CLEAN_UP_SECONDS = 120


def import_package(
    session: Session, options: Mapping[str, Any], prepared: Import, package: Package, settings: Mapping[str, str]
) -> None:
    spec = copy.copy(prepared.spec)
    spec.configSpec = config = copy.copy(spec.configSpec)
    ours = {**prepared.settings, **settings}  # a package that was exported from one of our VMs may carry old records
    theirs = [each for each in config.extraConfig if not each.key.lower().startswith("spindle.")]
    config.extraConfig = [*theirs, *settings_spec(ours).extraConfig]
    references = [package.descriptor.file(item.path) for item in prepared.file_items]
    progress = Progress(config.name, sum(map(package.expected_bytes, references)), options["show_progress"])
    lease = prepared.placement.pool.ImportVApp(spec, prepared.placement.folder, prepared.parameters.hostSystem)
    with _held(session, lease, progress) as info:
        targets = {each.importKey: each for each in info.deviceUrl}
        for item, reference in zip(prepared.file_items, references, strict=True):
            if item.deviceId not in targets:
                raise Failed(f"vSphere offers no address for {reference.name} (device {item.deviceId}).")
            content = progress.watching(package.content(reference))
            _send(session, options, targets[item.deviceId], item, content)
        package.verify()


@contextmanager
def _held(session: Session, lease: Any, progress: Progress) -> Iterator[Any]:
    """Completes the lease if the block ends well. Otherwise it is aborted, and vSphere deletes what it has made."""
    entity = None
    try:
        # A lease's info and error are read apart, as one of them is always unset.
        now = session.watch(lease, ["state"], lambda now: now.get("state") in ("ready", "error"), "the import to begin")
        if now["state"] == "error":
            raise session.properties(lease, "error")["error"]
        info = session.properties(lease, "info")["info"]
        entity = info.entity
        with _renewed(lease, info.leaseTimeout, progress):
            yield info
        _complete(session, lease)
    except BaseException:
        _abort(session, lease, entity)
        raise


@contextmanager
def _renewed(lease: Any, timeout_seconds: int, progress: Progress) -> Iterator[None]:
    """Traffic does not renew a lease; only reporting progress does. So that goes on while an upload stalls."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(min((timeout_seconds or 300) / 5, 30)):
            with suppress(SpindleError, vmodl.MethodFault):  # if the lease is lost, the upload or its completion fails
                lease.HttpNfcLeaseProgress(progress.percent)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _complete(session: Session, lease: Any) -> None:
    try:
        lease.HttpNfcLeaseComplete()
    except Failed:  # the reply was lost
        if session.properties(lease, "state")["state"] != "done":
            raise


def _abort(session: Session, lease: Any, entity: Any) -> None:
    with suppress(SpindleError, vmodl.MethodFault):
        lease.HttpNfcLeaseAbort()
        for _attempt in polling("the clean-up", min(session.timeout_seconds, CLEAN_UP_SECONDS)):
            if entity is None or not session.retrieve([entity], {vim.VirtualMachine: ["name"]}):
                return


def _send(session: Session, options: Mapping[str, Any], target: Any, item: Any, content: Content) -> None:
    """A disk is posted, to be converted. Any other file is put as it is."""
    url = _url(options, target.url)
    host, headers = urlsplit(url).hostname or "", {"Content-Length": str(content.size_bytes)}
    headers |= {"Overwrite": "t"} if item.create else {"Content-Type": "application/x-vnd.vmware-streamVmdk"}
    try:
        with _connections(session, options, target) as pool:
            response = pool.request("PUT" if item.create else "POST", url, body=iter(content), headers=headers)
    except urllib3.exceptions.HTTPError as error:
        raise _broken(error, host, item.path, options["stall_timeout"]) from error
    if response.status not in (200, 201, 204):
        said = " ".join(response.data[:300].decode(errors="replace").split())
        advice = " A disk must be a stream-optimized VMDK." if response.status == 500 and not item.create else ""
        raise Failed(f"The host {host} refused {item.path} with HTTP {response.status}: {said}{advice}")


def _url(options: Mapping[str, Any], url: str) -> str:
    """A `*` stands for the host that we are connected to."""
    parts = urlsplit(url)
    if parts.hostname != "*":
        return url
    return parts._replace(netloc=host_and_port(options, parts.port)).geturl()


def _connections(session: Session, options: Mapping[str, Any], target: Any) -> urllib3.PoolManager:
    """A host has a certificate of its own. The lease, which came over a verified connection, says which."""
    fingerprint = target.sslThumbprint
    if certificate := getattr(target, "sslCertificate", None):
        fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.strip())).hexdigest()
    settings: dict[str, Any] = {"timeout": options["stall_timeout"], "retries": False}
    if not options["validate_certs"]:
        settings |= {"cert_reqs": "CERT_NONE"}
    elif fingerprint:
        settings |= {"cert_reqs": "CERT_NONE", "assert_fingerprint": fingerprint}
    else:
        settings |= {"ssl_context": session.context}
    if proxy := proxy_url(options):
        return urllib3.ProxyManager(proxy, **settings)
    return urllib3.PoolManager(**settings)


def _broken(error: urllib3.exceptions.HTTPError, host: str, file: str, stall_seconds: int) -> Failed:
    """The URL is not quoted: its ticket is a credential."""
    cause = root_cause(error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return untrusted(host, cause.verify_message)
    if isinstance(cause, urllib3.exceptions.SSLError):
        return Failed(f"The host {host} does not present the certificate that vSphere names for it. {cause}")
    if isinstance(error, urllib3.exceptions.ConnectTimeoutError):
        return Failed(f"Cannot reach the host {host}, to which the disks go directly: {cause}.")
    if isinstance(cause, TimeoutError):
        return Failed(f"The upload of {file} to {host} stalled for {stall_seconds} s. Raise 'stall_timeout'.")
    return Failed(f"The upload of {file} to {host} broke off: {cause}. It is safe to run the task again.")
