"""Matching serials to what Windows lists. The listings are constructed, not captured from Windows."""

import pytest
from ansible_collections.spindle.virt.plugins.filter.guest_disk_numbers import guest_disk_numbers

SERIAL = "6000c2982b5df41a25811b07e74971e8"


def look_up(seen, name="data", serial=SERIAL):
    result = guest_disk_numbers([{"name": name, "slot": None, "serial": serial}], seen)
    return result["disks"][0]["number"], " ".join(result["problems"])


@pytest.mark.parametrize(
    "text",
    [
        SERIAL.upper(),
        f"  {SERIAL} ",
        "eui.25811B07E74971E8000C29682B5DF41A",
        "2581_1B07_E749_71E8_000C_2968_2B5D_F41A.",
    ],
)
def test_a_disk_is_found_however_windows_spells_its_id(text):
    seen = [{"number": 1, "ids": [None]}, {"number": 0, "ids": [None, text]}, {"number": 0, "ids": [text]}]
    assert look_up(seen) == (0, "")


def test_a_serial_must_match_whole():
    seen = [{"number": 1, "ids": ["node1-data2"]}, {"number": 2, "ids": ["node1-data"]}]
    assert look_up(seen, serial="node1-data") == (2, "")


@pytest.mark.parametrize(
    ("numbers", "serial", "message"), [([1, 2], SERIAL, "MPIO"), ([], SERIAL, "on no disk"), ([1], None, "EnableUUID")]
)
def test_doubt_gives_no_number_and_is_a_problem_only_for_a_named_disk(numbers, serial, message):
    seen = [{"number": number, "ids": [SERIAL]} for number in numbers]
    number, problem = look_up(seen, serial=serial)
    assert number is None
    assert message in problem
    assert look_up(seen, name=None, serial=serial) == (None, "")
