import json
import os
import subprocess
from html.parser import HTMLParser

import yaml
from storage.hand_built import keep_apart, rac, share_disk, wsfc
from support.rig import BIN
from support.vsphere import lun

HOSTILE = "\"'><img src=x onerror=alert(1)> {{ 6 * 7 }} é"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def values(self, attribute):
        return [attributes[attribute] for _tag, attributes in self.elements if attribute in attributes]


def audit(directory, **variables):
    return subprocess.run(
        [BIN / "ansible-playbook", "spindle.virt.audit", "-e", json.dumps(variables)],
        env={**os.environ, "ANSIBLE_SHOW_CUSTOM_STATS": "1", "ANSIBLE_NOCOLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=directory,
    )


def test_the_page_is_self_contained_and_shows_every_name_as_text(site, tmp_path):
    rig, vc = site(hosts=[{"name": "esx{n}", "count": 2}, {"name": "<b>esx3"}])
    names = wsfc(vc, [HOSTILE, "sql2"], rule=False)
    keep_apart(vc, names, "<i>apart", enabled=False)
    share_disk(vc, names, "scsi1:4", "[vmfs2]", provisioning="thin")
    vc.detach("sql2", "scsi1:1")
    expected = rig.run("shared_storage_info")
    with rig.no_writes():
        run = audit(tmp_path, audit_cluster="cluster1")
    assert run.returncode == 0, run.stdout

    page = Page(tmp_path / "shared-storage-audit.html")
    assert not {"img", "i", "script", "link", "iframe"} & {tag for tag, _attributes in page.elements}
    assert not page.values("src") + page.values("onerror")
    assert {link.removeprefix("#") for link in page.values("href")} <= set(page.values("id"))
    assert {HOSTILE, "sql2", lun(1), lun(2), "scsi1:4", "missing"} <= set(page.texts)
    assert {each["message"] for each in expected["findings"]} <= set(page.texts)
    (variables,) = (text for text in page.texts if text.startswith("clustered_vms_profile"))
    assert yaml.safe_load(variables) == expected["clusters"][0]["role_variables"]

    stats = json.loads(run.stdout.partition("RUN:")[2])
    assert (stats["audit_findings"], stats["audit_errors"]) == (expected["findings"], 1)
    assert stats["audit_role_variables"] == [expected["clusters"][0]["role_variables"]]


def test_the_play_can_fail_on_findings_and_still_writes_the_page(vsphere, vc, tmp_path):
    wsfc(vc, rule=False)
    rac(vc, disks=1)
    run = audit(tmp_path, audit_vms="sql1, sql2", audit_fail_on="Warning", audit_report=str(tmp_path / "sql.html"))
    assert run.returncode == 2
    assert "Clusters: 1. Errors: 0. Warnings: 1." in run.stdout
    assert "not_kept_apart" in Page(tmp_path / "sql.html").texts
