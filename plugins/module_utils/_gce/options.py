"""Compute Engine's own options. Names and variables are those of the google.cloud collection."""

from typing import Any

PACKAGES = "google-auth requests"

CONNECTION: dict[str, dict[str, Any]] = {
    "auth_kind": {"type": "str", "choices": ["serviceaccount", "accesstoken", "application", "machineaccount"]},
    "service_account_file": {"type": "path"},
    "service_account_contents": {"type": "jsonarg", "no_log": True},
    "service_account_email": {"type": "str"},
    "access_token": {"type": "str", "no_log": True},
    "scopes": {"type": "list", "elements": "str"},
    "api_endpoint": {"type": "str"},
}

ENVIRONMENT = {name: (f"GCP_{name.upper()}",) for name in (*CONNECTION, "project", "zone", "ca_path")}

CREATION: dict[str, dict[str, Any]] = {
    "network_tags": {"type": "list", "elements": "str"},
    "external_ip": {"type": "bool"},
    "instance_service_account": {"type": "str"},
}
