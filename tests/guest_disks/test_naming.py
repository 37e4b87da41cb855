"""Finding and refusing, against a guest held in memory. tests/guest shows what udev makes of the rules."""

import ast
from pathlib import Path

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._guest import devices, naming, rules
from ansible_collections.spindle.virt.plugins.module_utils._guest.serials import GuestError
from ansible_collections.spindle.virt.plugins.module_utils._guest.wishes import Wish

A, B = "6000c2982b5df41a25811b07e74971e8", "6000c29f0123456789abcdef01234567"


def block(node, **properties):
    properties = {"SUBSYSTEM": "block", "DEVTYPE": "disk", "DEVNAME": f"/dev/{node}", **properties}
    return f"P: /x/{node}\nE: DEVPATH=/x/{node}\n" + "".join(f"E: {key}={text}\n" for key, text in properties.items())


class MemoryGuest:
    def __init__(self, *records):
        self.records, self.unscanned, self.files, self.links = list(records), [], {}, {}

    def devices(self):
        return devices.parse_devices("\n".join(self.records))

    def rule_files(self):
        return dict(self.files)

    def link_target(self, link):
        return self.links.get(link)

    def permissions(self, device):
        return 0, 6, "0660"

    def scan_for_disks(self):
        self.records += self.unscanned

    def write_rule(self, name, text):
        self.files[f"/etc/udev/rules.d/{rules.file_name(name)}"] = text

    def remove_rule(self, name):
        del self.files[f"/etc/udev/rules.d/{rules.file_name(name)}"]

    def apply_rules(self, touched):
        written = [rules.parse(*file) for file in self.files.items()]
        self.links = {rule.link: devices.find_disk(rule.serial, self.devices()).device.node for rule in written}


@pytest.fixture
def guest():
    return MemoryGuest(block("sdb", ID_SERIAL=f"3{A}"), block("sdc", ID_SERIAL=f"3{B}"))


def run(guest, *wishes, absent=(), check=False):
    warnings = []
    return {**naming.Naming(guest, list(wishes), list(absent), check, 0, warnings.append).run(), "warnings": warnings}


@pytest.mark.parametrize(
    ("serial", "properties"),
    [
        (A, {"ID_WWN_WITH_EXTENSION": f"0x{A}"}),
        (A, {"ID_WWN": "eui.25811b07e74971e8000c29682b5df41a"}),
        (A, {"ID_WWN": "uuid.6000c298-2b5d-f41a-2581-1b07e74971e8"}),
        (A, {"ID_WWN_WITH_EXTENSION": "0x5000c2982b5df41a"}),
        ("0123456789abcdef", {"ID_SERIAL": "20123456789abcdef"}),
        ("0b9c1f6e-27d4-4c5a-9", {"ID_SERIAL": "0b9c1f6e-27d4-4c5a-9"}),
        ("node1-data", {"ID_SERIAL_SHORT": "node1-data"}),
    ],
)
def test_a_disk_is_found_on_any_bus_and_its_partition_is_not_taken_for_it(serial, properties):
    others = (
        block("sda", ID_SERIAL=f"3{B}", ID_SERIAL_SHORT="node1-data2"),
        block("x1", DEVTYPE="partition", **properties),
    )
    guest = MemoryGuest(*others, block("x", **properties))
    assert run(guest, Wish("data", serial))["disks"][0]["device"] == "/dev/x"


def test_a_multipath_map_wins_over_its_paths():
    paths = [block(node, ID_SERIAL=f"3{A}", DM_MULTIPATH_DEVICE_PATH=1) for node in ("sdb", "sdc")]
    guest = MemoryGuest(*paths, block("dm-3", DM_UUID=f"mpath-3{A}"))
    assert run(guest, Wish("data", A))["disks"][0]["device"] == "/dev/dm-3"


@pytest.mark.parametrize(
    ("records", "wishes", "message"),
    [
        ([block("sdd", ID_SERIAL=f"3{A}")], [Wish("data", A)], "/dev/sdb, /dev/sdd all have the serial"),
        ([block("sdd", ID_SERIAL="x", DM_MULTIPATH_DEVICE_PATH=1)], [Wish("data", "x")], "multipath claims /dev/sdd"),
        ([], [Wish("data", "elsewhere")], "no device has the serial elsewhere"),
        ([], [Wish("data", None)], "EnableUUID"),
        ([], [Wish("redo", A)], "name redo is listed twice"),
        ([], [Wish("data", B)], f"serial {B} is listed twice"),
    ],
)
def test_doubt_about_one_disk_leaves_all_unnamed(guest, records, wishes, message):
    guest.records += records
    with pytest.raises(GuestError, match=message):
        run(guest, Wish("redo", B), *wishes)
    assert guest.files == {}


def test_an_unnamed_disk_may_be_missing(guest):
    result = run(guest, Wish(None, A), Wish(None, None), Wish(None, "elsewhere"))
    assert [disk["device"] for disk in result["disks"]] == ["/dev/sdb", None, None]
    assert not result["changed"]


def test_check_mode_neither_rescans_nor_writes_and_accepts_disks_that_are_only_planned(guest):
    guest.unscanned = [block("vdb", ID_SERIAL="new")]
    result = run(guest, Wish("data", "new"), Wish("planned", None), check=True)
    assert (result["changed"], len(result["warnings"]), guest.files, len(guest.records)) == (True, 2, {}, 2)
    assert run(guest, Wish("data", "new"))["disks"][0]["device"] == "/dev/vdb"


def test_omitted_settings_and_unlisted_names_stay(guest):
    run(guest, Wish("data", A, directory="/dev/asm", mode="0660"), Wish("redo", B))
    assert not run(guest, Wish("data", A))["changed"]
    assert guest.links == {"/dev/asm/data": "/dev/sdb", "/dev/disk/by-name/redo": "/dev/sdc"}


def test_a_name_passes_to_another_disk_only_once_its_own_is_gone(guest):
    run(guest, Wish("data", A))
    with pytest.raises(GuestError, match=r"/dev/sdb .* is still attached"):
        run(guest, Wish("data", B))
    del guest.records[0]
    run(guest, Wish("data", B))
    assert guest.links == {"/dev/disk/by-name/data": "/dev/sdc"}


def test_renaming_needs_the_old_name_to_be_removed(guest):
    run(guest, Wish("data", A))
    with pytest.raises(GuestError, match="already named data"):
        run(guest, Wish("asm1", A))
    run(guest, Wish("asm1", A), absent=["data"])
    assert guest.links == {"/dev/disk/by-name/asm1": "/dev/sdb"}


def test_somebody_elses_link_is_not_taken(guest):
    guest.links["/dev/vg0/data"] = "/dev/dm-0"
    with pytest.raises(GuestError, match="exists already and leads to /dev/dm-0"):
        run(guest, Wish("data", A, directory="/dev/vg0"))


def test_somebody_elses_rule_file_is_not_overwritten(guest):
    guest.write_rule("data", 'KERNEL=="sdb", OWNER="grid"\n')
    with pytest.raises(GuestError, match="was not written by"):
        run(guest, Wish("data", A))


def test_the_guests_code_parses_as_python_3_8_and_stands_alone():
    for path in Path(naming.__file__).parent.glob("*.py"):
        tree = ast.parse(path.read_text(), feature_version=(3, 8))
        assert [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.level > 1] == []
