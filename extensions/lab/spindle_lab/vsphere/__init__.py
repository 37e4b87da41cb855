"""A vCenter, or one ESXi host, that speaks SOAP on pyVmomi's own types. docs/lab-vsphere.md describes it."""

import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from ..service import Site
from .service import VSphere


def start(site: Site, section: Mapping[str, Any]) -> VSphere:
    for module in pkgutil.iter_modules(__path__):  # importing a module registers its methods and hooks
        importlib.import_module(f"{__name__}.{module.name}")
    return VSphere(site, section)
