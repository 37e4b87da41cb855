"""SOAP requests as clients other than pyVmomi write them."""

import pytest
from pyVmomi import VmomiSupport, vim, vmodl
from spindle_lab.vsphere.envelope import Envelope


def request(call, header=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
    <s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:x="http://www.w3.org/2001/XMLSchema">
      <s:Header xmlns:x="urn:other">{header}</s:Header>
      <s:Body xmlns:i="http://www.w3.org/2001/XMLSchema-instance">{call}</s:Body>
    </s:Envelope>""".encode()


def test_arguments_keep_their_text_their_order_and_the_prefixes_of_their_ancestors():
    call = """<Call xmlns="urn:vim25">
      <path>ü&#13;&amp;</path> <!-- <path>no</path> -->
      <option><key>k</key><value i:type="x:int">7</value></option>
      <path><![CDATA[<b>]]></path><path/></Call>"""
    envelope = Envelope(request(call, "<vcSessionCookie>a&amp;b</vcSessionCookie>"))
    assert (envelope.namespace, envelope.method, envelope.header_cookie) == ("urn:vim25", "Call", "a&b")
    assert envelope.argument("path", VmomiSupport.GetVmodlType("string[]")) == ["ü\r&", "<b>", ""]
    assert envelope.argument("option", vim.option.OptionValue).value == 7
    assert envelope.argument("other", str, optional=True) is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("<Call>", "Error parsing the SOAP request"),
        ("", "has no body"),
        ("<Call/>", "Required parameter option is missing"),
        ("<Call><option><colour/></option></Call>", "Error parsing parameter option"),
    ],
)
def test_a_malformed_request_is_a_fault(call, message):
    with pytest.raises(vmodl.fault.InvalidRequest, match=message):
        Envelope(request(call)).argument("option", vim.option.OptionValue)
