"""Sizes, slots and ids as people write them."""

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Refused
from ansible_collections.spindle.virt.plugins.module_utils._model.sizes import GIB, MIB, format_size, parse_size
from ansible_collections.spindle.virt.plugins.module_utils._model.slots import parse_slot
from ansible_collections.spindle.virt.plugins.module_utils._vsphere.lun_ids import canonical
from ansible_collections.spindle.virt.plugins.module_utils._vsphere.naming import split_path

NETAPP = "naa.60a98000572d54714e346d63444b4474"
PURE = "naa.624a93701c2d3e4f5a6b7c8d00011a2b"
NIMBLE = "eui.0123456789abcdef6c9ce900aabbccdd"
KNOWN = [(NETAPP, ()), (PURE, ()), (NIMBLE, ["vml.01000000003031"]), ("t10.ATA_Disk_S1", ())]


@pytest.mark.parametrize(
    ("text", "size_bytes"),
    [("100GB", 100 * GIB), ("100 GiB", 100 * GIB), ("1.5t", 1536 * GIB), ("8Gi", 8 * GIB), ("0.1\u00a0g", 103 * MIB)],
)
def test_sizes_are_binary(text, size_bytes):
    assert parse_size(text, "size") == size_bytes
    assert parse_size(format_size(size_bytes), "size") == size_bytes


@pytest.mark.parametrize("text", [100, "100", "1,5TB", "1,024 GB", "-1GB", "0GB", "1e3GB", "9" * 400 + "GB", "ten GB"])
def test_what_is_no_clear_size_is_refused(text):
    with pytest.raises(Refused, match="size"):
        parse_size(text, "size")


@pytest.mark.parametrize("text", ["scsi1:0", "SCSI(1:0)", " scsi 1 : 0 ", "Scsi01:00"])
def test_slots(text):
    assert str(parse_slot(text)) == "scsi1:0"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (NETAPP.upper(), NETAPP),
        ("60A98000572D54714E346D63444B4474", NETAPP),
        ("360a98000572d54714e346d63444b4474", NETAPP),
        ("/dev/disk/by-id/scsi-360a98000572d54714e346d63444b4474", NETAPP),
        ("/dev/mapper/360a98000572d54714e346d63444b4474", NETAPP),
        ("wwn-0x60a98000572d54714e346d63444b4474", NETAPP),
        ("60:A9:80:00:57:2D:54:71:4E:34:6D:63:44:4B:44:74", NETAPP),
        (f"/vmfs/devices/disks/{NETAPP}", NETAPP),
        ("vml.020032000060a98000572d54714e346d63444b44744c554e202020", NETAPP),
        ("W-TqN4mcDKDt", NETAPP),
        ("1C2D3E4F5A6B7C8D00011A2B", PURE),
        ("20123456789abcdef6c9ce900aabbccdd", NIMBLE),
        ("VML.01000000003031", NIMBLE),
        ("t10.ata_disk_s1", "t10.ATA_Disk_S1"),
        ("w-tqn4mcdkdt", None),  # a NetApp serial's case is part of it
        (NETAPP[:-1], None),
        ("444b4474", None),
    ],
)
def test_lun_ids(text, name):
    assert canonical(text, KNOWN) == name


@pytest.mark.parametrize(
    "text", ["[ds 1] a/b.vmdk", "[ds 1]a//b.vmdk", " [ds 1] /a/./b.vmdk", "/vmfs/volumes/ds 1/x/../a/b.vmdk"]
)
def test_datastore_paths(text):
    assert split_path(text) == ("ds 1", "a/b.vmdk")
