"""Turns an HTTP request into a call of a registered method."""

from functools import cache, partial
from http.cookies import SimpleCookie
from typing import Any

from pyVmomi import VmomiSupport, vmodl

from ..wire import Call, Request, Response
from . import faults, soap
from .envelope import Envelope
from .properties import fetch, visible
from .registry import METHODS, ROUTES, Context, Method
from .sessions import Session
from .tasks import start_task
from .world import Managed, World, references, snake_case

_XML = {"Content-Type": "text/xml; charset=utf-8"}
_NAMESPACES = {"/sdk": "urn:vim25", "/sdk/vimService": "urn:vim25", "/pbm/sdk": "urn:pbm", "/pbm": "urn:pbm"}
_PBM_VERSION = "pbm.version.version14"


def recognise(world: World, request: Request) -> Call:
    path = request.path.rstrip("/")
    served = _NAMESPACES.get(path)
    if request.method == "POST" and served and not (world.standalone and served == "urn:pbm"):
        return _soap_call(world, request, served)
    if request.method == "GET" and path == "/sdk/vimServiceVersions.xml":
        return _constant("vimServiceVersions.xml", Response(200, _versions_document(world.version), _XML))
    if request.method == "GET" and path == "/pbm/sdk/pbmServiceVersions.xml" and not world.standalone:
        return _constant("pbmServiceVersions.xml", Response(200, _versions_document(_PBM_VERSION), _XML))
    for prefix, handler in ROUTES.items():
        if request.path.startswith(prefix):
            return handler(world, request)
    return _constant(f"{request.method} {request.path}", Response(404, b"Not Found"))


def session_of(world: World, request: Request) -> Session | None:
    cookie = SimpleCookie(request.headers.get("Cookie", "")).get("vmware_soap_session")
    return world.sessions.get(cookie.value) if cookie else None


def _constant(name: str, response: Response) -> Call:
    return Call(name, False, lambda: response, lambda: response)


@cache
def _versions_document(newest: str) -> bytes:
    name = VmomiSupport.nsMap[newest]
    older = [version for version in VmomiSupport.parentMap[newest] if VmomiSupport.nsMap[version] == name]
    ids = sorted({VmomiSupport.versionIdMap[version] for version in older if version != newest}, reverse=True)
    prior = "".join(f"<version>{version_id}</version>" for version_id in ids)
    return (
        f'<?xml version="1.0" encoding="UTF-8" ?><namespaces version="1.0"><namespace><name>urn:{name}</name>'
        f"<version>{VmomiSupport.versionIdMap[newest]}</version><priorVersions>{prior}</priorVersions>"
        "</namespace></namespaces>"
    ).encode()


def _fault(fault: Any, version: str) -> Response:
    return Response(500, soap.fault_reply(fault, version), _XML)


def _soap_call(world: World, request: Request, namespace: str) -> Call:
    try:
        envelope = Envelope(request.body)
    except vmodl.MethodFault as fault:
        return _constant("malformed request", _fault(fault, world.version))
    method = METHODS.get(envelope.method)
    refusal = "A general system error occurred: the lab was told to refuse this write"
    return Call(
        envelope.method,
        bool(method and method.write),
        lambda: _answer(world, request, envelope, namespace),
        lambda: _fault(vmodl.fault.SystemError(msg=refusal, reason=refusal), world.version),
    )


def _context(world: World, request: Request, envelope: Envelope) -> Context:
    if envelope.namespace == "urn:pbm":  # SPBM takes vCenter's cookie in a SOAP header
        newest, login = _PBM_VERSION, world.sessions.get(envelope.header_cookie.strip('"'))
    else:
        newest, login = world.version, session_of(world, request)
    asked = VmomiSupport.versionMap.get(request.headers.get("SOAPAction", "").strip('"').removeprefix("urn:"))
    known = asked in VmomiSupport.parentMap[newest] and VmomiSupport.nsMap[asked] == VmomiSupport.nsMap[newest]
    return Context(world, asked if known else newest, login)


def _answer(world: World, request: Request, envelope: Envelope, namespace: str) -> Response:
    with world.lock:
        context = _context(world, request, envelope)
        before = context.login
        try:
            if envelope.namespace != namespace:
                raise vmodl.fault.InvalidRequest(msg=f"{request.path} does not serve {envelope.namespace}")
            result = _invoke(context, envelope)
        except vmodl.MethodFault as fault:
            return _fault(fault, context.version)
    headers = dict(_XML)
    if context.login and context.login is not before:
        headers["Set-Cookie"] = f'vmware_soap_session="{context.login.cookie}"; Path=/; HttpOnly; Secure;'
    return Response(200, soap.reply(envelope, result), headers)


def _invoke(context: Context, envelope: Envelope) -> str:
    reference = envelope.argument("_this", VmomiSupport.ManagedObject)
    if envelope.method == "Fetch":
        return fetch(context, reference, envelope.argument("prop", str))
    method = METHODS.get(envelope.method)
    if method is None:
        raise faults.not_modelled(f"the method {envelope.method}")
    if not method.anonymous and context.login is None:
        raise context.world.not_authenticated()
    this = visible(context, reference)
    info = _declaration(context, envelope, this)
    if method.vcenter_only and context.world.standalone:
        raise faults.not_supported()
    context.world.require(info.privId, this)
    arguments = _arguments(context, envelope, info, method)
    result = _run(method, envelope.method, this, partial(method.handler, context, this, **arguments))
    if isinstance(result, soap.Xml):
        return result
    return soap.element("returnval", references(result), info.result, context.version)


def _declaration(context: Context, envelope: Envelope, this: Managed) -> Any:
    try:
        info = VmomiSupport.GetWsdlMethod(envelope.namespace, envelope.method).info
    except KeyError:
        info = None
    if (
        info is None
        or not issubclass(this.kind, VmomiSupport.GetVmodlType(info.typeName))
        or not VmomiSupport.IsChildVersion(context.version, info.version)
    ):
        message = f"Method {envelope.method} was not found on {this.type_name}"
        raise vmodl.fault.MethodNotFound(msg=message, receiver=this.ref, method=envelope.method)
    return info


def _arguments(context: Context, envelope: Envelope, info: Any, method: Method) -> dict[str, Any]:
    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            return [resolved(item) for item in value]
        return visible(context, value) if isinstance(value, VmomiSupport.ManagedObject) else value

    return {
        snake_case(parameter.name): resolved(
            envelope.argument(parameter.name, parameter.type, optional=parameter.flags & VmomiSupport.F_OPTIONAL)
        )
        for parameter in info.params
        if snake_case(parameter.name) in method.parameters
    }


def _run(method: Method, name: str, this: Managed, work: partial[Any]) -> Any:
    if method.write:
        this.check_available(name)
    if method.task:
        return start_task(this, name, work, queued=method.queued)
    try:
        return work()
    finally:
        if method.write:
            this.world.lock.notify_all()
