"""Options that say where an OVF package is."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from .._libraries import needing
from .._model.errors import Refused
from .arguments import Spec
from .task import Run

if TYPE_CHECKING:
    from .._ovf.package import Package

PACKAGE: Spec = {
    "src": {"type": "str", "aliases": ["ovf", "ova", "url"]},
    "url_username": {"type": "str"},
    "url_password": {"type": "str", "no_log": True},
    "url_validate_certs": {"type": "bool"},
    "stall_timeout": {"type": "int", "default": 600},
}


def needing_ovf() -> AbstractContextManager[None]:
    return needing("Reading an OVF package", "defusedxml requests")


def opened(run: Run, options: dict[str, Any]) -> "AbstractContextManager[Package]":
    with needing_ovf():
        from .._ovf.package import open_package
        from .._ovf.web import WebAccess

    if options["stall_timeout"] < 1:
        raise Refused("'stall_timeout' is a number of seconds, 1 or more.")
    if "://" in options["src"] and (query := options["src"].partition("?")[2]) and len(query) >= 16:
        run.secrets.update({query, unquote(query)})  # a signed link; libraries quote it in their errors
    verify = options["validate_certs"] if options["url_validate_certs"] is None else options["url_validate_certs"]
    login = options["url_username"], options["url_password"]
    access = WebAccess(*login, verify, options["ca_path"], options["stall_timeout"])
    return open_package(options["src"], checksum=options.get("checksum"), access=access)
