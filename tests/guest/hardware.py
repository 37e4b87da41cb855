"""The guest's disks: what a module would report about each, and how QEMU presents it."""

SIZE_BYTES = 16 << 20


def reported(name, serial, **more):
    """An entry of `vms[...].disks`."""
    blank = dict.fromkeys(["slot", "source", "kind", "sharing", "auto_delete", "lun"])
    guest = {"linux_path": None, "serial": serial}
    return {**blank, "name": name, "size_bytes": SIZE_BYTES, "boot": False, "guest": guest, **more}


BOOT = reported("boot", "system", boot=True)
DATA = reported("data", "6000c2982b5df41a25811b07e74971e8", slot="scsi1:0")
REDO = reported("redo", "6000c29f0123456789abcdef01234567", slot="scsi1:1")
LUN = reported(None, "5000d31000000001", slot="scsi1:2", lun="naa.5000d31000000001")
MULTIPATH = reported("quorum", "5000d31000000002", lun="naa.5000d31000000002")
GOOGLE = reported("gce", "node1-gce")
VIRTIO_A = reported("logs", "0b9c1f6e-27d4-4c5a-9")
VIRTIO_B = reported("backup", "7e31aa02-9f10-4b7e-8")
NVME_A = reported("fast", "node1-fast")
NVME_B = reported("scratch", "node1-scratch")
SATA = reported("archive", "6000c29cc95f4c89aabbccddeeff0011", slot="sata0:0")
DISKS = [DATA, REDO, LUN, MULTIPATH, GOOGLE, VIRTIO_A, VIRTIO_B, NVME_A, NVME_B, SATA]


def serial_of(disk):
    return disk["guest"]["serial"]


def create_disks(directory):
    """Each disk starts with its own serial, so that reading through a name shows which disk it leads to."""
    for disk in DISKS:
        with (directory / serial_of(disk)).open("wb") as file:
            file.write(serial_of(disk).encode() + b"\n")
            file.truncate(SIZE_BYTES)


def qemu_arguments(order):
    """`order` is `list` or `reversed`, and applies to the disks of each bus."""
    pvscsi = [
        (DATA, "device_id={serial}"),
        (REDO, "device_id={serial}"),
        (LUN, "wwn=0x{serial}"),
        (MULTIPATH, "wwn=0x{serial}"),
        (GOOGLE, "vendor=Google,product=PersistentDisk,device_id={serial}"),
    ]
    devices = [
        *[(disk, f"scsi-hd,bus=first.0,scsi-id={unit},{ids}") for unit, (disk, ids) in enumerate(order(pvscsi))],
        (MULTIPATH, "scsi-hd,bus=second.0,wwn=0x{serial}"),
        *[(disk, "virtio-blk-pci,serial={serial}") for disk in order([VIRTIO_A, VIRTIO_B])],
        *[(disk, "nvme,serial={serial}") for disk in order([NVME_A, NVME_B])],
        (SATA, "ide-hd,bus=sata.0,wwn=0x5000c29cc95f4c89"),
    ]
    arguments = ["-device", "pvscsi,id=first", "-device", "pvscsi,id=second", "-device", "ahci,id=sata"]
    for number, (disk, device) in enumerate(devices):
        arguments += ["-drive", f"if=none,id=d{number},file={serial_of(disk)},format=raw,file.locking=off"]
        arguments += ["-device", f"{device.format(serial=serial_of(disk))},drive=d{number}"]
    return arguments


# QEMU cannot present a 128-bit SCSI id, and Linux ignores the namespace ids of QEMU's NVMe controller.
# So the guest's own kernel serves one disk of each kind, with the ids that vSphere's disks have.
WIDE_SCSI = reported("wide", "6000c2951111222233334444aaaabbbb")
WIDE_NVME = reported("nguid", "6000c29a123456789999888877776666")
SERVE_WIDE_DISKS = r"""
modprobe -a target_core_file tcm_loop nvmet-tcp nvme-tcp
echo 6000c2951111222233334444aaaabbbb > /var/scsi.img
echo 6000c29a123456789999888877776666 > /var/nvme.img
truncate -s 16M /var/scsi.img /var/nvme.img

store=/sys/kernel/config/target/core/fileio_0/wide
mkdir -p $store
echo fd_dev_name=/var/scsi.img,fd_dev_size=16777216 > $store/control
echo 1 > $store/enable
echo 0x000c29 > $store/wwn/company_id
echo 51111222233334444aaaabbbb > $store/wwn/vpd_unit_serial
port=/sys/kernel/config/target/loopback/naa.5001405000000001/tpgt_1
mkdir -p $port/lun/lun_0
echo naa.5001405000000002 > $port/nexus
ln -s $store $port/lun/lun_0/wide

cd /sys/kernel/config/nvmet
mkdir -p subsystems/wide/namespaces/1 ports/1
echo 1 > subsystems/wide/attr_allow_any_host
printf /var/nvme.img > subsystems/wide/namespaces/1/device_path
echo 00000000-0000-0000-0000-000000000000 > subsystems/wide/namespaces/1/device_uuid
echo 9999888877776666000c296a12345678 > subsystems/wide/namespaces/1/device_nguid
echo 1 > subsystems/wide/namespaces/1/enable
echo tcp > ports/1/addr_trtype
echo ipv4 > ports/1/addr_adrfam
echo 127.0.0.1 > ports/1/addr_traddr
echo 4420 > ports/1/addr_trsvcid
ln -s $PWD/subsystems/wide ports/1/subsystems/wide
echo transport=tcp,traddr=127.0.0.1,trsvcid=4420,nqn=wide > /dev/nvme-fabrics
"""
