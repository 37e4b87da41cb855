"""Content libraries, through vCenter's REST API as govmomi's vapi package uses it. The server moves the disks."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self
from urllib.parse import urlsplit

import requests
from pyVmomi import vim

from .._http import reaching, secured
from .._model.errors import Failed, Refused, SpindleError, listing, unknown
from .._model.wishes import VmWish
from .._ovf import limits
from .._ovf.deployment import Appliance, Source
from .._ovf.parsing import read_descriptor
from .._waiting import polling
from .appliance_spec import Import
from .properties import VAPP_CONFIG, edit_spec
from .session import Session
from .transport import host_and_port, proxy_url
from .vms import settings_spec

ANNOTATION_PREFIX = "spindle.virt is deploying this VM: "
_LIBRARY = "content/library"
_DOWNLOAD, _FILE = f"{_LIBRARY}/item/download-session", f"{_LIBRARY}/item/downloadsession/file"
_POLICIES = {
    "dhcp": "DHCP",
    "fixed": "STATIC_MANUAL",
    "transient": "TRANSIENT_IPPOOL",
    "fixed_allocated": "STATIC_IPPOOL",
}


class Library:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._origin, self._options = f"https://{host_and_port(options)}", options
        self._http = secured(requests.Session(), options, options["timeout"])
        self._http.trust_env = False  # the same route as the SOAP calls take
        if proxy := proxy_url(options):
            self._http.proxies = {"https": proxy}

    def __enter__(self) -> Self:
        login = requests.auth.HTTPBasicAuth(self._options["username"].encode(), self._options["password"].encode())
        self._http.headers["vmware-api-session-id"] = self._call("POST", "cis/session", auth=login)
        return self

    def __exit__(self, *_error: object) -> None:
        with self._http, suppress(SpindleError):
            self._call("DELETE", "cis/session")

    def _call(self, method: str, path: str, body: object = None, **more: Any) -> Any:
        url = f"{self._origin}/rest/com/vmware/{path}"
        with reaching(url):
            response = self._http.request(method, url, json=body, allow_redirects=False, **more)
            value = response.json().get("value") if response.content.startswith(b"{") else None
        if response.status_code != 200:
            raise Failed(f"vCenter's content library answered HTTP {response.status_code}. {_messages(value)}".strip())
        return value

    def source(self, library: str | None, item: str) -> Source:
        item_id = self._item(library, item)
        descriptor = read_descriptor(self._descriptor(item_id, item))
        if descriptor.is_collection:
            raise Refused(f"The library item {item} is a vApp, which vCenter deploys only whole. Give it in 'src'.")
        return Source(f"library item {item}", descriptor, library_item=item_id)

    def _item(self, library: str | None, item: str) -> str:
        within = {"library_id": self._library(library)} if library else {}
        found = self._call("POST", f"{_LIBRARY}/item?~action=find", {"spec": {"name": item, **within}})
        if not found:
            raise Refused(f"There is no item '{item}' in {f'the library {library}' if library else 'any library'}.")
        if len(found) > 1:
            homes = (self._call("GET", f"{_LIBRARY}/item/id:{each}")["library_id"] for each in found)
            raise Refused(f"The item '{item}' is in the libraries {listing(map(self._name, homes))}. Give 'library'.")
        return str(found[0])

    def _library(self, name: str) -> str:
        found = self._call("POST", f"{_LIBRARY}?~action=find", {"spec": {"name": name}})
        if not found:
            raise unknown("content library", name, map(self._name, self._call("GET", _LIBRARY)))
        if len(found) > 1:
            raise Refused(f"{len(found)} content libraries are called '{name}' ({listing(found)}). Rename one.")
        return str(found[0])

    def _name(self, library_id: str) -> str:
        return str(self._call("GET", f"{_LIBRARY}/id:{library_id}")["name"])

    def _descriptor(self, item_id: str, item: str) -> bytes:
        download = self._call("POST", _DOWNLOAD, {"create_spec": {"library_item_id": item_id}})
        try:
            names = (each["name"] for each in self._call("GET", f"{_FILE}?download_session_id={download}"))
            name = next((each for each in names if each.lower().endswith(".ovf")), None)
            if name is None:
                raise Refused(f"The library item {item} is not an OVF template.")
            return self._fetch(download, name)
        finally:
            with suppress(SpindleError):
                self._call("DELETE", f"{_DOWNLOAD}/id:{download}")

    def _fetch(self, download: str, name: str) -> bytes:
        self._call("POST", f"{_FILE}/id:{download}?~action=prepare", {"file_name": name})
        for _attempt in polling(f"the library to prepare {name}", self._options["timeout"]):
            file = self._call("POST", f"{_FILE}/id:{download}?~action=get", {"file_name": name})
            if file["status"] == "ERROR":
                raise Failed(f"The content library cannot supply {name}. {_messages(file)}")
            if file["status"] == "PREPARED":
                break
        url = self._origin + urlsplit(file["download_endpoint"]["uri"]).path  # the session goes to no other host
        with reaching(url), self._http.get(url, stream=True, allow_redirects=False) as response:
            if response.status_code != 200:
                raise Failed(f"The content library answered HTTP {response.status_code} for {name}.")
            return bytes(response.raw.read(limits.DESCRIPTOR_BYTES + 1, decode_content=True))

    def deploy(self, session: Session, wish: VmWish, appliance: Appliance, prepared: Import, record_key: str) -> None:
        path = f"vcenter/ovf/library-item/id:{appliance.source.library_item}?~action=deploy"
        result = self._call("POST", path, _deployment(wish, appliance, prepared))
        if not result.get("succeeded"):
            raise Failed(f"vCenter could not deploy {appliance.source.label}. {_messages(result.get('error'))}")
        vm = session.reference(vim.VirtualMachine, result["resource_id"]["id"])
        spec = settings_spec({**prepared.settings, record_key: appliance.record.encode()})
        spec.annotation = prepared.spec.configSpec.annotation or ""
        if appliance.properties and not prepared.settings:  # for the hidden and the empty ones
            spec.vAppConfig = edit_spec(session.properties(vm, VAPP_CONFIG)[VAPP_CONFIG], appliance.properties)
        session.wait(vm.ReconfigVM_Task(spec))


def _deployment(wish: VmWish, appliance: Appliance, prepared: Import) -> dict[str, Any]:
    asked, placement = prepared.parameters, prepared.placement
    return {
        "target": {
            "resource_pool_id": placement.pool._moId,
            "host_id": placement.host.moid,
            "folder_id": placement.folder._moId,
        },
        "deployment_spec": {
            "name": wish.key,
            "annotation": ANNOTATION_PREFIX + appliance.record.encode(),
            "accept_all_EULA": True,
            "default_datastore_id": placement.datastore.moid,
            "storage_provisioning": asked.diskProvisioning,
            "network_mappings": [{"key": each.name, "value": each.network._moId} for each in asked.networkMapping],
            "additional_parameters": _parameters(wish, asked),
        },
    }


def _parameters(wish: VmWish, asked: Any) -> list[dict[str, Any]]:
    addressing = {
        "ip_allocation_policy": _POLICIES.get(wish.creation.get("ip_allocation_policy", "")),
        "ip_protocol": asked.ipProtocol and asked.ipProtocol.upper(),
    }
    properties = [{"id": each.key, "value": each.value} for each in asked.propertyMapping]
    kinds: dict[tuple[str, str], Mapping[str, Any]] = {
        ("deployment_option_params", "DeploymentOptionParams"): {"selected_key": asked.deploymentOption},
        ("property_params", "PropertyParams"): {"properties": properties},
        ("ip_allocation_params", "IpAllocationParams"): addressing,
    }
    return [
        {"@class": f"com.vmware.vcenter.ovf.{name}", "type": kind, **stated}
        for (name, kind), fields in kinds.items()
        if (stated := {key: value for key, value in fields.items() if value})
    ]


def _messages(value: object) -> str:
    """Every `default_message`, wherever in an error it is."""
    if isinstance(value, dict):
        return str(value.get("default_message") or _messages(list(value.values())))
    return " ".join(filter(None, map(_messages, value))) if isinstance(value, list) else ""
