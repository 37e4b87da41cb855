"""`make bench` runs every measurement; `make bench ONLY="one rdm"` runs some. Figures go to build/bench.json too."""

import json
import sys
from functools import partial

from support.rig import ROOT

from . import against_peer, by_itself, ova, ovf_memory
from .chart import chart
from .stage import versions

MEASUREMENTS = {
    "empty": against_peer.empty_playbook,
    **{form: partial(against_peer.disks_on_lab, form) for form in against_peer.WORK},
    "rdm": against_peer.shared_luns,
    "ova": ova.four_gigabytes,
    **{f"vcsim-{form}": partial(against_peer.disks_on_vcsim, form) for form in against_peer.WORK},
    "inventory": against_peer.large_inventory,
    "growth": against_peer.growing_fleet,
    "ovf-memory": ovf_memory.packages,
    "surveys": by_itself.surveys,
    "searches": by_itself.searches,
    "role": by_itself.clusters,
    "order": by_itself.reversed_order,
    **{provider: partial(by_itself.twelve_disks, provider) for provider in ("gce", "huawei", "vcd")},
}


def main(names):
    if unknown := set(names) - MEASUREMENTS.keys():
        sys.exit(f"No measurement {', '.join(unknown)}. There are: {' '.join(MEASUREMENTS)}")
    print(versions(), flush=True)
    path = ROOT / "build" / "bench.json"
    figures = json.loads(path.read_text()) if names and path.exists() else {}
    for name in names or MEASUREMENTS:
        figures[name] = list(MEASUREMENTS[name]())
        for row in figures[name]:
            cells = (
                f"{key} {value:.2f}" if isinstance(value, float) else f"{key} {value}" for key, value in row.items()
            )
            print(f"{name}: {' | '.join(cells)}", flush=True)
        path.write_text(json.dumps(figures, indent=1))
    if charted := [row for name in (*against_peer.WORK, "rdm", "ova") for row in figures.get(name, ())]:
        (ROOT / "build" / "performance.svg").write_text(chart(charted))


main(sys.argv[1:])
