"""Cloud Director's own options."""

from typing import Any

PACKAGES = "pyvcloud==23.0.4 requests"

CONNECTION: dict[str, dict[str, Any]] = {
    "vcd_url": {"type": "str"},
    "vcd_user": {"type": "str"},
    "vcd_password": {"type": "str", "no_log": True},
    "vcd_api_token": {"type": "str", "no_log": True},
    "vcd_sys_org": {"type": "str"},
    "org": {"type": "str", "aliases": ["vcd_org"]},
    "vdc": {"type": "str", "aliases": ["vcd_vdc"]},
}

ENVIRONMENT = {
    "vcd_url": ("VCD_URL",),
    "vcd_user": ("VCD_USER",),
    "vcd_password": ("VCD_PASSWORD",),
    "vcd_api_token": ("VCD_API_TOKEN",),
    "vcd_sys_org": ("VCD_SYS_ORG",),
    "org": ("VCD_ORG",),
    "vdc": ("VCD_VDC",),
    "ca_path": ("VCD_CA_PATH",),
}

APPLIANCE: dict[str, dict[str, Any]] = {
    "catalog": {"type": "str"},
    "storage_profile": {"type": "str"},
    "computer_name": {"type": "str"},
    "consolidate_disks": {"type": "bool"},
}

CREATION = APPLIANCE
