"""Finding VMs."""

import pytest

TWINS = [{"name": "app", "folder": "prod"}, {"name": "app", "folder": "test"}]


def found(rig, **selection):
    return next(iter(rig.run("vm_disk_info", **selection)["vms"].values()))


def test_namesakes_are_listed_and_never_guessed_between(site):
    message = site(vms=TWINS).refused("vm", name="app", state="absent")
    assert "/dc1/vm/prod/app" in message and "/dc1/vm/test/app" in message


@pytest.mark.parametrize("folder", ["/dc1/vm/test", "dc1/vm/test/", "/vm/test", "test", " /test/ ", "/DC1/vm/test"])
def test_a_folder_can_be_written_in_several_ways(site, folder):
    rig = site(vms=TWINS)
    assert (
        rig.vc.content.searchIndex.FindByInventoryPath("dc1/vm/test/app")._moId
        == found(rig, name="app", folder=folder)["id"]
    )


def test_a_folder_is_a_hard_limit(site):
    rig = site(vms=[{"name": "only", "folder": "prod/db"}])
    for folder in ("test", "prod"):
        rig.unchanged("vm", name="only", folder=folder, state="absent")
    assert "not in test" in rig.refused("vm", moid=found(rig, name="only")["id"], folder="test", state="absent")


def test_a_datacenter_tells_namesakes_apart(site):
    estate = {
        "datacenters": ["dc1", "dc2"],
        "hosts": [{"name": "esx1"}, {"name": "far", "datacenter": "dc2"}],
        "datastores": [{"name": "vmfs1"}, {"name": "vmfs1", "datacenter": "dc2"}],
        "networks": [{"name": "VM Network"}, {"name": "VM Network", "datacenter": "dc2"}],
        "vms": [{"name": "db"}, {"name": "db", "datacenter": "dc2"}],
    }
    rig = site(**estate)
    assert "ambiguous" in rig.refused("vm_disk_info", name="db", folder="/vm")
    assert found(rig, name="db", datacenter="dc1")["id"] != found(rig, name="db", datacenter="dc2")["id"]
    rig.converge("vm", name="new", template="linux", datacenter="dc2")
    rig.converge("vm", name="db", datacenter="dc2", state="absent")
    assert found(rig, name="db") == found(rig, name="db", datacenter="dc1")


def test_returned_ids_find_the_vm_again(site):
    rig = site("a")
    vm = found(rig, name="a")
    bios_uuid = rig.vc.vm("a").config.uuid
    for selection in ({"moid": vm["id"]}, {"uuid": vm["uuid"].upper()}, {"uuid": bios_uuid}):
        assert found(rig, **selection) == vm
    assert rig.converge("vm", moid=vm["id"], cpus=4)["changes"][0]["vm"] == "a"
    assert "twice" in rig.refused("vm_disk_info", vms=["a", {"moid": vm["id"]}])
    rig.converge("vm", moid=vm["id"], state="absent")


def test_a_shared_bios_uuid_is_ambiguous(site):
    uuid = "42000000-0000-0000-0000-000000000001"
    assert "ambiguous" in site(vms=[{"name": "a", "uuid": uuid}, {"name": "b", "uuid": uuid}]).refused(
        "vm_disk_info", uuid=uuid
    )


@pytest.mark.parametrize("folder", [None, "prod"])
def test_a_name_with_special_characters_stays_text(site, folder):
    rig = site()
    name = "a/b 100% <&> é"
    assert list(
        rig.converge("vm", name=name, folder=folder, template="linux", disks=[{"name": "d", "size": "1g"}])["vms"]
    ) == [name]


def test_another_letter_case_gets_a_message_and_no_second_vm(site):
    assert "DB1" in site("DB1").refused("vm", name="db1", template="linux")


def test_an_inaccessible_vm_is_not_taken_for_absent(site):
    assert "orphaned" in site(vms=[{"name": "a", "connection_state": "orphaned"}]).refused(
        "vm", name="a", state="absent"
    )


@pytest.mark.parametrize("by", ["folder", "moid"])
def test_nothing_to_change_costs_at_most_eight_requests_whatever_the_inventory(site, by):
    costs = []
    for extra_vms in (0, 3000):
        rig = site(extra_vms=extra_vms)
        task = {"networks": [{"name": "heartbeat"}], "disks": [{"name": "data", "size": "1GB", "datastore": "vmfs2"}]}
        moid = rig.run("vm", name="a", folder="prod", template="/dc1/vm/linux", **task)["vms"]["a"]["id"]
        with rig.recording() as requests:
            rig.unchanged("vm", **task, **({"name": "a", "folder": "prod"} if by == "folder" else {"moid": moid}))
        costs.append((len(requests), sum(each.bytes for each in requests)))
    assert costs[0][0] == costs[1][0] <= 8 and costs[1][1] < costs[0][1] * 1.05


def test_a_bare_name_is_found_in_bulk(site):
    rig = site("a", extra_vms=4000)
    with rig.recording() as requests:
        moid = found(rig, name="a")["id"]
    assert len(requests) < 15 and moid == rig.vc.vm("a")._moId


def test_a_login_that_expires_during_the_search_does_not_make_a_vm_absent(site):
    rig = site("a")

    def expire_once(call):
        if call.name == "RetrievePropertiesEx" and rig.wire.log[-1].call == "CreateContainerView":
            rig.wire.intercept = None
            rig.service.expire_sessions()

    rig.wire.intercept = expire_once
    assert rig.check("vm", name="a", state="absent")["changed"] and rig.wire.intercept is None
