"""The connection options of all providers, and logging in to the one that a task names."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any

from .._gce import options as gce
from .._huawei import options as huawei
from .._libraries import needing
from .._loop import Loop
from .._model.errors import Refused
from .._provider import Provider
from .._vcd import options as vcd
from .._vsphere import options as vsphere
from .arguments import secrets_in, validated
from .task import Run

PROVIDERS: dict[str, Any] = {"vsphere": vsphere, "vcd": vcd, "gce": gce, "huawei": huawei}

CONNECTION: dict[str, dict[str, Any]] = {
    "provider": {"type": "str", "choices": list(PROVIDERS), "default": "vsphere"},
    "validate_certs": {"type": "bool", "default": True},
    "ca_path": {"type": "path"},
    "timeout": {"type": "int", "default": 1800},
    "project": {"type": "str"},
    "region": {"type": "str"},
    "zone": {"type": "str", "aliases": ["availability_zone"]},
    **{name: option for provider in PROVIDERS.values() for name, option in provider.CONNECTION.items()},
}


def read_environment(run: Run) -> None:
    """Fill in unset options from the variables of the task's provider, and of no other."""
    found = {}
    for option, names in PROVIDERS[run.options["provider"]].ENVIRONMENT.items():
        value = next((os.environ[name] for name in names if os.environ.get(name, "").strip()), None)
        if run.options[option] is None and value:
            found[option] = value
    run.secrets.update(secrets_in(found, CONNECTION))
    run.options |= validated(found, {option: CONNECTION[option] for option in found}, "In the environment: ")


@contextmanager
def connected(run: Run) -> Iterator[Provider]:
    """Call `read_environment` first."""
    options = run.options
    if options["timeout"] < 1:
        raise Refused("'timeout' is a number of seconds, 1 or more.")
    if options["ca_path"] and not os.path.isfile(options["ca_path"]):
        raise Refused(f"'ca_path' names {options['ca_path']}, which is not a file.")
    with nullcontext(run.loop) if run.loop else closing(Loop()) as loop:
        about_run = {"show_progress": run.show_progress, "check_mode": run.check_mode, "loop": loop}
        with needing(f"The provider '{options['provider']}'", PROVIDERS[options["provider"]].PACKAGES):
            provider = _connect(options | about_run)
        with closing(provider):
            yield provider


def _connect(options: dict[str, Any]) -> Provider:
    # Spelled out, because Ansible ships with a module only what it can see imported.
    # No `match`: ansible-core 2.22 does not look inside its cases.
    if options["provider"] == "vcd":
        from .._vcd import provider as vcd_provider

        return vcd_provider.connect(options)
    if options["provider"] == "gce":
        from .._gce import provider as gce_provider

        return gce_provider.connect(options)
    if options["provider"] == "huawei":
        from .._huawei import provider as huawei_provider

        return huawei_provider.connect(options)
    from .._vsphere import provider as vsphere_provider

    return vsphere_provider.connect(options)


def require_provider(run: Run, module: str, providers: tuple[str, ...], nearest: str) -> None:
    if run.options["provider"] not in providers:
        raise Refused(f"{module} does not work with the provider '{run.options['provider']}'. {nearest}")
