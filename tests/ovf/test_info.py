from ovf.packages import FIXTURES, fixture
from support.rig import GIB, perform

SRC = str(FIXTURES / "appliance.ovf")


def test_it_needs_neither_a_connection_nor_the_disks():
    info = perform("ovf_info", {"src": SRC, "hostname": "ignored.invalid"})
    sizes = [
        (each["id"], each["cpus"], each["memory_bytes"], each["disk_bytes"]) for each in info["deployment_options"]
    ]
    assert sizes == [("small", 2, 2 * GIB, 18 * GIB), ("medium", 4, 8 * GIB, 18 * GIB), ("large", 8, 8 * GIB, 24 * GIB)]
    assert (info["default_deployment_option"], info["product"]["name"]) == ("medium", "Example Gateway")
    assert [each["key"] for each in info["properties"] if each["required"]] == ["guestinfo.root"]
    assert [(each["name"], each["used"]) for each in info["networks"]] == [("Management", True), ("Uplink", False)]
    assert [(each["slot"], each["file"]) for each in info["disks"]] == [("scsi0:0", "system.vmdk"), ("scsi0:1", None)]


def test_it_describes_the_option_that_is_asked_for():
    info = perform("ovf_info", {"src": SRC, "deployment_option": "large"})
    assert {each["key"]: each["default"] for each in info["properties"]}["workers"] == "16"
    assert info["systems"][0]["networks"] == ["Management", "Uplink"]


def test_the_default_of_a_password_is_not_shown(tmp_path):
    descriptor = fixture("appliance").replace(b'ovf:password="true"', b'ovf:password="true" ovf:value="factory-pw"')
    (tmp_path / "a.ovf").write_bytes(descriptor)
    info = perform("ovf_info", {"src": str(tmp_path / "a.ovf")})
    assert "guestinfo.root" in str(info) and "factory-pw" not in str(info)
