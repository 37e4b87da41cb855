"""Where the live tests run. docs/testing-live.md explains each key."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Refused
from ansible_collections.spindle.virt.plugins.module_utils._tasks.arguments import validated
from ansible_collections.spindle.virt.plugins.module_utils._tasks.connection import CONNECTION
from support.platforms import PROVIDERS

# The option that says whose objects these are. It is never taken from the environment.
ENDPOINT_OPTION = {"vsphere": "hostname", "vcd": "vcd_url", "gce": "project", "huawei": "project_id"}
USAGE = "These tests create and delete VMs. Say where: make test-live ENDPOINT=... CONFIG=... (docs/testing-live.md)"
# Each could make a test change an object that it did not create.
NAMING_OPTIONS = {"name", "vm_name", "uuid", "moid", "vms", "disks", "source", "server_group", "vapp", "folder"}

KEYS = {
    "provider": {"type": "str", "required": True, "choices": list(PROVIDERS)},
    "prefix": {"type": "str", "default": "spindle-test"},
    "connection": {"type": "dict", "default": {}},
    "folder": {"type": "str"},
    "vm": {"type": "dict", "required": True},
    "resize": {"type": "dict"},
    "sharing": {"type": "list", "elements": "str", "choices": ["multi_writer", "reservations"]},
    "boot_seconds": {"type": "int", "default": 90},
    "other_datastore": {"type": "str"},
    "vsan_datastore": {"type": "str"},
    "spare_lun": {"type": "str"},
    "network": {"type": "str"},
    "fast_vdc": {"type": "str"},
    "package": {"type": "dict"},
    "password_property": {"type": "str"},
    "plain_property": {"type": "str"},
    "stubborn_template": {"type": "str"},
}


def read_settings(endpoint, path):
    if not (endpoint.strip() and path):
        raise pytest.UsageError(USAGE)
    try:
        stated = yaml.safe_load(Path(path).expanduser().read_bytes())
        if not isinstance(stated, dict):
            raise Refused("It must be a mapping, with at least 'provider' and 'vm'.")
        settings = validated(stated, KEYS)
        _check(settings)
    except (OSError, yaml.YAMLError, Refused) as error:
        raise pytest.UsageError(f"{path}: {error}") from error
    provider = settings["provider"]
    settings["connection"] |= {"provider": provider, ENDPOINT_OPTION[provider]: endpoint.strip()}
    return settings


def _check(settings):
    validated(settings["connection"], CONNECTION, "In 'connection': ")
    if (option := ENDPOINT_OPTION[settings["provider"]]) in settings["connection"]:
        raise Refused(f"Leave '{option}' out: ENDPOINT gives it.")
    for key in ("vm", "resize", "package"):
        if stated := sorted((settings[key] or {}).keys() & {*NAMING_OPTIONS, *CONNECTION}):
            raise Refused(f"'{key}' cannot hold '{stated[0]}'.")
    prefix = settings["prefix"]
    if not (len(prefix) <= 16 and prefix.isascii() and prefix[0].islower() and prefix.replace("-", "").isalnum()):
        raise Refused("'prefix' is up to 16 letters, digits and hyphens, and starts with a small letter.")
    settings["prefix"] = prefix.lower()
