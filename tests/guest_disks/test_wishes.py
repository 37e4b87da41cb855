"""From a module's result and the role's variables to what the guest is asked for."""

import pytest
from ansible_collections.spindle.virt.plugins.filter.guest_disk_wishes import guest_disk_wishes
from ansible_collections.spindle.virt.plugins.module_utils._guest.serials import GuestError
from ansible_collections.spindle.virt.plugins.module_utils._guest.wishes import parse_wish
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Refused

HEX = "6000d310000000000000000000000001"
DISKS = [
    {"name": None, "slot": "scsi0:0", "boot": True, "guest": {"serial": "a"}},
    {"name": "data", "slot": "scsi1:0", "source": "[vmfs1] n/data.vmdk", "guest": {"serial": "b"}},
    {"name": None, "slot": "scsi1:1", "lun": f"naa.{HEX}", "guest": {"serial": HEX}},
    {"name": None, "slot": "scsi1:2", "guest": {"serial": None}},
]


def column(key, names=(), disks=DISKS, **defaults):
    return [wish.get(key) for wish in guest_disk_wishes(disks, names, defaults)["disks"]]


def test_named_disks_and_luns_get_names_and_other_disks_do_not():
    assert column("name") == [None, "data", f"naa.{HEX}", None]
    assert column("owner", owner="grid") == [None, "grid", "grid", None]


@pytest.mark.parametrize("boot", [{"name": "root", "boot": True}, {"name": "boot"}])
def test_the_boot_disk_is_named_only_on_request_and_never_takes_the_common_owner(boot):
    disks = [{**boot, "guest": {"serial": "a"}}]
    assert column("name", disks=disks) == [None]
    assert column("name", [{"name": boot["name"]}], disks) == [boot["name"]]
    assert column("owner", [{"name": boot["name"]}], disks, owner="grid") == [None]


@pytest.mark.parametrize(
    "selector",
    [
        {"lun": f"NAA.{HEX.upper()}"},
        {"lun": f"3{HEX}"},
        {"lun": f"wwn-0x{HEX}"},
        {"slot": "SCSI(1:1)"},
        {"lun": f"naa.{HEX}", "slot": " scsi1:1"},
    ],
)
def test_a_disk_is_picked_however_its_id_is_spelt(selector):
    assert column("name", [{"name": "ocr", **selector}])[2] == "ocr"


def test_a_name_in_another_case_picks_the_disk_without_renaming_it():
    names = [{"name": "DATA", "owner": "grid"}]
    assert (column("name", names)[1], column("owner", names)[1]) == ("data", "grid")


def test_a_disks_own_permissions_override_the_common_ones():
    names = [{"name": "data", "owner": "oracle"}]
    assert column("owner", names, owner="grid", mode="0660")[1:3] == ["oracle", "grid"]
    assert column("mode", names, owner="grid", mode="0660")[1:3] == ["0660", "0660"]


def test_a_removed_name_is_not_given_again():
    wishes = guest_disk_wishes(DISKS, [{"name": "data", "state": "absent"}], {})
    assert (wishes["absent"], wishes["disks"][1]["name"]) == (["data"], None)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([{"name": "dta"}], "name dta, which fits 0 .* data scsi1:0"),
        ([{"name": "x", "lun": f"naa.{HEX}", "slot": "scsi1:0"}], "fits 0"),
        ([{"name": "data"}, {"name": "x", "source": "[vmfs1] n/data.vmdk"}], "twice"),
        ([{"owner": "grid"}], "needs a name, lun, slot or source"),
        ([{"slot": "scsi1:2", "owner": "grid"}], "has no name"),
        ([{"slot": "scsi1:0", "state": "absent"}], "needs the name to remove"),
        ([{"name": "x", "slot": "1"}], "is not a slot"),
    ],
)
def test_an_unclear_entry_is_refused(names, message):
    with pytest.raises(Refused, match=message):
        guest_disk_wishes(DISKS, names, {})


def test_a_modules_option_in_place_of_its_result_is_refused():
    with pytest.raises(Refused, match="takes a module's result"):
        guest_disk_wishes([{"name": "data", "size": "1GB"}], [], {})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("name", name) for name in ["", "two words", "a/b", "..", 'a"b', "a\nb", "$kernel", "%k", "data-part1"]],
        *[("serial", serial) for serial in ["6000*", "a|b", 'a"b']],
        *[("directory", directory) for directory in ["/dev", "/etc/asm", "/dev/../etc", "asm", "/dev/a b"]],
        *[("mode", mode) for mode in [0o660, 660, "u=rw", "4755", "0680"]],
    ],
)
def test_text_that_udev_would_misread_is_refused(key, value):
    with pytest.raises(GuestError, match=r"is not|cannot name"):
        parse_wish({"name": "data", "serial": HEX, key: value})


def test_untidy_input_equals_tidy_input():
    untidy = {"name": " data ", "serial": f"{HEX.upper()}\r\n", "directory": "/dev/asm/", "mode": "660", "owner": ""}
    assert parse_wish(untidy) == parse_wish({"name": "data", "serial": HEX, "directory": "/dev/asm", "mode": "0660"})
