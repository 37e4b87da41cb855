"""Virtual disks: provisioning, controllers, slots and settings."""

import pytest
from pyVmomi import vim
from support.rig import GIB, actions, disks
from support.vsphere import lun


def one(**entry):
    return {"name": "a", "disks": [{"name": "data", "size": "1GB", **entry}]}


def test_four_disks_on_two_new_controllers_are_one_reconfigure(site):
    rig = site("a")
    entries = [{"slot": slot, "size": "1GB"} for slot in ("scsi1:0", "scsi1:1", "scsi2:0", "scsi2:1")]
    with rig.recording() as requests:
        rig.run("vm_disk", name="a", disks=entries)
    assert [each.call for each in requests if each.write] == ["ReconfigVM_Task"]
    assert sorted(rig.vc.disks("a")) == ["scsi0:0", "scsi1:0", "scsi1:1", "scsi2:0", "scsi2:1"]


@pytest.mark.parametrize(
    ("stated", "thin", "eager"), [("thin", True, False), ("Thick", False, False), ("eagerZeroedThick", False, True)]
)
def test_provisioning_is_as_stated_and_cannot_change(site, stated, thin, eager):
    rig = site("a")
    rig.converge("vm_disk", **one(type=stated))
    backing = rig.vc.disks("a")["scsi0:1"].backing
    assert (backing.thinProvisioned, bool(backing.eagerlyScrub)) == (thin, eager)
    assert "cannot become" in rig.refused("vm_disk", **one(type="thick" if thin else "thin"))


@pytest.mark.parametrize("slot", ["scsi0:64", "scsi3:15", "nvme0:7", "nvme3:14", "sata1:29", "ide1:1"])
def test_every_bus_takes_disks_to_its_last_unit(site, slot):
    rig = site("a")
    rig.converge("vm_disk", **one(slot=slot))
    assert slot in rig.vc.disks("a")


@pytest.mark.parametrize("slot", ["scsi0:7", "scsi0:65", "scsi4:0", "nvme0:15", "sata0:30", "ide0:2", "ide2:0"])
def test_a_slot_that_does_not_exist_is_refused(site, slot):
    assert slot.split(":")[0] in site("a").refused("vm_disk", **one(slot=slot))


def test_the_unit_limit_follows_controller_type_and_hardware_version(site):
    rig = site(vms=[{"name": "a", "hardware_version": 13}, {"name": "b", "controller": "lsilogic_sas"}])
    for name in "ab":
        assert "0 to 15 except 7" in rig.refused("vm_disk", **one(slot="scsi0:16") | {"name": name})


def test_the_slot_of_a_cd_rom_is_refused(site):
    rig = site("a")
    cdrom = next(each for each in rig.vc.vm("a").config.hardware.device if isinstance(each, vim.vm.device.VirtualCdrom))
    bus = next(name for name, each in rig.vc.controllers("a").items() if each.key == cdrom.controllerKey)
    assert "CD-ROM" in rig.refused("vm_disk", **one(slot=f"{bus}:{cdrom.unitNumber}"))


def test_controllers_of_every_scsi_type_are_made_and_change_type_only_while_empty(site):
    rig = site("a")
    kinds = {"scsi1": "lsilogic", "scsi2": "lsilogicsas", "scsi3": "buslogic"}
    rig.converge(
        "vm_disk", **one(slot="scsi1:0"), controllers=[{"name": name, "type": kind} for name, kind in kinds.items()]
    )
    made = [type(rig.vc.controllers("a")[name]).__name__.rpartition(".")[2] for name in kinds]
    assert made == ["VirtualLsiLogicController", "VirtualLsiLogicSASController", "VirtualBusLogicController"]
    rig.converge("vm_disk", name="a", controllers=[{"name": "scsi2", "type": "paravirtual"}])
    assert "only while it is empty" in rig.refused(
        "vm_disk", name="a", controllers=[{"name": "scsi1", "type": "paravirtual"}]
    )


def test_automatic_slots_skip_unit_7_and_those_that_the_task_mentions(site):
    rig = site("a", "b")
    rig.vc.add_disk("b", "scsi0:2")
    entries = [*({"name": f"d{number}", "size": "1GB"} for number in range(5)), {"slot": "scsi0:1", "size": "1GB"}]
    result = rig.converge("vm_disk", vms=["a", "b"], disks=entries)
    assert [disks(result, "a")[f"d{number}"]["slot"] for number in range(5)] == [
        f"scsi0:{unit}" for unit in (3, 4, 5, 6, 8)
    ]


def test_an_edit_keeps_the_settings_that_it_does_not_state(site):
    rig = site("a")
    rig.converge("vm_disk", **one(mode="independent_persistent", iops_limit=500, storage_policy="Gold"))
    rig.converge("vm_disk", **one(size="2GB", slot="scsi1:4"))
    device = rig.vc.disks("a")["scsi1:4"]
    assert (device.backing.diskMode, device.storageIOAllocation.limit) == ("independent_persistent", 500)
    rig.unchanged("vm_disk", **one(size="2GB", storage_policy="gold"))
    rig.converge("vm_disk", **one(size="2GB", storage_policy="silver", iops_limit=0, mode="persistent"))
    assert rig.vc.disks("a")["scsi1:4"].storageIOAllocation.limit == -1
    assert "gold" in rig.refused("vm_disk", **one(size="2GB", storage_policy="gould"))


