"""The environment variables that keep a client in the lab."""

import os
from collections.abc import Mapping

PROVIDER_VARIABLES = ("VMWARE_", "VCD_", "GCP_", "GCE_", "GOOGLE_", "CLOUDSDK_", "HW_", "HUAWEICLOUD_")


def isolating(environment: Mapping[str, str]) -> dict[str, str]:
    """An empty variable is unset, so nothing meant for a real service, such as a proxy, stays in force."""
    blanked = {name: "" for name in os.environ if name.startswith(PROVIDER_VARIABLES)}
    direct = ",".join(filter(None, ("127.0.0.1,localhost", os.environ.get("no_proxy") or os.environ.get("NO_PROXY"))))
    return {**blanked, "no_proxy": direct, "NO_PROXY": direct, **environment}
