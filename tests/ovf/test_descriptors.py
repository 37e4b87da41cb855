import tracemalloc

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Refused
from ansible_collections.spindle.virt.plugins.module_utils._ovf.descriptor import map_networks
from ansible_collections.spindle.virt.plugins.module_utils._ovf.hardware import hardware, needed_files
from ansible_collections.spindle.virt.plugins.module_utils._ovf.parsing import read_descriptor
from ansible_collections.spindle.virt.plugins.module_utils._ovf.single import single_system
from ovf.packages import fixture

GIB = 1 << 30
APPLIANCE = fixture("appliance")


def shape(descriptor, option=None):
    found = hardware(descriptor, descriptor.systems[0], descriptor.deployment_option(option))
    return (
        found.cpus,
        found.memory_bytes,
        [(disk.slot, disk.image.capacity_bytes) for disk in found.disks],
        found.networks,
    )


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        (None, (4, 8 * GIB, [("scsi0:0", 16 * GIB), ("scsi0:1", 2 * GIB)], ("Management",))),
        (" Small", (2, 2 * GIB, [("scsi0:0", 16 * GIB), ("scsi0:1", 2 * GIB)], ("Management",))),
        ("large", (8, 8 * GIB, [("scsi0:0", 16 * GIB), ("scsi0:1", 8 * GIB)], ("Management", "Uplink"))),
    ],
)
def test_hardware_follows_the_deployment_option(option, expected):
    assert shape(read_descriptor(APPLIANCE), option) == expected


@pytest.mark.parametrize("name", ["version-0.9", "version-2", "wrapped"])
def test_every_version_of_the_format_is_read(name):
    assert shape(read_descriptor(fixture(name))) == (1, GIB // 2, [("scsi0:0", GIB)], ("nat",))


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [("UTF-8", "utf-8-sig"), ("UTF-16", "utf-16"), ("UTF-8", "utf-16"), ("ISO-8859-1", "latin-1")],
)
def test_a_descriptor_reads_the_same_however_it_was_saved(declared, encoding):
    saved = APPLIANCE.decode().replace("UTF-8", declared).replace("\n", "\r\n").encode(encoding)
    found, clean = read_descriptor(saved), read_descriptor(APPLIANCE)
    assert (found.systems, found.eulas) == (clean.systems, ("Use it as you like, café included.",))
    assert found.text.replace("\r\n", "\n") == clean.text


def test_texts_come_from_the_bundle_of_the_descriptors_own_language():
    assert read_descriptor(APPLIANCE).networks[1].description == "To the provider"


def test_an_unknown_option_or_network_names_the_nearest_and_all_valid_ones():
    with pytest.raises(Refused, match=r"Did you mean 'small'\? It has: small, medium, large"):
        read_descriptor(APPLIANCE).deployment_option("smal")
    with pytest.raises(Refused, match=r"Did you mean 'Uplink'\? It has: Management, Uplink"):
        map_networks({"uplnk": "a"}, ["Management", "Uplink"])


def test_a_system_of_a_collection_stands_alone_with_what_it_inherits():
    whole = read_descriptor(fixture("collection"))
    web, db = (read_descriptor(single_system(whole, system, None).encode()) for system in whole.systems)
    assert [file.name for file in web.files] == ["base.vmdk", "web.vmdk"]
    assert [file.name for file in db.files] == ["db.vmdk"]
    assert {one.key: one.default for one in web.properties} == {
        "theme": "",
        "domain": "example.org",
        "db_address": "192.0.2.5",
    }
    assert {one.key: one.default for one in db.properties}["ip"] == "192.0.2.5"
    assert [system.start_order for system in whole.systems] == [(2,), (1, 0)]


def test_only_files_that_a_system_uses_are_needed():
    descriptor = read_descriptor(APPLIANCE)
    assert [file.name for file in needed_files(descriptor, descriptor.systems[0], "small")] == ["system.vmdk"]


@pytest.mark.parametrize(
    "href", ["../x", "a/../../x", "%2e%2e/x", "/etc/x", "//host/x", "https://host/x", "file:x", "C:\\x", "a%00b", ""]
)
def test_a_file_reference_cannot_leave_the_package(href):
    with pytest.raises(Refused, match="not inside the package"):
        read_descriptor(APPLIANCE.replace(b'"system.vmdk"', f'"{href}"'.encode()))


def envelope(inside):
    return f"<Envelope>{inside}</Envelope>"


SYSTEM = "<VirtualSystem id='a'/>"
REFUSALS = {
    "DOCTYPE or entities": lambda: '<!DOCTYPE e [<!ENTITY x SYSTEM "secret.txt">]>' + envelope("&x;"),
    "DOCTYPE": lambda: '<!DOCTYPE e [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>' + envelope("&b;"),
    "limit of 8 MiB": lambda: envelope(" " * (8 << 20)),
    "limit of 40 elements": lambda: envelope("<a>" * 1_000_000),
    "limit of 200000 elements": lambda: envelope("<a/>" * 1_000_000),
    "tag or comment": lambda: envelope("<a " + " ".join(f"a{n}=''" for n in range(200_000)) + "/>"),
    "namespace": lambda: envelope(f"<a xmlns='{'n' * 100_000}'>" + "".join(f"<b{n}/>" for n in range(9000)) + "</a>"),
    "limit of 100 attributes": lambda: envelope("<a " + " ".join(f"a{n}=''" for n in range(101)) + "/>"),
    "a class over the limit": lambda: envelope(f"<ProductSection class='{'c' * 500_000}'/>"),
    "elements and attributes": lambda: envelope(f"<Item configuration='{'ab ' * 100_000}'/>" * 20),
    "more hardware items": lambda: envelope(
        f"<VirtualSystem><VirtualHardwareSection>{'<Item/>' * 4097}</VirtualHardwareSection></VirtualSystem>"
    ),
    "more virtual machines": lambda: envelope(SYSTEM * 65),
    "more properties": lambda: envelope(
        f"<VirtualSystem><ProductSection>{'<Property/>' * 2001}</ProductSection></VirtualSystem>"
    ),
    "two systems with the id 'a'": lambda: envelope(SYSTEM * 2),
    "no VirtualSystem": lambda: envelope(""),
    "root element is <html>": lambda: "<html/>",
    "not well-formed": lambda: APPLIANCE.decode()[:900],
    "which its References do not list": lambda: APPLIANCE.decode().replace('fileRef="system"', 'fileRef="x"'),
    "no unit of bytes": lambda: APPLIANCE.decode().replace("byte * 2^30", "byte * 2^999999999"),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_descriptor_is_refused_in_bounded_memory(message):
    raw = REFUSALS[message]().encode()
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match=message):
            read_descriptor(raw)
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()