@pytest.mark.parametrize("datastore", ["vmfs2", "VSAN1", "nfs1", "pod1"])
def test_a_disk_goes_to_the_stated_datastore_and_is_found_there_again(site, datastore):
    rig = site("a")
    source = disks(rig.converge("vm_disk", **one(datastore=datastore)), "a")["data"]["source"]
    assert source.startswith(f"[{datastore.lower().replace('pod1', 'vmfs1')}]")
    rig.converge("vm_disk", **one(state="absent"))
    assert disks(rig.converge("vm_disk", **one()), "a")["data"]["source"] == source


def test_a_vsan_path_may_use_the_directorys_friendly_name(site):
    rig = site("a", "b")
    name = disks(rig.run("vm_disk", **one(datastore="vsan1")), "a")["data"]["source"].rpartition("/")[2]
    entry = {"source": f"[vsan1] a/{name}"}
    rig.unchanged("vm_disk", name="a", disks=[entry])
    assert "attached to a" in rig.refused("vm_disk", name="b", disks=[entry])


def test_growth_keeps_a_disk_eager_unless_thick_will_do(site):
    rig = site("a")
    rig.run("vm", state="started", **one(type="eagerzeroedthick"))
    assert "allow_power_off" in rig.refused("vm_disk", **one(size="2GB"))
    rig.converge("vm_disk", allow_power_off=True, **one(size="2GB"))
    assert rig.vc.disks("a")["scsi0:1"].backing.eagerlyScrub
    assert actions(rig.converge("vm_disk", **one(size="3GB", type="thick"))) == [("grow", "a", "data")]


def test_a_vmdk_grows_beside_an_rdm_and_an_unknown_backing(site):
    rig = site("a")
    rig.vc.add_rdm("a", "scsi1:0", lun(1))
    rig.vc.add_unknown_disk("a", "scsi1:1")
    before = rig.run("vm_disk_info", name="a")["vms"]["a"]["disks"]
    assert [(each["kind"], each["lun"]) for each in before] == [
        ("vmdk", None),
        ("rdm_physical", lun(1)),
        ("other", None),
    ]
    contents = rig.service.disk_contents()
    result = rig.converge(
        "vm", name="a", cpus=4, disks=[{"name": "boot", "size": "50GB"}, {"name": "data", "size": "1GB"}]
    )
    assert (disks(result, "a")["boot"]["size_bytes"], result["vms"]["a"]["disks"][2:]) == (50 * GIB, before[1:])
    kept = [each["source"] for each in rig.converge("vm", name="a", state="absent")["kept_disks"]]
    assert kept == [each["source"] for each in before[1:]]
    assert all(rig.service.disk_contents()[source] == contents[source] for source in kept)


def test_a_snapshot_blocks_growth_mode_changes_and_removal_before_any_write(site):
    rig = site("a")
    rig.run("vm_disk", **one())
    rig.vc.snapshot("a")
    rig.unchanged("vm_disk", **one())
    for entry in (
        {"size": "2GB"},
        {"mode": "independent_persistent"},
        {"state": "absent"},
        {"state": "absent", "destroy": True},
    ):
        assert "snapshot" in rig.refused("vm_disk", **one(**entry))


def test_disks_of_a_linked_clone_are_matched_by_slot(site):
    rig = site("a")
    sizes = {"scsi0:0": 20, "scsi0:1": 11, "scsi1:0": 30}
    rig.vc.add_disk("a", "scsi1:0", 30)
    rig.vc.add_disk("a", "scsi0:1", 11)
    rig.vc.snapshot("a")
    for name in "bc":
        rig.vc.clone(name, "a", linked=True)
    rig.unchanged(
        "vm_disk", vms=["b", "c"], disks=[{"slot": slot, "size_gb": size} for slot, size in reversed(sizes.items())]
    )
    assert len(rig.converge("vm", name="b", state="absent")["deleted_disks"]) == 3
    rig.vc.power_on("c")


def test_the_guest_path_needs_disk_uuids_and_says_so(site):
    rig = site("a")
    result = rig.run("vm_disk", **one())
    assert disks(result, "a")["data"]["guest"] == {"linux_path": None, "serial": None}
    assert "disk.EnableUUID" in result["warnings"][0]
    result = rig.converge("vm", name="a", advanced_settings={"disk.enableUUID": True})
    serial = rig.vc.disks("a")["scsi0:1"].backing.uuid.replace("-", "").lower()
    assert disks(result, "a")["data"]["guest"] == {"linux_path": f"/dev/disk/by-id/wwn-0x{serial}", "serial": serial}
    assert result["warnings"] == []


def test_a_name_stays_text_in_a_datastore_path(site):
    rig = site("a")
    name = "../[x] <&> 'é'"
    source = disks(rig.converge("vm_disk", name="a", disks=[{"name": name, "size": "1GB"}]), "a")[name]["source"]
    assert source.startswith("[vmfs1] a/a_x_") and source.count("/") == 1


def test_a_thick_disk_that_cannot_fit_is_refused(site):
    assert "free" in site("a").refused("vm_disk", **one(size="40TB", type="thick"))


def test_a_standalone_host_works_for_all_but_cloning(site):
    rig = site(standalone=True, vms=[{"name": "a"}, {"name": "b"}])
    rig.converge("vm", vms=["a", "b"], cpus=4, disks=[{"name": "asm", "size": "1GB", "sharing": "multi_writer"}])
    rig.converge(
        "vm_rdm", vms=["a", "b"], folder="/ha-datacenter/vm", luns=[{"lun": lun(1), "sharing": "reservations"}]
    )
    rig.converge("vm", vms=["a", "b"], state="started")
    assert "cannot clone" in rig.refused("vm", name="c", template="linux")
    rig.converge("vm", name="a", state="absent", allow_power_off=True)
