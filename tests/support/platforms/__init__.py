"""What the contract suite must know about each provider. Each module here has a `PLATFORM`."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field

PROVIDERS = ("vsphere", "vcd", "gce", "huawei")


@dataclass(frozen=True)
class Platform:
    vm: Mapping  # options of `vm` that create a VM in the default estate, one that can hold shared disks
    resize: Mapping  # options of `vm` that give that VM 4 CPUs, which needs it off
    # For each sharing that it supports, further keys that a shared disk's entry needs.
    sharing: Mapping[str, Mapping] = field(default_factory=dict)
    slots: bool = False
    reorders: bool = True  # disk_order moves attached disks
    dies_by_habit: bool = False  # the `auto_delete` of a new named disk
    wrong_login: Mapping = field(default_factory=dict)  # connection options whose secret is wrong


def platform(provider):
    return importlib.import_module(f"{__name__}.{provider}").PLATFORM
