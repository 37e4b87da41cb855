import re

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Refused
from ansible_collections.spindle.virt.plugins.module_utils._ovf.parsing import read_descriptor
from ansible_collections.spindle.virt.plugins.module_utils._ovf.properties import (
    Property,
    as_ovf_value,
    resolve_properties,
)
from ovf.packages import fixture

OFFERED = read_descriptor(fixture("appliance")).properties


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"ssh": True}, {"ssh": "True"}),
        ({"SSH ": "no"}, {"ssh": "False"}),
        ({"workers": 8.0}, {"workers": "8"}),
        ({"workers": " 08"}, {"workers": "8"}),
        ({"guestinfo.hostname": 24}, {"guestinfo.hostname": "24"}),
        ({"role": "core, SPARE"}, {"role": "Core, spare"}),
        ({"ip0": " 192.0.2.1"}, {"vami.ip0.Gateway_2.1": "192.0.2.1"}),
        ({"uplink.mtu.1": 1400}, {"uplink.mtu.1": "1400"}),
        ({"guestinfo.root": " <&> kept "}, {"guestinfo.root": " <&> kept "}),
        ({"ssh": None}, {}),
    ],
)
def test_what_users_write_becomes_what_ovf_expects(wanted, expected):
    assert resolve_properties(wanted, OFFERED, hidden=False) == expected


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"hostname": "a"}, "Did you mean 'guestinfo.hostname'? It has: guestinfo.hostname, guestinfo.root"),
        ({"wokers": 1}, "Did you mean 'workers'?"),
        ({"mtu": 1}, "full keys: vami.mtu.Gateway_2.1, uplink.mtu.1"),
        ({"autoconfig": True}, "autoconfig is hidden"),
        ({"ssh": "maybe"}, "true or false"),
        ({"workers": 65}, "at least 1 and at most 64"),
        ({"workers": True}, "a whole number"),
        ({"workers": 1.5}, "a whole number"),
        ({"uplink.mtu.1": 65536}, "at most 65535"),
        ({"role": "Edg"}, "one of: Edge, Core, spare (did you mean 'Edge'?)"),
        ({"ip0": "192.0.2"}, "an IP address"),
        ({"guestinfo.hostname": "x" * 21}, "a length of at most 20"),
        ({"guestinfo.hostname": 1.10}, "in quotes"),
        ({"guestinfo.hostname": ["a"]}, "not a list"),
        ({"guestinfo.hostname": "a\x01"}, "control characters"),
        ({"ip0": "192.0.2.1", "vami.ip0.Gateway_2.1": "192.0.2.2"}, "given twice"),
    ],
)
def test_a_wrong_key_or_value_says_what_is_needed(wanted, message):
    with pytest.raises(Refused, match=re.escape(message)):
        resolve_properties(wanted, OFFERED, hidden=False)


@pytest.mark.parametrize("wanted", [{"guestinfo.root": "hunter2"}, {"api_token": "hunter2\x01"}])
def test_a_refusal_never_quotes_a_secret(wanted):
    with pytest.raises(Refused) as refusal:
        resolve_properties(wanted, OFFERED, hidden=False)
    assert "hunter2" not in str(refusal.value)


def test_a_yaml_boolean_finds_its_choice():
    assert as_ovf_value(Property("a", "a", choices=("on", "off")), False) == "off"


def test_a_hidden_property_is_set_after_the_opt_in():
    assert resolve_properties({"autoconfig": "yes"}, OFFERED, hidden=True) == {"autoconfig": "True"}
