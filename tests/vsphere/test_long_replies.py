"""VM names, LUN lists and the search for a disk's holders, which are picked straight out of the XML."""

import gzip
import re
from dataclasses import replace

import pytest
from support.vsphere import lun

HIDDEN = (
    b'<missingSet><path>config.hardware.device</path><fault><fault xsi:type="NoPermission">'
    b"<privilegeId>System.Read</privilegeId></fault><localizedMessage>No.</localizedMessage></fault></missingSet>"
)


def rewrite_replies(rig, change):
    rig.wire.intercept = lambda call: change(call.run()) if call.name == "RetrievePropertiesEx" else None


def compressed(reply, length=None):
    body = gzip.compress(reply.body)[:length]
    return replace(reply, body=body, headers={**reply.headers, "Content-Encoding": "gzip"})


def test_compressed_replies_read_the_same(site):
    rig = site("a")
    rig.run("vm_rdm", name="a", luns=[{"lun": lun(1)}])
    plain = rig.run("lun_info", name="a")
    rewrite_replies(rig, compressed)
    assert rig.run("lun_info", name="a") == plain


def test_a_compressed_reply_that_breaks_off_does_not_make_a_vm_absent(site):
    rig = site("a")
    rewrite_replies(rig, lambda reply: compressed(reply, 100))
    assert "No answer" in rig.refused("vm", name="a", state="absent")


@pytest.mark.parametrize("body", [b"<html><body>Sign in</body></html>", b""])
@pytest.mark.parametrize("status", [200, 500])
def test_a_foreign_reply_does_not_make_a_vm_absent(site, status, body):
    rig = site("a")
    rewrite_replies(rig, lambda reply: replace(reply, status=status, body=body))
    assert "No answer" in rig.refused("vm", name="a", state="absent")


def test_a_vm_whose_devices_are_hidden_does_not_pass_for_one_without_the_disk(site):
    rig = site("a")
    source = rig.run("vm_disk", name="a", disks=[{"name": "d", "size": "1GB"}])["vms"]["a"]["disks"][1]["source"]
    devices = re.compile(rb"<propSet><name>config.hardware.device</name>.*?</propSet>", re.DOTALL)
    rewrite_replies(rig, lambda reply: replace(reply, body=devices.sub(HIDDEN, reply.body)))
    assert "System.Read" in rig.refused("vm_disk", disks=[{"source": source, "state": "absent", "destroy": True}])


def test_the_luns_of_many_hosts_come_in_pages(site):
    rig = site(hosts=[{"name": "esx{n}", "count": 20}])
    assert len(rig.run("lun_info", cluster="cluster1", luns=[lun(1)])["luns"][0]["hosts"]) == 20
