"""Changes to a running guest. The tests share one boot, and each starts without names."""

import pytest
from guest import hardware
from guest.hardware import DATA, LUN, MULTIPATH, NVME_A, REDO, SIZE_BYTES, VIRTIO_A, VIRTIO_B, reported, serial_of
from guest.qemu_guest import Guest

NAMES = "/dev/disk/by-name"


@pytest.fixture(scope="module")
def booted(image, tmp_path_factory):
    directory = tmp_path_factory.mktemp("guest")
    hardware.create_disks(directory)
    with Guest(image, directory).running(hardware.qemu_arguments(list)) as guest:
        yield guest


@pytest.fixture
def guest(booted):
    yield booted
    booted.shell("""
        rm -f /etc/udev/rules.d/*
        udevadm control --reload
        for link in /dev/disk/by-name/* /dev/oracleasm/*; do
            if [ -b $link ]; then chown root:disk $link; chmod 660 $link; udevadm trigger --settle $link; fi
        done
    """)


def test_vsphere_ids_of_128_bits_are_found_on_scsi_and_nvme(guest):
    guest.shell(hardware.SERVE_WIDE_DISKS)
    disks = [hardware.WIDE_SCSI, hardware.WIDE_NVME]
    guest.run_role(disks=disks, directory="/dev/oracleasm/")
    assert guest.shell("head -qn1 /dev/oracleasm/wide /dev/oracleasm/nguid").split() == list(map(serial_of, disks))
    guest.shell(f"test /dev/oracleasm/wide -ef /dev/disk/by-id/wwn-0x{serial_of(hardware.WIDE_SCSI)}")


def test_a_rescan_finds_a_disk_that_the_kernel_does_not_know(guest):
    link = f"/dev/disk/by-id/wwn-0x{serial_of(LUN)}"
    guest.shell(f"echo 1 > /sys/block/$(basename $(realpath {link}))/device/delete; udevadm settle; test ! -e {link}")
    assert guest.run_role(disks=[LUN])["changed"]
    assert guest.shell(f"head -n1 {NAMES}/{LUN['lun']}") == serial_of(LUN)


def test_a_missing_disk_fails_before_any_name_is_made(guest):
    outcome = guest.run_role(disks=[DATA, reported("lost", "6000c29" + "0" * 25)], timeout=1)
    assert "Disk lost: no device has the serial" in outcome["error"]
    assert guest.shell("ls /etc/udev/rules.d") == ""


def test_partitions_get_names_and_the_owner(guest):
    disks = [REDO, MULTIPATH, NVME_A]
    guest.shell(f"""
        for disk in /dev/disk/by-id/scsi-0QEMU*{serial_of(REDO)} /dev/mapper/mpatha /dev/disk/by-id/nvme-*node1-fast; do
            echo , | flock $disk sfdisk --quiet $disk
        done
        udevadm settle
    """)
    assert "error" not in guest.run_role(disks=disks, owner="grid")
    links = " ".join(f"{NAMES}/{disk['name']}-part1" for disk in disks)
    assert guest.shell(f"stat -Lc %U {links}").split() == ["grid"] * 3
    assert guest.shell(f"lsblk -dno TYPE {links}").split() == ["part"] * 3
    assert guest.shell(f"realpath {NAMES}/quorum-part1").startswith("/dev/dm-")


def test_the_name_of_a_multipath_disk_outlasts_a_path(guest):
    guest.run_role(disks=[MULTIPATH], owner="grid")
    assert guest.shell("stat -c %U /dev/sd*[a-z] | sort -u") == "root"
    guest.shell(f"""
        path=$(ls /sys/block/$(basename $(realpath {NAMES}/quorum))/slaves | head -n1)
        host=$(realpath /sys/block/$path | grep -o 'host[0-9]*')
        echo 1 > /sys/block/$path/device/delete
        udevadm settle
        test $(head -n1 {NAMES}/quorum) = {serial_of(MULTIPATH)}
        echo - - - > /sys/class/scsi_host/$host/scan
        udevadm settle
    """)
    assert guest.shell(f"lsblk -dno TYPE,OWNER {NAMES}/quorum").split() == ["mpath", "grid"]


def test_a_grown_disk_shows_its_new_size(guest):
    disks = [{**disk, "size_bytes": 2 * SIZE_BYTES} for disk in (DATA, MULTIPATH)]
    for disk in disks:
        guest.grow_disk(serial_of(disk), disk["size_bytes"])
    assert guest.shell(f"blockdev --getsize64 /dev/disk/by-id/scsi-0QEMU*{serial_of(DATA)}") == str(SIZE_BYTES)
    assert "error" not in guest.run_role(disks=disks)
    assert guest.shell(f"blockdev --getsize64 {NAMES}/data {NAMES}/quorum").split() == [str(2 * SIZE_BYTES)] * 2


def test_a_lost_link_and_owner_come_back_from_the_earlier_run(guest):
    guest.run_role(disks=[DATA], owner="grid", mode="0640")
    guest.shell(f"chown root {NAMES}/data; rm {NAMES}/data")
    assert guest.run_role(disks=[DATA])["changed"]
    assert guest.shell(f"stat -Lc %U:%a {NAMES}/data") == "grid:640"


def test_removing_a_name_takes_back_the_owner_and_spares_other_names(guest):
    device = guest.run_role(disks=[VIRTIO_A, VIRTIO_B], owner="grid")["found"][0]["device"]
    assert guest.run_role(disks=[VIRTIO_A], names=[{"name": "logs", "state": "absent"}])["changed"]
    assert guest.shell(f"ls {NAMES}") == "backup"
    assert guest.shell(f"stat -Lc %U {device} {NAMES}/backup").split() == ["root", "grid"]


def test_another_rule_that_overrides_the_owner_fails_the_role(guest):
    guest.shell("""echo 'KERNEL=="vd[b-z]", OWNER:="daemon"' > /etc/udev/rules.d/10-older.rules""")
    assert "has owner 1 instead of" in guest.run_role(disks=[VIRTIO_A], owner="grid", timeout=1)["error"]
