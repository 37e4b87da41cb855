"""The names follow the disks when their order changes, with no second run of the role."""

from guest.hardware import BOOT, DATA, DISKS, MULTIPATH, create_disks, qemu_arguments, serial_of
from guest.qemu_guest import Guest

NAMED = {disk["name"] or "ocr": disk for disk in DISKS}
VARIABLES = {
    "disks": [BOOT, *DISKS],
    "names": [{"name": "ocr", "lun": "NAA.5000D31000000001"}, {"name": "backup", "owner": "root", "mode": "0600"}],
    "owner": "grid",
    "group": "asmadmin",
    "mode": "0660",
}


def look_through_names(guest):
    """For each name: the first line on the disk, its permissions, and the kernel's name for it."""
    lines = guest.shell(f"""
        cd /dev/disk/by-name
        for name in {" ".join(NAMED)}; do
            echo $name $(head -n1 $name) $(stat -Lc %U:%G:%a $name) $(realpath $name)
        done
    """)
    rows = [line.split() for line in lines.splitlines()]
    return {row[0]: row[1:3] for row in rows}, {row[0]: row[3] for row in rows}


def test_names_and_owners_follow_the_disks_into_another_order(image, tmp_path):
    create_disks(tmp_path)
    contents = {name: (tmp_path / serial_of(disk)).read_bytes() for name, disk in NAMED.items()}
    expected = {name: [serial_of(disk), "grid:asmadmin:660"] for name, disk in NAMED.items()}
    expected["backup"][1] = "root:asmadmin:600"
    guest = Guest(image, tmp_path)

    with guest.running(qemu_arguments(list)):
        predicted = guest.run_role("--check", "--diff", **VARIABLES)
        assert predicted["changed"]
        assert f"3{serial_of(DATA)}" in predicted["output"]
        assert guest.shell("ls /etc/udev/rules.d") == ""

        first = guest.run_role(**VARIABLES)
        assert first["changed"]
        assert first["found"] == predicted["found"]
        seen, devices_before = look_through_names(guest)
        assert seen == expected
        assert {disk["name"]: disk["device"] for disk in first["found"]} == {None: "/dev/vda", **devices_before}
        assert guest.shell("stat -c %U:%G /dev/vda") == "root:disk"

    with guest.running(qemu_arguments(lambda disks: disks[::-1])):
        seen, devices_after = look_through_names(guest)
        assert seen == expected
        assert devices_after[MULTIPATH["name"]].startswith("/dev/dm-")
        moved = {name for name in NAMED if devices_before[name] != devices_after[name]}
        assert {"logs", "backup"} <= moved
        assert moved & {"data", "redo", "gce"}
        assert not guest.run_role(**VARIABLES)["changed"]

    assert [name for name, disk in NAMED.items() if (tmp_path / serial_of(disk)).read_bytes() != contents[name]] == []
