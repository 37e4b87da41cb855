"""Huawei Cloud's own options. The variables are those of its Terraform provider, then those of its SDK."""

from typing import Any

PACKAGES = "requests"
SERVICES = ("ecs", "evs", "ims", "vpc", "iam")
CONNECTION: dict[str, dict[str, Any]] = {
    "access_key": {"type": "str", "no_log": True},
    "secret_key": {"type": "str", "no_log": True},
    "security_token": {"type": "str", "no_log": True},
    "project_id": {"type": "str"},
    "default_zone": {"type": "str"},
    "cloud": {"type": "str"},
    **{f"{service}_endpoint": {"type": "str"} for service in SERVICES},
}
ENVIRONMENT = {
    "access_key": ("HW_ACCESS_KEY", "HUAWEICLOUD_SDK_AK"),
    "secret_key": ("HW_SECRET_KEY", "HUAWEICLOUD_SDK_SK"),
    "security_token": ("HW_SECURITY_TOKEN", "HUAWEICLOUD_SDK_SECURITY_TOKEN"),
    "region": ("HW_REGION_NAME",),
    "project": ("HW_PROJECT_NAME",),
    "project_id": ("HW_PROJECT_ID", "HUAWEICLOUD_SDK_PROJECT_ID"),
    "default_zone": ("HW_AVAILABILITY_ZONE",),
    "cloud": ("HW_CLOUD",),
    "ca_path": ("HW_CA_PATH",),
    **{f"{service}_endpoint": (f"HW_{service.upper()}_ENDPOINT",) for service in SERVICES},
    "iam_endpoint": ("HW_IAM_ENDPOINT", "HW_AUTH_URL", "HUAWEICLOUD_SDK_IAM_ENDPOINT"),
}
CREATION: dict[str, dict[str, Any]] = {
    "server_group": {"type": "str"},
    "security_groups": {"type": "list", "elements": "str"},
    "key_name": {"type": "str"},
}
