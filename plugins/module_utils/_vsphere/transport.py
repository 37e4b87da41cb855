"""pyVmomi's SOAP client, with what it lacks: deadlines, retries of reads, a new login, and clear errors."""

import gzip
import ssl
import time
import zlib
from collections.abc import Callable, Mapping
from http.client import HTTPException, HTTPResponse
from typing import Any, TypeVar
from urllib.parse import urlsplit
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from pyVmomi import SoapAdapter, VmomiSupport, vim

from .._model.errors import Failed, Refused
from .._tls import untrusted
from .recent import Recent

POOL_SIZE = 128
READ_SECONDS = 120
RETRY_PAUSES_SECONDS = (0.2, 1)
_START_BYTES = 1024
_READS = ("Retrieve", "Find", "Query", "Fetch", "WaitFor", "Search", "Get", "Convert", "Pbm")
_REPEATABLE = (*_READS, "CreateContainerView", "CreatePropertyCollector", "CreateFilter")
_BROKEN_REPLIES = (OSError, EOFError, HTTPException, ExpatError, ElementTree.ParseError, zlib.error)

T = TypeVar("T")


def address(options: Mapping[str, Any]) -> tuple[str, int]:
    """People paste the web client's URL, too."""
    text = options["hostname"]
    try:
        bare_ipv6 = text.count(":") > 1 and "[" not in text and "/" not in text
        parts = urlsplit(text if "//" in text else f"//[{text}]" if bare_ipv6 else f"//{text}")
        port = options["port"] or parts.port or 443
    except ValueError as error:
        raise Refused(f"'hostname' is not a host name: {error}.") from error
    if not parts.hostname or not 0 < port < 65536:
        raise Refused("'hostname' must be a host name or an address, and 'port' between 1 and 65535.")
    return parts.hostname, port


def host_and_port(options: Mapping[str, Any], port: int | None = None) -> str:
    host, own_port = address(options)
    return f"{f'[{host}]' if ':' in host else host}:{port or own_port}"


def proxy_url(options: Mapping[str, Any]) -> str | None:
    return f"http://{options['proxy_host']}:{options['proxy_port'] or 80}" if options["proxy_host"] else None


def tls_context(options: Mapping[str, Any]) -> ssl.SSLContext:
    if not options["validate_certs"]:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
    try:
        return ssl.create_default_context(cafile=options["ca_path"])
    except ssl.SSLError as error:
        raise Refused(f"'ca_path' names {options['ca_path']}, which holds no PEM certificate.") from error


class _XmlResponse(HTTPResponse):
    """pyVmomi reads a proxy's well-formed HTML page as an empty result, which would mean "no such VM"."""

    def begin(self) -> None:
        super().begin()
        if not self.headers.get_content_type().endswith("/xml"):
            raise HTTPException(f"{self.status} {self.reason}, in a reply that is not SOAP")
        self._start = b""

    def read(self, amt: int | None = None) -> bytes:
        """It does the same with any other XML. That shows at the end of a reply, before pyVmomi returns."""
        data = super().read(amt)
        self._start += data[: _START_BYTES - len(self._start)]
        if not data and b"Envelope" not in self._start and not self.getheader("Content-Encoding"):
            raise HTTPException(f"{self.status} {self.reason}, in a reply that is not SOAP")
        return data


class Stub(SoapAdapter.SoapStubAdapter):  # type: ignore[misc]
    def __init__(self, options: Mapping[str, Any], context: ssl.SSLContext, **settings: Any) -> None:
        self.name, port = address(options)
        self.read_seconds = min(options["timeout"], READ_SECONDS)
        self.log_in_again: Callable[[], None] | None = None
        self.unwritten = Recent()  # forgotten at each write
        super().__init__(
            self.name,
            port,
            sslContext=context,
            poolSize=POOL_SIZE,
            httpProxyHost=options["proxy_host"],
            httpProxyPort=options["proxy_port"] or 80,
            httpConnectionTimeout=self.read_seconds + 1,  # a long poll ends first
            **settings,
        )

    def negotiate(self) -> None:
        """Speak the newest version that both sides know. SmartConnect would do it without a timeout."""
        offered = {each.text for each in self._exchange(self._versions, repeatable=True).iter("version")}
        common = [
            each for each in VmomiSupport.GetServiceVersions("vim25") if VmomiSupport.versionIdMap[each] in offered
        ]
        if not common:
            raise Failed(f"{self.name} offers no vSphere API version that this pyVmomi knows. Upgrade pyvmomi.")
        self.ComputeVersionInfo(common[0])

    def GetConnection(self) -> Any:
        connection = super().GetConnection()
        connection.response_class = _XmlResponse
        return connection

    def wait_for_replies(self, seconds: float) -> None:
        self.schemeArgs["timeout"] = seconds
        self.DropConnections()

    def _versions(self) -> ElementTree.Element:
        status, body = self._request("GET", "/sdk/vimServiceVersions.xml", None, {})
        if status != 200:
            raise HTTPException(f"HTTP {status}")
        return ElementTree.fromstring(body)

    def _request(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> tuple[int, bytes]:
        connection = self.GetConnection()
        try:
            connection.request(method, path, body, {**headers, "Accept-Encoding": "gzip"})
            response = connection.getresponse()
            content = response.read()
        except (OSError, HTTPException):
            connection.close()
            self.DropConnections()  # the server has probably closed the idle ones too
            raise
        self.ReturnConnection(connection)
        return response.status, gzip.decompress(content) if response.getheader("Content-Encoding") else content

    def InvokeMethod(self, mo: Any, info: Any, args: Any, outerStub: Any = None) -> Any:
        return self._call(info, lambda: SoapAdapter.SoapStubAdapter.InvokeMethod(self, mo, info, args, outerStub))

    def invoke_for_xml(self, mo: Any, method: str, *args: Any) -> ElementTree.Element:
        """The element that holds the method's results."""
        info = mo._GetMethodInfo(method)

        def invoke() -> ElementTree.Element:
            headers = {"Cookie": self.cookie, "SOAPAction": self.versionId, "Content-Type": "text/xml; charset=UTF-8"}
            status, body = self._request("POST", self.path, self.SerializeRequest(mo, info, args), headers)
            fault = SoapAdapter.SoapResponseDeserializer(self).Deserialize(body, info.result) if status == 500 else None
            if isinstance(fault, Exception):
                raise fault
            reply = ElementTree.fromstring(body).find(f"*/{{urn:vim25}}{info.wsdlName}Response")
            if status != 200 or reply is None:
                raise HTTPException(f"HTTP {status}, in a reply that is not SOAP")
            return reply

        return self._call(info, invoke)

    def _call(self, info: Any, invoke: Callable[[], T]) -> T:
        repeatable = info.wsdlName.startswith(_REPEATABLE)
        if not repeatable:
            self.unwritten.clear()
        try:
            return self._exchange(invoke, repeatable)
        except vim.fault.NotAuthenticated:
            if self.log_in_again is None or info.wsdlName in ("Login", "Logout"):
                raise
        self.log_in_again()
        return self._exchange(invoke, repeatable)

    def _exchange(self, send: Callable[[], T], repeatable: bool) -> T:
        pauses = iter(RETRY_PAUSES_SECONDS if repeatable else ())
        while True:
            try:
                return send()
            except ssl.SSLCertVerificationError as error:
                raise untrusted(self.name, error.verify_message) from error
            except _BROKEN_REPLIES as error:
                pause = next(pauses, None)
                if pause is None:
                    raise Failed(f"No answer from {self.name}: {error}. It is safe to run the task again.") from error
                time.sleep(pause)
