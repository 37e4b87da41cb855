"""vSphere's own options."""

from typing import Any

PACKAGES = "pyvmomi"

CONNECTION: dict[str, dict[str, Any]] = {
    "hostname": {"type": "str"},
    "port": {"type": "int"},
    "username": {"type": "str", "aliases": ["user", "admin"]},
    "password": {"type": "str", "aliases": ["pass", "pwd"], "no_log": True},
    "proxy_host": {"type": "str"},
    "proxy_port": {"type": "int"},
    "datacenter": {"type": "str", "aliases": ["datacenter_name"]},
}

ENVIRONMENT = {
    "hostname": ("VMWARE_HOST",),
    "port": ("VMWARE_PORT",),
    "username": ("VMWARE_USER",),
    "password": ("VMWARE_PASSWORD",),
    "proxy_host": ("VMWARE_PROXY_HOST",),
    "proxy_port": ("VMWARE_PROXY_PORT",),
    "ca_path": ("VMWARE_CA_PATH",),
}

PLACEMENT: dict[str, dict[str, Any]] = {
    "cluster": {"type": "str", "aliases": ["cluster_name"]},
    "esxi_hostname": {"type": "str", "aliases": ["host", "esxi_host"]},
    "resource_pool": {"type": "str", "aliases": ["pool"]},
    "datastore": {"type": "str", "aliases": ["datastore_cluster"]},
}

CREATION: dict[str, dict[str, Any]] = {
    **PLACEMENT,
    "customization_spec": {"type": "str"},
}
