"""Google Compute Engine: the compute v1 and beta REST APIs, and the OAuth token endpoint.

Each rule names its source: "discovery" (the compute discovery document), "sharing guide" (Google's "Share disks between
instances"), "placement guide" ("Placement policies overview"), "CSI driver" (gcp-compute-persistent-disk-csi-driver),
"observed" (production answers that a third-party client records), or "unconfirmed".
"""

from collections.abc import Mapping
from typing import Any

from ..service import Site
from .estate import build
from .service import Gce


def start(site: Site, section: Mapping[str, Any]) -> Gce:
    return Gce(site, build(section, site.extra_vms))
