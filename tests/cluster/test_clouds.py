"""The same life of a cluster on each cloud."""

import pytest
from support.cluster import converge, refused, run, shared, stopped, unchanged
from support.platforms import platform
from support.rig import GIB, disks

CLOUDS = ("vcd", "gce", "huawei")
CONSENT = {"allow_power_off": True}


def declaration(provider, profile, *names, size="10GB"):
    return {
        "profile": profile,
        "nodes": ["a", "b"],
        "node_defaults": dict(platform(provider).vm),
        "shared_disks": [{"name": name, "size": size} for name in names],
    }


@pytest.mark.parametrize("profile", ["wsfc", "oracle_rac"])
@pytest.mark.parametrize("provider", CLOUDS)
def test_the_whole_life_of_a_cluster(start_lab, provider, profile):
    rig = start_lab(provider)
    empty = rig.service.snapshot()
    assert list(shared(converge(rig, declaration(provider, profile, "quorum")))) == ["quorum"]

    cluster = declaration(provider, profile, "quorum", "data")
    # Cloud Director attaches a disk with reservations only to a VM that is off.
    added = converge(rig, cluster | (CONSENT if (provider, profile) == ("vcd", "wsfc") else {}))
    assert list(shared(added)) == ["quorum", "data"]
    source = disks(added, "a")["data"]["source"]
    content = rig.service.disk_contents()[source]

    replaced = converge(rig, cluster | CONSENT | {"nodes": [{"name": "a", "state": "absent"}, "b", "c"]})
    assert (stopped(replaced), shared(replaced)) == (["a"], shared(added))
    unchanged(rig, cluster | {"nodes": ["b", "c"]})

    cluster = declaration(provider, profile, "quorum", "data", size="20GB") | CONSENT | {"nodes": ["b", "c"]}
    grown = converge(rig, cluster | {"allow_cluster_outage": True})
    assert (shared(grown), disks(grown, "c")["data"]["size_bytes"]) == (shared(added), 20 * GIB)
    assert rig.service.disk_contents()[source] == content

    converge(rig, cluster | {"state": "absent", "destroy_shared": True})
    assert rig.service.snapshot() == empty


@pytest.mark.parametrize("provider", CLOUDS)
def test_taking_down_keeps_the_shared_disks(start_lab, provider):
    rig, cluster = start_lab(provider), declaration(provider, "pacemaker_sbd", "sbd")
    source = disks(run(rig, cluster), "a")["sbd"]["source"]
    content = rig.service.disk_contents()[source]

    assert converge(rig, cluster | CONSENT | {"state": "absent"})["vms"] == {}
    assert rig.service.disk_contents()[source] == content
    rebuilt = converge(rig, cluster | {"shared_disks": [{"name": "sbd", "source": source}]})
    assert disks(rebuilt, "b")["sbd"]["source"] == source


@pytest.mark.parametrize("provider", CLOUDS)
def test_what_a_cloud_lacks_is_refused_before_the_first_node_is_made(start_lab, provider):
    rig, cluster = start_lab(provider), declaration(provider, "wsfc", "quorum")

    assert "clustered_vms_shared_disks" in refused(rig, cluster | {"shared_luns": ["naa.1"]})
    assert "Give a 'size'" in refused(rig, cluster | {"shared_disks": [*cluster["shared_disks"], "data"]})
